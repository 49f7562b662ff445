# make            the daemon, worldctl and the libraries, in build/
# make deps       installs Debian and npm packages: with `all`, `demo` or `install` those for
#                 building, and otherwise those for testing too
# make demo       starts a small multiplayer game
# make test       every test; `make sanitize` runs them under AddressSanitizer and UBSan
# make races      the daemon's end-to-end tests under ThreadSanitizer
# make lint       formatters, linters and type checkers; `make format` mends the C formatting
# make bench      the benchmarks behind docs/performance.md
# make install    under PREFIX
#
# Each part of the project has a build.mk that adds to the lists below.

BUILD ?= build
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^\#define WD_VERSION "\(.*\)"/\1/p' core/include/worldd/world.h)

OPTIMIZE ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-missing-field-initializers $(if $(CI),-Werror)
override CPPFLAGS += -D_GNU_SOURCE -I. -Icore/include
override CFLAGS += -std=c17 $(OPTIMIZE) $(WARNINGS) -fPIC -fvisibility=hidden
override CXXFLAGS += -std=c++17 $(OPTIMIZE) $(WARNINGS) -fno-exceptions -fno-rtti
override LDFLAGS += $(OPTIMIZE)

# The binaries that the tests drive.
export WORLDD ?= $(abspath $(BUILD)/worldd)
export WORLDCTL ?= $(abspath $(BUILD)/worldctl)

export PATH := $(PATH):/usr/sbin:$(abspath build/servers/usr/bin):$(abspath build/servers/usr/sbin)

# Debian's Python, which is the one that sees Debian's pytest, NumPy and linters.
SYSTEM_PYTHON ?= /usr/bin/python3

PRODUCTS :=        # What plain `make` builds.
INSTALLS :=        # Targets of `make install`.
NATIVE_TESTS :=    # Targets of `make test` that `make sanitize` repeats.
OTHER_TESTS :=     # The other targets of `make test`.
LINTS :=           # Targets of `make lint`, besides those for C, Python and the shell below.
NPM_FOLDERS :=     # Where `make deps` runs `npm ci`.
WEB_FILES :=       # Pairs of URL=FILE that are built into the daemon.
BUILD_PACKAGES := build-essential pkg-config
TEST_PACKAGES := python3
SERVER_PACKAGES := # For tests too, but only unpacked: installed, they would start as services.
FORGE_PACKAGES :=  # For tests too, from conda-forge into build/forge, where there is micromamba.
LINT_PACKAGES := clang-format clang-tidy flake8 mypy shellcheck

objects = $(addprefix $(BUILD)/obj/,$(addsuffix .o,$(basename $(1))))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
$(V).SILENT: # `make V=1` shows the commands.

include core/build.mk protocol/build.mk $(sort $(wildcard clients/*/build.mk)) server/build.mk \
	$(wildcard tests/build.mk docs/build.mk)

.PHONY: all deps build-deps lint-deps test native-test sanitize races install lint format clean
.PHONY: side-tests main-tests background-tests
.PHONY: $(INSTALLS) $(NATIVE_TESTS) $(OTHER_TESTS) $(LINTS)
.PHONY: lint-format lint-tidy lint-python lint-shell lint-includes

OTHER_GOALS := $(filter-out deps,$(MAKECMDGOALS))

deps:
ifeq ($(if $(OTHER_GOALS),$(filter-out all install demo%,$(OTHER_GOALS)),test),)
	@.ci/install.sh "$(sort $(BUILD_PACKAGES))" "$(NPM_FOLDERS)" ""
else
	@.ci/install.sh "$(sort $(BUILD_PACKAGES) $(TEST_PACKAGES))" "$(NPM_FOLDERS)" "$(SERVER_PACKAGES)"
	@.ci/forge.sh "$(sort $(FORGE_PACKAGES))"
endif

build-deps:
	@.ci/install.sh "$(sort $(BUILD_PACKAGES))" clients/inspector ""

lint-deps: deps
	@.ci/install.sh "$(sort $(LINT_PACKAGES))" "" ""

all: $(PRODUCTS)

ifneq ($(abspath $(BUILD)),$(BUILD))
$(abspath $(BUILD)/worldd): $(BUILD)/worldd ;
$(abspath $(BUILD)/worldctl): $(BUILD)/worldctl ;
endif

# `make deps` comes before whatever is asked for with it, under -j too.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

$(BUILD)/obj/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo "compile $<"
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.cpp | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo "compile $<"
	$(CXX) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -c $< -o $@

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

install: $(INSTALLS)

native-test: $(NATIVE_TESTS)

# Most suites leave a core idle, so some run beside the others, once what they share is built. The
# simulation has no clock to keep, so it takes the time that they leave.
SIDE_TESTS := test-godot test-python test-csharp test-js test-cli

test: all $(BUILD)/tests/puppet $(BUILD)/tests/cluster_puppet $(BUILD)/c-client/window
	$(MAKE) --no-print-directory -j3 side-tests main-tests background-tests

side-tests:
	MAKEFLAGS= $(MAKE) --no-print-directory --assume-old=$(WORLDD) $(SIDE_TESTS)

main-tests:
	MAKEFLAGS= $(MAKE) --no-print-directory $(filter-out $(SIDE_TESTS) test-simulation,$(NATIVE_TESTS) $(OTHER_TESTS))

background-tests:
	MAKEFLAGS= nice -n 19 $(MAKE) --no-print-directory test-simulation

sanitize:
	env -u WORLDD -u WORLDCTL $(MAKE) native-test BUILD=$(BUILD)/sanitize \
		OPTIMIZE="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"

races:
	env -u WORLDD -u WORLDCTL $(MAKE) test-e2e BUILD=$(BUILD)/races \
		OPTIMIZE="-O1 -g -fsanitize=thread"

# The project's own files of these patterns.
sources = $(shell find core protocol server clients tests docs docker .ci -name node_modules -prune \
	-o -type f \( $(foreach pattern,$(1),-name '$(pattern)' -o) -false \) -print)

lint: lint-format lint-tidy lint-python lint-shell lint-includes $(LINTS)

lint-format:
	@clang-format --dry-run --Werror $(call sources,*.c *.h *.cpp)

format:
	@clang-format -i $(call sources,*.c *.h *.cpp)

lint-tidy: $(addprefix tidy/,$(call sources,*.c))

tidy/%:
	@clang-tidy --quiet $* -- $(CPPFLAGS) -std=c17 $(WARNINGS) -fno-caret-diagnostics

lint-python:
	@$(SYSTEM_PYTHON) -m flake8 $(call sources,*.py)

lint-shell:
	shellcheck .ci/run $(call sources,*.sh)

lint-includes:
	.ci/includes.sh

clean:
	rm -rf $(BUILD)
