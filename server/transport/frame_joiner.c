// A part may be megabytes in one item, so it is cut into its members, and these are not parsed.
#include "server/transport/frame_joiner.h"

#include <stdio.h>

typedef struct RawMember {
    const char *key; // At its opening quote.
    const char *value, *end;
} RawMember;

// Returns the comma or the brace after it.
static const char *skip_value(const char *at) {
    for (int depth = 0;; at++) {
        if (!depth && (*at == ',' || *at == '}')) return at;
        if (*at == '"') {
            for (at++; *at != '"'; at++) at += *at == '\\';
        }
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    }
}

// `before` is the brace or the comma before it. A frame's own keys are plain words.
static RawMember read_member(const char *before) {
    const char *value = (const char *)rawmemchr(before, ':') + 1;
    return (RawMember){before + 1, value, skip_value(value)};
}

// `key` has its quotes and its colon.
static bool has_key(RawMember member, const char *key) {
    size_t size = (size_t)(member.value - member.key);
    return size == strlen(key) && memcmp(member.key, key, size) == 0;
}

// `resources` is an object, and is cut like a list.
static bool is_list(RawMember member) {
    return *member.value == '[' || *member.value == '{';
}

static void append_between(Buffer *out, const char *start, const char *end) {
    buffer_append(out, start, (size_t)(end - start));
}

static void close_list(FrameJoiner *self, Buffer *out) {
    if (self->closer) buffer_char(out, self->closer);
    self->closer = *self->open_key = '\0';
}

static void add_member(FrameJoiner *self, RawMember member, Buffer *out) {
    if (has_key(member, self->open_key)) {
        buffer_char(out, ',');
        append_between(out, member.value + 1, member.end - 1);
        return;
    }
    close_list(self, out);
    buffer_char(out, self->is_in_frame ? ',' : '{');
    self->is_in_frame = true;
    append_between(out, member.key, member.end - is_list(member));
    if (!is_list(member)) return;
    self->closer = member.end[-1];
    int key_size = (int)(member.value - member.key);
    assert(key_size < (int)sizeof self->open_key);
    snprintf(self->open_key, sizeof self->open_key, "%.*s", key_size, member.key);
}

void frame_joiner_add(FrameJoiner *self, const char *params, Buffer *out, Buffer *cursor) {
    bool is_first = !self->is_in_frame, is_last = true;
    for (RawMember member = {.end = params}; *member.end != '}';) {
        member = read_member(member.end);
        if (has_key(member, "\"more\":")) {
            is_last = false;
        } else if (has_key(member, "\"cursor\":")) {
            append_between(cursor, member.value + 1, member.end - 1);
            add_member(self, member, out);
        } else if (is_list(member) || (is_first && !has_key(member, "\"stream\":"))) {
            add_member(self, member, out); // Later parts only repeat the tick and the like.
        }
    }
    if (!is_last) return;
    close_list(self, out);
    buffer_char(out, '}');
    self->is_in_frame = false;
}
