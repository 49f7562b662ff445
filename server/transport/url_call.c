#include "server/transport/url_call.h"

#include "core/base/text.h"
#include "protocol/codec/shape.h"
#include "protocol/json/write.h"
#include "server/base/percent.h"

// How a parameter's text becomes JSON. Those from NAMES on may be repeated.
typedef enum Form {
    FORM_TEXT,
    FORM_QUERY,  // A spec if it starts with a brace.
    FORM_MOMENT, // A tick if it is all digits.
    FORM_NUMBER,
    FORM_FLAG,
    FORM_NAMES,
    FORM_ORDER,
    FORM_FUNCTION,
} Form;

static const struct UrlParam {
    const char *name;
    Form form;
    bool is_for_streams_only;
} PARAMS[] = {
    {"query", FORM_QUERY},           {"world", FORM_TEXT},         {"token", FORM_TEXT},
    {"format", FORM_TEXT},           {"at", FORM_MOMENT},          {"order", FORM_ORDER},
    {"offset", FORM_NUMBER},         {"limit", FORM_NUMBER},       {"by", FORM_NAMES},
    {"count", FORM_FUNCTION},        {"sum", FORM_FUNCTION},       {"avg", FORM_FUNCTION},
    {"min", FORM_FUNCTION},          {"max", FORM_FUNCTION},       {"cursor", FORM_TEXT, true},
    {"resources", FORM_NAMES, true}, {"events", FORM_NAMES, true}, {"decimals", FORM_NUMBER, true},
    {"every", FORM_NUMBER, true},    {"speed", FORM_NUMBER, true}, {"adapt", FORM_FLAG, true},
    {"progress", FORM_FLAG, true},
};

typedef struct Reading {
    UrlCall *call;
    Failure *failure;
    // For each of PARAMS, its JSON. That of a list is the items, each after a comma.
    Buffer given[COUNT_OF(PARAMS)];
    Buffer values; // The members of an aggregate's `values`, likewise.
} Reading;

static const struct UrlParam *find_param(const char *name) {
    for (const struct UrlParam *param = PARAMS; param < PARAMS + COUNT_OF(PARAMS); param++) {
        if (strcmp(param->name, name) == 0) return param;
    }
    return NULL;
}

static Buffer *given_for(Reading *reading, const char *name) {
    return &reading->given[find_param(name) - PARAMS];
}

// As browsers do for a form.
static void decode(Buffer *out, const char *at, size_t size) {
    out->size = 0;
    for (const char *end = at + size; at < end; at++) buffer_char(out, *at == '+' ? ' ' : *at);
    out->size = percent_decode(buffer_string(out));
}

static wd_status write_parsed(Buffer *out, Buffer *text, Failure *failure) {
    JsonDocument document = {0};
    const Json *json = json_parse(&document, text->bytes, text->size);
    wd_status status = WD_OK;
    if (json && document.depth <= MAX_NESTING) {
        write_json(out, json);
    } else {
        status = fail(failure, NULL, WD_INVALID_PARAMS, "this is not valid JSON: %s",
                      json ? "it nests too deep" : document.problem);
    }
    json_free(&document);
    return status;
}

// Without spaces around it.
static const char *next_item(char **list) {
    char *item = strsep(list, ",");
    item += strspn(item, " ");
    for (size_t size = strlen(item); size && item[size - 1] == ' ';) item[--size] = '\0';
    return item;
}

static void write_names(Buffer *out, char *list) {
    while (list) {
        buffer_char(out, ',');
        write_string(out, next_item(&list));
    }
}

// "Stats.hp:desc,Name", or the method's own list.
static wd_status write_order(Buffer *out, Buffer *text, Failure *failure) {
    if (*text->bytes == '[') {
        size_t start = out->size;
        TRY(write_parsed(out, text, failure));
        out->bytes[start] = ',';
        out->size -= out->size - start == 2 ? 2 : 1;
        return WD_OK;
    }
    for (char *list = text->bytes; list;) {
        const char *key = next_item(&list), *colon = strchrnul(key, ':');
        buffer_text(out, ",[");
        write_sized_string(out, key, (size_t)(colon - key));
        buffer_char(out, ',');
        write_string(out, *colon ? colon + 1 : "asc");
        buffer_char(out, ']');
    }
    return WD_OK;
}

// "PATH" or "NAME=PATH". Without a name it is called as in worldctl, such as "max(Stats.hp)".
static void write_function(Buffer *out, const char *function, const char *text) {
    const char *equals = strchr(text, '='), *path = equals ? equals + 1 : text;
    Buffer name = {0};
    if (equals) buffer_append(&name, text, (size_t)(equals - text));
    if (!equals) buffer_format(&name, *path ? "%s(%s)" : "%s%s", function, path);
    buffer_char(out, ',');
    write_string(out, buffer_string(&name));
    buffer_format(out, ":[\"%s\"%s", function, *path ? "," : "");
    if (*path) write_string(out, path);
    buffer_char(out, ']');
    buffer_free(&name);
}

