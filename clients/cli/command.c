// Reads a command line against the table of commands, and explains that table.
#include "clients/cli/command.h"

#include "clients/cli/moment.h"

#include <errno.h>
#include <limits.h>
#include <sys/param.h>

enum { MAX_NAME = 32 };

const Command *commands_under(const Command *parent) {
    return parent ? parent->actions : commands;
}

const char *command_word(const Command *command) {
    const char *space = strchr(command->name, ' ');
    return space ? space + 1 : command->name;
}

const Command *command_find(const Command *parent, const char *word) {
    for (const Command *command = commands_under(parent); command->name; command++)
        if (equal(command_word(command), word)) return command;
    return NULL;
}

static const Option *find_among(const Option *options, const char *word) {
    for (; options && options->name; options++)
        if (starts_with(word + 2, options->name) && strchr("=", word[2 + strlen(options->name)]))
            return options;
    return NULL;
}

const Option *option_find(const Command *command, const char *word) {
    if (!starts_with(word, "--")) return NULL;
    const Option *found = find_among(global_options, word);
    if (!found && command) found = find_among(command->options, word);
    return found ? found : find_among(at_options, word);
}

static size_t edit_distance(const char *a, const char *b) {
    size_t size = strnlen(b, MAX_NAME), costs[MAX_NAME + 1];
    for (size_t j = 0; j <= size; j++) costs[j] = j;
    for (; *a; a++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 1; j <= size; j++) {
            size_t replacing = diagonal + (*a != b[j - 1]);
            diagonal = costs[j];
            costs[j] = MIN(MIN(costs[j], costs[j - 1]) + 1, replacing);
        }
    }
    return costs[size];
}

static bool is_available(const Session *session, const Command *command) {
    return session->is_interactive || !command->is_interactive_only;
}

static const char *program(const Session *session) {
    return session->is_interactive ? "" : "worldctl ";
}

