// Python: TypedDicts for the values of the client in clients/python.
#include "clients/cli/types/languages.h"

static const char *item_type(Pool *pool, const Member *member) {
    if (member->type == TYPE_BOOL) return "bool";
    if (type_is_integer(member->type)) return "int";
    if (type_is_float(member->type)) return "float";
    if (member->type == TYPE_STRING) return "str";
    if (member->type == TYPE_ENTITY) return "int | None";
    if (member->type == TYPE_JSON) return "Any";
    Text *values = pool_text(pool);
    for (size_t i = 0; i < member->value_count; i++)
        text_format(values, "%s%s", i ? ", " : "",
                    source_quote(pool, member->values[i], ESCAPES_PYTHON));
    return pool_format(pool, "Literal[%s]", values->bytes);
}

void write_python(Pool *pool, const Model *model, Text *out) {
    source_write_banner(out, model, "python", "# ");
    text_add(out, "from typing import Any, Literal, TypedDict\n");
    Scope scope = {pool, (const char *[]){"Any", "Literal", "TypedDict", NULL}};
    for (size_t i = 0; i < model->component_count; i++) {
        const Component *component = &model->components[i];
        if (component->kind != KIND_RECORD) continue;
        const char *name = scope_take(&scope, pascal_case(pool, component->name));
        text_format(out, "\n%s = TypedDict(\"%s\", {\n", name, name);
        for (size_t j = 0; j < component->fields.count; j++) {
            const Member *field = &component->fields.items[j];
            const char *type = item_type(pool, field);
            text_format(out, "    \"%s\": %s,  # %s\n", field->name,
                        field->length ? pool_format(pool, "list[%s]", type) : type,
                        source_describe(pool, field));
        }
        text_add(out, "})\n");
    }
}
