// The daemon's log, on standard error: one line an event, as text or as JSON.
#pragma once

#include <stdbool.h>

#include "core/base/memory.h"

typedef enum LogLevel { LOG_ERROR, LOG_WARN, LOG_INFO, LOG_DEBUG } LogLevel;

extern const char *const LOG_LEVEL_NAMES[LOG_DEBUG + 1];

void log_configure(LogLevel most, bool json);

// Control characters in the message are escaped, so nobody's text can forge a line.
PRINTF_LIKE(2) void log_line(LogLevel level, const char *format, ...);

// A warning that no level hides.
void log_notice(const char *message);
