// Python: TypedDicts for a world's values, and for the type checker alone, the classes of
// clients/python/src/worldd/typed.pyi with this world's overloads.
#include "clients/cli/types/languages.h"

// A type's name starts with a capital, so of Python's keywords only three can clash with it.
static const char *const RESERVED[] = {
    "False",       "None",     "True",          "Any",       "Collection", "Literal",
    "Mapping",     "NoReturn", "Sequence",      "TypedDict", "Row",        "Patch",
    "Resources",   "Input",    "ComponentName", "Mirror",    "Frame",      "Stream",
    "AsyncStream", "World",    "AsyncWorld",    NULL};

#define MORE "**params: Any"
#define QUERY_METHODS "\"query.run\", \"query.at\", \"query.single\""
#define PROCEDURE_OPTIONS                                                                          \
    "once: bool | str = ..., from_: int | str | None = ..., world: str | None = ..."

// Each is a method's parameters after `self`, a closing bracket, and what it returns.
typedef struct Signatures {
    const char **items;
    size_t count;
} Signatures;

typedef struct Module {
    Pool *pool;
    Scope scope;
    Text *out;
    // Gathered as the components and procedures are written, for what follows them.
    Text *row, *patch, *resources;
    Text *names, *relations, *unset_resources; // The insides of a Literal.
    Signatures column, call, procedure, send_input;
} Module;

// A value as the daemon gives it, and as it takes it.
typedef struct Annotation {
    const char *read, *written;
} Annotation;

static void add_name(Text *names, const char *name) {
    text_format(names, "%s\"%s\"", names->size ? ", " : "", name);
}

static const char *literal(Module *module, const Text *names) {
    return names->size ? pool_format(module->pool, "Literal[%s]", names->bytes) : "NoReturn";
}

PRINTF_LIKE(3)
static void add_signature(Module *module, Signatures *list, const char *format, ...) {
    Text *signature = pool_text(module->pool);
    va_list arguments;
    va_start(arguments, format);
    text_format_list(signature, format, arguments);
    va_end(arguments);
    ARRAY_PUSH(list->items, list->count, signature->bytes);
}

static void write_enum(Module *module, const char *name, const Member *member) {
    text_format(module->out, "\n%s = Literal[", name);
    for (size_t i = 0; i < member->value_count; i++)
        text_format(module->out, "%s%s", i ? ", " : "",
                    source_quote(module->pool, member->values[i], ESCAPES_PYTHON));
    text_add(module->out, "]\n");
}

// `enum_name` stands for the values of an enum.
static Annotation annotate(Module *module, const Member *member, const char *enum_name) {
    Annotation item = {"int", "int"};
    if (member->type == TYPE_BOOL) item = (Annotation){"bool", "bool"};
    if (type_is_wide(member->type)) item = (Annotation){"str", "int | str"};
    if (type_is_float(member->type)) item = (Annotation){"float", "float"};
    if (member->type == TYPE_STRING) item = (Annotation){"str", "str"};
    if (member->type == TYPE_ENUM) item = (Annotation){enum_name, enum_name};
    if (member->type == TYPE_ENTITY) item = (Annotation){"int | None", "int | str | None"};
    if (member->type == TYPE_JSON) item = (Annotation){"Any", "Any"};
    if (!member->length) return item;
    // A NumPy array is a Collection, but no Sequence.
    return (Annotation){pool_format(module->pool, "list[%s]", item.read),
                        pool_format(module->pool, "Collection[%s]", item.written)};
}

// The lines of TypedDicts for some members.
typedef struct Entries {
    Text *read, *written, *optional; // Optional arguments are in the last, and not in `written`.
} Entries;

// Writes a name for each enum among them.
static Entries write_members(Module *module, const char *owner, const Members *members) {
    Pool *pool = module->pool;
    Entries entries = {pool_text(pool), pool_text(pool), pool_text(pool)};
    for (const Member *member = members->items; member < members->items + members->count;
         member++) {
        const char *enum_name =
            member->values ? scope_take_joined(&module->scope, owner, member->name) : NULL;
        if (enum_name) write_enum(module, enum_name, member);
        Annotation type = annotate(module, member, enum_name);
        const char *note = source_describe(pool, member);
        text_format(entries.read, "    \"%s\": %s,  # %s\n", member->name, type.read, note);
        text_format(member->is_optional ? entries.optional : entries.written,
                    "    \"%s\": %s,  # %s\n", member->name, type.written, note);
    }
    return entries;
}

// As a call and not a class, since a key may be a keyword.
static void write_dict(Module *module, const char *name, const Text *entries, bool is_total) {
    text_format(module->out, "\n%s = TypedDict(\"%s\", {%s%s}%s)\n", name, name,
                entries->size ? "\n" : "", text_string(entries), is_total ? "" : ", total=False");
}

static Annotation write_record(Module *module, const Component *record, const char *name) {
    Entries entries = write_members(module, name, &record->fields);
    const char *patch = scope_take_joined(&module->scope, name, "Patch");
    write_dict(module, name, entries.read, true);
    write_dict(module, patch, entries.written, false);
    // To a type checker, a TypedDict with every key is not one whose keys may be left out.
    return (Annotation){name, pool_format(module->pool, "%s | %s", patch, name)};
}

