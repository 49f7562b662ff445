CLIENT_OBJECTS := $(call objects,$(wildcard clients/c/*.c))
override CPPFLAGS += -Iclients/c/include

# As in the core, everything but the public names is made local.
$(BUILD)/libworldd-client.a: $(CLIENT_OBJECTS)
	$(CC) -r -nostdlib $^ -o $(BUILD)/obj/libworldd-client.o
	objcopy --localize-hidden $(BUILD)/obj/libworldd-client.o
	rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/libworldd-client.o

$(BUILD)/libworldd-client.so.0: $(CLIENT_OBJECTS)
	$(CC) -shared -Wl,-soname,$(@F) $(LDFLAGS) $^ -lcjson -o $@

PRODUCTS += $(BUILD)/libworldd-client.a $(BUILD)/libworldd-client.so.0
INSTALLS += install-c-client
BUILD_PACKAGES += libcjson-dev

install-c-client: $(BUILD)/libworldd-client.a $(BUILD)/libworldd-client.so.0
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include/worldd clients/c/include/worldd/client.h
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib $^
	ln -sf libworldd-client.so.0 $(DESTDIR)$(PREFIX)/lib/libworldd-client.so
	mkdir -p $(DESTDIR)$(PREFIX)/lib/pkgconfig
	sed 's|@PREFIX@|$(abspath $(PREFIX))|; s|@VERSION@|$(VERSION)|' clients/c/worldd-client.pc.in \
		> $(DESTDIR)$(PREFIX)/lib/pkgconfig/worldd-client.pc
