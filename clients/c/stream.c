// Subscriptions, which outlive the connection that they were made on.
#include "clients/c/stream.h"

#include "clients/c/query.h"

#include <sys/param.h>

enum { RESUME_PAUSE_MS = 250 };

static void drop_parts(wd_stream *stream) {
    cJSON_Delete(stream->parts);
    stream->parts = NULL;
    text_free(&stream->part_texts);
}

// Calls a method that takes the stream's id, and one more member if `key` is given.
static void call_about(wd_stream *stream, const char *method, const char *key, const char *value,
                       CallDone *done) {
    connection_notice_fork(stream->client);
    if (stream->client->state != READY) return;
    Text params = {0};
    text_format(&params, "{\"stream\":%ju", (uintmax_t)stream->id);
    if (key) text_format(&params, ",\"%s\":%s", key, value);
    text_add(&params, "}");
    stream->calls += done != NULL;
    call_now(stream->client, method, params.bytes, done, stream);
    text_free(&params);
}

static void unsubscribe(wd_stream *stream) {
    if (stream->id) call_about(stream, "stream.unsubscribe", NULL, NULL, NULL);
    stream->id = 0;
}

static void end(wd_stream *stream, const wd_client_error *error) {
    if (!is_live(stream)) return;
    stream->is_ended = true;
    unsubscribe(stream);
    drop_parts(stream);
    seeks_end(stream, error);
    if (stream->desc.ended && !stream->is_closed) stream->desc.ended(error, stream->desc.user);
}

// Ends the stream if the daemon refused a call. One that was lost with the connection is made up
// for by the next subscription.
static void answered(const Call *call, Span result, const wd_client_error *error) {
    (void)result;
    wd_stream *stream = call->user;
    stream->calls--;
    if (error && stream->client->state == READY) end(stream, error);
}

static void moved(const Call *call, Span result, const wd_client_error *error) {
    answered(call, result, error);
    ((wd_stream *)call->user)->is_misplaced = false;
}

static void send_move(wd_stream *stream) {
    if (!stream->id || !stream->region_due.size) return;
    call_about(stream, "stream.move", "within", stream->region_due.bytes, moved);
    text_free(&stream->region_due);
}

static void subscribed(const Call *call, Span result, const wd_client_error *error) {
    wd_stream *stream = call->user;
    // A cluster's world may be between owners. The past is another matter: few daemons can play it.
    bool is_in_present = stream->cursor.size && !stream->past.size && !stream->at.size;
    if (error && equal(error->kind, "Unavailable") && is_in_present) {
        stream->calls--;
        stream->is_put_off = true;
        stream->client->resume_ms = now_ms() + RESUME_PAUSE_MS;
        return;
    }
    answered(call, result, error);
    Span id = error ? (Span){0} : json_member(result.start, "stream");
    stream->id = id.start ? strtoull(id.start, NULL, 10) : 0;
    if (!is_live(stream)) unsubscribe(stream);
    send_move(stream);
    seeks_send(stream);
}

static void subscribe(wd_stream *stream) {
    Text params = {0};
    text_add(&params, "{");
    if (stream->query.bytes) {
        json_write_key(&params, "query");
        query_write(&params, stream->query.bytes);
    }
    json_write_member(&params, "at", &stream->at);
    if (!stream->at.size) json_write_member(&params, "cursor", &stream->cursor);
    json_write_member(&params, "speed", &stream->speed);
    json_write_members(&params, stream->options.bytes);
    text_add(&params, "}");
    text_resize(&stream->region_due, 0);
    text_add(&stream->region_due, text_string(&stream->unsaid_region));
    stream->is_misplaced = stream->unsaid_region.size;
    stream->is_put_off = false;
    stream->calls++;
    call_now(stream->client, "stream.subscribe", params.bytes, subscribed, stream);
    text_free(&params);
}

static void tell_rows(const wd_stream *stream, wd_stream_callback *callback, RowList list) {
    for (size_t i = 0; callback && i < list.count && is_live(stream); i++)
        callback(list.rows[i].entity, list.rows[i].data, stream->desc.user);
}

static void tell_groups(const wd_stream *stream, GroupList list) {
    for (size_t i = 0; i < list.count && stream->group && is_live(stream); i++)
        stream->group(list.items[i].key, list.items[i].values, stream->desc.user);
}

static void tell_events(const wd_stream *stream) {
    const wd_stream_desc *desc = &stream->desc;
    const cJSON *part, *item;
    uint64_t lost = 0;
    cJSON_ArrayForEach(part, stream->parts) {
        lost += json_get_whole(part, "events_lost");
    }
    if (lost && desc->events_lost && is_live(stream)) desc->events_lost(lost, desc->user);
    cJSON_ArrayForEach(part, stream->parts) {
        const cJSON *events = json_get(part, "events");
        cJSON_ArrayForEach(item, events) {
            if (!desc->event || !is_live(stream)) return;
            wd_stream_event event = {json_get_string(item, "name"), json_get(item, "data"),
                                     json_get_whole(item, "tick"), json_get_whole(item, "from")};
            desc->event(&event, desc->user);
        }
    }
}

