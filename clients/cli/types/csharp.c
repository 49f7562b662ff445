// C#: a struct for each component, which clients/csharp reads and writes through IWorldComponent,
// and an extension method of the client for each procedure. It is C# 9, for Unity.
#include "clients/cli/types/languages.h"

// Types, fields and methods start with a capital, so only a parameter can be a keyword.
static const char *const RESERVED_TYPES[] = {
    // What the file itself names.
    "Default", "IndexOf", "InvalidOperationException", "Procedures", "Task", "Wire", "WorldInput",
    // What Wire inherits, whose lists have the names of the enums.
    "Equals", "GetHashCode", "GetType", "MemberwiseClone", "ReferenceEquals", "ToString",
    // The client's.
    "ClientOptions", "Components", "ConnectionStatus", "EndReason", "EntityChange", "EntityHistory",
    "EntityMirror", "ErrorKind", "FrameInfo", "GroupMirror", "HistoryOptions", "IWorldComponent",
    "InterpolatedView", "JoinOptions", "JsonKind", "JsonList", "JsonObject", "JsonValue",
    "ProcedureOptions", "SubscribeOptions", "ViewOptions", "WorldClock", "WorldEvent",
    "WorlddClient", "WorlddException", "WorlddStream", NULL};

static const char *const RESERVED_FIELDS[] = {
    // What a struct's own code names.
    "Default", "JsonValue", "Wire",
    // What it inherits.
    "Equals", "GetHashCode", "GetType", "MemberwiseClone", "ReferenceEquals", "ToString", NULL};

// The client's own, which would hide a procedure's.
static const char *const RESERVED_METHODS[] = {"CallAsync",        "ConnectAsync",   "HistoryAsync",
                                               "JoinAsync",        "ProcedureAsync", "SetAsync",
                                               "SetResourceAsync", "SpawnAsync",     NULL};

static const char *const RESERVED_PARAMETERS[] = {
    "client", "options",
    // Keywords.
    "abstract", "as", "base", "bool", "break", "byte", "case", "catch", "char", "checked", "class",
    "const", "continue", "decimal", "default", "delegate", "do", "double", "else", "enum", "event",
    "explicit", "extern", "false", "finally", "fixed", "float", "for", "foreach", "goto", "if",
    "implicit", "in", "int", "interface", "internal", "is", "lock", "long", "namespace", "new",
    "null", "object", "operator", "out", "override", "params", "private", "protected", "public",
    "readonly", "ref", "return", "sbyte", "sealed", "short", "sizeof", "stackalloc", "static",
    "string", "struct", "switch", "this", "throw", "true", "try", "typeof", "uint", "ulong",
    "unchecked", "unsafe", "ushort", "using", "virtual", "void", "volatile", "while", NULL};

// Each type in C#, the cast and the method that read it, and its own default on the wire.
static const struct {
    const char *name, *cast, *reader, *zero;
} TYPES[] = {
    [TYPE_BOOL] = {"bool", "", ".AsBool()", "false"},
    [TYPE_I8] = {"sbyte", "(sbyte)", ".AsInt()", "0"},
    [TYPE_I16] = {"short", "(short)", ".AsInt()", "0"},
    [TYPE_I32] = {"int", "", ".AsInt()", "0"},
    [TYPE_I64] = {"long", "", ".AsLong()", "0"},
    [TYPE_U8] = {"byte", "(byte)", ".AsInt()", "0"},
    [TYPE_U16] = {"ushort", "(ushort)", ".AsInt()", "0"},
    [TYPE_U32] = {"uint", "(uint)", ".AsLong()", "0"},
    [TYPE_U64] = {"ulong", "", ".AsULong()", "0"},
    [TYPE_F32] = {"float", "", ".AsFloat()", "0"},
    [TYPE_F64] = {"double", "", ".AsDouble()", "0"},
    [TYPE_STRING] = {"string", "", ".AsString()", "\"\""},
    [TYPE_ENUM] = {0},
    [TYPE_ENTITY] = {"long?", NULL, NULL, "null"},
    [TYPE_JSON] = {"JsonValue", "", "", "null"},
};

