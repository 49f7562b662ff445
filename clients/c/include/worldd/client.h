// A client of the worldd daemon: calls, and streams that keep a mirror of a query's rows.
//
// A client starts no thread and belongs to one thread at a time. Its callbacks run only inside
// wd_client_connect, wd_client_connect_with, wd_client_poll, wd_client_call, wd_client_call_text,
// wd_client_join, wd_client_procedure, wd_client_history, wd_client_history_pages, wd_stream_seek
// and wd_client_close, and must not use those on it. Every other function is safe in a callback,
// and never blocks.
//
// When the connection is lost, the client connects and logs in or joins again by itself, and its
// streams resume. Only a join, or a call with `once`, is ever sent twice. In a forked child the
// client does the same on a connection of its own, and never touches the parent's.
//
// A cJSON string ends at a zero byte, so U+0000 in a `json` value, or in a key of one, is given as
// the two bytes "\xC0\x80". Params may hold those in turn.
//
// JSON goes in as text, so numbers stay as they were written. Arguments are copied. What a
// callback is given lasts until it returns. In every `_desc` struct zero means the default, and
// every `error` argument may be NULL. When the system refuses an allocation the process aborts.
#ifndef WORLDD_CLIENT_H
#define WORLDD_CLIENT_H

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define WD_CLIENT_API extern "C" __attribute__((visibility("default")))
#else
#define WD_CLIENT_API __attribute__((visibility("default")))
#endif

typedef struct wd_client wd_client;
typedef struct wd_stream wd_stream;

typedef struct wd_client_error {
    // One of the protocol's kinds, such as "MissingEntity", or "Disconnected": the daemon could
    // not be reached, or the connection was lost before the reply came.
    char kind[32];
    char message[1024];
    char path[256];   // The place in the params that is at fault, or "".
    int line, column; // The place in a world file or a text query, from 1; or 0.
} wd_client_error;

// Connecting

typedef struct wd_client_desc {
    const char *address; // "HOST:PORT", or a Unix socket's path with a "/" in it: 127.0.0.1:7373
    const char *token;   // By default WORLDD_TOKEN from the environment. "" is none.
    const char *world;   // For streams, and calls whose params name no world: "main"
    // The connection is lost when no bytes arrive for this long, though a daemon sends heartbeats
    // and may take any time over a call: 15,000
    int timeout_ms;
    // Return at once and connect while being polled, so the daemon may start after the program.
    bool background;
    // Hears NULL when a connection is ready, and the cause when one is lost or cannot be made.
    void (*connection)(const wd_client_error *error, void *user);
    void *user;
} wd_client_desc;

// Connects and logs in, or returns NULL. `desc` may be NULL. A host's name is looked up once, here.
WD_CLIENT_API wd_client *wd_client_connect(const wd_client_desc *desc, wd_client_error *error);

// Fails the calls that still wait, and frees the client with its streams.
WD_CLIENT_API void wd_client_close(wd_client *client);

// Sends, receives, reconnects and runs callbacks. If there is nothing to do it waits for up to
// `wait_ms`, or until a signal comes; a game's loop passes 0. Returns whether it is connected.
WD_CLIENT_API bool wd_client_poll(wd_client *client, int wait_ms);

// Sessions

// Asks the program for a token: for the first login, before a player's token ends, and after one
// has expired or been refused. The answer is wd_client_give_token or wd_client_give_up, at once or
// later. With none after `timeout_ms`, it is asked again. `user` is that of the client's desc.
typedef void wd_client_token_function(wd_client *client, void *user);

// As wd_client_connect, with a function in place of `desc->token`. If the function answers later,
// set `desc->background`.
WD_CLIENT_API wd_client *wd_client_connect_with(const wd_client_desc *desc,
                                                wd_client_token_function *function,
                                                wd_client_error *error);

// Answers the token function. NULL means that there is no token now, so it is asked again after a
// pause. If the daemon refuses a fresh token on a new connection, the client ends.
WD_CLIENT_API void wd_client_give_token(wd_client *client, const char *token);

// Ends the client with this error, in the poll that is running or else in the next.
WD_CLIENT_API void wd_client_give_up(wd_client *client, const char *kind, const char *message);

