#include "protocol/stream/farewell.h"

#include "protocol/json/write.h"

static const struct {
    wd_status status;
    const char *word, *text;
} REASONS[END_REASON_COUNT] = {
    [END_REVOKED] = {WD_UNAUTHORIZED, "revoked", "its token was revoked"},
    [END_EXPIRED] = {WD_UNAUTHORIZED, "expired", "its token has expired"},
    [END_WORLD_DROPPED] = {WD_UNKNOWN_WORLD, "dropped", "its world was dropped"},
    [END_STOPPING] = {WD_UNAVAILABLE, "stopping", "the daemon is stopping"},
    [END_REPLACED] = {WD_UNAVAILABLE, "replaced", "a newer connection replaces it"},
    [END_WORLD_REPLACED] = {WD_UNAVAILABLE, "restarted", "its world was replaced"},
    [END_EPHEMERAL_LOST] = {WD_UNAVAILABLE, "restarted", "its ephemeral entities are gone"},
    [END_TOKEN_LOST] = {WD_UNAVAILABLE, "restarted", "the writer no longer knows its token"},
    [END_SLOW] = {WD_LIMIT_EXCEEDED, "slow", "it reads nothing, and frames are piling up"},
    [END_OVERSIZED] = {WD_LIMIT_EXCEEDED, "oversized", "a message was too large"},
    [END_SILENT] = {WD_UNAVAILABLE, "timeout", "nothing has arrived for its timeout"},
    [END_NO_LOGIN] = {WD_UNAUTHORIZED, "timeout", "it did not log in in time"},
};

const char *end_reason_text(EndReason reason) {
    return REASONS[reason].text;
}

Failure end_reason_failure(EndReason reason) {
    Failure failure;
    fail(&failure, NULL, REASONS[reason].status, "the connection ends: %s", REASONS[reason].text);
    failure.reason = REASONS[reason].word;
    return failure;
}

static void write_error(Buffer *out, const Failure *failure) {
    write_key(out, "error");
    write_failure(out, failure, NULL);
    buffer_text(out, "}}\n");
}

void write_connection_end(Buffer *out, EndReason reason) {
    Failure failure = end_reason_failure(reason);
    buffer_text(out, "{\"jsonrpc\":\"2.0\",\"method\":\"connection.end\",\"params\":{");
    write_error(out, &failure);
}

void write_stream_end(Buffer *out, uint64_t stream, const Failure *failure) {
    buffer_text(out, "{\"jsonrpc\":\"2.0\",\"method\":\"stream.end\",\"params\":{");
    write_natural_member(out, "stream", stream);
    write_error(out, failure);
}
