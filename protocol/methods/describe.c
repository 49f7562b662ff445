// The table of methods for those outside: as OpenRPC, and as the reference in the docs.
#include "protocol/methods/methods.h"

// The method's params, then `world` if it takes one, then NULL.
static const Param *param_at(const Method *method, size_t index) {
    size_t count = 0;
    while (method->params[count].id) count++;
    if (index < count) return &method->params[index];
    bool implied = method->flags & (ON_WORLD | NAMES_WORLD) && method->params[0].id != PARAM_WORLD;
    return index == count && implied ? &WORLD_PARAM : NULL;
}

// By their names in JSON Schema, each between `quote`s.
static void write_types(Buffer *out, unsigned types, const char *quote, const char *joint) {
    static const char *const names[] = {"null",   NULL,    "boolean", "number",
                                        "string", "array", "object"};
    for (JsonType type = JSON_NULL; type <= JSON_OBJECT; type++) {
        if (!(types >> type & 1) || !names[type]) continue;
        buffer_format(out, "%s%s%s%s", quote, names[type], quote, types >> (type + 1) ? joint : "");
    }
}

static void write_openrpc_method(Buffer *out, const Method *method) {
    buffer_char(out, '{');
    write_string_member(out, "name", method->name);
    write_string_member(out, "summary", method->summary);
    write_string_member(out, "x-role", role_name(method->role));
    buffer_text(out, ",\"paramStructure\":\"by-name\",\"params\":[");
    // OpenRPC wants required params first, which is how the table lists them.
    const Param *param = NULL;
    for (size_t index = 0; (param = param_at(method, index)); index++) {
        write_separator(out);
        buffer_char(out, '{');
        write_string_member(out, "name", PARAM_NAMES[param->id]);
        write_string_member(out, "description", param->meaning);
        buffer_format(out, ",\"required\":%s,\"schema\":{\"type\":[",
                      param->required ? "true" : "false");
        write_types(out, param->types, "\"", ",");
        buffer_text(out, "]}}");
    }
    buffer_text(out, "],\"result\":{\"name\":\"result\"");
    write_string_member(out, "description", method->result);
    buffer_text(out, ",\"schema\":{\"type\":[\"object\",\"null\"]}}}");
}

void write_openrpc(Buffer *out) {
    buffer_text(out, "{\"openrpc\":\"1.2.6\",\"info\":{\"title\":\"worldd\","
                     "\"version\":\"" WD_VERSION "\"},\"methods\":[");
    for (size_t index = 0; index < METHOD_COUNT; index++) {
        write_separator(out);
        write_openrpc_method(out, &METHODS[index]);
    }
    buffer_text(out, "]}");
}

static void write_reference_entry(Buffer *out, const Method *method) {
    buffer_format(out, "\n### %s\n\n%s\n\n", method->name, method->summary);
    for (const Param *param = method->params; param->id; param++) {
        if (param == method->params)
            buffer_text(out, "| param | type | meaning |\n|---|---|---|\n");
        buffer_format(out, "| `%s%s` | ", PARAM_NAMES[param->id], param->required ? "" : "?");
        if (param->types == IS_ANY) buffer_text(out, "any");
        if (param->types != IS_ANY) write_types(out, param->types, "", ", ");
        buffer_format(out, " | %s |\n%s", param->meaning, param[1].id ? "" : "\n");
    }
    buffer_format(out, "Result: %s. Role: %s%s.%s%s%s\n", method->result, role_name(method->role),
                  method->role && method->flags & FOR_PLAYERS ? ", or player" : "",
                  method->flags & ON_WORLD ? " Takes `world`." : "",
                  method->flags & IN_APPLY ? " May be an op of `batch.apply`." : "",
                  method->flags & LASTING ? " Not over `POST /rpc`." : "");
}

void write_method_reference(Buffer *out) {
    buffer_text(out, "# Methods\n\n"
                     "<!-- Written by `make docs` from protocol/methods/table.c. -->\n\n"
                     "`rpc.discover` gives the same as an OpenRPC document. A `?` marks a param "
                     "that may be left out; `world` is\n`\"main\"` unless given. The "
                     "[protocol](protocol.md) explains messages, values and errors.\n");
    for (size_t index = 0; index < METHOD_COUNT; index++) {
        const char *name = METHODS[index].name;
        int length = (int)strcspn(name, ".");
        if (!index || strncmp(METHODS[index - 1].name, name, (size_t)length + 1) != 0) {
            buffer_format(out, "\n## %.*s\n", length, name);
        }
        write_reference_entry(out, &METHODS[index]);
    }
}