// NULL while the client may still connect. Otherwise why it has ended: "Unauthorized" for its
// token, "UnknownWorld" for a player whose world was dropped, why it could not join again, or what
// wd_client_give_up said. Its streams, later calls and `connection` hear the same. Only a join
// brings it back. It must still be closed.
WD_CLIENT_API const wd_client_error *wd_client_ended(const wd_client *client);

// The daemon's word for why it closed the connection, such as "stopping" or "revoked", or "". It
// belongs to the error that `connection` last heard.
WD_CLIENT_API const char *wd_client_end_reason(const wd_client *client);

// Calls
//
// `params` is the text of a JSON object, or NULL. A call made while the connection is down goes
// with the next attempt to connect, or fails with it.
//
// A write whose params have `once`, which is a key or true for a random one, happens at most once.
// It waits for a connection, and is sent again after a lost one or "Unavailable". Such calls keep
// their order, but others may overtake them.

// A call with `once` that has to wait fails with "Disconnected" this long after it was made:
// 60,000 by default or for 0, and at most 1,800,000.
WD_CLIENT_API void wd_client_set_retry_timeout_ms(wd_client *client, int timeout_ms);

// Waits for the result, which the caller frees with cJSON_Delete. NULL on failure.
WD_CLIENT_API cJSON *wd_client_call(wd_client *client, const char *method, const char *params,
                                    wd_client_error *error);

// The same, with the result exactly as the daemon wrote it. The caller frees it with free.
WD_CLIENT_API char *wd_client_call_text(wd_client *client, const char *method, const char *params,
                                        wd_client_error *error);

// Gets either a result or an error; the other is NULL.
typedef void wd_client_reply(const cJSON *result, const wd_client_error *error, void *user);

// Starts a call without waiting. If this returns true, `reply` (which may be NULL) runs exactly
// once, later, in the order of the calls. False means bad params, or 64 MiB still unsent.
WD_CLIENT_API bool wd_client_send(wd_client *client, const char *method, const char *params,
                                  wd_client_reply *reply, void *user, wd_client_error *error);

// Procedures
//
// `args` is the text of a JSON object, or NULL. So is `options`, which holds more params of
// procedure.call: {"once": true, "from": "ann", "world": "arena"}

// Waits for the procedure's value, which the caller frees with cJSON_Delete. It is JSON's null if
// nothing was returned, and NULL on failure. A refusal has the kind "Refused".
WD_CLIENT_API cJSON *wd_client_procedure(wd_client *client, const char *name, const char *args,
                                         const char *options, wd_client_error *error);

// As wd_client_send, and `reply` gets the procedure's value.
WD_CLIENT_API bool wd_client_send_procedure(wd_client *client, const char *name, const char *args,
                                            const char *options, wd_client_reply *reply, void *user,
                                            wd_client_error *error);

// A refusal's detail, or NULL if there is none. Ask in the call's `reply`, or right after waiting
// for it. It lasts until that `reply` returns, or the client next runs callbacks.
WD_CLIENT_API const cJSON *wd_client_detail(const wd_client *client);

// Joining
//
// A join makes the client a player of a world whose script admits it, and needs no token. Joining
// again moves it, also after it has ended. Then its streams end, and calls that still waited for
// the old world fail. A join that fails leaves the client as it was.
//
// After "Unavailable", "LimitExceeded" or "StorageFailed" a join is sent again, for as long as a
// call with `once` is; but a client's first join for `timeout_ms` at most.

typedef struct wd_join_desc {
    const char *world; // By default the client's, which is the last that it joined.
    const char *guest; // A secret of at least 16 characters that the program made up and keeps.
    const char *jwt;   // In place of `guest`: a JSON Web Token.
    const char *data;  // JSON for the script, or NULL.
} wd_join_desc;

// Waits for the answer, and for a connection as long as a call with `once` does. If the script
// refuses, the kind is "Refused", and wd_client_detail may say more.
WD_CLIENT_API bool wd_client_join(wd_client *client, const wd_join_desc *desc,
                                  wd_client_error *error);

