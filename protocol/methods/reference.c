// docs/methods.md.
#include "protocol/methods/describe.h"

// A table's cell ends at a bar, even in code.
static void write_type_cell(Buffer *out, const char *type) {
    buffer_char(out, '`');
    for (; *type; type++) *type == '|' ? buffer_text(out, "\\|") : buffer_char(out, *type);
    buffer_char(out, '`');
}

static void write_row(Buffer *out, const char *name, const char *mark, const char *type,
                      const char *meaning) {
    buffer_format(out, "| `%s%s` | ", name, mark);
    write_type_cell(out, type);
    buffer_format(out, " | %s |\n", meaning);
}

static void write_method(Buffer *out, const Method *method) {
    const Answer *answer = &method->answer;
    buffer_format(out, "\n### %s\n\n%s\n\n", method->name, method->summary);
    if (method->params[0].id) buffer_text(out, "| param | type | meaning |\n|---|---|---|\n");
    for (const Param *param = method->params; param->id; param++) {
        write_row(out, PARAM_NAMES[param->id], param->required ? "" : "?", param->type,
                  param->meaning);
    }
    buffer_format(out, "%sResult: `%s`.", method->params[0].id ? "\n" : "", answer->type);
    if (answer->meaning) buffer_format(out, " %s", answer->meaning);
    if (answer->errors) buffer_format(out, " Its own errors: `%s`.", answer->errors);
    buffer_format(out, " Role: %s%s.%s%s%s\n", role_name(method->role),
                  method->role && method->flags & FOR_PLAYERS ? ", or player" : "",
                  method->flags & ON_WORLD ? " Takes `world`." : "",
                  method->flags & IN_APPLY ? " May be an op of `batch.apply`." : "",
                  method->flags & LASTING ? " Not over `POST /rpc`." : "");
}

static void write_rows(Buffer *out, const NamedType *named) {
    for (; named->name; named++) write_row(out, named->name, "", named->type, named->meaning);
}

void write_method_reference(Buffer *out) {
    buffer_text(out,
                "# Methods\n\n"
                "<!-- Written by `make docs` from protocol/methods/table.c and types.c. -->\n\n"
                "`rpc.discover` gives the same as an [OpenRPC document](protocol.md#discovery). "
                "[Types](#types) read as in TypeScript: a `?` marks\nwhat may be left out, and "
                "`{*: T}` is an object with keys of any name. `world` is `\"main\"` unless given. "
                "The\n[protocol](protocol.md) explains messages, values and errors.\n");
    for (size_t index = 0; index < METHOD_COUNT; index++) {
        const char *name = METHODS[index].name;
        int length = (int)strcspn(name, ".");
        if (!index || strncmp(METHODS[index - 1].name, name, (size_t)length + 1) != 0) {
            buffer_format(out, "\n## %.*s\n", length, name);
        }
        write_method(out, &METHODS[index]);
    }
    buffer_text(out,
                "\n## Notifications\n\n| from the daemon | params | meaning |\n|---|---|---|\n");
    write_rows(out, NOTIFICATIONS);
    buffer_text(out, "\n## Types\n\n| name | type | meaning |\n|---|---|---|\n");
    write_rows(out, PARAM_TYPES);
    write_rows(out, RESULT_TYPES);
    buffer_text(out, "\n## Errors\n\n| kind | code | meaning |\n|---|---|---|\n");
    for (wd_status status = WD_PARSE_ERROR; (int)status < ERROR_KIND_COUNT; status++) {
        if (!ERROR_MEANINGS[status]) continue;
        buffer_format(out, "| `%s` | %d | %s |\n", wd_status_name(status), error_code(status),
                      ERROR_MEANINGS[status]);
    }
}
