#include "server/base/text_file.h"

#include <errno.h>

#include <stdio.h>

#include "core/base/encoding.h"

bool text_file_read(const char *path, Buffer *text, Buffer *problem) {
    enum { CHUNK_BYTES = 1 << 16 };
    FILE *file = fopen(path, "rb");
    while (file && !feof(file) && !ferror(file) && text->size <= UINT32_MAX) {
        text->size += fread(buffer_reserve(text, CHUNK_BYTES), 1, CHUNK_BYTES, file);
    }
    int error = !file || ferror(file) ? errno : text->size > UINT32_MAX ? EFBIG : 0;
    if (file) fclose(file);
    if (error) {
        buffer_text(problem, strerror(error));
        return false;
    }
    DecodedText decoded = decode_text(text->bytes, text->size, NULL);
    buffer_free(text);
    *text = (Buffer){decoded.text, decoded.size, decoded.size + 1};
    if (!decoded.is_whole)
        buffer_format(problem, "it starts as %s, but does not go on so", decoded.encoding);
    return decoded.is_whole;
}
