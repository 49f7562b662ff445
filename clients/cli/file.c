#include "clients/cli/file.h"

#include "clients/cli/base/interrupt.h"
#include "core/base/encoding.h"

#include <errno.h>
#include <fcntl.h>

#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

const char *file_label(const char *path) {
    return equal(path, "-") ? "standard input" : path;
}

static bool read_bytes(Session *session, const char *path, Text *bytes) {
    enum { CHUNK_BYTES = 1 << 20 };
    FILE *file = equal(path, "-") ? stdin : fopen(path, "rb");
    for (size_t size = 1; file && size;) {
        size = fread(text_reserve(bytes, CHUNK_BYTES), 1, CHUNK_BYTES, file);
        text_resize(bytes, bytes->size + size);
    }
    int cause = file && !ferror(file) ? 0 : errno;
    if (file && file != stdin) fclose(file);
    return !cause ||
           fail(session, FAILURE, "cannot read %s: %s", file_label(path), strerror(cause));
}

static bool begins_with(const Text *bytes, const char *mark, size_t size) {
    return bytes->size >= size && memcmp(bytes->bytes, mark, size) == 0;
}

// Complains of the place where the good part of `text` ends.
static bool fail_at(Session *session, const char *path, const char *text, size_t good_size,
                    const char *problem) {
    size_t line = 1, column = 1;
    for (size_t at = 0; at < good_size; at++) {
        bool ends_line = line_end_size(text + at) == 1;
        line += ends_line;
        column = ends_line ? 1 : column + ((text[at] & 0xC0) != 0x80);
    }
    return fail(session, FAILURE, "%s, line %zu, column %zu: %s", file_label(path), line, column,
                problem);
}

static bool decode(Session *session, const char *path, Text *bytes) {
    DecodedText decoded = decode_text(bytes->bytes, bytes->size, option(session, "encoding"));
    if (!decoded.text) return fail(session, BAD_USAGE, "no encoding \"%s\"", decoded.encoding);
    text_free(bytes);
    *bytes = (Text){decoded.text, decoded.size, decoded.size + 1};
    return decoded.is_whole ||
           fail_at(session, path, bytes->bytes, bytes->size,
                   pool_format(&session->pool, "this is not %s", decoded.encoding));
}

static bool check_utf8(Session *session, const char *path, const Text *text) {
    for (size_t at = 0, size; at < text->size; at += size) {
        uint32_t character;
        size = utf8_read(text->bytes + at, &character);
        if (size && character) continue;
        return fail_at(session, path, text->bytes, at,
                       size ? "a NUL character, which no text in a world may hold"
                            : "this is not UTF-8; save the file as UTF-8, or name its encoding, "
                              "as in --encoding windows-1252");
    }
    return true;
}

Text *file_read_text(Session *session, const char *path) {
    Text *text = pool_text(&session->pool);
    if (!read_bytes(session, path, text)) return NULL;
    if (begins_with(text, "PK\3\4", 4) || begins_with(text, "\xD0\xCF\x11\xE0", 4) ||
        begins_with(text, "\x1F\x8B", 2)) {
        fail(session, FAILURE, "%s is a workbook or an archive; export or unpack it as text",
             file_label(path));
        return NULL;
    }
    if (!decode(session, path, text) || !check_utf8(session, path, text)) return NULL;
    if (*json_skip_space(text->bytes)) return text;
    fail(session, FAILURE, "%s is empty", file_label(path));
    return NULL;
}

static bool fail_writing(Session *session, const Output *output) {
    return fail(session, FAILURE, "cannot write %s: %s", output->path, strerror(errno));
}

static mode_t mode_for_a_new_file(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

bool output_open(Session *session, Output *output, const char *path) {
    *output = (Output){.file = stdout, .path = "the output"};
    if (equal(path, "-")) return true;
    output->path = path;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        output->file = fopen(path, "wb");
        return output->file || fail_writing(session, output);
    }
    // Through a link, it is the file linked to that is replaced.
    output->target = exists ? pool_keep(&session->pool, realpath(path, NULL), free) : path;
    if (!output->target) return fail_writing(session, output);
    char *draft = pool_format(&session->pool, "%s.partial-XXXXXX", output->target);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0) return fail_writing(session, output);
    output->draft = draft;
    interrupt_deletes(draft);
    fchmod(fd, exists ? old.st_mode & 0777 : mode_for_a_new_file());
    output->file = allocated(fdopen(fd, "wb"));
    return true;
}

bool output_open_at_end(Session *session, Output *output, const char *path) {
    *output = (Output){fopen(path, "ab"), path};
    return output->file || fail_writing(session, output);
}

bool output_write(Session *session, Output *output, const void *bytes, size_t size) {
    return fwrite(bytes, 1, size, output->file) == size || fail_writing(session, output);
}

// Makes a rename last. Not every file system can, so a failure is no error.
static void sync_folder_of(Session *session, const char *path) {
    int fd = open(dirname(pool_format(&session->pool, "%s", path)), O_RDONLY | O_DIRECTORY);
    if (fd < 0) return;
    fsync(fd);
    close(fd);
}

bool output_close(Session *session, Output *output, bool is_complete) {
    FILE *file = output->file;
    if (is_complete && (fflush(file) != 0 || (output->draft && fsync(fileno(file)) != 0)))
        is_complete = fail_writing(session, output);
    if (file != stdout && fclose(file) != 0 && is_complete)
        is_complete = fail_writing(session, output);
    if (!output->draft) return is_complete;
    if (is_complete && rename(output->draft, output->target) != 0)
        is_complete = fail_writing(session, output);
    if (is_complete)
        sync_folder_of(session, output->target);
    else
        unlink(output->draft);
    interrupt_deletes(NULL);
    return is_complete;
}
