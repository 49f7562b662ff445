#include "clients/cli/base/indent.h"

#include "clients/cli/base/terminal.h"

static bool is_nested(const char *value) {
    return *value == '{' || *value == '[';
}

// Indents the daemon's own text, so that every number stays as it was written. What is short
// stays on one line.
static const char *write_indented(Text *out, const char *value, size_t depth) {
    enum { SHORT_BYTES = 60 };
    const char *end = json_skip_value(value);
    if (!end) end = value + strlen(value);
    if (!is_nested(value) || end - value <= SHORT_BYTES) {
        text_append(out, value, (size_t)(end - value));
        return end;
    }
    for (const char *at = value; at < end - 1;) {
        text_append(out, at, 1); // The opening bracket, a comma or a colon.
        text_add(out, *at == ':' ? " " : "\n");
        if (*at != ':') text_repeat(out, "  ", depth + 1);
        at = json_skip_space(write_indented(out, json_skip_space(at + 1), depth + 1));
    }
    text_add(out, "\n");
    text_repeat(out, "  ", depth);
    text_append(out, end - 1, 1);
    return end;
}

void print_indented(Pool *pool, const char *value) {
    Text *indented = pool_text(pool);
    write_indented(indented, value, 0);
    print_json(stdout, indented->bytes);
    putchar('\n');
}
