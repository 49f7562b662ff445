// Lua: annotations for the Lua language server. interface.lua has the script interface, as the
// types `worldd.*`. It rests on the types `world.*`, which are written here.
#include "clients/cli/types/languages.h"

__asm__(".pushsection .rodata\n"
        "lua_interface: .incbin \"clients/cli/types/interface.lua\"\n"
        ".byte 0\n"
        ".popsection");
__attribute__((visibility("hidden"))) extern const char lua_interface[];

// Types of the file's own, beside which a component's name stands.
static const char *const RESERVED[] = {"ComponentName", "RelationName", "ResourceName",
                                       "Patch",         "Slot",         "Chunk",
                                       "Row",           "Input",        NULL};

// A key that some component has, with its type, or "any" if they differ in that.
typedef struct Key {
    const char *name, *type;
} Key;

typedef struct Module {
    Pool *pool;
    Scope scope;
    Text *out;
    // Gathered as the components are written, for what follows them.
    Text *patch, *row;
    Text *names, *relations, *values, *classes; // Each item follows a separator.
    Text *get, *past, *resource, *procedure;    // Overloads.
    Key *keys;
    size_t key_count;
} Module;

static const char *enum_type(Pool *pool, const Member *member) {
    Text *values = pool_text(pool);
    for (size_t i = 0; i < member->value_count; i++) {
        const char *value = member->values[i];
        size_t size = strlen(value);
        // The server takes a second pair of quotes off a string.
        if (size > 1 && strchr("\"'", *value) && *value == value[size - 1])
            value = pool_format(pool, "'%s'", value);
        text_format(values, "%s%s", i ? "|" : "", source_quote(pool, value, ESCAPES_LUA));
    }
    return values->bytes;
}

static const char *item_type(Pool *pool, const Member *member, bool is_written) {
    if (member->type == TYPE_BOOL) return "boolean";
    if (type_is_wide(member->type) && is_written) return "integer|string";
    if (type_is_float(member->type)) return "number";
    if (member->type == TYPE_STRING) return "string";
    if (member->type == TYPE_ENUM) return enum_type(pool, member);
    if (member->type == TYPE_ENTITY && is_written) return "worldd.Entity";
    return member->type == TYPE_JSON ? "any" : "integer";
}

static const char *list_of(Pool *pool, const char *type) {
    return pool_format(pool, strchr(type, '|') ? "(%s)[]" : "%s[]", type);
}

static const char *member_type(Pool *pool, const Member *member, bool is_written) {
    const char *item = item_type(pool, member, is_written);
    return member->length ? list_of(pool, item) : item;
}

// `mark` is "?" or "". A note follows a #, so that it cannot be taken for more of the type.
static void write_field(Text *out, const char *name, const char *mark, const char *type,
                        const char *note) {
    bool is_a_scope = equal(name, "public") || equal(name, "protected") || equal(name, "private") ||
                      equal(name, "package");
    text_format(out, "---@field %s%s%s %s%s%s\n", is_a_scope ? "public " : "", name, mark, type,
                note ? " # " : "", note ? note : "");
}

static void write_class(Module *module, const char *name, const Members *members, bool is_written) {
    text_format(module->out, "\n---@class %s\n", name);
    for (size_t i = 0; i < members->count; i++) {
        const Member *member = &members->items[i];
        write_field(module->out, member->name, is_written ? "?" : "",
                    member_type(module->pool, member, is_written),
                    source_describe(module->pool, member));
    }
    // The server passes over an unknown key in a table, but reports a value of the wrong type.
    if (is_written) text_add(module->out, "---@field [string] \"no such field\"\n");
}

static const char *take_name(Module *module, const char *name) {
    return pool_format(module->pool, "world.%s", scope_take(&module->scope, name));
}

static void add_key(Module *module, const char *name, const char *type) {
    for (Key *key = module->keys; key && key < module->keys + module->key_count; key++) {
        if (!equal(key->name, name)) continue;
        if (!equal(key->type, type)) key->type = "any";
        return;
    }
    ARRAY_PUSH(module->keys, module->key_count, (Key){name, type});
}

// Writes the class of a reference to it, and returns the type of a value that may be written.
static const char *write_reference(Module *module, const Component *component,
                                   const char *class_name) {
    Pool *pool = module->pool;
    const Members *fields = &component->fields;
    write_class(module, class_name, fields, false);
    for (size_t i = 0; i < fields->count; i++)
        add_key(module, fields->items[i].name, member_type(pool, &fields->items[i], false));
    if (component->kind == KIND_SINGLE) return member_type(pool, fields->items, true);
    if (component->kind == KIND_RECORD) {
        const char *patch = pool_format(pool, "%s.Patch", class_name);
        write_class(module, patch, fields, true);
        return patch;
    }
    bool is_to_many = component->kind == KIND_TO_MANY;
    const char *targets = is_to_many ? "integer[]" : "integer";
    write_field(module->out, "value", "", targets, NULL);
    add_key(module, "value", targets);
    return is_to_many ? "worldd.Entity[]" : "worldd.Entity";
}

