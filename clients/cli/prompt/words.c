#include "clients/cli/prompt/words.h"

#define SPACE " \t\r\n"
#define ESCAPED_IN_QUOTES "\"\\$`"

// Whether the next word belongs to a query, given the words before it.
static bool is_in_query(const Words *words) {
    const Command *command = NULL;
    size_t argument = 0;
    for (size_t i = 0; i < words->count; i++) {
        const Option *known = option_find(command, words->items[i]);
        if (known && known->value && !strchr(words->items[i], '=') && ++i == words->count)
            return false;
        if (known) continue;
        if (command_is_due(command))
            command = command_find(command, words->items[i]);
        else
            argument++;
    }
    return command && (argument ? command->rest : command->first) == QUERY;
}

// Reads what stands in quotes, and returns where it ends.
static const char *read_quoted(Words *words, Text *word, const char *at) {
    char quote = *at++;
    for (; *at && *at != quote; at++) {
        if (quote == '"' && at[0] == '\\' && at[1] && strchr(ESCAPED_IN_QUOTES, at[1])) at++;
        text_append(word, at, 1);
    }
    if (!*at) words->open_quote = quote;
    return *at ? at + 1 : at;
}

static const char *read_word(Words *words, Text *word, const char *at) {
    bool keeps_strings = is_in_query(words);
    while (*at && !strchr(SPACE, *at)) {
        const char *end = at + 1;
        if (*at == '{' || *at == '[' || (*at == '"' && keeps_strings)) {
            end = json_skip_value(at);
            if (!end) end = at + strlen(at); // The command says what is wrong with it.
        } else if (*at == '\'' || *at == '"') {
            at = read_quoted(words, word, at);
            continue;
        } else if (*at == '\\' && at[1]) {
            at++;
            end++;
        }
        text_append(word, at, (size_t)(end - at));
        at = end;
    }
    return at;
}

Words words_split(Pool *pool, const char *line) {
    Words words = {pool_zeroed(pool, strlen(line) / 2 + 2, sizeof(char *)), .ends_in_space = true};
    for (line += strspn(line, SPACE); *line; line += strspn(line, SPACE)) {
        Text *word = pool_text(pool);
        if (*line == '>') words.arrow = words.count;
        line = read_word(&words, word, line);
        words.items[words.count++] = word->bytes;
        words.ends_in_space = *line;
    }
    return words;
}

static bool looks_like_a_file(const char *word) {
    static const char *const endings[] = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".geojson"};
    const char *ending = strrchr(word, '.');
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
        if (equal(ending, endings[i])) return !strchr("@$", *word);
    return strchr(word, '/') && !strchr(word, '"');
}

const char *words_take_redirection(Words *words, bool *appends) {
    size_t arrow = words->arrow;
    if (!arrow) return NULL;
    *appends = words->items[arrow][1] == '>';
    const char *path = words->items[arrow] + 1 + *appends;
    if (words->count != arrow + (*path ? 1 : 2) || *path == '=') return NULL;
    if (!*path) path = words->items[arrow + 1];
    // After a word of a query, the sign compares.
    Words before = {words->items, arrow};
    bool may_compare = !*appends && is_in_query(&before);
    before.count--;
    may_compare =
        may_compare && is_in_query(&before) && !starts_with(words->items[arrow - 1], "--");
    if (may_compare && !looks_like_a_file(path)) return NULL;
    words->count = arrow;
    if (*path != '"' || !json_is_value(path)) return path;
    char *unquoted = (char *)path + 1; // In a query, a word keeps its double quotes.
    unquoted[strlen(unquoted) - 1] = '\0';
    return unquoted;
}

void word_write(Text *out, const char *text, char open_quote) {
    const char *specials = open_quote == '"' ? ESCAPED_IN_QUOTES : " '\"\\$`!#&;|<>()[]{}*?~^";
    for (; *text; text++) {
        if (open_quote == '\'' && *text == '\'')
            text_add(out, "'\\''");
        else if (open_quote == '"' && *text == '!')
            text_add(out, "\"\\!\"");
        else
            text_format(out, "%s%c", open_quote != '\'' && strchr(specials, *text) ? "\\" : "",
                        *text);
    }
}