static Annotation write_type(Module *module, const Component *component, const char *name) {
    if (component->kind == KIND_MARKER) return (Annotation){"bool", "Literal[True]"};
    if (component->kind == KIND_TO_ONE) return (Annotation){"int", "int | str"};
    if (component->kind == KIND_TO_MANY) return (Annotation){"list[int]", "Collection[int | str]"};
    if (component->kind == KIND_RECORD) return write_record(module, component, name);
    if (component->fields.items->values) write_enum(module, name, component->fields.items);
    return annotate(module, component->fields.items, name);
}

static void write_component(Module *module, const Component *component, const char *type_name) {
    Pool *pool = module->pool;
    const char *name = component->name, *note = "";
    Annotation type = write_type(module, component, type_name);
    if (component->kind == KIND_SINGLE)
        note = pool_format(pool, "  # %s", source_describe(pool, component->fields.items));
    text_format(module->row, "    \"%s\": %s,%s\n", name, type.read, note);
    text_format(module->patch, "    \"%s\": %s,\n", name, type.written);
    add_name(module->names, name);
    if (component->kind >= KIND_TO_ONE) add_name(module->relations, name);
    if (component->fields.count && !component->is_resource) add_name(module->unset_resources, name);
    if (!component->is_resource) return;
    text_format(module->resources, "    \"%s\": %s,\n", name, type.read);
    add_signature(module, &module->call,
                  "method: Literal[\"resource.get\"], /, *, name: Literal[\"%s\"], " MORE
                  ") -> typed.Resource[%s]",
                  name, type.read);
    add_signature(module, &module->call,
                  "method: Literal[\"resource.set\"], /, *, name: Literal[\"%s\"], value: %s, " MORE
                  ") -> Any",
                  name, type.written);
}

static void write_components(Module *module, const Model *model) {
    const char **names = pool_zeroed(module->pool, model->component_count, sizeof *names);
    // Those whose own name will do get it before any other can.
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < model->component_count; i++) {
            const char *name = model->components[i].name;
            if (equal(name, pascal_case(module->pool, name)) == (round == 0))
                names[i] = scope_take_joined(&module->scope, name, "");
        }
    }
    for (size_t i = 0; i < model->component_count; i++)
        write_component(module, &model->components[i], names[i]);
    write_dict(module, "Row", module->row, true);
    write_dict(module, "Patch", module->patch, false);
    write_dict(module, "Resources", module->resources, true);
    text_format(module->out, "\nComponentName = %s\n", literal(module, module->names));
}

static void write_procedure(Module *module, const Procedure *procedure) {
    Entries entries = write_members(module, procedure->name, &procedure->arguments);
    const char *name = scope_take_joined(&module->scope, procedure->name, "Args");
    if (entries.written->size && entries.optional->size) {
        // Python 3.10 has no NotRequired.
        const char *required = scope_take_joined(&module->scope, name, "Required");
        const char *optional = scope_take_joined(&module->scope, name, "Optional");
        write_dict(module, required, entries.written, true);
        write_dict(module, optional, entries.optional, false);
        text_format(module->out, "\n\nclass %s(%s, %s):\n    pass\n\n", name, required, optional);
    } else {
        bool is_total = !entries.optional->size;
        write_dict(module, name, is_total ? entries.written : entries.optional, is_total);
    }
    add_signature(module, &module->procedure,
                  "name: Literal[\"%s\"], args: %s%s, *, " PROCEDURE_OPTIONS ") -> Any",
                  procedure->name, name, entries.written->size ? "" : " | None = ...");
}

// What a file cannot tell gets no signature, and so stays as the client has it.
static void write_procedures_and_input(Module *module, const Model *model) {
    if (model->is_from_file) return;
    for (size_t i = 0; i < model->procedure_count; i++)
        write_procedure(module, &model->procedures[i]);
    if (!model->procedure_count)
        add_signature(module, &module->procedure, "name: NoReturn) -> Any");
    if (model->takes_input)
        write_dict(module, "Input", write_members(module, "Input", &model->input).written, false);
    add_signature(module, &module->send_input, "data: %s, *, seen: float | None = ...) -> int",
                  model->takes_input ? "Input" : "NoReturn");
}

static void add_columns(Module *module, const Model *model) {
    Text *others = pool_text(module->pool);
    for (size_t i = 0; i < model->component_count; i++) {
        const Component *component = &model->components[i];
        if (component->kind != KIND_RECORD) {
            add_name(others, component->name);
            continue;
        }
        Text *fields = pool_text(module->pool);
        for (size_t j = 0; j < component->fields.count; j++)
            add_name(fields, component->fields.items[j].name);
        add_signature(module, &module->column, "slot: Literal[\"%s\"], field: %s) -> Any",
                      component->name, literal(module, fields));
    }
    add_signature(module, &module->column, "slot: %s) -> Any", literal(module, others));
}