// For words that other tools have as commands. The nearest spelling would be "import" or "top".
static const char *advice_for(const char *word) {
    static const struct {
        const char *word, *advice;
    } words[] = {
        {"delete", "\"despawn\" deletes entities, and \"remove\" their components"},
        {"drop", "use \"call world.drop\" or \"call component.drop\""},
        {"export", "use \"query\" with --csv, --jsonl or --geojson, or \"dump\""},
        {"restore", "\"load\" reads a dump; to restore a backup, put it into an empty folder as "
                    "worldd.db, and start worldd with that folder as --data"},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (equal(word, words[i].word)) return words[i].advice;
    return NULL;
}

static const Command *need_command(Session *session, const Command *parent, const char *word) {
    const Command *nearest = NULL;
    size_t least = 3;
    for (const Command *command = commands_under(parent); command->name; command++) {
        size_t distance = edit_distance(word, command_word(command));
        if (distance >= least || !is_available(session, command)) continue;
        nearest = command;
        least = distance;
    }
    if (!least) return nearest;
    const char *name = parent ? pool_format(&session->pool, "%s %s", parent->name, word) : word;
    const char *advice = advice_for(name);
    if (advice)
        fail(session, BAD_USAGE, "no command \"%s\"; %s", name, advice);
    else if (nearest)
        fail(session, BAD_USAGE, "no command \"%s\"; did you mean \"%s\"?", name, nearest->name);
    else
        fail(session, BAD_USAGE, "no command \"%s\"; try \"%shelp\"", name, program(session));
    return NULL;
}

static void print_heading(const char *heading) {
    putchar('\n');
    print(stdout, BOLD, heading);
    putchar('\n');
}

static const char *option_usage(Session *session, const Option *known) {
    return pool_format(&session->pool, "--%s %s", known->name, known->value ? known->value : "");
}

static void print_options(Session *session, const Option *options) {
    print_heading("Options");
    size_t width = 22;
    for (const Option *each = options; each->name; each++)
        width = MAX(width, strlen(option_usage(session, each)) + 1);
    for (; options->name; options++)
        printf("  %-*s %s\n", (int)width, option_usage(session, options), options->help);
}

static void print_commands(Session *session, const Command *command) {
    for (; command->name; command++) {
        const char *usage = pool_format(&session->pool, "%s %s", command->name, command->arguments);
        if (command->actions)
            print_commands(session, command->actions);
        else if (is_available(session, command))
            printf("  %-35s %s\n", usage, command->help);
    }
}

static bool print_help(Session *session, const Command *command) {
    if (command) {
        printf("usage: %s%s%s%s\n\n%c%s.\n", program(session), command->name,
               *command->arguments ? " " : "", command->arguments, command->help[0] - 'a' + 'A',
               command->help + 1);
        if (command->actions) {
            print_heading("Commands");
            print_commands(session, command->actions);
        }
        if (command->options) print_options(session, command->options);
        if (!command->example) return true;
        print_heading("Example");
        printf("  %s%s\n", program(session), command->example);
        return true;
    }
    if (!session->is_interactive)
        puts("usage: worldctl [OPTION...] [COMMAND]\n\n"
             "Looks into and changes the worlds of a worldd daemon. With no command, it prompts.");
    print_heading("Commands");
    print_commands(session, commands);
    if (!session->is_interactive) print_options(session, global_options);
    printf("\nAn ENTITY is an id, a name or a handle. See \"%shelp COMMAND\" and worldctl(1).\n",
           program(session));
    return true;
}

bool run_help(Session *session) {
    const Command *command = NULL;
    for (size_t i = 0; i < session->argument_count && command_is_due(command); i++) {
        command = need_command(session, command, session->arguments[i]);
        if (!command) return false;
    }
    return print_help(session, command);
}

// Reads the option at `words[*index]`, and its value.
static bool read_option(Session *session, const Command *command, char **words, size_t count,
                        size_t *index) {
    const char *word = equal(words[*index], "-h") ? "--help" : words[*index];
    const Option *known = option_find(command, word);
    if (!known) {
        // What follows an equals sign is not repeated: it may be a token.
        return fail(session, BAD_USAGE, "no option %.*s; try \"%shelp%s%s\"",
                    (int)strcspn(word, "="), word, program(session), command ? " " : "",
                    command ? command->name : "");
    }
    const char *sign = strchr(word, '='), *value = sign ? sign + 1 : "";
    if (sign && !known->value) return fail(session, BAD_USAGE, "--%s takes no value", known->name);
    if (!sign && known->value) {
        if (++*index == count)
            return fail(session, BAD_USAGE, "--%s needs %s", known->name, known->value);
        value = words[*index];
    }
    if (session->is_interactive && known->value && find_among(global_options, word))
        return fail(session, BAD_USAGE, "--%s is given when worldctl starts%s", known->name,
                    known->word == WORLD ? "; try \"use WORLD\"" : "");
    session->options[session->option_count++] = (GivenOption){known->name, value};
    return true;
}

static bool read_words(Session *session, char **words, size_t count, const Command **command) {
    session->arguments = pool_zeroed(&session->pool, count, sizeof *session->arguments);
    session->options = pool_zeroed(&session->pool, count, sizeof *session->options);
    bool takes_options = true;
    for (size_t i = 0; i < count; i++) {
        if (takes_options && equal(words[i], "--")) {
            takes_options = false;
        } else if (takes_options && (starts_with(words[i], "--") || equal(words[i], "-h"))) {
            if (!read_option(session, *command, words, count, &i)) return false;
        } else if (!command_is_due(*command)) {
            session->arguments[session->argument_count++] = words[i];
        } else {
            *command = need_command(session, *command, words[i]);
            if (!*command) return false;
        }
    }
    return true;
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

// Any option wins over every variable. A player's variable wins over WORLDD_TOKEN, which a
// developer has set for all else.
static bool read_identity(Session *session) {
    wd_join_desc *player = &session->player;
    session->token = option(session, "token");
    player->guest = option(session, "guest");
    player->jwt = option(session, "jwt");
    if (!!session->token + !!player->guest + !!player->jwt > 1)
        return fail(session, BAD_USAGE, "give only one of --token, --guest and --jwt");
    if (!session->token && !session_is_player(session)) {
        player->guest = variable("WORLDD_GUEST");
        player->jwt = variable("WORLDD_JWT");
    }
    if (player->guest && player->jwt)
        return fail(session, BAD_USAGE, "set only one of WORLDD_GUEST and WORLDD_JWT");
    const char *data = option(session, "join-data");
    if (!data) return true;
    if (!session_is_player(session))
        return fail(session, BAD_USAGE, "--join-data goes with --guest or --jwt");
    player->data = value_json(session, "--join-data", data);
    return player->data;
}

static bool apply_global_options(Session *session) {
    if (option(session, "json")) session->json = true;
    if (session->is_interactive) return true;
    const char *world = option(session, "world");
    if (world && !*world) return fail(session, BAD_USAGE, "--world needs a name");
    if (world) text_add(&session->world, world);
    session->server = option(session, "server");
    if (!session->server) session->server = getenv("WORLDD_SERVER");
    if (!read_identity(session)) return false;
    uint64_t seconds = 120;
    if (!read_whole(session, "--timeout", option(session, "timeout"), &seconds)) return false;
    if (!seconds) return fail(session, BAD_USAGE, "--timeout takes at least 1");
    session->timeout_ms = (int)MIN(seconds, INT_MAX / 1000) * 1000;
    return true;
}

static bool check_takes_at(Session *session, const Command *command) {
    if (!option(session, "at") || (command && find_among(command->options, "--at"))) return true;
    if (!command) return fail(session, BAD_USAGE, "--at goes with a command");
    Text *names = pool_text(&session->pool);
    for (const Command *each = commands; each->name; each++)
        if (find_among(each->options, "--at"))
            text_format(names, "%s%s", names->size ? ", " : "", each->name);
    return fail(session, BAD_USAGE, "%s takes no --at, which is for reading the past with: %s",
                command->name, names->bytes);
}

static bool run(Session *session, char **words, size_t count) {
    const Command *command = NULL;
    if (!read_words(session, words, count, &command)) return false;
    if (option(session, "help")) return print_help(session, command);
    if (option(session, "version")) return puts("worldctl " WORLDCTL_VERSION) >= 0;
    if (!apply_global_options(session) || !check_takes_at(session, command)) return false;
    if (!command) return session->is_interactive || run_prompt(session);
    if (command->actions || session->argument_count < command->least ||
        session->argument_count > command->most)
        return fail(session, BAD_USAGE, "usage: %s%s %s", program(session), command->name,
                    command->arguments);
    return !command->run || (moment_fix(session) && command->run(session));
}

Status command_run(Session *session, char **words, size_t count) {
    size_t pool_count = session->pool.count;
    bool was_json = session->json;
    session->argument_count = session->option_count = 0;
    session->query = NULL;
    session->status = SUCCESS;
    run(session, words, count);
    progress_clear();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        if (session->status == SUCCESS)
            fail(session, FAILURE, "cannot write the output: %s", strerror(errno));
        clearerr(stdout);
    }
    session->json = was_json;
    session->at = NULL;
    pool_rewind(&session->pool, pool_count);
    return session->status;
}
