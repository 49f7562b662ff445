#include "core/base/encoding.h"

#include <errno.h>
#include <iconv.h>

#include "core/base/buffer.h"

// By the byte order mark or, since nearly every file starts with ASCII, by the zeros.
static const char *unicode_encoding(const char *bytes, size_t size) {
    if (utf8_mark_size(bytes, size)) return "UTF-8";
    if (size >= 4 && memcmp(bytes, "\xff\xfe\0\0", 4) == 0) return "UTF-32LE";
    if (size >= 4 && memcmp(bytes, "\0\0\xfe\xff", 4) == 0) return "UTF-32BE";
    if (size >= 2 && memcmp(bytes, "\xff\xfe", 2) == 0) return "UTF-16LE";
    if (size >= 2 && memcmp(bytes, "\xfe\xff", 2) == 0) return "UTF-16BE";
    if (size < 4) return NULL;
    if (bytes[0] && !bytes[1] && bytes[2] && !bytes[3]) return "UTF-16LE";
    return !bytes[0] && bytes[1] && !bytes[2] && bytes[3] ? "UTF-16BE" : NULL;
}

// Takes what it converts off `*size`.
static bool convert(Buffer *out, const char *bytes, size_t *size, const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) return false;
    for (bool needs_room = true; needs_room;) {
        size_t room = *size + 16;
        char *to = buffer_reserve(out, room);
        needs_room =
            iconv(converter, (char **)&bytes, size, &to, &room) == SIZE_MAX && errno == E2BIG;
        buffer_end(out, to);
    }
    iconv_close(converter);
    return true;
}

DecodedText decode_text(const char *bytes, size_t size, const char *encoding) {
    const char *unicode = unicode_encoding(bytes, size);
    encoding = unicode ? unicode : encoding ? encoding : "UTF-8";
    Buffer text = {0};
    if (strcmp(encoding, "UTF-8") == 0) {
        buffer_reserve(&text, size + 1);
        buffer_append(&text, bytes, size);
        size = 0;
    } else if (!convert(&text, bytes, &size, encoding)) {
        return (DecodedText){.encoding = encoding};
    }
    size_t mark = utf8_mark_size(text.bytes, text.size);
    if (mark) buffer_splice(&text, 0, mark, NULL, 0);
    return (DecodedText){buffer_string(&text), text.size, encoding, !size};
}
