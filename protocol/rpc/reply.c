#include "protocol/rpc/reply.h"

// Starts a reply in the session's output, or in its batch, up to the id.
static Buffer *open_reply(Session *session) {
    Buffer *out = session->batch ? &session->batch->reply : &session->output;
    if (session->batch) buffer_char(out, out->size ? ',' : '[');
    buffer_text(out, "{\"jsonrpc\":\"2.0\",\"id\":");
    return out;
}

static void close_reply(Session *session, Buffer *out) {
    buffer_text(out, session->batch ? "}" : "}\n");
}

static void write_id(Buffer *out, const Json *id) {
    if (id) {
        write_json(out, id);
    } else {
        buffer_text(out, "null");
    }
}

void reply_failure(Session *session, const Json *id, const Failure *failure, const Json *params) {
    session->hub->error_counts[failure->error.status]++;
    Buffer *out = open_reply(session);
    write_id(out, id);
    buffer_text(out, ",\"error\":");
    write_failure(out, failure, params);
    close_reply(session, out);
}

void reply_result(Session *session, const Json *id, const Buffer *result, uint64_t commit) {
    Hold hold = {.commit = commit, .line = session->batch ? 0 : session->output.size};
    Buffer *out = open_reply(session);
    write_id(out, id);
    hold.start = out->size;
    buffer_text(out, ",\"result\":");
    if (result->size) {
        buffer_append(out, result->bytes, result->size);
    } else {
        buffer_text(out, "{}");
    }
    hold.end = out->size;
    close_reply(session, out);
    if (commit) vector_push(session->batch ? &session->batch->holds : &session->holds, hold);
}

static void release_holds(Hub *hub, Buffer *out, Holds *holds, uint64_t commit,
                          const wd_error *error) {
    size_t count = 0;
    while (count < holds->count && holds->items[count].commit <= commit) count++;
    if (!count) return;
    if (error) {
        Buffer mended = {0};
        size_t copied = 0;
        vector_each (hold, holds) {
            buffer_append(&mended, out->bytes + copied, hold->start - copied);
            buffer_text(&mended, ",\"error\":");
            write_failure(&mended, &(Failure){.error = *error}, NULL);
            copied = hold->end;
        }
        buffer_append(&mended, out->bytes + copied, out->size - copied);
        buffer_free(out);
        *out = mended;
        count = holds->count; // Later writes build on the lost ones.
        hub->error_counts[error->status] += count;
    }
    vector_erase(holds, 0, count);
}

void replies_release(Session *session, uint64_t commit, const wd_error *error) {
    Batch *batch = session->batch;
    if (batch) release_holds(session->hub, &batch->reply, &batch->holds, commit, error);
    release_holds(session->hub, &session->output, &session->holds, commit, error);
    session_list(session);
}

// As a number, it is copied as it stands.
Json reply_waiting_id(const Session *session) {
    return (Json){session->waiting_id.bytes, (uint32_t)session->waiting_id.size, 1, JSON_NUMBER};
}

void reply_relay(Session *session, const Buffer *outcome, const wd_error *error) {
    const Json id = reply_waiting_id(session);
    if (id.size && outcome) {
        Buffer *out = open_reply(session);
        write_id(out, &id);
        buffer_append(out, outcome->bytes, outcome->size);
        close_reply(session, out);
    } else if (id.size) {
        reply_failure(session, &id, &(Failure){.error = *error}, NULL);
    }
    session->forwarding = false;
    session_wrote(session);
}
