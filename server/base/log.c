#include "server/base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "core/base/text.h"
#include "protocol/json/write.h"

const char *const LOG_LEVEL_NAMES[] = {"error", "warn", "info", "debug"};

static LogLevel most_verbose = LOG_INFO;
static bool as_json;

void log_configure(LogLevel most, bool json) {
    most_verbose = most;
    as_json = json;
}

static void write_time(Buffer *out) {
    struct timespec now;
    struct tm parts;
    clock_gettime(CLOCK_REALTIME, &now);
    out->size += strftime(buffer_reserve(out, 32), 32, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    buffer_format(out, ".%03ldZ", now.tv_nsec / 1000000);
}

static void write_harmless(Buffer *out, const char *text) {
    for (const char *end = text + strlen(text); text < end;) {
        const unsigned char *bytes = (const unsigned char *)text;
        size_t length = utf8_length(text, end);
        bool control = bytes[0] < ' ' || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
        if (!length || control) {
            buffer_format(out, "\\x%02x", (unsigned char)*text++);
        } else {
            buffer_append(out, text, length);
            text += length;
        }
    }
}

static void write_line(LogLevel level, const char *message) {
    Buffer line = {0};
    buffer_text(&line, as_json ? "{\"time\":\"" : "");
    write_time(&line);
    if (as_json) {
        buffer_format(&line, "\",\"level\":\"%s\"", LOG_LEVEL_NAMES[level]);
        write_string_member(&line, "message", message);
    } else {
        buffer_format(&line, " %s: ", LOG_LEVEL_NAMES[level]);
        write_harmless(&line, message);
    }
    buffer_text(&line, as_json ? "}\n" : "\n");
    fwrite(line.bytes, 1, line.size, stderr);
    buffer_free(&line);
}

void log_line(LogLevel level, const char *format, ...) {
    if (level > most_verbose) return;
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    write_line(level, message);
}

void log_notice(const char *message) {
    write_line(LOG_WARN, message);
}
