// Taking a stream to another tick, or speed. A seek is kept until its frame has been applied, so
// that a lost connection only delays it.
#include "clients/c/stream.h"

typedef enum SeekState {
    UNSENT,   // It waits for the stream's id.
    SENT,     // For the reply.
    ACCEPTED, // For a reset to begin. Until then, what comes is of the old position.
    ARRIVING, // For the rest of that frame.
} SeekState;

struct Seek {
    Seek *next;
    SeekState state;
    Text at, speed; // JSON, or empty.
    wd_stream_seek_callback *done;
    void *user;
};

static Seek *find_first(const wd_stream *stream, SeekState state) {
    Seek *seek = stream->seeks;
    while (seek && seek->state != state) seek = seek->next;
    return seek;
}

static void change_states(wd_stream *stream, SeekState from, SeekState to) {
    for (Seek *seek = stream->seeks; seek; seek = seek->next)
        if (seek->state == from) seek->state = to;
}

// Tells the outcome and frees the seek.
static void finish(wd_stream *stream, Seek *seek, const wd_client_error *error) {
    Seek **link = &stream->seeks;
    while (*link != seek) link = &(*link)->next;
    *link = seek->next;
    if (seek->done && !stream->is_closed) seek->done(error, seek->user);
    text_free(&seek->at);
    text_free(&seek->speed);
    free(seek);
}

static void replace_if_given(Text *text, const Text *given) {
    if (!given->size) return;
    text_resize(text, 0);
    text_add(text, given->bytes);
}

static void answered(const Call *call, Span result, const wd_client_error *error) {
    (void)result;
    wd_stream *stream = call->user;
    stream->calls--;
    Seek *seek = find_first(stream, SENT); // None if the connection or the stream has ended.
    if (!seek || stream->client->state != READY) return;
    if (!error) {
        replace_if_given(&stream->at, &seek->at);
        replace_if_given(&stream->speed, &seek->speed);
        seek->state = ACCEPTED;
    }
    if (error || !seek->at.size) finish(stream, seek, error);
}

void seeks_send(wd_stream *stream) {
    connection_notice_fork(stream->client);
    if (!stream->id || stream->client->state != READY) return;
    for (Seek *seek = find_first(stream, UNSENT); seek; seek = seek->next) {
        Text params = {0};
        text_format(&params, "{\"stream\":%ju", (uintmax_t)stream->id);
        json_write_member(&params, "at", &seek->at);
        json_write_member(&params, "speed", &seek->speed);
        text_add(&params, "}");
        seek->state = SENT;
        stream->calls++;
        call_now(stream->client, "stream.seek", params.bytes, answered, stream);
        text_free(&params);
    }
}

void seeks_note_reset(wd_stream *stream) {
    change_states(stream, ACCEPTED, ARRIVING);
}

void seeks_note_frame(wd_stream *stream) {
    if (!find_first(stream, ACCEPTED)) text_free(&stream->at);
    for (Seek *seek; (seek = find_first(stream, ARRIVING));) finish(stream, seek, NULL);
}

// The next subscription makes up for those that were accepted, with its `at`.
void seeks_suspend(wd_stream *stream) {
    change_states(stream, SENT, UNSENT);
    change_states(stream, ARRIVING, ACCEPTED);
}

void seeks_end(wd_stream *stream, const wd_client_error *error) {
    while (stream->seeks) {
        if (!error) stream->seeks->done = NULL;
        finish(stream, stream->seeks, error);
    }
}

// NULL on failure.
static Seek *start(wd_stream *stream, const char *params, wd_stream_seek_callback *done, void *user,
                   wd_client_error *error) {
    if (!is_live(stream)) {
        error_set(error, "UnknownStream", "the stream has ended");
        return NULL;
    }
    if (!params || !json_is_object(params)) {
        error_set(error, "ParseError", "the params of a seek are not a JSON object");
        return NULL;
    }
    Text rest = {0};
    text_add(&rest, json_skip_space(params));
    Seek *seek = allocated(malloc(sizeof *seek));
    *seek = (Seek){.at = json_take_member(&rest, "at")};
    seek->speed = json_take_member(&rest, "speed");
    bool has_others = *json_skip_space(rest.bytes + 1) != '}';
    text_free(&rest);
    Seek **link = &stream->seeks;
    while (*link) link = &(*link)->next;
    *link = seek;
    if (has_others) {
        finish(stream, seek, NULL);
        error_set(error, "InvalidParams", "a seek takes only \"at\" and \"speed\"");
        return NULL;
    }
    seek->done = done;
    seek->user = user;
    seeks_send(stream);
    return seek;
}

bool wd_stream_send_seek(wd_stream *stream, const char *params, wd_stream_seek_callback *done,
                         void *user, wd_client_error *error) {
    return start(stream, params, done, user, error);
}

typedef struct Waiter {
    bool is_done;
    wd_client_error failure; // Without a kind if there was none.
} Waiter;

static void wake_waiter(const wd_client_error *error, void *user) {
    Waiter *waiter = user;
    waiter->is_done = true;
    if (error) waiter->failure = *error;
}

// Whether the connection was lost, or an attempt has failed, and the next is not yet due.
static bool is_backing_off(const wd_client *client) {
    return client->state == WAITING && client->deadline_ms;
}

bool wd_stream_seek(wd_stream *stream, const char *params, wd_client_error *error) {
    wd_client *client = stream->client;
    if (client->is_in_callback)
        return error_set(error, "InvalidRequest",
                         "a callback cannot wait for a seek; use wd_stream_send_seek");
    Waiter waiter = {0};
    Seek *seek = start(stream, params, wake_waiter, &waiter, error);
    if (!seek) return false;
    stream->calls++;           // A callback may unsubscribe it.
    wd_client_poll(client, 0); // The connection may have ended since the program last looked.
    if (client->state == WAITING) client->deadline_ms = 0;
    while (!waiter.is_done && !stream->is_closed && !is_backing_off(client))
        wd_client_poll(client, client->timeout_ms);
    stream->calls--;
    if (waiter.is_done) {
        if (*waiter.failure.kind && error) *error = waiter.failure;
        return !*waiter.failure.kind;
    }
    if (stream->is_closed) return error_set(error, "UnknownStream", "the stream has ended");
    seek->done = NULL;
    return error_set(error, "Disconnected", "%s", client->failure.message);
}
