// Replies: written into a session's output or its batch, and held there while they wait for the
// disk.
#pragma once

#include "protocol/rpc/call.h"

// A JSON-RPC batch. It keeps its own text and nodes, since it may outlast the turn.
struct Batch {
    char *text;
    JsonDocument document;
    const Json *next, *end;
    Buffer reply;
    Holds holds;
};

// `id` is NULL for null. `params` is where the failure's path starts.
void reply_failure(Session *session, const Json *id, const Failure *failure, const Json *params);

// `commit` is the one that the reply must wait for, or zero.
void reply_result(Session *session, const Json *id, const Buffer *result, uint64_t commit);

// Settles the replies that wait for commits up to this one: they may go, or if there is an `error`
// they become that.
void replies_release(Session *session, uint64_t commit, const wd_error *error);

// Of the call that the session waits for. Its size is zero for a notification.
Json reply_waiting_id(const Session *session);

// Ends the wait for the writer: with its reply from after the id, or else with an error.
void reply_relay(Session *session, const Buffer *outcome, const wd_error *error);
