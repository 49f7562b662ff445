#include "server/base/text_file.h"

#include <errno.h>
#include <stdio.h>

#include "core/base/encoding.h"
#include "server/base/log.h"

bool file_read(const char *path, Buffer *bytes, Buffer *problem) {
    enum { CHUNK_BYTES = 1 << 16 };
    FILE *file = fopen(path, "rb");
    while (file && !feof(file) && !ferror(file) && bytes->size <= UINT32_MAX) {
        bytes->size += fread(buffer_reserve(bytes, CHUNK_BYTES), 1, CHUNK_BYTES, file);
    }
    int error = !file || ferror(file) ? errno : bytes->size > UINT32_MAX ? EFBIG : 0;
    if (file) fclose(file);
    if (error) buffer_text(problem, strerror(error));
    return !error;
}

bool text_file_read(const char *path, Buffer *text, Buffer *problem) {
    if (!file_read(path, text, problem)) return false;
    DecodedText decoded = decode_text(text->bytes, text->size, NULL);
    buffer_free(text);
    *text = (Buffer){decoded.text, decoded.size, decoded.size + 1};
    if (!decoded.is_whole)
        buffer_format(problem, "it starts as %s, but does not go on so", decoded.encoding);
    return decoded.is_whole;
}

bool text_file_use(const char *path, TextUse use, void *self) {
    Buffer text = {0}, problem = {0};
    bool used = text_file_read(path, &text, &problem) && use(self, &text, &problem);
    if (!used) log_line(LOG_ERROR, "cannot use %s: %s", path, buffer_string(&problem));
    buffer_free(&text);
    buffer_free(&problem);
    return used;
}
