CORE_OBJECTS := $(call objects,$(wildcard core/*/*.c))
BUILD_PACKAGES += libutf8proc-dev
# Linked in, so that a program needs no more than -lworldd -lm.
CORE_LIBS := -l:libutf8proc.a

# One object with everything but the public names made local, so that the library's own names
# cannot clash with those of the program that links it.
$(BUILD)/libworldd.a: $(CORE_OBJECTS)
	$(CC) -r -nostdlib $^ $(CORE_LIBS) -o $(BUILD)/obj/libworldd.o
	objcopy --localize-hidden --wildcard --localize-symbol 'utf8proc_*' $(BUILD)/obj/libworldd.o
	rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/libworldd.o

$(BUILD)/libworldd.so.0: $(CORE_OBJECTS)
	$(CC) -shared -Wl,-soname,$(@F) $(LDFLAGS) $^ -Wl,--exclude-libs,ALL $(CORE_LIBS) -lm -o $@

PRODUCTS += $(BUILD)/libworldd.a $(BUILD)/libworldd.so.0
INSTALLS += install-core

install-core: $(BUILD)/libworldd.a $(BUILD)/libworldd.so.0
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include/worldd core/include/worldd/*.h
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib $^
	ln -sf libworldd.so.0 $(DESTDIR)$(PREFIX)/lib/libworldd.so
	mkdir -p $(DESTDIR)$(PREFIX)/lib/pkgconfig
	sed 's|@PREFIX@|$(abspath $(PREFIX))|; s|@VERSION@|$(VERSION)|' core/worldd.pc.in \
		> $(DESTDIR)$(PREFIX)/lib/pkgconfig/worldd.pc