static void write_component(Module *module, const Component *component) {
    const char *name = component->name, *read = "true", *written = "true|{}";
    if (component->kind != KIND_MARKER) {
        read = take_name(module, name);
        written = write_reference(module, component, read);
        written = pool_format(module->pool, "%s|%s", written, read);
        text_format(module->classes, ", %s", read);
    }
    write_field(module->patch, name, "?", written, NULL);
    if (!equal(name, "entity")) write_field(module->row, name, "", read, NULL);
    text_format(module->names, "|\"%s\"", name);
    if (component->kind >= KIND_TO_ONE) text_format(module->relations, "|\"%s\"", name);
    if (component->fields.count) text_format(module->values, "|\"%s\"", name);

    const char *start = "---@overload fun(entity: worldd.Entity, component:";
    text_format(module->get, "%s \"%s\"): %s\n", start, name, read);
    if (component->kind != KIND_MARKER)
        text_format(module->past, "%s \"%s\", tick?: number): %s\n", start, name, read);
    if (component->fields.count)
        text_format(module->resource, "---@overload fun(name: \"%s\"): %s\n", name, read);
}

static void write_alias(Text *out, const char *name, const Text *names) {
    text_format(out, "---@alias world.%s %s\n", name, names->size ? names->bytes + 1 : "nil");
}

// The server cannot read a query's text, so a slot has the fields of every component.
static void write_slots(Module *module) {
    Text *out = module->out;
    const Key *keys = module->keys;
    text_format(out, "\n---@class world.Slot%s%s\n---@field [integer] world.Row # Of a join.\n",
                module->classes->size ? ":" : "",
                module->classes->size ? module->classes->bytes + 1 : "");
    for (size_t i = 0; i < module->key_count; i++)
        write_field(out, keys[i].name, "", keys[i].type, NULL);
    text_add(out, "\n---@class world.Chunk\n");
    for (size_t i = 0; i < module->key_count; i++)
        write_field(out, keys[i].name, "", list_of(module->pool, keys[i].type), NULL);
    text_format(out, "\n---@class world.Row\n---@field entity integer\n%s",
                text_string(module->row));
}

static void write_components(Module *module, const Model *model) {
    Text *out = module->out;
    for (size_t i = 0; i < model->component_count; i++)
        write_component(module, &model->components[i]);
    pool_keep(module->pool, module->keys, free);
    text_format(out, "\n---@class world.Patch\n%s---@field [string] \"no such component\"\n",
                text_string(module->patch));
    write_slots(module);
    text_add(out, "\n");
    write_alias(out, "ComponentName", module->names);
    write_alias(out, "RelationName", module->relations);
    write_alias(out, "ResourceName", module->values);
}

static void write_procedures_and_input(Module *module, const Model *model) {
    Pool *pool = module->pool;
    for (size_t i = 0; i < model->procedure_count; i++) {
        const Procedure *procedure = &model->procedures[i];
        const char *class_name =
            take_name(module, pool_format(pool, "%sArgs", pascal_case(pool, procedure->name)));
        write_class(module, class_name, &procedure->arguments, false);
        text_format(
            module->procedure,
            "---@overload fun(name: \"%s\", args: table<string, worldd.Type|worldd.Argument>, "
            "run: fun(args: %s, from: integer): any)\n",
            procedure->name, class_name);
    }
    if (model->takes_input)
        write_class(module, "world.Input", &model->input, false);
    else
        text_add(module->out, "\n---@alias world.Input any\n");
}

// Puts this world's overloads before the functions that they are of.
static void write_interface(const Module *module) {
    const struct {
        const char *line;
        const Text *overloads;
    } places[] = {
        {"function worldd.get(", module->get},
        {"function worldd.past(", module->past},
        {"function worldd.resource(", module->resource},
        {"function worldd.procedure(", module->procedure},
    };
    for (const char *line = lua_interface, *end; (end = strchr(line, '\n')); line = end + 1) {
        for (size_t i = 0; i < COUNT_OF(places); i++)
            if (starts_with(line, places[i].line))
                text_add(module->out, text_string(places[i].overloads));
        text_append(module->out, line, (size_t)(end + 1 - line));
    }
}

void write_lua(Pool *pool, const Model *model, Text *out) {
    Module module = {pool, {pool, RESERVED}, out};
    Text **texts[] = {&module.patch,    &module.row,      &module.names, &module.relations,
                      &module.values,   &module.classes,  &module.get,   &module.past,
                      &module.resource, &module.procedure};
    for (size_t i = 0; i < COUNT_OF(texts); i++) *texts[i] = pool_text(pool);
    source_write_banner(out, model, "lua", "-- ");
    text_add(out, "---@meta\n");
    write_components(&module, model);
    write_procedures_and_input(&module, model);
    text_add(out, "\n");
    write_interface(&module);
}
