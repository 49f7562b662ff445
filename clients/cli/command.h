// The table of commands, which drives parsing, help and completion.
#pragma once

#include "clients/cli/session.h"

// What a word stands for, and so what completes it.
typedef enum Word {
    NO_WORD,
    OTHER,
    FILE_NAME,
    WORLD,
    TEMPLATE,
    NODE,
    ENTITY,
    COMPONENT,
    FIELD,      // A component or one of its fields.
    ASSIGNMENT, // The same, with "=VALUE".
    PLACE,      // A component, with "=ENTITY" or a point.
    QUERY,
    METHOD,
    SYSTEM,
    PROCEDURE,
    ARGUMENT, // Of the procedure that was named, with "=VALUE".
    INPUT,    // A field of the world's input, with "=VALUE".
    LANGUAGE,
    COMMAND,
} Word;

typedef struct Option {
    const char *name;
    const char *value; // What help calls its value; NULL if it takes none.
    const char *help;
    Word word;
} Option;

typedef struct Command {
    const char *name; // That of an action has two words: "system load".
    const char *arguments, *help;
    bool (*run)(Session *session);
    size_t least, most;    // Arguments.
    Word first, rest;      // What they are.
    const Option *options; // Ends with a zero item, or is NULL.
    const char *example;
    bool is_interactive_only;
    const struct Command *actions; // If the next word picks one of these. Ends with a zero item.
} Command;

extern const Command commands[];      // Ends with a zero item.
extern const Option global_options[]; // So does this.
extern const Option at_options[];     // And this, which has only --at.

// Whether a line whose words so far gave `command`, or NULL, goes on with the name of a command.
static inline bool command_is_due(const Command *command) {
    return !command || command->actions;
}
// The commands that may then come: the parent's actions, or without one the whole table.
const Command *commands_under(const Command *parent);
// The last word of the name.
const char *command_word(const Command *command);
const Command *command_find(const Command *parent, const char *word);

// Looks among the global options and those of `command`, which may be NULL. `word` is "--name"
// or "--name=value". It always finds --at, which may stand before the command.
const Option *option_find(const Command *command, const char *word);

// Parses the words of a command line and runs the command, or the prompt if there is none.
Status command_run(Session *session, char **words, size_t count);

bool run_worlds(Session *session), run_info(Session *session), run_step(Session *session);
bool run_create(Session *session), run_templates(Session *session);
bool run_input_describe(Session *session), run_input_send(Session *session);
bool run_use(Session *session), run_call(Session *session);
bool run_configure(Session *session), run_fork(Session *session), run_history(Session *session);
bool run_components(Session *session), run_define(Session *session);
bool run_spawn(Session *session), run_get(Session *session), run_set(Session *session);
bool run_remove(Session *session), run_despawn(Session *session), run_resolve(Session *session);
bool run_query(Session *session), run_count(Session *session), run_tree(Session *session);
bool run_explain(Session *session), run_types(Session *session);
bool run_watch(Session *session), run_emit(Session *session), run_top(Session *session);
bool run_system_list(Session *session), run_system_load(Session *session);
bool run_system_remove(Session *session);
bool run_procedure_list(Session *session), run_procedure_call(Session *session);
bool run_load(Session *session), run_dump(Session *session), run_backup(Session *session);
bool run_import(Session *session);
bool run_nodes(Session *session), run_node_drain(Session *session);
bool run_node_resume(Session *session), run_node_adopt(Session *session);
bool run_help(Session *session), run_complete(Session *session), run_prompt(Session *session);

// Sends a world file's text. On failure it only sets `session->error`.
const char *try_load(Session *session, const Text *text);
