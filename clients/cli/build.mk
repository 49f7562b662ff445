# worldctl reaches the daemon through the library's public interface, and shares its text helpers.
# It decodes files as the daemon does.
CLI_OBJECTS := $(call objects,$(wildcard clients/cli/*.c clients/cli/*/*.c) \
	clients/c/text.c clients/c/json.c clients/c/query.c $(addprefix core/base/,encoding.c buffer.c memory.c))
override CPPFLAGS += -DWORLDCTL_VERSION='"$(VERSION)"'

$(BUILD)/worldctl: $(CLI_OBJECTS) $(BUILD)/libworldd-client.a
	$(CC) $(LDFLAGS) $^ -lcjson -ledit -lcrypto -lm -o $@

$(BUILD)/obj/clients/cli/types/lua.o: clients/cli/types/interface.lua
$(BUILD)/obj/clients/cli/types/lua.o: override CFLAGS += -fno-lto # It would lose the embedded file.

PRODUCTS += $(BUILD)/worldctl
INSTALLS += install-cli
BUILD_PACKAGES += libedit-dev libssl-dev

install-cli: $(BUILD)/worldctl
	install -D -t $(DESTDIR)$(PREFIX)/bin $<
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/man/man1 clients/cli/man/*.1
	install -D -m 644 clients/cli/completion/worldctl.bash \
		$(DESTDIR)$(PREFIX)/share/bash-completion/completions/worldctl
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/zsh/site-functions \
		clients/cli/completion/_worldctl
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d \
		clients/cli/completion/worldctl.fish

NATIVE_TESTS += test-cli
LINTS += lint-cli
LINT_PACKAGES += mandoc

test-cli: $(BUILD)/worldctl $(WORLDD) $(BUILD)/c-client/window
	WINDOW=$(abspath $(BUILD)/c-client/window) python3 -B -m unittest discover -s clients/cli/tests

OTHER_TESTS += test-types
TEST_PACKAGES += mypy
FORGE_PACKAGES += lua-language-server=3

# The game's rules use the components of its module.
test-types: $(BUILD)/worldctl $(WORLDD) $(abspath $(BUILD)/game/flock.so)
	PYTHONPATH=clients/cli/tests $(SYSTEM_PYTHON) -B -m unittest discover -s clients/cli/tests/types

lint-cli:
	mandoc -Tlint -Wwarning clients/cli/man/*.1
	shellcheck clients/cli/completion/worldctl.bash
