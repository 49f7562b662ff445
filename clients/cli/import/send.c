// Writes the good rows to the world. New entities go as a world file, with the new definitions,
// which is all or nothing at any size. An update is one batch.apply if that fits into a message.
// A larger one is several, each of which is all or nothing and safe to repeat.
#include "clients/cli/base/interrupt.h"
#include "clients/cli/command.h"
#include "clients/cli/import/import.h"

#include <openssl/rand.h>

enum {
    MAX_MESSAGE_BYTES = (16 << 20) - 1024, // The daemon's defaults, less the envelope.
    MAX_OPS = 100000,
    BATCH_BYTES = 1 << 20, // Of one of several, between which other clients get their turn.
    MIN_BATCH_BYTES = 1 << 10,
    MAX_TRIES = 100, // With --rejects, for rows that only the daemon finds fault with.
};

typedef struct Batch {
    size_t first, end; // Rows, the bad ones among them.
    size_t next_link;
    Text *names, *ops, *params;
} Batch;

static const char *key_text(const Import *import, size_t key) {
    return names_get(&import->key_texts, key);
}

static bool try_spawn(Import *import) {
    Pool *pool = &import->session->pool;
    size_t pool_count = pool->count;
    Text *file = pool_text(pool);
    text_format(file, "{\"worldd\":1,\"components\":%s,\"entities\":[", import->definitions->bytes);
    for (size_t i = 0; i < import->row_count; i++) {
        const Row *row = &import->rows[i];
        if (row->is_bad) continue;
        json_write_comma(file);
        text_add(file, "{");
        if (row->id != NO_NAME) text_format(file, "\"entity\":%s,", key_text(import, row->id));
        text_format(file, "\"components\":%s}", import->row_texts->bytes + row->components);
    }
    text_add(file, "]}");
    bool is_loaded = try_load(import->session, file);
    pool_rewind(pool, pool_count);
    return is_loaded;
}

static void add_name(Batch *batch, const char *json) {
    if (*json != '"') return;
    json_write_comma(batch->names);
    text_add(batch->names, json);
}

// Takes the rows after the last batch's, until it has `most_bytes`.
static void fill(const Import *import, Batch *batch, size_t most_bytes) {
    text_resize(batch->names, 0);
    text_resize(batch->ops, 0);
    batch->first = batch->end;
    for (size_t count = 1; batch->end < import->row_count && count < MAX_OPS &&
                           batch->names->size + batch->ops->size < most_bytes;
         batch->end++) {
        const Row *row = &import->rows[batch->end];
        if (row->is_bad) continue;
        const char *key = key_text(import, row->name == NO_NAME ? row->id : row->name);
        add_name(batch, key);
        text_format(batch->ops,
                    ",{\"method\":\"entity.set\",\"params\":{\"entity\":%s,\"components\":%s}}",
                    key, import->row_texts->bytes + row->components);
        count++;
    }
    // A link may point to a row of a later batch.
    for (; batch->next_link < import->link_count; batch->next_link++) {
        const Link *link = &import->links[batch->next_link];
        if (link->row >= batch->end) break;
        const Key *key = &import->keys[link->key];
        if (!import->rows[link->row].is_bad && !key->is_in_world &&
            batch->end < import->row_count && key->line >= import->rows[batch->end].line)
            add_name(batch, key_text(import, link->key));
    }
}

// The first op makes the entities that are new, so that any row can point to any other. With a
// `once` key, the client sends the batch again after a lost connection.
static bool try_batch(Session *session, Batch *batch, bool has_once) {
    uint64_t random[2];
    text_resize(batch->params, 0);
    text_add(batch->params, "{");
    if (has_once && RAND_bytes((unsigned char *)random, sizeof random) == 1)
        text_format(batch->params, "\"once\":\"import-%jx-%jx\",", (uintmax_t)random[0],
                    (uintmax_t)random[1]);
    text_format(batch->params,
                "\"ops\":[{\"method\":\"batch.set\",\"params\":{\"create\":true,"
                "\"components\":{},\"entities\":[%s]}}%s]}",
                batch->names->bytes, batch->ops->bytes);
    size_t pool_count = session->pool.count;
    bool is_applied = try_request(session, "batch.apply", batch->params->bytes);
    pool_rewind(&session->pool, pool_count);
    return is_applied;
}

// Only this refusal tells of a lowered --max-message. The daemon closes the connection after it.
static bool reconnect_if_too_large(Session *session) {
    if (!equal(session->error.kind, "LimitExceeded") ||
        !starts_with(session->error.message, "a message is at most"))
        return false;
    session_disconnect(session);
    return true;
}

