// TypeScript: the `World` that `connect<World>()` in clients/js takes. Values are written as they
// are read, and clients/js/types/world.d.ts works out from them what may be sent. The module
// imports nothing and names no global type, so a component may have the name of one.
#include "clients/cli/types/languages.h"

enum { MAX_TUPLE_LENGTH = 16 };

static const char *item_type(Pool *pool, const Member *member) {
    if (member->type == TYPE_BOOL) return "boolean";
    if (type_is_wide(member->type)) return "`${bigint}`";
    if (type_is_integer(member->type)) return "number";
    if (type_is_float(member->type)) return "Float";
    if (member->type == TYPE_STRING) return "string";
    if (member->type == TYPE_ENTITY) return "number | null";
    if (member->type == TYPE_JSON) return "unknown";
    Text *values = pool_text(pool);
    for (size_t i = 0; i < member->value_count; i++)
        text_format(values, "%s%s", i ? " | " : "",
                    source_quote(pool, member->values[i], ESCAPES_UTF16));
    return values->bytes;
}

static const char *member_type(Pool *pool, const Member *member) {
    const char *item = item_type(pool, member);
    if (!member->length) return item;
    if (member->length > MAX_TUPLE_LENGTH) return pool_format(pool, "%s[]", item);
    Text *items = pool_text(pool);
    for (size_t i = 0; i < member->length; i++) text_format(items, "%s%s", i ? ", " : "", item);
    return pool_format(pool, "[%s]", items->bytes);
}

// An object type, whose closing brace stands at the column `indent`.
static const char *object_type(Pool *pool, const Members *members, int indent) {
    if (!members->count) return "{ [name: string]: never }";
    Text *out = pool_text(pool);
    for (size_t i = 0; i < members->count; i++) {
        const Member *member = &members->items[i];
        text_format(out, "%*s  /** %s */\n", indent, "", source_describe(pool, member));
        text_format(out, "%*s  %s%s: %s;\n", indent, "", member->name,
                    member->is_optional ? "?" : "", member_type(pool, member));
    }
    return pool_format(pool, "{\n%s%*s}", out->bytes, indent, "");
}

static bool has_floats(const Members *members) {
    for (size_t i = 0; i < members->count; i++)
        if (type_is_float(members->items[i].type)) return true;
    return false;
}

// Writes a record's interface, and gives the type of any component's value.
static const char *declare_component(Scope *scope, const Component *component, Text *out) {
    Pool *pool = scope->pool;
    if (component->kind == KIND_MARKER) return "true";
    if (component->kind == KIND_TO_ONE) return "number";
    if (component->kind == KIND_TO_MANY) return "number[]";
    if (component->kind == KIND_SINGLE) return member_type(pool, component->fields.items);
    // No keyword starts with a capital.
    const char *name = component->name;
    name = scope_take(scope, *name >= 'a' ? pascal_case(pool, name) : name);
    bool is_generic = has_floats(&component->fields);
    text_format(out, "\nexport interface %s%s %s\n", name, is_generic ? "<Float = number>" : "",
                object_type(pool, &component->fields, 0));
    return is_generic ? pool_format(pool, "%s<Float>", name) : name;
}

// A member of `World` whose own members are these lines.
static void write_section(Text *out, const char *name, const Text *lines) {
    if (lines->size)
        text_format(out, "  %s: {\n%s  };\n", name, lines->bytes);
    else
        text_format(out, "  %s: {};\n", name);
}

static void write_script_members(Pool *pool, const Model *model, Text *out) {
    if (model->is_from_file) {
        text_add(out, "  procedures: { [name: string]: { [name: string]: unknown } };\n"
                      "  input: { [name: string]: unknown };\n");
        return;
    }
    Text *procedures = pool_text(pool);
    for (size_t i = 0; i < model->procedure_count; i++) {
        const Procedure *procedure = &model->procedures[i];
        text_format(procedures, "    %s: %s;\n", source_quote(pool, procedure->name, ESCAPES_UTF16),
                    object_type(pool, &procedure->arguments, 4));
    }
    write_section(out, "procedures", procedures);
    text_format(out, "  input: %s;\n",
                model->takes_input ? object_type(pool, &model->input, 2) : "null");
}

void write_typescript(Pool *pool, const Model *model, Text *out) {
    source_write_banner(out, model, "typescript", "// ");
    Scope scope = {pool, (const char *[]){"World", "Float", NULL}};
    Text *components = pool_text(pool), *relations = pool_text(pool), *resources = pool_text(pool);
    for (size_t i = 0; i < model->component_count; i++) {
        const Component *component = &model->components[i];
        const char *name = component->name, *type = declare_component(&scope, component, out);
        if (component->kind == KIND_SINGLE)
            text_format(components, "    /** %s */\n",
                        source_describe(pool, component->fields.items));
        text_format(components, "    %s: %s;\n", name, type);
        if (component->is_resource) text_format(resources, "    %s: %s;\n", name, type);
        if (component->kind == KIND_TO_ONE || component->kind == KIND_TO_MANY)
            text_format(relations, "%s\"%s\"", relations->size ? " | " : "", name);
    }
    text_add(out, "\n/** For `connect<World>()`. Where a float may be NaN or infinite, use "
                  "`World<WireFloat>`. */\n"
                  "export interface World<Float = number> {\n");
    write_section(out, "components", components);
    text_format(out, "  relations: %s;\n", relations->size ? relations->bytes : "never");
    write_section(out, "resources", resources);
    write_script_members(pool, model, out);
    text_add(out, "  float: Float;\n}\n");
}
