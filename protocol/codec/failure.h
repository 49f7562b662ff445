// Why something from outside was refused, and which part of it is to blame.
#pragma once

#include <worldd/world.h>

#include "protocol/json/json.h"

typedef struct Failure {
    wd_error error;
    const Json *at;     // The node at fault. Its path is only worked out for the reply.
    const char *key;    // Further down from there: what is missing, or a whole path.
    TextPlace place;    // In a text query or a file. Zeros if none.
    size_t count;       // Of MultipleEntities.
    uint64_t retry_ms;  // Of LimitExceeded, if only waiting that long is needed.
    const char *detail; // Of Refused, as JSON.
    const char *reason; // Of connection.end.
} Failure;

// Each of these fills the failure in, and returns its status. `at` may be NULL.
PRINTF_LIKE(4)
wd_status fail(Failure *failure, const Json *at, wd_status status, const char *format, ...);
wd_status fail_with(Failure *failure, const Json *at, const wd_error *error);
wd_status fail_missing(Failure *failure, const Json *object, wd_status status, const char *key);

// JSON-RPC's number for it.
int error_code(wd_status status);
// `{"code": …, "message": …, "data": …}`. `root` is what the path starts from.
void write_failure(Buffer *out, const Failure *failure, const Json *root);