// Leaves `batch` at the one that failed.
static bool try_update(Import *import, Batch *batch) {
    Session *session = import->session;
    batch->end = batch->next_link = 0;
    fill(import, batch, MAX_MESSAGE_BYTES);
    if (batch->end == import->row_count &&
        batch->names->size + batch->ops->size <= MAX_MESSAGE_BYTES) {
        if (try_batch(session, batch, false)) return true;
        if (!reconnect_if_too_large(session)) return false;
    }
    batch->end = batch->next_link = 0;
    size_t size = (size_t)(import->reader.end - import->text), most_bytes = BATCH_BYTES;
    bool was_catching = interrupt_catch(true), is_applied = true;
    while (is_applied && batch->end < import->row_count) {
        Batch before = *batch;
        fill(import, batch, most_bytes);
        progress_show("updating", (size_t)(import->rows[batch->first].source.start - import->text),
                      size);
        if (interrupted()) session->error = (wd_client_error){.message = "interrupted"};
        is_applied = !interrupted() && try_batch(session, batch, true);
        if (!is_applied && most_bytes > MIN_BATCH_BYTES && reconnect_if_too_large(session)) {
            most_bytes /= 2;
            *batch = before;
            is_applied = true;
        }
    }
    interrupt_catch(was_catching);
    return is_applied;
}

// The row that the daemon's error is about, if its path tells, counting good rows from `first`.
static size_t blamed_row(const Import *import, size_t first) {
    const char *path = import->session->error.path;
    const char *prefix = import->is_update ? "ops[" : "data.entities[";
    if (!starts_with(path, prefix)) return SIZE_MAX;
    size_t index = strtoull(path + strlen(prefix), NULL, 10) - import->is_update;
    for (size_t row = first; row < import->row_count; row++)
        if (!import->rows[row].is_bad && !index--) return row;
    return SIZE_MAX;
}

static const Binding *blamed_binding(const Import *import) {
    const char *place = strstr(import->session->error.path, ".components.");
    for (size_t i = 0; place && i < import->binding_count; i++) {
        const char *path = import->bindings[i].field.path, *rest = place + strlen(".components.");
        if (starts_with(rest, path) && strchr(".[", rest[strlen(path)]))
            return &import->bindings[i];
    }
    return NULL;
}

static bool fail_at_row(Import *import, size_t row, const Binding *binding) {
    Session *session = import->session;
    if (starts_with(session->error.path, "data.components"))
        return fail(session, FAILURE, "%s", session->error.message);
    if (row == SIZE_MAX) return fail_request(session);
    return fail(session, FAILURE, "%s, line %zu%s%s: %s", import->file, import->rows[row].line,
                binding ? ", column " : "", binding ? binding->heading : "",
                session->error.message);
}

static void tell_applied(const Import *import, const Batch *batch) {
    size_t line = import->rows[batch->first].line, last = import->rows[batch->end - 1].line;
    if (import->session->status == UNREACHABLE)
        report_note(import,
                    ": the rows before line %zu were applied, those up to line %zu all or none, "
                    "and no later ones; it is safe to import the file again",
                    line, last);
    else
        report_note(import,
                    ": the rows before line %zu were applied, and no others; it is safe to "
                    "import the file again",
                    line);
}

// A transaction cannot define, so an update does that first.
static bool define_first(Import *import) {
    Text *file = pool_text(&import->session->pool);
    text_format(file, "{\"components\":%s}", import->definitions->bytes);
    return try_load(import->session, file) || fail_at_row(import, SIZE_MAX, NULL);
}

static void drop_definitions(Import *import) {
    Session *session = import->session;
    const cJSON *definitions = pool_parse(&session->pool, import->definitions->bytes), *each;
    cJSON_ArrayForEach(each, definitions) {
        const char *name = json_get_string(each, "name");
        const char *params =
            pool_format(&session->pool, "{\"name\":%s}", pool_quote(&session->pool, name));
        if (session->status == UNREACHABLE || !try_request(session, "component.drop", params))
            report_note(import, ": %s stays defined", name);
    }
}

bool rows_send(Import *import) {
    Session *session = import->session;
    Pool *pool = &session->pool;
    bool defines_first = import->is_update && !equal(import->definitions->bytes, "[]");
    if (defines_first && !define_first(import)) return false;
    Batch batch = {.names = pool_text(pool), .ops = pool_text(pool), .params = pool_text(pool)};
    for (size_t tries = 1; session->status == SUCCESS; tries++) {
        if (import->is_update ? try_update(import, &batch) : try_spawn(import)) return true;
        size_t row = blamed_row(import, batch.first);
        const Binding *binding = blamed_binding(import);
        if (row == SIZE_MAX || !binding || batch.first || tries == MAX_TRIES ||
            !option(session, "rejects")) {
            fail_at_row(import, row, binding);
        } else {
            row_refuse(import, row, binding, NULL, "%s", session->error.message);
            keys_follow_refusals(import);
            report_allows(import);
        }
    }
    bool is_one_of_several = batch.first || batch.end < import->row_count;
    if (batch.first || (import->is_update && is_one_of_several && session->status == UNREACHABLE))
        tell_applied(import, &batch);
    else if (defines_first)
        drop_definitions(import);
    return false;
}
