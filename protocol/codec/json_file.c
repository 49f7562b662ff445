#include "protocol/codec/json_file.h"

#include "core/base/encoding.h"

// The nodes are about to go, so the failure gets what it needs of them now.
static void locate(Failure *failure, Arena *arena, const Json *root, const char *text,
                   size_t size) {
    Buffer path = {0};
    buffer_text(&path, "data");
    if (failure->at) json_path(&path, root, failure->at);
    if (failure->key) buffer_format(&path, ".%s", failure->key);
    failure->key = arena_text(arena, path.bytes, path.size);
    buffer_free(&path);

    // A string with escapes lies elsewhere, and the node before it is near enough.
    for (const Json *node = failure->at; node && node >= root && node < root + root->span; node--) {
        uintptr_t offset = (uintptr_t)node->text - (uintptr_t)text;
        if (offset > size) continue;
        failure->place = text_place(text, offset - (node->type == JSON_STRING));
        break;
    }
    failure->at = NULL;
}

wd_status read_json_file(Buffer *file, Failure *failure, Arena *arena,
                         wd_status (*read)(void *self, const Json *root), void *self) {
    size_t mark = utf8_mark_size(file->bytes, file->size), size = file->size - mark;
    char *text = buffer_string(file) + mark;
    JsonDocument document = {0};
    const Json *root = json_parse(&document, text, size);
    const Json *repeat = root && document.has_repeats ? json_find_repeat(root) : NULL;
    wd_status status = WD_OK;
    if (!root) {
        status = fail(failure, NULL, WD_PARSE_ERROR, "not JSON: expected %s", document.problem);
        failure->place = text_place(text, document.problem_offset);
    } else if (document.depth > MAX_NESTING + 2) { // A value lies two deeper here than in a write.
        status = fail(failure, NULL, WD_LIMIT_EXCEEDED, "the file nests too deeply");
    } else {
        status = repeat ? fail(failure, repeat, WD_INVALID_PARAMS, "this key is repeated")
                        : read(self, root);
        if (status != WD_OK) locate(failure, arena, root, text, size);
    }
    json_free(&document);
    return status;
}

void describe_file_failure(Buffer *out, const Failure *failure) {
    if (failure->place.line) {
        buffer_format(out, "line %zu, column %zu: ", failure->place.line, failure->place.column);
    }
    buffer_text(out, failure->error.message);
}
