// Completion, for the prompt and for the shells alike.
#include "clients/cli/prompt/words.h"
#include "clients/cli/schema.h"

#include <ctype.h>

enum { MAX_NAMES = 200, TIMEOUT_MS = 1500 };

typedef struct Search {
    Session *session;
    const Command *command; // That the words so far name, if any.
    const char *typed;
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

// The daemon finds the names that start as typed, as a range of strings.
static void offer_entities(Search *search) {
    Pool *pool = &search->session->pool;
    const char *last = pool_format(pool, "%s\U0010FFFF", search->typed);
    const char *params =
        pool_format(pool,
                    "{\"limit\":%d,\"query\":{\"select\":[\"Name\"],\"where\":"
                    "[[\"Name\",\">=\",%s],[\"Name\",\"<=\",%s]]}}",
                    MAX_NAMES + 1, pool_quote(pool, search->typed), pool_quote(pool, last));
    const cJSON *rows = json_get(ask(search, "query.run", params), "rows"), *row;
    cJSON_ArrayForEach(row, rows) {
        offer(search, json_get_string(json_get(row, "data"), "Name"));
    }
    // Some are missing, so what these have in common must not be typed for the user.
    if (cJSON_GetArraySize(rows) > MAX_NAMES)
        ARRAY_PUSH(search->found.items, search->found.count, search->typed);
}

static void offer_fields(Search *search, Word word) {
    Pool *pool = &search->session->pool;
    Schema schema = schema_read(pool, ask(search, "component.list", NULL));
    bool wants_fields = word != COMPONENT && (word != QUERY || strchr(search->typed, '.'));
    for (size_t i = 0; i < schema.count; i++) {
        const Field *field = &schema.fields[i];
        if (wants_fields ? field_is(field, "record") : field->name != NULL) continue;
        bool takes_value = word == ASSIGNMENT && !field_is(field, "marker");
        offer(search, takes_value ? pool_format(pool, "%s=", field->path) : field->path);
    }
}

// After "FIELD=": an enum's values, true and false, or entities.
static void offer_values(Search *search) {
    Session *session = search->session;
    const char *sign = strchr(search->typed, '=');
    const char *path =
        pool_format(&session->pool, "%.*s", (int)(sign - search->typed), search->typed);
    search->typed = sign + 1;
    Schema schema = schema_read(&session->pool, ask(search, "component.list", NULL));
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

static void offer_words(Search *search, Word word) {
    if (word == QUERY) { // Only the name at its end is completed.
        const char *start = search->typed + strlen(search->typed);
        while (start > search->typed &&
               (isalnum((unsigned char)start[-1]) || strchr("_.", start[-1])))
            start--;
        search->typed = start;
    }
    if (word == ASSIGNMENT && strchr(search->typed, '='))
        offer_values(search);
    else if (word == COMPONENT || word == FIELD || word == ASSIGNMENT || word == QUERY)
        offer_fields(search, word);
    if (word == ENTITY) offer_entities(search);
    if (word == WORLD) offer_listed(search, "world.list", "worlds");
    if (word == METHOD) offer_listed(search, "rpc.discover", "methods");
    if (word == SYSTEM) offer_listed(search, "system.list", "systems");
    if (word == COMMAND) offer_commands(search);
}

// A shell's line says which daemon to ask.
static void note_option(Session *session, const char *name, const char *value) {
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
            word = command->rest;
        }
        awaited = known && known->value && !sign ? known : NULL;
    }
    Search search = {session, command, words[count - 1], {.word = awaited ? awaited->word : word}};
    if (!awaited && *search.typed == '-') {
        search.found.word = OTHER;
        offer_options(&search, command ? command->options : NULL);
        offer_options(&search, global_options);
    } else {
        offer_words(&search, search.found.word);
    }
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
