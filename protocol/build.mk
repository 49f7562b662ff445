PROTOCOL_OBJECTS := $(call objects,$(wildcard protocol/*/*.c protocol/*/*.cpp))
PROTOCOL_LIBS := -lcrypto -lm

override CPPFLAGS += $(addprefix -isystem ,$(wildcard /usr/include/dragonbox-*))
BUILD_PACKAGES += libdragonbox-dev libssl-dev
