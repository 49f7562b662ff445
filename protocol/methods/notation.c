#include "protocol/methods/notation.h"

#include <ctype.h>

#include "protocol/codec/shape.h"
#include "protocol/json/write.h"

// A part of a type's text.
typedef struct Span {
    const char *start, *end;
} Span;

static Span span_of(const char *text) {
    return (Span){text, text + strlen(text)};
}

static int span_length(Span span) {
    return (int)(span.end - span.start);
}

static bool span_is(Span span, const char *text) {
    return strlen(text) == (size_t)span_length(span) && !memcmp(span.start, text, strlen(text));
}

static Span inside(Span brackets) {
    return (Span){brackets.start + 1, brackets.end - 1};
}

// Takes what comes before the first `separator` outside brackets, without spaces around it.
static Span split_off(Span *rest, char separator) {
    Span part = {rest->start, rest->start};
    for (int depth = 0; part.end < rest->end && (depth || *part.end != separator); part.end++)
        depth += (strchr("([{", *part.end) != NULL) - (strchr(")]}", *part.end) != NULL);
    rest->start = part.end + (part.end < rest->end);
    while (*part.start == ' ') part.start++;
    while (part.end[-1] == ' ') part.end--;
    return part;
}

#define span_each(part, whole, separator)                                                          \
    for (Span rest_ = (whole), part;                                                               \
         rest_.start < rest_.end && (part = split_off(&rest_, separator)).start;)

static bool is_list(Span type) {
    return type.end[-1] == ']' && type.end[-2] == '[';
}

static const NamedType *find_named(Span name) {
    const NamedType *named = PARAM_TYPES;
    while (named->name && !span_is(name, named->name)) named++;
    assert(named->name);
    return named;
}

static unsigned json_types_of(Span type) {
    static const struct {
        const char *name;
        unsigned types;
    } plain[] = {{"any", IS_ANY},       {"null", IS_NULL},      {"boolean", IS_BOOL},
                 {"number", IS_NUMBER}, {"integer", IS_NUMBER}, {"string", IS_STRING},
                 {"object", IS_OBJECT}};
    unsigned types = 0;
    span_each (one, type, '|') {
        types |= one.end[-1] == ']'    ? IS_LIST
                 : *one.start == '{'   ? IS_OBJECT
                 : *one.start == '\''  ? IS_STRING
                 : isupper(*one.start) ? type_json_types(find_named(one)->type)
                                       : 0;
        for (size_t index = 0; index < COUNT_OF(plain); index++)
            types |= span_is(one, plain[index].name) ? plain[index].types : 0;
    }
    return types;
}

unsigned type_json_types(const char *type) {
    return json_types_of(span_of(type));
}

bool has_word(const char *text, const char *word) {
    size_t length = strlen(word);
    for (const char *at = text; at && (at = strstr(at, word)); at += length) {
        if ((at == text || !isalpha(at[-1])) && !isalpha(at[length])) return true;
    }
    return false;
}

typedef struct SchemaWriter {
    Buffer *out;
    bool refuses_other_keys;
} SchemaWriter;

static void write_members(SchemaWriter writer, Span type);

static void write_schema(SchemaWriter writer, Span type) {
    buffer_char(writer.out, '{');
    write_members(writer, type);
    buffer_char(writer.out, '}');
}

static void write_quoted(Buffer *out, Span text) {
    write_separator(out);
    write_sized_string(out, text.start, (size_t)span_length(text));
}

// Returns how many there are.
static size_t write_schemas(SchemaWriter writer, const char *key, Span types, char separator) {
    size_t count = 0;
    write_key(writer.out, key);
    buffer_char(writer.out, '[');
    span_each (type, types, separator) {
        if (count++) buffer_char(writer.out, ',');
        write_schema(writer, type);
    }
    buffer_char(writer.out, ']');
    return count;
}

static void write_object(SchemaWriter writer, Span members) {
    Buffer *out = writer.out;
    write_string_member(out, "type", "object");
    if (*members.start == '*') {
        split_off(&members, ':');
        write_key(out, "additionalProperties");
        write_schema(writer, members);
        return;
    }
    buffer_text(out, ",\"properties\":{");
    span_each (member, members, ',') {
        Span name = split_off(&member, ':');
        name.end -= name.end[-1] == '?';
        write_quoted(out, name);
        buffer_char(out, ':');
        write_schema(writer, member);
    }
    buffer_text(out, "},\"required\":[");
    span_each (member, members, ',') {
        Span name = split_off(&member, ':');
        if (name.end[-1] != '?') write_quoted(out, name);
    }
    buffer_text(out, writer.refuses_other_keys ? "],\"additionalProperties\":false" : "]");
}

static void write_members(SchemaWriter writer, Span type) {
    Buffer *out = writer.out;
    size_t count = 0, strings = 0;
    span_each (one, type, '|') {
        count++;
        strings += one.end[-1] == '\'';
    }
    if (strings == count) {
        write_string_member(out, "type", "string");
        buffer_text(out, ",\"enum\":[");
        span_each (one, type, '|') write_quoted(out, inside(one));
        buffer_char(out, ']');
        return;
    }
    if (count > 1) {
        write_schemas(writer, "anyOf", type, '|');
        return;
    }
    Span one = split_off(&type, '|');
    if (is_list(one)) {
        write_string_member(out, "type", "array");
        write_key(out, "items");
        write_schema(writer, (Span){one.start, one.end - 2});
    } else if (*one.start == '[') {
        write_string_member(out, "type", "array");
        count = write_schemas(writer, "items", inside(one), ',');
        write_natural_member(out, "minItems", count);
        write_natural_member(out, "maxItems", count);
    } else if (*one.start == '(') {
        write_members(writer, inside(one));
    } else if (*one.start == '{') {
        write_object(writer, inside(one));
    } else if (!span_is(one, "any")) {
        bool is_named = isupper(*one.start);
        write_key(out, is_named ? "$ref" : "type");
        buffer_format(out, "\"%s%.*s\"", is_named ? "#/components/schemas/" : "", span_length(one),
                      one.start);
    }
}

void write_schema_members(Buffer *out, const char *type, bool refuses_other_keys) {
    write_members((SchemaWriter){out, refuses_other_keys}, span_of(type));
}