static void apply_resources(wd_stream *stream) {
    for (const cJSON *part = stream->parts->child; part; part = part->next) {
        while (part_is_reset(part) && stream->resources->child)
            cJSON_DeleteItemFromArray(stream->resources, 0);
        cJSON *resources = json_get(part, "resources");
        if (cJSON_IsObject(resources)) members_merge(stream->resources, resources, true);
    }
}

static void acknowledge(wd_stream *stream, const cJSON *last_part) {
    if (!stream->has_window) return;
    Text cursor = {0};
    json_write_string(&cursor, json_get_string(last_part, "cursor"));
    call_about(stream, "stream.ack", "cursor", cursor.bytes, NULL);
    text_free(&cursor);
}

static void finish_frame(wd_stream *stream, const cJSON *last_part) {
    const wd_stream_desc *desc = &stream->desc;
    text_resize(&stream->cursor, 0);
    json_write_string(&stream->cursor, json_get_string(last_part, "cursor"));
    stream->tick = json_get_whole(last_part, "tick");
    // A new connection counts from 0, but the client's numbers go on rising.
    stream->input = MAX(stream->input, json_get_whole(last_part, "input"));
    text_resize(&stream->past, 0);
    text_add(&stream->past, json_get_string(last_part, "past"));
    apply_resources(stream);
    Changes changes = frame_apply(&stream->mirror, stream->parts, stream->selects_all);
    bool is_reordered = frame_apply_order(&stream->order, &stream->mirror, stream->parts);
    GroupList groups = groups_apply(&stream->groups, stream->parts);

    const Text *texts = &stream->part_texts;
    for (size_t at = 0; at < texts->size && is_live(stream); at += strlen(texts->bytes + at) + 1)
        desc->part(texts->bytes + at, desc->user);
    tell_rows(stream, desc->removed, changes.removed);
    tell_rows(stream, desc->added, changes.added);
    tell_rows(stream, desc->changed, changes.changed);
    if (is_reordered && stream->reordered && is_live(stream))
        stream->reordered(stream->order.entities, stream->order.count, desc->user);
    tell_groups(stream, groups);
    tell_events(stream);
    if (desc->frame && is_live(stream)) desc->frame(stream->tick, desc->user);
    changes_free(&changes);
    group_list_free(&groups);
    drop_parts(stream);
    seeks_note_frame(stream);
}

// Takes `part`.
static void add_part(wd_stream *stream, cJSON *part, Span text) {
    bool starts_frame = !stream->parts || part_is_last(stream->parts->child->prev);
    if (!stream->parts) stream->parts = allocated(cJSON_CreateArray());
    cJSON_AddItemToArray(stream->parts, part);
    // Without a reset, the mirror was in that very place.
    if (starts_frame)
        stream->is_frame_held = stream->is_misplaced && part_is_reset(stream->parts->child);
    if (starts_frame && part_is_reset(part)) seeks_note_reset(stream);
    if (stream->desc.part) {
        text_append(&stream->part_texts, text.start, text.size);
        text_append(&stream->part_texts, "", 1);
    }
    if (!part_is_last(part)) return;
    acknowledge(stream, part);
    if (!stream->is_frame_held) finish_frame(stream, part);
}

bool streams_receive(wd_client *client, Span method, Span params) {
    bool is_frame = starts_with(method.start, "\"stream.frame\"");
    if (!is_frame && !starts_with(method.start, "\"stream.end\"")) return true;
    cJSON *message = json_parse(params);
    if (!message) return false;
    uint64_t id = json_get_whole(message, "stream");
    wd_stream *stream = id ? client->streams : NULL;
    while (stream && stream->id != id) stream = stream->next;
    if (stream && is_frame) {
        add_part(stream, message, params);
        return true;
    }
    if (stream) {
        wd_client_error error;
        error_read(&error, json_get(message, "error"));
        stream->id = 0;
        end(stream, &error);
    }
    cJSON_Delete(message);
    return true;
}

void streams_resume(wd_client *client) {
    for (wd_stream *stream = client->streams; stream; stream = stream->next)
        if (is_live(stream) && !stream->join) subscribe(stream);
}

int64_t streams_deadline_ms(const wd_client *client) {
    return client->resume_ms && client->state == READY && !client->joining ? client->resume_ms
                                                                           : NEVER;
}

void streams_serve(wd_client *client) {
    if (now_ms() < streams_deadline_ms(client)) return;
    client->resume_ms = 0;
    for (wd_stream *stream = client->streams; stream; stream = stream->next)
        if (is_live(stream) && stream->is_put_off) subscribe(stream);
}

void streams_suspend(wd_client *client) {
    for (wd_stream *stream = client->streams; stream; stream = stream->next) {
        stream->id = 0;
        drop_parts(stream);
        seeks_suspend(stream);
    }
}

bool streams_end(wd_client *client, const Join *join, const wd_client_error *error) {
    bool was_any_live = false;
    // New streams go to the front, so those that the callbacks make are spared.
    for (wd_stream *stream = client->streams; stream; stream = stream->next) {
        if (stream->join != join) continue;
        was_any_live |= is_live(stream);
        end(stream, error);
    }
    return was_any_live;
}

