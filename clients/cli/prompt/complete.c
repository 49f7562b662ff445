// Completion, for the prompt and for the shells alike.
#include "clients/cli/moment.h"
#include "clients/cli/prompt/words.h"
#include "clients/cli/schema.h"
#include "clients/cli/types/languages.h"

#include <ctype.h>

enum { MAX_NAMES = 200, TIMEOUT_MS = 1500 };

typedef struct Search {
    Session *session;
    const Command *command; // That the words so far name, if any.
    const char *typed;
    Text *query;           // The words of a query before the last one.
    const char *procedure; // That the words so far name, if any.
    Completion found;
} Search;

static void offer(Search *search, const char *text) {
    if (!*text || !starts_with(text, search->typed)) return;
    // A name from the world must not be able to type a control character.
    Text *escaped = pool_text(&search->session->pool);
    text_add_escaped(escaped, text);
    if (equal(escaped->bytes, text))
        ARRAY_PUSH(search->found.items, search->found.count, escaped->bytes);
}

static const cJSON *ask(Search *search, const char *method, const char *params) {
    return pool_parse(&search->session->pool, try_request(search->session, method, params));
}

static void offer_listed(Search *search, const char *method, const char *key) {
    const cJSON *list = json_get(ask(search, method, NULL), key), *item;
    cJSON_ArrayForEach(item, list) {
        offer(search, json_get_string(item, "name"));
    }
}

// The daemon finds the names that start as typed, as a range of strings. In a query they are
// quoted.
static void offer_entities(Search *search) {
    Pool *pool = &search->session->pool;
    bool is_quoted = search->found.word == QUERY;
    const char *first = search->typed + is_quoted, *last = pool_format(pool, "%s\U0010FFFF", first);
    const char *params =
        pool_format(pool,
                    "{\"limit\":%d,\"query\":{\"select\":[\"Name\"],\"where\":"
                    "[[\"Name\",\">=\",%s],[\"Name\",\"<=\",%s]]}}",
                    MAX_NAMES + 1, pool_quote(pool, first), pool_quote(pool, last));
    const cJSON *rows = json_get(ask(search, "query.run", params), "rows"), *row;
    cJSON_ArrayForEach(row, rows) {
        const char *name = json_get_string(json_get(row, "data"), "Name");
        offer(search, is_quoted ? pool_quote(pool, name) : name);
    }
    // Some are missing, so what these have in common must not be typed for the user.
    if (cJSON_GetArraySize(rows) > MAX_NAMES)
        ARRAY_PUSH(search->found.items, search->found.count, search->typed);
}

static bool is_assignment(Word word) {
    return word == ASSIGNMENT || word == ARGUMENT || word == INPUT;
}

static Schema ask_for_schema(Search *search, Word word) {
    Pool *pool = &search->session->pool;
    if (word == INPUT) return schema_read_input(pool, ask(search, "input.describe", NULL));
    if (word != ARGUMENT) return schema_read(pool, ask(search, "component.list", NULL));
    return schema_read_arguments(pool, ask(search, "procedure.list", NULL), search->procedure);
}

static void offer_fields(Search *search, Word word) {
    Pool *pool = &search->session->pool;
    Schema schema = ask_for_schema(search, word);
    bool wants_fields =
        word == FIELD || word == ASSIGNMENT || (word == QUERY && strchr(search->typed, '.'));
    for (size_t i = 0; i < schema.count; i++) {
        const Field *field = &schema.fields[i];
        if (wants_fields ? field_is(field, "record") : field->name != NULL) continue;
        bool takes_value = (is_assignment(word) || word == PLACE) && !field_is(field, "marker");
        offer(search, takes_value ? pool_format(pool, "%s=", field->path) : field->path);
    }
}

