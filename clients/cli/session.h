// What a command works with: its arguments, the connection, and how it reports.
//
// A function here that returns false or NULL has already told the user why, and set the status.
#pragma once

#include "clients/cli/base/pool.h"
#include "clients/cli/base/terminal.h"

#include <worldd/client.h>

typedef enum Status { SUCCESS, FAILURE, BAD_USAGE, UNREACHABLE } Status;

typedef struct GivenOption {
    const char *name, *value; // The value is "" for an option that takes none.
} GivenOption;

typedef struct Session {
    const char *server, *token; // NULL for the library's defaults.
    wd_join_desc player;        // With a `guest` or a `jwt`, each connection joins the world.
    uint64_t last_input;
    Text world; // Empty for the default.
    int timeout_ms;
    bool json, is_interactive;
    wd_client *client; // From the first request on.

    // Of the command that is running:
    char **arguments;
    size_t argument_count;
    GivenOption *options;
    size_t option_count;
    const char *query; // The text query that an error's column points into.
    const char *at;    // The JSON of the moment that --at gave, or NULL.
    wd_client_error error;
    Status status;
    Pool pool;
} Session;

// Prints "error: …" and returns false.
PRINTF_LIKE(3) bool fail(Session *session, Status status, const char *format, ...);
// The same, for `session->error`.
bool fail_request(Session *session);

const char *world_name(const Session *session);
bool session_is_player(const Session *session);
// Connects, and joins as a player, if need be. On failure it only sets `session->error`.
bool session_connect(Session *session);
// Moves the player to a world. It fails in the same way, and then the player stays where it was.
bool session_join(Session *session, const char *world);
void session_disconnect(Session *session);

// Whether a method can answer about the past.
bool method_takes_at(const char *method);
// The result's text, in the pool. On failure it only sets `session->error`. A method that takes
// `at` is given `session->at`.
const char *try_request(Session *session, const char *method, const char *params);
const char *request_text(Session *session, const char *method, const char *params);
cJSON *request(Session *session, const char *method, const char *params);

typedef void Show(Session *session, const cJSON *result);
// Prints a result: as it came under --json, else with `show`, which may be NULL.
bool show_result(Session *session, const char *result, Show *show);
bool request_and_show(Session *session, const char *method, const char *params, Show *show);

// Prints "3 entities" with the right ending.
void print_count(uint64_t count, const char *one, const char *many);
// "3 rows", or "3 of 7 rows" if not all are shown.
const char *count_text(Pool *pool, size_t shown, size_t count, const char *noun);

// The last value given for an option, or NULL.
const char *option(const Session *session, const char *name);
// Reads a whole number. `value` stays as it is if `text` is NULL.
bool read_whole(Session *session, const char *what, const char *text, uint64_t *value);
// Copies an option, if it was given, to the param of the same name as a whole number.
bool write_whole_option(Session *session, Text *params, const char *name);
// The same for a number that may have decimals, and is not negative.
bool write_number_option(Session *session, Text *params, const char *name);
// The same for seconds, or a duration such as "10m".
bool write_duration_option(Session *session, Text *params, const char *name);
// The same for a duration or "never", which is null.
bool write_expiry_option(Session *session, Text *params, const char *name);
// The same for an option that holds names between commas and may be repeated, as a list.
bool write_names_option(Session *session, Text *params, const char *name);

bool is_digits(const char *text);

// The JSON for an entity that a user typed: digits are an id, anything else a name or a handle.
const char *entity_json(Session *session, const char *word);

// The JSON for a value that a user typed: a word that is not JSON is a string, unless it opens a
// list or an object. `what` names it in the complaint.
const char *value_json(Session *session, const char *what, const char *word);

// The arguments from `first` on as a JSON list of strings.
const char *arguments_json(Session *session, size_t first);
// The arguments from `first` on as one query, or `otherwise` if there are none.
const char *query_from_arguments(Session *session, size_t first, const char *otherwise);
// The JSON for a query that a user typed: the text form, or a spec.
const char *query_json(Session *session, const char *query);
// Whether `json` is an object. `what` names it in the complaint.
bool check_json_object(Session *session, const char *what, const char *json);