// As wd_client_send, and `reply` gets {"role": "player", "entity": 7}. Calls and streams that start
// meanwhile wait for the new world, and fail if the join does. False if another join is under way.
WD_CLIENT_API bool wd_client_send_join(wd_client *client, const wd_join_desc *desc,
                                       wd_client_reply *reply, void *user, wd_client_error *error);

// The player's own entity, by a join or a player's token, or 0. It may differ after a reconnect.
WD_CLIENT_API uint64_t wd_client_entity(const wd_client *client);

// Inputs

// Sends a player's input, and returns its number, which rises from 1 for as long as the client
// lives. `data` is the text of a JSON object, or NULL. `seen` is the tick, with a fraction, that
// the player was looking at, or 0 for none. The daemon does not answer, even if it refuses.
//
// Returns 0 if it was not sent: an input does not wait for a connection, or for a join.
WD_CLIENT_API uint64_t wd_client_send_input(wd_client *client, const char *data, double seen,
                                            wd_client_error *error);

// With the option {"inputs": true}: the number of the last input whose effect the mirror shows, or
// 0 before the first. It never goes back.
WD_CLIENT_API uint64_t wd_stream_input(const wd_stream *stream);

// An entity's history
//
// `entity` is the JSON of an id, a name or a handle. `components` is a JSON list of names, or NULL
// for all. `options` holds more params of entity.history, or is NULL. There `limit` is the size of
// a page: {"since": 1200, "until": "2026-03-01T14:30:00Z", "world": "arena", "limit": 1000}

// Waits for every page, and gives {"changes": [...], "gaps": [...]}, which the caller frees with
// cJSON_Delete. A lost component is null, also where a page begins. NULL on failure.
WD_CLIENT_API cJSON *wd_client_history(wd_client *client, const char *entity,
                                       const char *components, const char *options,
                                       wd_client_error *error);

// Gets one page's `changes`, its `gaps` if it has any, and `next` if another page follows. Returns
// whether to go on. Unlike other callbacks, it may wait for calls.
typedef bool wd_client_page_callback(const cJSON *page, void *user);

// As wd_client_history, but holds one page at a time. Returns false if a call failed.
WD_CLIENT_API bool wd_client_history_pages(wd_client *client, const char *entity,
                                           const char *components, const char *options,
                                           wd_client_page_callback *callback, void *user,
                                           wd_client_error *error);

// Streams

// `data` holds every slot of the entity's row.
typedef void wd_stream_callback(uint64_t entity, const cJSON *data, void *user);

// What a client's event.emit, or a system, sent.
typedef struct wd_stream_event {
    const char *name;
    const cJSON *data; // JSON's null if it has none.
    uint64_t tick;
    uint64_t from; // The entity of the player that emitted it, or 0.
} wd_stream_event;

// A frame is first applied to the mirror, whole. Then come `removed`, `added`, `changed`,
// `reordered` and `group` (see below), `events_lost`, `event` and `frame`, in that order. After a
// reconnect they tell just what differs. Each may be NULL.
typedef struct wd_stream_desc {
    // The text form, or the JSON of a spec. May be NULL if the options name resources or events.
    const char *query;
    const char *options; // More params of stream.subscribe, such as {"events": ["chat"]}.
    wd_stream_callback *added, *changed;
    wd_stream_callback *removed; // Gets the last row that the mirror held.
    // Hears each event that the options name: in order and once, across a resume too.
    void (*event)(const wd_stream_event *event, void *user);
    // This many events will never be heard, because the daemon's backlog overflowed.
    void (*events_lost)(uint64_t count, void *user);
    void (*frame)(uint64_t tick, void *user);
    // The daemon refused the stream, or ended it. The mirror lasts until it is unsubscribed.
    void (*ended)(const wd_client_error *error, void *user);
    // For recorders: the params of each part of a frame, exactly as the daemon wrote them.
    void (*part)(const char *params, void *user);
    void *user;
} wd_stream_desc;

// Does not wait: a bad query is told to `ended`. NULL only if `desc` holds broken JSON.
WD_CLIENT_API wd_stream *wd_client_subscribe(wd_client *client, const wd_stream_desc *desc,
                                             wd_client_error *error);

