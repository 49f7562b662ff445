#include "clients/cli/session.h"

#include "clients/c/query.h"
#include "clients/cli/base/duration.h"

#include <ctype.h>
#include <errno.h>
#include <sys/param.h>

enum { MAX_RETRY_MS = 60000 };

bool fail(Session *session, Status status, const char *format, ...) {
    Text *message = pool_text(&session->pool);
    va_list arguments;
    va_start(arguments, format);
    text_format_list(message, format, arguments);
    va_end(arguments);
    fflush(stdout);
    progress_clear();
    print(stderr, RED, "error: ");
    print(stderr, PLAIN, message->bytes);
    fputc('\n', stderr);
    session->status = status;
    return false;
}

// Shows the stretch of `text` around a character, with a caret under it.
static void print_caret(Pool *pool, const char *text, size_t column) {
    enum { MOST_BEFORE = 50, MOST_AFTER = 24 };
    size_t skipped = column > MOST_BEFORE ? column - MOST_BEFORE : 0;
    const char *start = text + utf8_skip(text, skipped), *at = text + utf8_skip(text, column - 1);
    const char *end = at + utf8_skip(at, MOST_AFTER + MOST_BEFORE - (column - skipped));
    Text *line = pool_text(pool);
    text_add_escaped(line,
                     pool_format(pool, "  %s%.*s", skipped ? "…" : "", (int)(at - start), start));
    int indent = (int)display_width(line->bytes);
    text_add_escaped(line, pool_format(pool, "%.*s%s", (int)(end - at), at, *end ? "…" : ""));
    fprintf(stderr, "%s\n%*s", line->bytes, indent, "");
    print(stderr, RED, "^");
    fputc('\n', stderr);
}

static void print_detail(Pool *pool, const cJSON *detail) {
    Text *text = pool_text(pool);
    json_write(text, detail);
    print(stderr, DIM, "detail: ");
    print_json(stderr, text->bytes);
    fputc('\n', stderr);
}

bool fail_request(Session *session) {
    const wd_client_error *error = &session->error;
    bool has_caret = session->query && error->column && starts_with(error->path, "query");
    const char *addition = "";
    if (equal(error->kind, "Unauthorized") && !session_is_player(session))
        addition = "; give a valid token with --token or WORLDD_TOKEN";
    else if (strpbrk(error->path, ".[") && !has_caret && !strstr(error->message, error->path))
        addition = pool_format(&session->pool, " (at %s)", error->path);
    else if (!has_caret && option(session, error->path) && !strstr(error->message, error->path))
        addition = pool_format(&session->pool, " (in --%s)", error->path);
    fail(session, equal(error->kind, "Disconnected") ? UNREACHABLE : FAILURE, "%s%s",
         error->message, addition);
    if (has_caret) print_caret(&session->pool, session->query, (size_t)error->column);
    if (equal(error->kind, "Refused") && session->client && wd_client_detail(session->client))
        print_detail(&session->pool, wd_client_detail(session->client));
    return false;
}

const char *world_name(const Session *session) {
    return session->world.size ? session->world.bytes : "main";
}

static void note_connection(const wd_client_error *error, void *user) {
    Session *session = user;
    if (!error) return;
    session->error = *error;
    // Whatever kind the daemon gave its farewell, to a command it is a lost connection.
    if (session->client && *wd_client_end_reason(session->client))
        strcpy(session->error.kind, "Disconnected");
}

bool session_is_player(const Session *session) {
    return session->player.guest || session->player.jwt;
}

static bool open_client(Session *session) {
    wd_client_desc desc = {
        .address = session->server,
        .token = session_is_player(session) ? "" : session->token,
        .world = session->world.bytes,
        .timeout_ms = session->timeout_ms,
        .connection = note_connection,
        .user = session,
    };
    if (session->client && !wd_client_ended(session->client)) return true;
    session_disconnect(session);
    session->client = wd_client_connect(&desc, &session->error);
    if (session->client)
        wd_client_set_retry_timeout_ms(session->client, MIN(session->timeout_ms, MAX_RETRY_MS));
    return session->client;
}

