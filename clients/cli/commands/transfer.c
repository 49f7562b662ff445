// load, dump and backup, which travel in parts. A world file is passed on as text, never parsed
// here, so that its numbers stay exact.
#include "clients/cli/base/interrupt.h"
#include "clients/cli/command.h"
#include "clients/cli/file.h"

#include <openssl/evp.h>
#include <unistd.h>

// Even if every byte needs an escape of six, a part stays within the limit of a message.
enum { PART_BYTES = 1 << 20 };

const char *try_load(Session *session, const Text *text) {
    Text *params = pool_text(&session->pool);
    const char *result = NULL;
    for (size_t part = 0, sent = 0; sent < text->size; part++) {
        if (interrupted()) {
            session_disconnect(session); // The daemon drops the parts that it has.
            session->error = (wd_client_error){.message = "interrupted"};
            return NULL;
        }
        size_t size = utf8_cut(text->bytes + sent, PART_BYTES);
        bool has_more = sent + size < text->size;
        text_resize(params, 0);
        text_format(params, "{\"part\":%zu,%s\"text\":", part, has_more ? "\"more\":true," : "");
        json_write_bytes(params, text->bytes + sent, size);
        text_add(params, "}");
        sent += size;
        if (text->size > PART_BYTES)
            progress_show(has_more ? "sending" : "loading", sent, text->size);
        result = try_request(session, "world.load", params->bytes);
        if (!result) break;
    }
    return result;
}

static void show_loaded(Session *session, const cJSON *result) {
    (void)session;
    fputs("loaded ", stdout);
    print_count(json_get_whole(result, "entities"), "entity\n", "entities\n");
}

bool run_load(Session *session) {
    const char *path = session->arguments[0];
    Text *text = file_read_text(session, path);
    if (!text) return false;
    // The daemon counts lines by LF. In JSON a CR is space, as an LF is, and an error elsewhere.
    for (char *at = text->bytes; (at = strchr(at, '\r')); at++)
        if (at[1] != '\n') *at = '\n';
    const char *result = try_load(session, text);
    const wd_client_error *error = &session->error;
    if (result) return show_result(session, result, show_loaded);
    if (!error->line) return fail_request(session);
    const char *place = error->path + (starts_with(error->path, "data.") ? strlen("data.") : 0);
    bool has_place = place != error->path && !strstr(error->message, place);
    return fail(session, FAILURE, "%s, line %d, column %d: %s%s", file_label(path), error->line,
                error->column, error->message,
                has_place ? pool_format(&session->pool, " (at %s)", place) : "");
}

// Writes one part and adds its size to `size`.
typedef bool WritePart(Session *session, Output *output, const cJSON *part, size_t *size);

static bool write_text_part(Session *session, Output *output, const cJSON *part, size_t *size) {
    char *text = cJSON_GetStringValue(json_get(part, "text"));
    if (!text) return fail(session, FAILURE, "the daemon sent a part without text");
    *size += strlen(text);
    if (output->file == stdout && session->json)
        for (char *at = text; (at = strchr(at, '\n'));) *at = ' ';
    if (!isatty(fileno(output->file))) return output_write(session, output, text, strlen(text));
    print_json(output->file, text);
    return true;
}

static bool write_base64_part(Session *session, Output *output, const cJSON *part, size_t *size) {
    const char *base64 = json_get_string(part, "data");
    size_t length = strlen(base64);
    unsigned char *bytes = pool_zeroed(&session->pool, length, 1);
    int count = EVP_DecodeBlock(bytes, (const unsigned char *)base64, (int)length);
    for (size_t end = length; end && base64[end - 1] == '='; end--) count--; // It counts padding.
    if (count < 0) return fail(session, FAILURE, "the daemon sent a part that is not base64");
    *size += (size_t)count;
    return output_write(session, output, bytes, (size_t)count);
}

static bool fetch_parts(Session *session, const char *method, WritePart *write_part, Output *output,
                        size_t *size) {
    size_t pool_count = session->pool.count;
    for (size_t number = 0; !interrupted(); number++) {
        pool_rewind(&session->pool, pool_count);
        const cJSON *part =
            request(session, method, pool_format(&session->pool, "{\"part\":%zu}", number));
        if (!part || !write_part(session, output, part, size)) return false;
        size_t total = json_get_whole(part, "size");
        if (!cJSON_IsTrue(json_get(part, "more")))
            return *size == total ||
                   fail(session, FAILURE, "the daemon sent %zu of %zu bytes", *size, total);
        if (!isatty(fileno(output->file))) progress_show("receiving", *size, total);
    }
    session_disconnect(session); // The daemon drops the rest.
    return fail(session, FAILURE, "interrupted");
}

static void show_written(Session *session, const cJSON *result) {
    Text *size = pool_text(&session->pool);
    text_add_bytes(size, json_get_number(result, "size"));
    print_format(stdout, PLAIN, "wrote %s to %s", size->bytes, json_get_string(result, "file"));
    putchar('\n');
}

static bool save(Session *session, const char *path, const char *method, WritePart *write_part) {
    Output output;
    size_t size = 0;
    if (!output_open(session, &output, path)) return false;
    bool is_complete = fetch_parts(session, method, write_part, &output, &size);
    if (!output_close(session, &output, is_complete)) return false;
    if (!output.draft) return true; // A report could end up among the data.
    Pool *pool = &session->pool;
    return show_result(
        session, pool_format(pool, "{\"file\":%s,\"size\":%zu}", pool_quote(pool, path), size),
        show_written);
}

bool run_dump(Session *session) {
    const char *path = session->argument_count ? session->arguments[0] : "-";
    if (!save(session, path, "world.dump", write_text_part)) return false;
    if (session->json && equal(path, "-")) putchar('\n');
    return true;
}

bool run_backup(Session *session) {
    const char *path = session->arguments[0];
    if (equal(path, "-") && isatty(STDOUT_FILENO))
        return fail(session, BAD_USAGE, "a backup is not text; name a file, or redirect it");
    return save(session, path, "server.backup", write_base64_part);
}
