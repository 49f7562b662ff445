#include "protocol/world/platform.h"

#include <stdarg.h>
#include <stdio.h>

void platform_warn(const Platform *platform, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (platform->warn) platform->warn(platform->self, message);
}