// After "FIELD=": an enum's values, true and false, or entities.
static void offer_values(Search *search, Word word) {
    Session *session = search->session;
    const char *sign = strchr(search->typed, '=');
    const char *path =
        pool_format(&session->pool, "%.*s", (int)(sign - search->typed), search->typed);
    search->typed = sign + 1;
    Schema schema = ask_for_schema(search, word);
    Field field = schema_find(session, &schema, path);
    const cJSON *values = json_get(field.spec, "values"), *value;
    cJSON_ArrayForEach(value, values) {
        if (cJSON_IsString(value)) offer(search, value->valuestring);
    }
    if (field_is(&field, "entity") || field_is(&field, "entities")) offer_entities(search);
    if (!field_is(&field, "bool")) return;
    offer(search, "true");
    offer(search, "false");
}

static void offer_options(Search *search, const Option *options) {
    bool is_fixed = search->session->is_interactive && options == global_options;
    for (; options && options->name; options++)
        if (!is_fixed || !options->value)
            offer(search, pool_format(&search->session->pool, "--%s", options->name));
}

static void offer_commands(Search *search) {
    const Command *parent = command_is_due(search->command) ? search->command : NULL;
    for (const Command *command = commands_under(parent); command->name; command++)
        if (search->session->is_interactive || !command->is_interactive_only)
            offer(search, command_word(command));
}

static bool is_in_path(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '.' ||
           character == '$';
}

// Where the string that `text` leaves open starts, or NULL.
static const char *open_string(const char *text) {
    for (const char *end; (text = strchr(text, '"')); text = end)
        if (!(end = json_skip_value(text))) break;
    return text;
}

// Whether `text`, up to `end`, ends in a path. So an operator comes next.
static bool ends_in_path(const char *text, const char *end) {
    while (end > text && isspace((unsigned char)end[-1])) end--;
    const char *start = end;
    while (start > text && is_in_path(start[-1])) start--;
    return start < end && !(end - start == 3 && starts_with(start, "mut"));
}

// Only the name, the word or the string at a query's end is completed.
static void offer_in_query(Search *search) {
    static const char *const terms[] = {"added(",  "changed(",    "removed(",
                                        "within(", "within_geo(", "exclusive",
                                        "mut ",    "$self",       NULL};
    static const char *const operators[] = {"contains ", "starts_with ", "in ", "not in ", NULL};
    text_add(search->query, search->typed);
    const char *query = search->query->bytes, *start = query + search->query->size;
    const char *string = open_string(search->typed);
    if (string) {
        search->typed = string;
        offer_entities(search);
        return;
    }
    while (start > query && is_in_path(start[-1])) start--;
    search->typed = start;
    // The path in $self.Team, @7.Team or @"ship".Team.
    bool is_of_entity =
        strchr(start, '.') && (strchr("$.", *start) || (start > query && start[-1] == '@'));
    if (is_of_entity) {
        search->typed = strchr(start, '.') + 1;
        offer_fields(search, FIELD);
        return;
    }
    bool is_operator = ends_in_path(query, start);
    for (const char *const *word = is_operator ? operators : terms; *word; word++)
        offer(search, *word);
    if (!is_operator) offer_fields(search, QUERY);
}

static void offer_words(Search *search, Word word) {
    const char *sign = strchr(search->typed, '=');
    if (sign && (word == FIELD || word == PLACE)) search->typed = sign + 1;
    if (sign && word == PLACE) word = ENTITY;
    if (sign && is_assignment(word))
        offer_values(search, word);
    else if (word == COMPONENT || word == FIELD || is_assignment(word) || word == PLACE)
        offer_fields(search, word);
    if (word == QUERY) offer_in_query(search);
    if (word == ENTITY) offer_entities(search);
    if (word == WORLD) offer_listed(search, "world.list", "worlds");
    if (word == TEMPLATE) offer_listed(search, "template.list", "templates");
    if (word == NODE) offer_listed(search, "node.list", "nodes");
    if (word == METHOD) offer_listed(search, "rpc.discover", "methods");
    if (word == SYSTEM) offer_listed(search, "system.list", "systems");
    if (word == PROCEDURE) offer_listed(search, "procedure.list", "procedures");
    if (word == COMMAND) offer_commands(search);
    for (const Language *language = languages; word == LANGUAGE && language->name; language++)
        offer(search, language->name);
}