typedef struct Unit {
    Pool *pool;
    Scope types;
    Text *out;
    Text *enum_values; // The insides of the class Wire.
} Unit;

// A member with its names in C#.
typedef struct Field {
    const Member *member;
    const char *name, *type;
} Field;

static const char *quote(Unit *unit, const char *text) {
    return source_quote(unit->pool, text, ESCAPES_UTF16);
}

static const char *write_enum(Unit *unit, const char *owner, const Member *member) {
    const char *name = scope_take_joined(&unit->types, owner, member->name);
    Scope scope = {unit->pool};
    text_format(unit->out, "    public enum %s\n    {\n", name);
    text_format(unit->enum_values, "        public static readonly string[] %s = {", name);
    for (size_t i = 0; i < member->value_count; i++) {
        const char *value = quote(unit, member->values[i]);
        text_format(unit->out, "        %s, // %s\n",
                    scope_take_joined(&scope, member->values[i], ""), value);
        text_format(unit->enum_values, " %s,", value);
    }
    text_add(unit->out, "    }\n\n");
    text_add(unit->enum_values, " };\n");
    return name;
}

// Writes the enums among them. The names are left to the caller.
static Field *type_members(Unit *unit, const char *owner, const Members *members) {
    Field *fields = pool_zeroed(unit->pool, members->count + 1, sizeof *fields);
    for (size_t i = 0; i < members->count; i++) {
        const Member *member = &members->items[i];
        const char *type =
            member->values ? write_enum(unit, owner, member) : TYPES[member->type].name;
        if (member->length) type = pool_format(unit->pool, "JsonList<%s>", type);
        fields[i] = (Field){member, NULL, type};
    }
    return fields;
}

// The expression that makes a field of the JsonValue `from`.
static const char *reading(Unit *unit, const Field *field, const char *from) {
    Pool *pool = unit->pool;
    Type type = field->member->type;
    if (type == TYPE_ENUM)
        return pool_format(pool, "(%s)Wire.IndexOf(Wire.%s, %s)", field->type, field->type, from);
    if (type == TYPE_ENTITY)
        return pool_format(pool, "%s.HasValue ? %s.AsLong() : (long?)null", from, from);
    if (!field->member->length)
        return pool_format(pool, "%s%s%s", TYPES[type].cast, from, TYPES[type].reader);
    return pool_format(pool, "new %s(%s, item => %sitem%s)", field->type, from, TYPES[type].cast,
                       TYPES[type].reader);
}

// The expression that makes a JsonValue of the field's value `from`.
static const char *writing(Unit *unit, const Field *field, const char *from) {
    Pool *pool = unit->pool;
    Type type = field->member->type;
    if (field->member->length) return pool_format(pool, "JsonValue.Array(%s, item => item)", from);
    if (type == TYPE_ENUM) return pool_format(pool, "Wire.%s[(int)%s]", field->type, from);
    if (type == TYPE_ENTITY) return pool_format(pool, "%s ?? JsonValue.Null", from);
    return type == TYPE_STRING ? pool_format(pool, "%s ?? \"\"", from) : from;
}

static void write_default(Unit *unit, Text *json, const Member *member) {
    if (member->default_value) {
        json_write(json, member->default_value);
    } else if (member->length) {
        for (size_t i = 0; i < member->length; i++)
            text_format(json, "%c%s", i ? ',' : '[', TYPES[member->type].zero);
        text_add(json, "]");
    } else {
        text_add(json, member->values ? pool_quote(unit->pool, member->values[0])
                                      : TYPES[member->type].zero);
    }
}

// What a struct has besides its fields. `written` makes a JsonValue of the struct `value`.
static void write_conversions(Unit *unit, const char *name, const char *reads,
                              const char *written) {
    text_format(unit->out,
                "        public %s(JsonValue value)\n        {\n%s        }\n\n"
                "        public static implicit operator JsonValue(%s value) => %s;\n",
                name, reads, name, written);
}

