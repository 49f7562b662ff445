// Methods about streams.
#include "protocol/stream/stream.h"

#include "protocol/codec/query_builder.h"
#include "protocol/codec/region.h"
#include "protocol/codec/results.h"
#include "protocol/methods/methods.h"

enum { MAX_DECIMALS = 9, MAX_RANKED_ROWS = 10000, SOURCE_BYTES_SHOWN = 500 };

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

static wd_status check_results_asked(Call *call) {
    const Json *order = call->args[PARAM_ORDER], *offset = call->args[PARAM_OFFSET];
    const Json *limit = call->args[PARAM_LIMIT], *aggregate = call->args[PARAM_AGGREGATE];
    const Json *ranking = order ? order : offset ? offset : limit;
    if (ranking && aggregate) {
        return fail(call->failure, ranking, WD_INVALID_PARAMS,
                    "a stream with \"aggregate\" takes no order, offset or limit");
    }
    if ((ranking || aggregate) && !call->args[PARAM_QUERY])
        return fail_missing(call->failure, call->params, WD_INVALID_PARAMS, "query");
    if (!ranking || limit) return WD_OK;
    return fail(call->failure, ranking, WD_INVALID_PARAMS,
                "a stream with an order or an offset needs a \"limit\", of at most %d",
                MAX_RANKED_ROWS);
}

// Replaces the query with a copy that has the stream's order or aggregate, if it has one.
static wd_status read_results(Call *call, wd_query **query) {
    const Json *given = call->args[PARAM_AGGREGATE], *by = NULL, *values = NULL;
    if (!given && !call->args[PARAM_LIMIT]) return WD_OK;
    if ((*query)->lifecycle.count) {
        return fail(call->failure, call->args[PARAM_QUERY], WD_INVALID_QUERY,
                    "\"added\" and \"changed\" are not for ranked streams or aggregates");
    }
    *query = query_copy(*query);
    vector_push(&call->queries, *query);
    if (given) {
        Aggregate aggregate;
        TRY(read_members(call->failure, given, WD_INVALID_PARAMS,
                         (Member[]){{"by", IS_LIST, &by}, {"values", IS_OBJECT, &values}, {0}}));
        TRY(read_aggregate(&call->decoder, by, values, &aggregate));
        query_set_aggregate(*query, &aggregate);
        return WD_OK;
    }
    Order order;
    TRY(read_order(&call->decoder, call->args[PARAM_ORDER], call->args[PARAM_OFFSET],
                   call->args[PARAM_LIMIT], MAX_RANKED_ROWS, &order));
    query_set_order(*query, &order);
    return WD_OK;
}

