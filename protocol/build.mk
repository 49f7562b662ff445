PROTOCOL_OBJECTS := $(call objects,$(wildcard protocol/*/*.c protocol/*/*.cpp))
PROTOCOL_LIBS := $(CORE_LIBS) -lcrypto -lzstd -lm -pthread

# Found by the shell, since `make deps` may install it after make has read this.
$(BUILD)/obj/protocol/json/shortest.o: override CPPFLAGS += -isystem $$(echo /usr/include/dragonbox-*)
BUILD_PACKAGES += libdragonbox-dev libssl-dev libzstd-dev

# Their loops are worth vectorizing, which gcc does not do at -O2.
$(call objects,protocol/past/column.c protocol/past/pack.c): override CFLAGS += $(if $(findstring -O2,$(OPTIMIZE)),-O3)