bool session_join(Session *session, const char *world) {
    wd_join_desc desc = session->player;
    desc.world = world;
    return open_client(session) && wd_client_join(session->client, &desc, &session->error);
}

bool session_connect(Session *session) {
    if (!open_client(session)) return false;
    return !session_is_player(session) || wd_client_entity(session->client) ||
           session_join(session, world_name(session));
}

void session_disconnect(Session *session) {
    wd_client_close(session->client);
    session->client = NULL;
}

bool method_takes_at(const char *method) {
    static const char *const methods[] = {
        "query.run",       "query.count",    "query.at",   "query.single",
        "query.aggregate", "query.csv",      "entity.get", "resource.get",
        "resource.list",   "component.list", "world.dump",
    };
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (equal(method, methods[i])) return true;
    return false;
}

const char *try_request(Session *session, const char *method, const char *params) {
    if (!session_connect(session)) return NULL;
    if (session->at && method_takes_at(method)) {
        Text *with_at = pool_text(&session->pool);
        text_format(with_at, "{\"at\":%s", session->at);
        if (params) json_write_members(with_at, params);
        text_add(with_at, "}");
        params = with_at->bytes;
    }
    char *result = wd_client_call_text(session->client, method, params, &session->error);
    return pool_keep(&session->pool, result, free);
}

const char *request_text(Session *session, const char *method, const char *params) {
    const char *result = try_request(session, method, params);
    if (!result) fail_request(session);
    return result;
}

static cJSON *parse_result(Session *session, const char *text) {
    cJSON *result = pool_parse(&session->pool, text);
    if (text && !result) fail(session, FAILURE, "the daemon's reply cannot be read");
    return result;
}

cJSON *request(Session *session, const char *method, const char *params) {
    return parse_result(session, request_text(session, method, params));
}

bool show_result(Session *session, const char *result, Show *show) {
    if (!result) return false;
    progress_clear();
    if (session->json) {
        print_json(stdout, result);
        putchar('\n');
    } else if (show) {
        const cJSON *parsed = parse_result(session, result);
        if (parsed) show(session, parsed);
    }
    return session->status == SUCCESS;
}

bool request_and_show(Session *session, const char *method, const char *params, Show *show) {
    return show_result(session, request_text(session, method, params), show);
}

void print_count(uint64_t count, const char *one, const char *many) {
    printf("%ju %s", (uintmax_t)count, count == 1 ? one : many);
}