static void write_fields(Unit *unit, const char *name, Field *fields, bool is_record) {
    Pool *pool = unit->pool;
    Scope scope = {pool, RESERVED_FIELDS};
    scope_take(&scope, name); // No member may have the name of its type.
    Text *reads = pool_text(pool), *written = pool_text(pool), *defaults = pool_text(pool);
    if (is_record) text_add(written, "new JsonObject\n        {\n");
    for (Field *field = fields; field->member; field++) {
        const Member *member = field->member;
        field->name = scope_take_joined(&scope, member->name, "");
        text_format(unit->out, "        /// <summary>%s</summary>\n        public %s %s;\n",
                    source_describe(pool, member), field->type, field->name);
        const char *from = is_record ? pool_format(pool, "value[\"%s\"]", member->name) : "value";
        text_format(reads, "            %s = %s;\n", field->name, reading(unit, field, from));
        const char *value = pool_format(pool, "value.%s", field->name);
        const char *json = writing(unit, field, value);
        // A list that was never set is left out, since an empty one would be refused.
        if (is_record && member->length)
            json = pool_format(pool, "%s.Count == 0 ? default : %s", value, json);
        if (is_record) {
            text_format(written, "            [\"%s\"] = %s,\n", member->name, json);
            text_format(defaults, "%c\"%s\":", field == fields ? '{' : ',', member->name);
        } else {
            text_add(written, json);
        }
        write_default(unit, defaults, member);
    }
    if (is_record) text_add(written, "        }");
    if (is_record) text_add(defaults, fields->member ? "}" : "{}");
    text_format(unit->out, "\n        public static %s Default => new %s(JsonValue.Parse(%s));\n\n",
                name, name, quote(unit, defaults->bytes));
    write_conversions(unit, name, text_string(reads), written->bytes);
}

static void write_relation(Unit *unit, const char *name, bool is_to_many) {
    Pool *pool = unit->pool;
    // A list of ids is read and written as one of any length of i64 is.
    Member member = {.type = TYPE_I64, .length = is_to_many};
    Field field = {&member, is_to_many ? "Targets" : "Target",
                   is_to_many ? "JsonList<long>" : "long"};
    if (equal(field.name, name)) field.name = pool_format(pool, "%s_", name);
    text_format(unit->out, "        public %s %s;\n\n", field.type, field.name);
    write_conversions(
        unit, name,
        pool_format(pool, "            %s = %s;\n", field.name, reading(unit, &field, "value")),
        writing(unit, &field, pool_format(pool, "value.%s", field.name)));
}

static void write_component(Unit *unit, const Component *component, const char *name) {
    Field *fields = type_members(unit, name, &component->fields);
    text_format(unit->out, "    public partial struct %s : IWorldComponent\n    {\n", name);
    if (component->kind == KIND_MARKER)
        write_conversions(unit, name, "", "true");
    else if (component->kind >= KIND_TO_ONE)
        write_relation(unit, name, component->kind == KIND_TO_MANY);
    else
        write_fields(unit, name, fields, component->kind == KIND_RECORD);
    text_format(unit->out,
                "\n        string IWorldComponent.ComponentName => \"%s\";\n"
                "        void IWorldComponent.Read(JsonValue value) => this = new %s(value);\n"
                "        JsonValue IWorldComponent.ToJson() => this;\n    }\n\n",
                component->name, name);
}

static void write_components(Unit *unit, const Model *model) {
    const Component *components = model->components;
    const char **names = pool_zeroed(unit->pool, model->component_count, sizeof *names);
    // Those whose own name will do get it before any other can.
    for (size_t i = 0; i < model->component_count; i++)
        if (equal(components[i].name, pascal_case(unit->pool, components[i].name)))
            names[i] = scope_take(&unit->types, components[i].name);
    for (size_t i = 0; i < model->component_count; i++)
        if (!names[i]) names[i] = scope_take_joined(&unit->types, components[i].name, "");
    for (size_t i = 0; i < model->component_count; i++)
        write_component(unit, &components[i], names[i]);
}

