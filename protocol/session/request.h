// The envelope of JSON-RPC 2.0.
#pragma once

#include "protocol/codec/shape.h"

enum { MAX_CALLS = 100000 }; // In a batch, or a batch.apply.

typedef struct Request {
    const Json *message, *id, *method, *params;
} Request;

// Checks for errors that reject the whole message. `root` is what parsing `text` gave.
wd_status check_message(Failure *failure, const JsonDocument *document, const Json *root,
                        const char *text);
// The id of a message that is refused whole, if it has one that can be sent back.
const Json *salvage_id(const Json *root);
// Fills the request in from its `message`.
wd_status read_request(Failure *failure, Request *request);
