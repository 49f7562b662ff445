// Moments of the past as a user types them: a tick, an RFC 3339 time, or a time ago such as -10m.
#pragma once

#include "clients/cli/session.h"

// The JSON of a tick or a time, or NULL if `word` is no moment. The daemon is the judge of dates.
const char *moment_json(Pool *pool, const char *word);

// The same for an option. `*json` is NULL if it was not given.
bool moment_read_option(Session *session, const char *name, const char **json);

// Microseconds since 1970, of an RFC 3339 time that the daemon has read or written.
bool moment_read_time(const char *text, int64_t *time_us);

// Sets `session->at` to the tick that --at means, so that all of a command's calls are of that one.
bool moment_fix(Session *session);