static const char *take_parameter_name(Scope *scope, const char *name) {
    Text *camel = pool_text(scope->pool);
    text_add(camel, pascal_case(scope->pool, name));
    if (camel->size && *camel->bytes >= 'A' && *camel->bytes <= 'Z') *camel->bytes += 'a' - 'A';
    return scope_take(scope, text_string(camel));
}

// Its enums go to the file now, and its method to `methods`.
static void write_procedure(Unit *unit, Scope *names, Text *methods, const Procedure *procedure) {
    Pool *pool = unit->pool;
    Scope scope = {pool, RESERVED_PARAMETERS};
    Text *required = pool_text(pool), *optional = pool_text(pool), *args = pool_text(pool);
    for (Field *field = type_members(unit, procedure->name, &procedure->arguments); field->member;
         field++) {
        const Member *member = field->member;
        const char *name = take_parameter_name(&scope, member->name), *json = name;
        if (member->type == TYPE_ENTITY || member->type == TYPE_JSON) {
            // An entity may be given by its name, and an undefined value is left out.
            text_format(member->is_optional ? optional : required, "JsonValue %s%s, ", name,
                        member->is_optional ? " = default" : "");
        } else if (member->is_optional) {
            const char *given =
                member->type == TYPE_STRING ? name : pool_format(pool, "%s.Value", name);
            text_format(optional, "%s? %s = null, ", field->type, name);
            json = pool_format(pool, "%s == null ? default : (JsonValue)(%s)", name,
                               writing(unit, field, given));
        } else {
            text_format(required, "%s %s, ", field->type, name);
            json = writing(unit, field, name);
        }
        text_format(args, "                [\"%s\"] = %s,\n", member->name, json);
    }
    text_format(methods,
                "%s        public static Task<JsonValue> %s(\n"
                "            this WorlddClient client, %s%sProcedureOptions? options = null) =>\n"
                "            client.ProcedureAsync(\"%s\", new JsonObject\n"
                "            {\n%s            }, options);\n",
                methods->size ? "\n" : "", scope_take_joined(names, procedure->name, "Async"),
                text_string(required), text_string(optional), procedure->name, text_string(args));
}

void write_csharp(Pool *pool, const Model *model, Text *out) {
    Unit unit = {pool, {pool, RESERVED_TYPES}, out, pool_text(pool)};
    text_add(out, "// <auto-generated/>\n");
    source_write_banner(out, model, "csharp", "// ");
    text_add(out, "#nullable enable\n"
                  "#pragma warning disable CS1591\n"
                  "using System;\n"
                  "using System.Threading.Tasks;\n"
                  "using Worldd;\n\n"
                  "namespace WorldTypes\n{\n");
    write_components(&unit, model);
    if (model->takes_input) {
        Field *fields = type_members(&unit, "Input", &model->input);
        text_add(out, "    public partial struct WorldInput\n    {\n");
        write_fields(&unit, "WorldInput", fields, true);
        text_add(out, "    }\n\n");
    }
    Scope names = {pool, RESERVED_METHODS};
    Text *methods = pool_text(pool);
    for (size_t i = 0; i < model->procedure_count; i++)
        write_procedure(&unit, &names, methods, &model->procedures[i]);
    text_format(out,
                "    public static class Procedures\n    {\n%s    }\n\n"
                "    internal static class Wire\n    {\n%s%s"
                "        public static int IndexOf(string[] values, JsonValue value)\n        {\n"
                "            for (int index = 0; index < values.Length; index++)\n"
                "                if (value.Is(values[index])) return index;\n"
                "            throw new InvalidOperationException(\n"
                "                $\"{value} is not in the enum; run worldctl types again\");\n"
                "        }\n    }\n}\n",
                text_string(methods), text_string(unit.enum_values),
                unit.enum_values->size ? "\n" : "");
}
