# make            the daemon, worldctl and the libraries, in build/
# make deps       installs the Debian and npm packages that building and testing need
# make demo       starts a world of moving entities
# make test       every test; `make sanitize` runs them under AddressSanitizer and UBSan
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

PRODUCTS :=        # What plain `make` builds.
INSTALLS :=        # Targets of `make install`.
NATIVE_TESTS :=    # Targets of `make test` that `make sanitize` repeats.
OTHER_TESTS :=     # The other targets of `make test`.
LINTS :=           # Targets of `make lint`, besides those for C, Python and the shell below.
NPM_FOLDERS :=     # Where `make deps` runs `npm ci`.
WEB_FILES :=       # Pairs of URL=FILE that are built into the daemon.
BUILD_PACKAGES := build-essential pkg-config
TEST_PACKAGES := python3
LINT_PACKAGES := clang-format clang-tidy flake8 mypy shellcheck

objects = $(addprefix $(BUILD)/obj/,$(addsuffix .o,$(basename $(1))))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

include core/build.mk $(wildcard clients/*/build.mk protocol/build.mk server/build.mk \
	tests/build.mk docs/examples/build.mk)

.PHONY: all deps lint-deps test native-test sanitize install lint format clean
.PHONY: $(INSTALLS) $(NATIVE_TESTS) $(OTHER_TESTS) $(LINTS) lint-format lint-python lint-shell

all: $(PRODUCTS)

$(abspath $(BUILD)/worldd): $(BUILD)/worldd ;

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -c $< -o $@

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

install: $(INSTALLS)

native-test: $(NATIVE_TESTS)

test: native-test $(OTHER_TESTS)

sanitize:
	env -u WORLDD -u WORLDCTL $(MAKE) native-test BUILD=$(BUILD)/sanitize \
		OPTIMIZE="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"

clean:
	rm -rf $(BUILD)
