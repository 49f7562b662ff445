# worldctl reaches the daemon through the library's public interface, and shares its text helpers.
CLI_OBJECTS := $(call objects,$(wildcard clients/cli/*.c clients/cli/*/*.c) \
	clients/c/text.c clients/c/json.c clients/c/query.c)
override CPPFLAGS += -DWORLDCTL_VERSION='"$(VERSION)"'

$(BUILD)/worldctl: $(CLI_OBJECTS) $(BUILD)/libworldd-client.a
	$(CC) $(LDFLAGS) $^ -lcjson -ledit -lcrypto -o $@

PRODUCTS += $(BUILD)/worldctl
INSTALLS += install-cli
BUILD_PACKAGES += libedit-dev libssl-dev

install-cli: $(BUILD)/worldctl
	install -D -t $(DESTDIR)$(PREFIX)/bin $<