const char *count_text(Pool *pool, size_t shown, size_t count, const char *noun) {
    if (shown < count) return pool_format(pool, "%zu of %zu %ss", shown, count, noun);
    return pool_format(pool, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *option(const Session *session, const char *name) {
    for (size_t i = session->option_count; i--;)
        if (equal(session->options[i].name, name)) return session->options[i].value;
    return NULL;
}

bool is_digits(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

bool read_whole(Session *session, const char *what, const char *text, uint64_t *value) {
    if (!text) return true;
    errno = 0;
    *value = strtoull(text, NULL, 10);
    if (is_digits(text) && !errno) return true;
    return fail(session, BAD_USAGE, "%s takes a whole number, not \"%s\"", what, text);
}

bool write_whole_option(Session *session, Text *params, const char *name) {
    uint64_t value = 0;
    const char *text = option(session, name);
    if (!text) return true;
    if (!read_whole(session, pool_format(&session->pool, "--%s", name), text, &value)) return false;
    json_write_key(params, name);
    text_format(params, "%ju", (uintmax_t)value);
    return true;
}

bool write_number_option(Session *session, Text *params, const char *name) {
    double value;
    const char *text = option(session, name);
    if (!text) return true;
    if (!decimal_read(text, &value))
        return fail(session, BAD_USAGE, "--%s takes a number from 0 up, not \"%s\"", name, text);
    json_write_key(params, name);
    json_write_number(params, value);
    return true;
}

bool write_duration_option(Session *session, Text *params, const char *name) {
    const char *text = option(session, name);
    double seconds;
    if (!text) return true;
    if (!decimal_read(text, &seconds) && !duration_read(text, &seconds))
        return fail(session, BAD_USAGE,
                    "--%s takes seconds, or a time such as 10m or 1h, not \"%s\"", name, text);
    json_write_key(params, name);
    json_write_number(params, seconds);
    return true;
}

bool write_expiry_option(Session *session, Text *params, const char *name) {
    const char *text = option(session, name);
    if (!text || !equal(text, "never")) return write_duration_option(session, params, name);
    json_write_key(params, name);
    text_add(params, "null");
    return true;
}

bool write_names_option(Session *session, Text *params, const char *name) {
    if (!option(session, name)) return true;
    json_write_key(params, name);
    text_add(params, "[");
    for (size_t i = 0; i < session->option_count; i++) {
        if (!equal(session->options[i].name, name)) continue;
        char *items = pool_format(&session->pool, "%s", session->options[i].value);
        for (const char *item; (item = strsep(&items, ","));) {
            item = json_skip_space(item);
            if (!*item) return fail(session, BAD_USAGE, "--%s takes names between commas", name);
            json_write_comma(params);
            json_write_string(params, item);
        }
    }
    text_add(params, "]");
    return true;
}

const char *entity_json(Session *session, const char *word) {
    bool is_id = is_digits(word) && *word != '0';
    bool is_quoted = *word == '"' && json_is_value(word); // For a name made of digits.
    return is_id || is_quoted ? word : pool_quote(&session->pool, word);
}

// cJSON also reads 007, 1. and -.5, which are not JSON.
static bool is_json_number(const char *word) {
    const char *digits = json_skip_space(word);
    digits += *digits == '-';
    size_t count = strspn(digits, "0123456789");
    return count && (*digits != '0' || count == 1) &&
           (digits[count] != '.' || isdigit((unsigned char)digits[count + 1]));
}

const char *value_json(Session *session, const char *what, const char *word) {
    cJSON *value = cJSON_ParseWithOpts(word, NULL, true);
    bool is_json = value && (!cJSON_IsNumber(value) || is_json_number(word));
    cJSON_Delete(value);
    if (is_json) return word;
    if (*word != '{' && *word != '[') return pool_quote(&session->pool, word);
    check_json_object(session, what, word);
    return NULL;
}

const char *arguments_json(Session *session, size_t first) {
    Text *list = pool_text(&session->pool);
    text_add(list, "[");
    for (size_t i = first; i < session->argument_count; i++) {
        json_write_comma(list);
        json_write_string(list, session->arguments[i]);
    }
    text_add(list, "]");
    return list->bytes;
}

const char *query_from_arguments(Session *session, size_t first, const char *otherwise) {
    if (first >= session->argument_count) return otherwise;
    Text *query = pool_text(&session->pool);
    for (size_t i = first; i < session->argument_count; i++)
        text_format(query, "%s%s", i > first ? " " : "", session->arguments[i]);
    return query->bytes;
}

bool check_json_object(Session *session, const char *what, const char *json) {
    const char *end = json;
    cJSON *value = cJSON_ParseWithOpts(json, &end, true);
    bool is_json = value;
    cJSON_Delete(value);
    if (is_json)
        return json_is_object(json) || fail(session, BAD_USAGE, "%s must be a JSON object", what);
    size_t column = 1;
    for (const char *at = json; at < end; at++) column += (*at & 0xC0) != 0x80;
    fail(session, BAD_USAGE, "cannot read %s as JSON", what);
    print_caret(&session->pool, json, column);
    return false;
}

const char *query_json(Session *session, const char *query) {
    if (query_is_spec(query)) return check_json_object(session, "the query", query) ? query : NULL;
    session->query = query;
    return pool_quote(&session->pool, query);
}
