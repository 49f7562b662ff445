// The ends of a history, which give way where they lie outside what is kept.
#pragma once

#include "clients/cli/session.h"

typedef struct RangeEnd {
    bool is_since;
    const char *moment; // Its JSON, or NULL if it was not given.
    // Once it has moved to the oldest or the newest kept tick: what was given, and why it failed.
    const char *refused;
    wd_client_error refusal;
} RangeEnd;

// For an end that the daemon has just refused. If it may lie beyond its end of the past, this moves
// it there and returns true. It leaves `session->error` as it is.
bool range_end_move(Session *session, RangeEnd *end);

// Tells the user if the end has moved. A time in a gap is refused just as one before the oldest
// tick is, so this fails if the history's first change, which may be NULL, shows that it was one.
bool range_end_confirm(Session *session, const RangeEnd *end, const cJSON *first_change);
