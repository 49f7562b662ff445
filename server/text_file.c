#include "server/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

// JSON begins with ASCII, so without a byte order mark a zero byte gives UTF-16 away.
static const char *wide_encoding(const Buffer *text) {
    const unsigned char *bytes = (const unsigned char *)text->bytes;
    if (text->size < 2) return NULL;
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1])) return "UTF-16LE";
    return (bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]) ? "UTF-16BE" : NULL;
}

static bool narrow(Buffer *text, const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) return false;
    Buffer converted = {0};
    size_t left = text->size, room = 2 * left;
    char *from = text->bytes, *to = buffer_reserve(&converted, room);
    bool whole = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    buffer_end(&converted, to);
    buffer_free(text);
    *text = converted;
    return whole;
}

bool text_file_read(const char *path, Buffer *text, Buffer *problem) {
    enum { CHUNK_BYTES = 1 << 16 };
    FILE *file = fopen(path, "rb");
    while (file && !feof(file) && !ferror(file) && text->size <= UINT32_MAX) {
        text->size += fread(buffer_reserve(text, CHUNK_BYTES), 1, CHUNK_BYTES, file);
    }
    int error = !file || ferror(file) ? errno : text->size > UINT32_MAX ? EFBIG : 0;
    if (file) fclose(file);
    const char *encoding = error ? NULL : wide_encoding(text);
    if (!error && (!encoding || narrow(text, encoding))) return true;
    buffer_text(problem, error ? strerror(error) : "it starts as UTF-16, but does not go on so");
    return false;
}