// A line says which moment to ask about, and a shell's also which daemon. A shell's never joins,
// since that may spawn a player.
static void note_option(Session *session, const char *name, const char *value) {
    if (equal(name, "at")) session->at = moment_json(&session->pool, value);
    if (session->is_interactive) return;
    if (equal(name, "server")) session->server = value;
    if (equal(name, "token")) session->token = value;
    if (!equal(name, "world")) return;
    text_resize(&session->world, 0);
    text_add(&session->world, value);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

Completion complete(Session *session, char **words, size_t count) {
    const Command *command = NULL;
    const Option *awaited = NULL; // Its value comes next.
    Word word = COMMAND;
    const char *procedure = "";
    Text *query = pool_text(&session->pool);
    for (size_t i = 0; i + 1 < count; i++) {
        const Option *known = awaited ? NULL : option_find(command, words[i]);
        const char *sign = strchr(words[i], '=');
        if (awaited) {
            note_option(session, awaited->name, words[i]);
        } else if (known) {
            if (sign) note_option(session, known->name, sign + 1);
        } else if (word == COMMAND && command_is_due(command)) {
            command = command_find(command, words[i]);
            word = command ? command->first : NO_WORD;
        } else if (command) {
            if (word == QUERY) text_format(query, "%s ", words[i]);
            if (word == PROCEDURE) procedure = words[i];
            word = command->rest;
        }
        awaited = known && known->value && !sign ? known : NULL;
    }
    Search search = {session, command,   words[count - 1],
                     query,   procedure, {.word = awaited ? awaited->word : word}};
    if (!awaited && *search.typed == '-') {
        search.found.word = OTHER;
        offer_options(&search, command ? command->options : NULL);
        offer_options(&search, global_options);
    } else {
        offer_words(&search, search.found.word);
    }
    session->at = NULL;
    Completion found = search.found;
    found.typed_size = strlen(search.typed);
    if (found.count) qsort(found.items, found.count, sizeof *found.items, by_text);
    pool_keep(&session->pool, found.items, free);
    return found;
}

// For the shells' completion scripts. It prints what kind of word the last one is ("files", "query"
// or "words"), and then a candidate on each line.
//
//     worldctl __complete WORD...           whole words, unquoted
//     worldctl __complete --line LINE TAIL  for bash, which neither splits nor quotes as needed:
//                                           what may replace TAIL at the end of LINE, as typed
bool run_complete(Session *session) {
    Pool *pool = &session->pool;
    Words words = {session->arguments, session->argument_count};
    const char *tail = NULL;
    if (words.count == 3 && equal(words.items[0], "--line")) {
        tail = words.items[2];
        words = words_split(pool, words.items[1]);
        if (words.ends_in_space) words.items[words.count++] = pool_text(pool)->bytes;
    }
    if (!words.count) return true;
    session->timeout_ms = TIMEOUT_MS;
    session->server = getenv("WORLDD_SERVER");
    Completion found = complete(session, words.items, words.count);
    puts(found.word == FILE_NAME ? "files" : found.word == QUERY ? "query" : "words");
    for (size_t i = 0; i < found.count; i++) {
        Text *candidate = pool_text(pool);
        const char *addition = found.items[i] + found.typed_size;
        text_add(candidate, tail ? tail : words.items[words.count - 1]);
        if (tail)
            word_write(candidate, addition, words.open_quote);
        else
            text_add(candidate, addition);
        // Bash closes an open quote, unless the word ends in that character already.
        if (*addition && candidate->bytes[candidate->size - 1] == words.open_quote)
            text_append(candidate, &words.open_quote, 1);
        puts(candidate->bytes);
    }
    return true;
}
