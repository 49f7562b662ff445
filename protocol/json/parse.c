// The parser. It does not recurse: while a container is open, its `span` holds its parent's place.
// A zero byte stands after the text, so that no scan needs a test for the end.
#include "protocol/json/json.h"

#include "core/base/text.h"

enum { MAX_NODES = (1 << 27) - 1, NO_PARENT = MAX_NODES, FEW_KEYS = 12 };

typedef struct Parser {
    JsonDocument *document;
    char *start, *end;
} Parser;

// The scanning functions return where they stopped, or NULL for a failure.
static char *expected(Parser *parser, const char *at, const char *what) {
    parser->document->problem = what;
    parser->document->problem_offset = (size_t)(at - parser->start);
    return NULL;
}

static inline char *skip_space(char *at) {
    while ((unsigned char)*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) {
        at++;
    }
    return at;
}

static inline bool is_digit(char character) {
    return (unsigned char)(character - '0') < 10;
}

static inline char *scan_digits(Parser *parser, char *at) {
    if (!is_digit(*at)) return expected(parser, at, "a digit");
    while (is_digit(*++at)) {
    }
    return at;
}

static inline char *scan_number(Parser *parser, char *at, Json *node) {
    char *start = at;
    at += *at == '-';
    at = *at == '0' ? at + 1 : scan_digits(parser, at);
    if (at && *at == '.') at = scan_digits(parser, at + 1);
    if (at && (*at | 0x20) == 'e')
        at = scan_digits(parser, at + 1 + (at[1] == '+' || at[1] == '-'));
    if (at) *node = (Json){start, (uint32_t)(at - start), 1, JSON_NUMBER};
    return at;
}

// The number in `\uXXXX`, or -1.
static int32_t read_code_unit(const char *at) {
    if (at[0] != '\\' || at[1] != 'u') return -1;
    int32_t unit = 0;
    for (size_t index = 2; index < 6; index++) {
        int letter = at[index] | 0x20;
        if (!is_digit(at[index]) && (letter < 'a' || letter > 'f')) return -1;
        unit = unit * 16 + (is_digit(at[index]) ? at[index] - '0' : letter - 'a' + 10);
    }
    return unit;
}

static char *put_utf8(char *to, int32_t code) {
    int extra = code >= 0x10000 ? 3 : code >= 0x800 ? 2 : code >= 0x80 || !code ? 1 : 0;
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    *to++ = (char)(leads[extra] | code >> 6 * extra);
    while (extra--) *to++ = (char)(0x80 | (code >> 6 * extra & 0x3f));
    return to;
}

static bool unescape(Parser *parser, Json *node) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    char *text = arena_allocate(&parser->document->arena, node->size + 1), *to = text;
    for (const char *at = node->text, *end = at + node->size; at < end;) {
        const char *letter = *at == '\\' ? memchr(letters, at[1], sizeof letters - 1) : NULL;
        if (*at != '\\' || letter) {
            *to++ = letter ? meanings[letter - letters] : *at;
            at += letter ? 2 : 1;
            continue;
        }
        int32_t code = read_code_unit(at);
        if (code < 0) return expected(parser, at, "a valid escape");
        if (code >= 0xd800 && code <= 0xdfff) {
            int32_t low = code < 0xdc00 ? read_code_unit(at + 6) : -1;
            if (low < 0xdc00 || low > 0xdfff) return expected(parser, at, "a surrogate pair");
            code = 0x10000 + (code - 0xd800) * 0x400 + (low - 0xdc00);
            at += 6;
        }
        node->has_nul |= !code;
        to = put_utf8(to, code);
        at += 6;
    }
    *to = '\0';
    node->text = text;
    node->size = (uint32_t)(to - text);
    return true;
}

// Skips printable ASCII other than quotes and backslashes, eight bytes at a time where it can.
static inline char *skip_plain(char *at, const char *end) {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        // Each subtraction sets the top bit of the first byte that is below its bound.
        uint64_t special = (word | (word - ones * ' ') | ((word ^ ones * '"') - ones) |
                            ((word ^ ones * '\\') - ones)) &
                           ones * 0x80;
        if (special) return at + __builtin_ctzll(special) / 8;
    }
#endif
    while ((signed char)*at >= ' ' && *at != '"' && *at != '\\') at++;
    return at;
}

static inline char *scan_string(Parser *parser, char *at, Json *node) {
    char *start = ++at;
    bool escaped = false;
    while (*(at = skip_plain(at, parser->end)) != '"') {
        if (*at == '\\') {
            escaped = true;
            at += at[1] == '"' || at[1] == '\\' ? 2 : 1;
        } else if ((unsigned char)*at < ' ') {
            return expected(parser, at, "a closing quote, or an escape for a control character");
        } else {
            size_t length = utf8_length(at, parser->end);
            if (!length) return expected(parser, at, "UTF-8");
            at += length;
        }
    }
    *node = (Json){start, (uint32_t)(at - start), 1, JSON_STRING};
    if (escaped && !unescape(parser, node)) return NULL;
    *at = '\0';
    return at + 1;
}