void streams_admit(wd_client *client, const Join *join) {
    for (wd_stream *stream = client->streams; stream; stream = stream->next)
        if (stream->join == join) stream->join = NULL;
}

void streams_sweep(wd_client *client) {
    for (wd_stream **link = &client->streams; *link;) {
        wd_stream *stream = *link;
        if (client->state != CLOSED && (!stream->is_closed || stream->calls)) {
            link = &stream->next;
            continue;
        }
        *link = stream->next;
        drop_parts(stream);
        seeks_end(stream, NULL);
        mirror_free(&stream->mirror);
        free(stream->order.entities);
        groups_free(&stream->groups);
        cJSON_Delete(stream->resources);
        text_free(&stream->query);
        text_free(&stream->options);
        text_free(&stream->cursor);
        text_free(&stream->region_due);
        text_free(&stream->unsaid_region);
        text_free(&stream->at);
        text_free(&stream->speed);
        text_free(&stream->past);
        free(stream);
    }
}

static bool check_desc(const char *query, const char *options, wd_client_error *error) {
    if (query && query_is_spec(query) && !json_is_object(query))
        return error_set(error, "ParseError", "the query starts with { but is not a JSON object");
    if (!json_is_object(options))
        return error_set(error, "ParseError", "the stream's options are not a JSON object");
    if (json_member(options, "format").start || json_member(options, "cursor").start)
        return error_set(error, "InvalidParams", "the client chooses a stream's format and cursor");
    return true;
}

wd_stream *wd_client_subscribe(wd_client *client, const wd_stream_desc *desc,
                               wd_client_error *error) {
    const char *options = desc->options ? desc->options : "{}";
    if (!check_desc(desc->query, options, error)) return NULL;
    wd_stream *stream = allocated(malloc(sizeof *stream));
    *stream = (wd_stream){
        .next = client->streams,
        .client = client,
        .desc = *desc,
        .join = client->joining,
        .selects_all = desc->query && query_selects_all(desc->query),
        .has_window = json_member(options, "window").start,
        .resources = allocated(cJSON_CreateObject()),
    };
    if (desc->query) text_add(&stream->query, desc->query);
    text_add(&stream->options, options);
    stream->at = json_take_member(&stream->options, "at");
    stream->speed = json_take_member(&stream->options, "speed");
    client->streams = stream;
    connection_notice_fork(client);
    if (client->state == READY && !stream->join) subscribe(stream);
    return stream;
}

void wd_stream_unsubscribe(wd_stream *stream) {
    if (!stream) return;
    stream->is_closed = true;
    unsubscribe(stream);
}

bool wd_stream_move(wd_stream *stream, const char *within, wd_client_error *error) {
    if (!is_live(stream)) return error_set(error, "UnknownStream", "the stream has ended");
    if (!json_is_object(within))
        return error_set(error, "ParseError", "the region is not a JSON object");
    if (!stream->query.bytes)
        return error_set(error, "InvalidQuery", "the stream has no query to move");
    // The query must say where the stream is, for a resume.
    Text query = {0};
    text_resize(&stream->unsaid_region, 0);
    if (!query_write_moved(&query, stream->query.bytes, within))
        text_add(&stream->unsaid_region, within);
    text_free(&stream->query);
    stream->query = query;
    text_resize(&stream->region_due, 0);
    text_add(&stream->region_due, within);
    send_move(stream);
    return true;
}

uint64_t wd_stream_tick(const wd_stream *stream) {
    return stream->tick;
}

uint64_t wd_stream_input(const wd_stream *stream) {
    return stream->input;
}

const char *wd_stream_past(const wd_stream *stream) {
    return stream->past.size ? stream->past.bytes : NULL;
}

const wd_stream_row *wd_stream_rows(const wd_stream *stream, size_t *count) {
    *count = stream->mirror.count;
    return stream->mirror.rows;
}

const cJSON *wd_stream_get(const wd_stream *stream, uint64_t entity) {
    return mirror_get(&stream->mirror, entity);
}

const cJSON *wd_stream_resource(const wd_stream *stream, const char *name) {
    return json_get(stream->resources, name);
}

const uint64_t *wd_stream_order(const wd_stream *stream, size_t *count) {
    *count = stream->order.count;
    return stream->order.entities;
}

void wd_stream_on_reordered(wd_stream *stream, wd_stream_order_callback *reordered) {
    stream->reordered = reordered;
}

const wd_stream_group *wd_stream_groups(const wd_stream *stream, size_t *count) {
    *count = stream->groups.count;
    return stream->groups.items;
}

const cJSON *wd_stream_get_group(const wd_stream *stream, const char *key) {
    cJSON *parsed = json_is_value(key) ? json_parse((Span){key, strlen(key)}) : NULL;
    const cJSON *values = parsed ? groups_get(&stream->groups, parsed) : NULL;
    cJSON_Delete(parsed);
    return values;
}

void wd_stream_on_group(wd_stream *stream, wd_stream_group_callback *group) {
    stream->group = group;
}