static wd_status read_resources(Call *call, const Json *names, StreamOptions *options) {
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

static wd_status read_options(Call *call, StreamOptions *options) {
    const Json *format = call->args[PARAM_FORMAT];
    uint64_t decimals = 0;
    *options = (StreamOptions){.every = 1,
                               .columns = format && json_is(format, "columns"),
                               .rows_by_id = call->quota.rows_by_id,
                               .join_bytes = call->quota.join_bytes,
                               .row_bytes = call->quota.row_bytes};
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

static wd_status read_window(Call *call, uint64_t *window) {
    const Json *given = call->args[PARAM_WINDOW];
    if (!given || given->type == JSON_NUMBER)
        return read_natural(call->failure, given, 1, MAX_WINDOW, window);
    *window = AUTO_WINDOW;
    if (json_is(given, "auto")) return WD_OK;
    return fail(call->failure, given, WD_INVALID_PARAMS,
                "a window is a number of frames, or \"auto\"");
}

// The query as it was given, cut short, for world.info.
static const char *describe_query(Call *call, const Json *given) {
    if (!given) return "";
    const MapEntry *registered = find_by_id(&call_owned(call)->queries, given);
    Buffer text = {0};
    if (registered) {
        buffer_text(&text, ((RegisteredQuery *)registered->pointer)->saved.source);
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

static wd_status open_backlog(Call *call, const Json *events, EventBacklog **backlog) {
    Names names = {0};
    wd_status status = read_event_names(&call->decoder, events, &names);
    if (status == WD_OK) status = policy_check_hear(call->policy, call->failure, events, &names);
    if (status == WD_OK && names.count)
        *backlog =
            backlog_acquire(&streams_of(call->hosted)->backlogs, &names, call->policy->entity);
    names_free(&names);
    return status;
}

wd_status stream_subscribe(Call *call) {
    const Json *given = call->args[PARAM_QUERY], *cursor = call->args[PARAM_CURSOR];
    const Json *lossless = call->args[PARAM_LOSSLESS];
    Subscriber subscriber = call_subscriber(call);
    if (outbox_stream_count(subscriber.outbox) >= call->services->limits->streams) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED, "a connection has at most %zu streams",
                    call->services->limits->streams);
    }
    if (!call->quota.is_trusted && subscriber.account->stream_count >= PLAYER_STREAMS) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED, "a player has at most %d streams",
                    PLAYER_STREAMS);
    }
    if (json_is_true(lossless) && call->policy->role != ROLE_ADMIN) {
        return fail(call->failure, lossless, WD_FORBIDDEN,
                    "only an admin's stream may hold a world back");
    }
    StreamOptions options;
    wd_query *query = NULL;
    uint64_t window = 0;
    TRY(read_options(call, &options));
    TRY(read_window(call, &window));
    TRY(check_results_asked(call));
    if (given) {
        TRY(check_kept_query(call->failure, given));
        TRY(find_query(call, given, &query));
        TRY(check_streamable(call, query, false));
        TRY(read_results(call, &query));
    }
    TRY(open_backlog(call, call->args[PARAM_EVENTS], &options.backlog));
    if (!given && !options.resources.count && !options.backlog) {
        return fail_missing(call->failure, call->params, WD_INVALID_PARAMS, "query");
    }
    SharedSubscription *subscription =
        subscription_acquire(&streams_of(call->hosted)->subscriptions, query, &options);
    backlog_release(options.backlog);
    Stream *stream = stream_create(subscriber, subscription, describe_query(call, given), window,
                                   json_is_true(lossless));
    call_serve_streams(call, hosted_retain(call->hosted));
    stream->cursor = cursor_read(cursor ? cursor->text : NULL, subscription);
    budget_note(&call->decoder.budget, subscription->query_bytes / 8);
    buffer_char(call->out, '{');
    write_natural_member(call->out, "stream", stream->delivery.id);
    buffer_char(call->out, '}');
    return WD_OK;
}

static wd_status fail_unknown_stream(Call *call) {
    const Json *given = call->args[PARAM_STREAM];
    fail(call->failure, given, WD_UNKNOWN_STREAM, "this connection has no stream %.*s",
         (int)MIN(given->size, 40), given->text);
    return WD_UNKNOWN_STREAM;
}

static wd_status named_stream(Call *call, Stream **stream) {
    *stream = stream_find(call->hosted, call_outbox(call), json_id(call->args[PARAM_STREAM]));
    return *stream ? WD_OK : fail_unknown_stream(call);
}

wd_status stream_unsubscribe(Call *call) {
    Stream *stream = NULL;
    TRY(named_stream(call, &stream));
    stream_destroy(stream, false);
    return WD_OK;
}

// It waits for no world. But a paused world has no next tick to bring a frame that was held back,
// so there the connection fetches it before its next request.
wd_status stream_ack(Call *call) {
    HostedWorld *waiting = NULL;
    if (!outbox_acknowledge(call_outbox(call), json_id(call->args[PARAM_STREAM]),
                            call->args[PARAM_CURSOR]->text, &waiting))
        return fail_unknown_stream(call);
    if (waiting && hosted_status(waiting).rate == 0) {
        call_serve_streams(call, waiting);
    } else {
        hosted_release(waiting);
    }
    return WD_OK;
}

wd_status stream_move_region(Call *call) {
    const Json *given = call->args[PARAM_WITHIN];
    Stream *stream = NULL;
    TRY(named_stream(call, &stream));
    const SharedSubscription *subscription = stream->subscription;
    const Test *old = subscription->query ? query_next_region(subscription->query, NULL) : NULL;
    if (!old || query_next_region(subscription->query, old)) {
        return fail(call->failure, given, WD_INVALID_QUERY,
                    "only a stream whose query has one \"within\" can be moved");
    }

    wd_region within;
    TRY(read_within(&call->decoder, given, &within));
    wd_query *moved = query_copy(subscription->query);
    vector_push(&call->queries, moved);
    TRY(call_check(call, given, query_replace_region(moved, &within)));
    budget_note(&call->decoder.budget, query_bytes(moved) / 4);
    stream_move(stream, subscription_acquire(subscription->all, moved, &subscription->options));
    return WD_OK;
}