static wd_status read_value(Reading *reading, const struct UrlParam *param, Buffer *text) {
    Buffer *out = &reading->given[param - PARAMS];
    const char *start = text->bytes + strspn(text->bytes, " \t\r\n");
    bool is_true = !*start || strcmp(start, "true") == 0;
    if (out->size && param->form < FORM_NAMES)
        return fail(reading->failure, NULL, WD_INVALID_PARAMS, "this is given twice");
    switch (param->form) {
    case FORM_QUERY:
        if (*start == '{') return write_parsed(out, text, reading->failure);
        break;
    case FORM_MOMENT:
        if (*start && !start[strspn(start, "0123456789")])
            return write_parsed(out, text, reading->failure);
        break;
    case FORM_NUMBER:
        if (write_parsed(out, text, reading->failure) == WD_OK) return WD_OK;
        return fail(reading->failure, NULL, WD_INVALID_PARAMS, "expected a number");
    case FORM_FLAG:
        buffer_text(out, is_true ? "true" : "false");
        if (is_true || strcmp(start, "false") == 0) return WD_OK;
        return fail(reading->failure, NULL, WD_INVALID_PARAMS, "expected true or false");
    case FORM_NAMES: write_names(out, text->bytes); return WD_OK;
    case FORM_ORDER: return write_order(out, text, reading->failure);
    case FORM_FUNCTION: write_function(&reading->values, param->name, text->bytes); return WD_OK;
    case FORM_TEXT:
        if (!text->size && strcmp(param->name, "cursor") == 0) return WD_OK;
        break;
    }
    write_string(out, text->bytes);
    return WD_OK;
}

// These are for the route, and not for the method.
static wd_status read_own(Reading *reading, const char *name, const char *text) {
    UrlCall *call = reading->call;
    if (strcmp(name, "token") == 0) buffer_text(&call->token, text);
    if (strcmp(name, "format") != 0 || call->is_stream) return WD_OK;
    call->is_csv = strcmp(text, "csv") == 0;
    if (call->is_csv || strcmp(text, "json") == 0) return WD_OK;
    return fail(reading->failure, NULL, WD_INVALID_PARAMS, "a format is \"json\" or \"csv\"");
}

static bool is_taken_here(const Reading *reading, const struct UrlParam *param) {
    return reading->call->is_stream || !param->is_for_streams_only;
}

static wd_status fail_unknown_param(Reading *reading, const char *name) {
    Suggestion nearest = {.typed = name};
    for (const struct UrlParam *param = PARAMS; param < PARAMS + COUNT_OF(PARAMS); param++) {
        if (is_taken_here(reading, param)) suggestion_offer(&nearest, param->name);
    }
    return fail(reading->failure, NULL, WD_INVALID_PARAMS, "/%s takes no \"%.80s\"%s",
                reading->call->is_stream ? "stream" : "query", name, suggestion_text(&nearest));
}

static wd_status read_param(Reading *reading, const char *name, Buffer *text) {
    const struct UrlParam *param = find_param(name);
    if (!param || !is_taken_here(reading, param)) return fail_unknown_param(reading, name);
    wd_status status =
        !utf8_valid(text->bytes, text->size) || strlen(text->bytes) != text->size
            ? fail(reading->failure, NULL, WD_INVALID_PARAMS, "this is not text in UTF-8")
            : read_value(reading, param, text);
    if (status == WD_OK) status = read_own(reading, name, text->bytes);
    if (status != WD_OK) reading->failure->key = param->name;
    return status;
}

// `items` each follow a comma.
static void write_items(Buffer *out, const char *name, Buffer *items, const char *brackets) {
    if (!items->size) return;
    write_key(out, name);
    buffer_format(out, "%c%s%c", brackets[0], buffer_string(items) + 1, brackets[1]);
    items->size = 0;
}

static void write_request(Reading *reading) {
    UrlCall *call = reading->call;
    Buffer *out = &call->request, *by = given_for(reading, "by");
    bool is_grouped = by->size || reading->values.size;
    buffer_format(out, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":{",
                  call->is_stream ? "stream.subscribe"
                  : call->is_csv  ? "query.csv"
                  : is_grouped    ? "query.aggregate"
                                  : "query.run");
    if (is_grouped) {
        if (!reading->values.size) write_function(&reading->values, "count", "");
        if (call->is_stream) buffer_text(out, "\"aggregate\":{");
        write_items(out, "by", by, "[]");
        write_items(out, "values", &reading->values, "{}");
        if (call->is_stream) buffer_char(out, '}');
    }
    given_for(reading, "token")->size = 0;
    if (!call->is_stream) given_for(reading, "format")->size = 0;
    Buffer *cursor = given_for(reading, "cursor");
    if (call->is_stream && *call->last_event_id) {
        cursor->size = 0;
        write_string(cursor, call->last_event_id);
    }
    // A browser comes back with the same URL. Its cursor says how far it has played.
    if (cursor->size) given_for(reading, "at")->size = 0;
    for (size_t index = 0; index < COUNT_OF(PARAMS); index++) {
        Buffer *given = &reading->given[index];
        if (PARAMS[index].form >= FORM_NAMES) write_items(out, PARAMS[index].name, given, "[]");
        if (!given->size) continue;
        write_key(out, PARAMS[index].name);
        buffer_append(out, given->bytes, given->size);
    }
    buffer_text(out, "}}");
}

wd_status url_call_read(UrlCall *call, const char *text, Failure *failure) {
    Reading reading = {call, failure};
    Buffer name = {0}, value = {0};
    wd_status status = WD_OK;
    for (text += strspn(text, "&"); *text && status == WD_OK; text += strspn(text, "&")) {
        size_t size = strcspn(text, "&"), name_size = strcspn(text, "=&");
        size_t value_start = MIN(name_size + 1, size);
        decode(&name, text, name_size);
        decode(&value, text + value_start, size - value_start);
        status = read_param(&reading, name.bytes, &value);
        text += size;
    }
    if (status == WD_OK) write_request(&reading);
    for (size_t index = 0; index < COUNT_OF(PARAMS); index++) buffer_free(&reading.given[index]);
    buffer_free(&reading.values);
    buffer_free(&name);
    buffer_free(&value);
    return status;
}

void url_call_free(UrlCall *call) {
    buffer_free(&call->token);
    buffer_free(&call->request);
}