// Ends and frees the stream. None of its callbacks runs after this.
WD_CLIENT_API void wd_stream_unsubscribe(wd_stream *stream);

// Replaces the query's region with `within`, the JSON of such a clause. If the daemon refuses the
// clause, the stream ends.
WD_CLIENT_API bool wd_stream_move(wd_stream *stream, const char *within, wd_client_error *error);

// Seeking
//
// With the options {"at": 1200, "speed": 4} a stream starts in the past. A seek's `params` has
// either or both of these too. `at` is a tick, an RFC 3339 time, or null for the present. A `speed`
// of 0 pauses. A seek that the daemon refuses leaves the stream as it was.

// Waits until the daemon has agreed and, with `at`, until the mirror holds that tick or that of a
// later seek. After "Disconnected" the seek is still made, once the connection is back.
WD_CLIENT_API bool wd_stream_seek(wd_stream *stream, const char *params, wd_client_error *error);

// Hears NULL when the seek is done, and otherwise why it was refused or the stream has ended.
typedef void wd_stream_seek_callback(const wd_client_error *error, void *user);

// Starts a seek without waiting. It outlasts a lost connection. If this returns true, `done` (which
// may be NULL) runs once, later, unless the stream is unsubscribed or the client closed before.
WD_CLIENT_API bool wd_stream_send_seek(wd_stream *stream, const char *params,
                                       wd_stream_seek_callback *done, void *user,
                                       wd_client_error *error);

// The mirror. What these return lasts until the client next runs callbacks.

// The tick of the last frame, or 0 before the first. It may go backwards.
WD_CLIENT_API uint64_t wd_stream_tick(const wd_stream *stream);

// If the last frame was of the past, the RFC 3339 time at which its tick ran. Otherwise NULL.
WD_CLIENT_API const char *wd_stream_past(const wd_stream *stream);

typedef struct wd_stream_row {
    uint64_t entity;
    const cJSON *data;
} wd_stream_row;

// Every row: by rank if the stream is ranked, and otherwise in no particular order.
WD_CLIENT_API const wd_stream_row *wd_stream_rows(const wd_stream *stream, size_t *count);

// An entity's data, or NULL if it does not match.
WD_CLIENT_API const cJSON *wd_stream_get(const wd_stream *stream, uint64_t entity);

// The value of a resource named in the `resources` option, or NULL if the world has none.
WD_CLIENT_API const cJSON *wd_stream_resource(const wd_stream *stream, const char *name);

// Ranked streams, whose options have `limit`: {"order": [["Score", "desc"]], "limit": 10}
//
// Set this callback, or the one for groups, after subscribing and before the client next runs
// callbacks. Each gets the `user` of the stream's desc, and NULL takes it back.

// The entities by rank. None for a stream that is not ranked.
WD_CLIENT_API const uint64_t *wd_stream_order(const wd_stream *stream, size_t *count);

// Hears the whole sequence, whenever a frame has changed it.
typedef void wd_stream_order_callback(const uint64_t *order, size_t count, void *user);
WD_CLIENT_API void wd_stream_on_reordered(wd_stream *stream, wd_stream_order_callback *reordered);

// Aggregate streams, which have groups in place of rows:
// {"aggregate": {"by": ["Team"], "values": {"players": ["count"]}}}

typedef struct wd_stream_group {
    const cJSON *key;    // A list, with an item for each path in `by`.
    const cJSON *values; // An object, with the names in `values`.
} wd_stream_group;

// Every group, in no particular order.
WD_CLIENT_API const wd_stream_group *wd_stream_groups(const wd_stream *stream, size_t *count);

// The values of a group, or NULL. `key` is the JSON of its key, such as ["red"].
WD_CLIENT_API const cJSON *wd_stream_get_group(const wd_stream *stream, const char *key);

// Hears each group that is new or has other values, and with NULL `values` each that has gone.
typedef void wd_stream_group_callback(const cJSON *key, const cJSON *values, void *user);
WD_CLIENT_API void wd_stream_on_group(wd_stream *stream, wd_stream_group_callback *group);

#endif