// With the overloads for resources and `typed.OtherMethod`, these cover every method.
static void add_calls(Module *module) {
    Pool *pool = module->pool;
    const char *relation = literal(module, module->relations);
    const char *unset = literal(module, module->unset_resources);
    const struct {
        const char *methods, *params, *result;
    } calls[] = {
        {"\"entity.spawn\", \"entity.set\", \"batch.spawn\", \"batch.set\"",
         "components: Patch | Row = ..., columns: Mapping[ComponentName, Any] = ..., "
         "remove: Sequence[ComponentName] = ...",
         "Any"},
        {"\"entity.get\"", "components: Sequence[ComponentName] = ...", "typed.Entity[Row]"},
        {"\"entity.remove\", \"entity.history\"", "components: Sequence[ComponentName] = ...",
         "Any"},
        {"\"entity.link\", \"entity.unlink\"", pool_format(pool, "relation: %s", relation), "Any"},
        {"\"query.run\"", "query: str", "typed.Rows[Row]"},
        {"\"query.at\", \"query.single\"", "query: str, optional: Literal[False] = ...",
         "typed.Match[Row]"},
        {"\"query.single\"", "query: str, optional: bool", "typed.Match[Row] | None"},
        {QUERY_METHODS, "query: int | Mapping[str, Any]", "Any"},
        {"\"resource.get\", \"resource.set\"", pool_format(pool, "name: %s", unset), "Any"},
        {"\"resource.remove\"", "name: ComponentName", "Any"},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        add_signature(module, &module->call, "method: Literal[%s], /, *, %s, " MORE ") -> %s",
                      calls[i].methods, calls[i].params, calls[i].result);
    add_signature(module, &module->call,
                  "method: Literal[\"resource.list\"], /, " MORE ") -> typed.Resources[Resources]");
    add_signature(module, &module->call, "method: typed.OtherMethod, /, " MORE ") -> Any");
}

// `head` is "def NAME" or "async def NAME".
static void write_method(Text *out, const char *head, const Signatures *signatures) {
    bool is_overloaded = signatures->count > 1;
    for (size_t i = 0; i < signatures->count; i++)
        text_format(out, "%s        %s(self, %s: ...\n", is_overloaded ? "        @overload\n" : "",
                    head, signatures->items[i]);
    if (!is_overloaded) return;
    // The implementation, which mypy wants to agree with them on what cannot be passed by name.
    const char *slash = strstr(signatures->items[0], ", /,") ? "/, " : "";
    text_format(out, "        %s(self, %s*args: Any, **params: Any) -> Any: ...\n", head, slash);
}

static void write_classes(Module *module) {
    Text *out = module->out;
    text_add(out, "\n# At run time these are the client's own classes and functions.\n"
                  "if TYPE_CHECKING:\n"
                  "    from worldd import typed\n\n"
                  "    class Mirror(typed.Mirror[Row]):\n");
    write_method(out, "def column", &module->column);
    text_add(out, "\n    class World(typed.Client[Row, Mirror, Resources]):\n");
    write_method(out, "def call", &module->call);
    write_method(out, "def procedure", &module->procedure);
    write_method(out, "def send_input", &module->send_input);
    text_add(out, "\n    class AsyncWorld(typed.AsyncClient[Row, Mirror, Resources]):\n");
    write_method(out, "async def call", &module->call);
    write_method(out, "async def procedure", &module->procedure);
    write_method(out, "def send_input", &module->send_input);
    text_add(out, "\n    Frame = typed.Frame[Mirror, Resources]\n"
                  "    Stream = typed.Stream[Mirror, Resources]\n"
                  "    AsyncStream = typed.AsyncStream[Mirror, Resources]\n"
                  "    connect = typed.returning(World, worldd.connect)\n"
                  "    connect_async = typed.returning_later(AsyncWorld, worldd.aio.connect)\n"
                  "else:\n"
                  "    Mirror, Frame = worldd.Mirror, worldd.Frame\n"
                  "    World, Stream, connect = worldd.Client, worldd.Stream, worldd.connect\n"
                  "    AsyncWorld, AsyncStream = worldd.aio.Client, worldd.aio.Stream\n"
                  "    connect_async = worldd.aio.connect\n");
}

void write_python(Pool *pool, const Model *model, Text *out) {
    Module module = {pool,
                     {pool, RESERVED},
                     out,
                     pool_text(pool),
                     pool_text(pool),
                     pool_text(pool),
                     pool_text(pool),
                     pool_text(pool),
                     pool_text(pool)};
    source_write_banner(out, model, "python", "# ");
    text_add(out,
             "# flake8: noqa\n"
             "# mypy: disable-error-code=\"override, empty-body\"\n"
             "# pyright: reportIncompatibleMethodOverride=false, reportMissingModuleSource=false\n"
             "from collections.abc import Collection, Mapping, Sequence\n"
             "from typing import TYPE_CHECKING, Any, Literal, NoReturn, TypedDict, overload\n\n"
             "import worldd\n"
             "import worldd.aio\n");
    write_components(&module, model);
    write_procedures_and_input(&module, model);
    add_columns(&module, model);
    add_calls(&module);
    write_classes(&module);
    free(module.column.items);
    free(module.call.items);
    free(module.procedure.items);
    free(module.send_input.items);
}
