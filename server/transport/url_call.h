// The query string of GET /query or GET /stream, as the call that it stands for.
#pragma once

#include "protocol/codec/failure.h"

// How the reply to its request starts, unless that is an error.
#define URL_CALL_RESULT "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":"

// Start with the first two set.
typedef struct UrlCall {
    bool is_stream;
    const char *last_event_id; // Empty unless it resumes.
    bool is_csv;
    Buffer token;   // Empty unless the URL has one.
    Buffer request; // In JSON-RPC.
} UrlCall;

// `text` is what follows the question mark. It checks only what the method cannot: the rest is
// passed on as it is.
wd_status url_call_read(UrlCall *call, const char *text, Failure *failure);
void url_call_free(UrlCall *call);
