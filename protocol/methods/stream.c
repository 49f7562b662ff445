// Methods about streams.
#include "protocol/stream/stream.h"

#include "protocol/access/player.h"
#include "protocol/codec/query_builder.h"
#include "protocol/methods/methods.h"
#include "protocol/stream/inbox.h"

enum { MAX_WINDOW = 1024, MAX_DECIMALS = 9, SOURCE_BYTES_SHOWN = 500 };

static wd_status check_streamable(Call *call, const wd_query *query, bool joined) {
    const Json *at = call->args[PARAM_QUERY];
    vector_each (term, &query->lifecycle) {
        if (term->change == CHANGE_REMOVED) {
            return fail(call->failure, at, WD_INVALID_QUERY,
                        "\"removed\" is not for streams: their frames tell what was removed");
        }
        if (joined) {
            return fail(call->failure, at, WD_INVALID_QUERY,
                        "\"added\" and \"changed\" cannot stand inside a streamed join");
        }
    }
    vector_each (slot, &query->slots) {
        if (slot->joined) TRY(check_streamable(call, slot->joined, true));
    }
    return WD_OK;
}

static wd_status read_resources(Call *call, const Json *names, ChannelOptions *options) {
    options->resources.items =
        arena_allocate(call->decoder.arena, MIN(names->size, MAX_COMPONENTS) * sizeof(SchemaRef));
    bool listed[MAX_COMPONENTS + 1] = {0};
    json_each (name, names) {
        wd_component component = 0;
        TRY(read_component(&call->decoder, name, WD_INVALID_PARAMS, &component));
        TRY(call_check(call, name, world_check_resource(call->world, component)));
        if (listed[component]) continue;
        listed[component] = true;
        options->resources.items[options->resources.count++] =
            (SchemaRef){component, (Schema *)world_schema(call->world, component)};
    }
    return WD_OK;
}

static wd_status read_options(Call *call, ChannelOptions *options) {
    const Json *format = call->args[PARAM_FORMAT];
    uint64_t decimals = 0;
    *options = (ChannelOptions){.every = 1,
                                .columns = format && json_is(format, "columns"),
                                .for_player = call->grant->player};
    if (format && !options->columns && !json_is(format, "rows")) {
        return fail(call->failure, format, WD_INVALID_PARAMS,
                    "the format is \"rows\" or \"columns\"");
    }
    TRY(read_natural(call->failure, call->args[PARAM_EVERY], 1, UINT64_MAX, &options->every));
    TRY(read_natural(call->failure, call->args[PARAM_DECIMALS], 0, MAX_DECIMALS, &decimals));
    options->decimals = call->args[PARAM_DECIMALS] ? (int)decimals : EXACT;
    if (!call->args[PARAM_RESOURCES]) return WD_OK;
    return read_resources(call, call->args[PARAM_RESOURCES], options);
}

// The query as it was given, cut short, for world.info.
static const char *describe_query(Call *call, const Json *given) {
    if (!given) return "";
    const MapEntry *registered = find_by_id(&call->session->queries, given);
    Buffer text = {0};
    if (registered) {
        buffer_text(&text, ((Registered *)registered->pointer)->saved.source);
    } else if (given->type == JSON_STRING) {
        buffer_text(&text, given->text);
    } else {
        write_json(&text, given);
    }
    const char *source =
        arena_text(call->decoder.arena, buffer_string(&text), MIN(text.size, SOURCE_BYTES_SHOWN));
    buffer_free(&text);
    return source;
}

static wd_status open_inbox(Call *call, const Json *events, Inbox **inbox) {
    const Player *player = call->grant->player;
    Names names = {0};
    wd_status status = read_event_names(&call->decoder, events, &names);
    vector_each (name, &names) {
        if (status != WD_OK || !player || names_contain(&player->listen, *name)) continue;
        status =
            fail(call->failure, events, WD_FORBIDDEN, "this player may not hear \"%s\"", *name);
    }
    if (status == WD_OK && names.count) {
        *inbox = inbox_acquire(call->hosted, &names, player ? player->entity : 0);
    }
    names_free(&names);
    return status;
}

wd_status stream_subscribe(Call *call) {
    const Json *given = call->args[PARAM_QUERY], *cursor = call->args[PARAM_CURSOR];
    const Json *lossless = call->args[PARAM_LOSSLESS];
    if (call->session->streams.count >= call->hub->limits.streams) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED, "a connection has at most %zu streams",
                    call->hub->limits.streams);
    }
    if (call->grant->player && player_stream_count(call->grant->player) >= PLAYER_STREAMS) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED, "a player has at most %d streams",
                    PLAYER_STREAMS);
    }
    if (json_is_true(lossless) && call->grant->role != ROLE_ADMIN) {
        return fail(call->failure, lossless, WD_FORBIDDEN,
                    "only an admin's stream may hold a world back");
    }
    ChannelOptions options;
    wd_query *query = NULL;
    uint64_t window = 0;
    TRY(read_options(call, &options));
    TRY(read_natural(call->failure, call->args[PARAM_WINDOW], 1, MAX_WINDOW, &window));
    if (given) {
        TRY(check_kept_query(call->failure, given));
        TRY(find_query(call, given, &query));
        TRY(check_streamable(call, query, false));
    }
    TRY(open_inbox(call, call->args[PARAM_EVENTS], &options.inbox));
    if (!given && !options.resources.count && !options.inbox) {
        return fail_missing(call->failure, call->params, WD_INVALID_PARAMS, "query");
    }
    Channel *channel = channel_acquire(call->hosted, query, &options);
    inbox_release(options.inbox);
    Stream *stream =
        stream_create(call->session, channel, describe_query(call, given), json_is_true(lossless));
    stream->window = window;
    if (cursor) cursor_read(cursor->text, channel, &stream->cursor);
    buffer_char(call->out, '{');
    write_natural_member(call->out, "stream", stream->id);
    buffer_char(call->out, '}');
    return WD_OK;
}

static wd_status named_stream(Call *call, Stream **stream) {
    const Json *given = call->args[PARAM_STREAM];
    const MapEntry *entry = find_by_id(&call->session->streams, given);
    if (entry) {
        *stream = entry->pointer;
        return WD_OK;
    }
    fail(call->failure, given, WD_UNKNOWN_STREAM, "this connection has no stream %.*s",
         (int)MIN(given->size, 40), given->text);
    return WD_UNKNOWN_STREAM;
}

wd_status stream_unsubscribe(Call *call) {
    Stream *stream = NULL;
    TRY(named_stream(call, &stream));
    stream_destroy(stream, false);
    return WD_OK;
}

wd_status stream_ack(Call *call) {
    Stream *stream = NULL;
    TRY(named_stream(call, &stream));
    stream_acknowledge(stream, call->args[PARAM_CURSOR]->text);
    return WD_OK;
}

wd_status stream_move_region(Call *call) {
    const Json *given = call->args[PARAM_WITHIN];
    Stream *stream = NULL;
    TRY(named_stream(call, &stream));
    const Channel *channel = stream->channel;
    if (!channel->query || channel->query->regions.count != 1) {
        return fail(call->failure, given, WD_INVALID_QUERY,
                    "only a stream whose query has one \"within\" can be moved");
    }
    call_enter(call, channel->hosted);
    wd_within within;
    TRY(read_within(&call->decoder, given, &within));
    wd_query *moved = query_copy(channel->query);
    vector_push(&call->queries, moved);
    TRY(call_check(call, given, query_replace_region(moved, 0, &within)));
    stream_move(stream, channel_acquire(channel->hosted, moved, &channel->options));
    return WD_OK;
}