static char *scan_word(Parser *parser, char *at, Json *node) {
    static const char *const words[] = {"null", "false", "true"};
    for (JsonType type = JSON_NULL; type <= JSON_TRUE; type++) {
        size_t length = strlen(words[type]);
        if (strncmp(at, words[type], length) != 0) continue;
        *node = (Json){at, 0, 1, type};
        return at + length;
    }
    return expected(parser, at, "a value");
}

int json_compare_keys(const void *a, const void *b) {
    const Json *left = *(Json *const *)a, *right = *(Json *const *)b;
    int order = strcmp(left->text, right->text);
    return order ? order : (left > right) - (left < right);
}

static void note_if_same(JsonDocument *document, const Json *earlier, Json *key) {
    if (earlier->size != key->size || earlier->text[0] != key->text[0]) return;
    if (memcmp(earlier->text, key->text, key->size) == 0) key->repeated = document->has_repeats = 1;
}

static void find_repeats(JsonDocument *document, Json *object) {
    Json *few[FEW_KEYS];
    Json **keys = object->size <= FEW_KEYS ? few : memory_allocate(object->size * sizeof *keys);
    size_t count = 0;
    json_each_key (key, object) keys[count++] = (Json *)key;
    if (keys != few) qsort(keys, count, sizeof *keys, json_compare_keys);
    for (size_t index = 1; index < count; index++) {
        for (size_t earlier = keys == few ? 0 : index - 1; earlier < index; earlier++) {
            note_if_same(document, keys[earlier], keys[index]);
        }
    }
    if (keys != few) free(keys);
}

static inline char *scan_key(Parser *parser, char *at, Json *node) {
    at = *at == '"' ? scan_string(parser, at, node) : expected(parser, at, "a key in quotes");
    if (!at) return NULL;
    at = skip_space(at);
    return *at == ':' ? skip_space(at + 1) : expected(parser, at, "a colon");
}

static char *scan_value(Parser *parser, char *at) {
    JsonDocument *document = parser->document;
    size_t count = 0, open = NO_PARENT, depth = 0;
    char closer = '\0'; // Of the open container.
    for (;;) {
        if (count + 2 > document->nodes.capacity) {
            if (count + 2 > MAX_NODES) return expected(parser, at, "fewer values in one document");
            vector_reserve(&document->nodes, MAX(count + 2, 64));
            document->nodes.capacity = MIN(document->nodes.capacity, MAX_NODES);
        }
        Json *nodes = document->nodes.items;
        at = skip_space(at);
        if (closer == '}' && !(at = scan_key(parser, at, &nodes[count++]))) return NULL;
        if (closer) nodes[open].size++;

        Json *node = &nodes[count++];
        if (*at == '"') {
            at = scan_string(parser, at, node);
        } else if (is_digit(*at) || *at == '-') {
            at = scan_number(parser, at, node);
        } else if (*at == '{' || *at == '[') {
            *node = (Json){at, 0, (uint32_t)open, *at == '{' ? JSON_OBJECT : JSON_ARRAY};
            closer = *at == '{' ? '}' : ']';
            open = count - 1;
            if (++depth > document->depth) document->depth = depth;
            at = skip_space(at + 1);
            if (*at != closer) continue;
        } else {
            at = scan_word(parser, at, node);
        }
        if (!at) return NULL;

        while (closer && *(at = skip_space(at)) == closer) {
            Json *done = &nodes[open];
            open = done->span;
            done->span = (uint32_t)(nodes + count - done);
            if (closer == '}' && done->size > 1) find_repeats(document, done);
            closer = open == NO_PARENT ? '\0' : nodes[open].type == JSON_OBJECT ? '}' : ']';
            depth--;
            at++;
        }
        if (!closer) return at;
        if (*at != ',')
            return expected(parser, at, closer == '}' ? "a comma or }" : "a comma or ]");
        at++;
    }
}

const Json *json_parse_prefix(JsonDocument *document, char *text, size_t size, size_t *used) {
    Parser parser = {document, text, text + size};
    arena_reset(&document->arena);
    document->depth = 0;
    document->has_repeats = false;
    char borrowed = text[size];
    text[size] = '\0';
    char *end = scan_value(&parser, text);
    text[size] = borrowed;
    *used = end ? (size_t)(end - text) : 0;
    return end ? document->nodes.items : NULL;
}

const Json *json_parse(JsonDocument *document, char *text, size_t size) {
    size_t used = 0;
    const Json *root = json_parse_prefix(document, text, size, &used);
    if (!root) return NULL;
    while (used < size && text[used] && strchr(" \t\r\n", text[used])) used++;
    if (used == size) return root;
    expected(&(Parser){document, text}, text + used, "nothing after the value");
    return NULL;
}

void json_trim(JsonDocument *document, size_t keep_nodes) {
    arena_free(&document->arena);
    if (document->nodes.capacity > keep_nodes) vector_free(&document->nodes);
}

void json_free(JsonDocument *document) {
    vector_free(&document->nodes);
    arena_free(&document->arena);
}
