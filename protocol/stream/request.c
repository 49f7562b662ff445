#include "protocol/stream/request.h"

#include "protocol/codec/region.h"
#include "protocol/codec/results.h"
#include "protocol/stream/stream.h"

enum { MAX_DECIMALS = 9, MAX_RANKED_ROWS = 10000 };

typedef struct Reading {
    HostedWorld *hosted;
    Decoder *decoder;
    Failure *failure;
    const Policy *policy;
    const Json *params;
    wd_query *query; // Its own; NULL if there is none.
    StreamOptions options;
} Reading;

static const Json *param(const Reading *self, const char *name) {
    return json_member(self->params, name);
}

static wd_status check_streamable(const Reading *self, const wd_query *query, bool joined) {
    vector_each (term, &query->lifecycle) {
        if (term->change == CHANGE_REMOVED) {
            return fail(self->failure, param(self, "query"), WD_INVALID_QUERY,
                        "\"removed\" is not for streams: their frames tell what was removed");
        }
        if (joined) {
            return fail(self->failure, param(self, "query"), WD_INVALID_QUERY,
                        "\"added\" and \"changed\" cannot stand inside a streamed join");
        }
    }
    vector_each (slot, &query->slots) {
        if (slot->joined) TRY(check_streamable(self, slot->joined, true));
    }
    return WD_OK;
}

static wd_status check_results_asked(const Reading *self) {
    const Json *order = param(self, "order"), *offset = param(self, "offset");
    const Json *limit = param(self, "limit"), *aggregate = param(self, "aggregate");
    const Json *ranking = order ? order : offset ? offset : limit;
    if (ranking && aggregate) {
        return fail(self->failure, ranking, WD_INVALID_PARAMS,
                    "a stream with \"aggregate\" takes no order, offset or limit");
    }
    if ((ranking || aggregate) && !param(self, "query"))
        return fail_missing(self->failure, self->params, WD_INVALID_PARAMS, "query");
    if (!ranking || limit) return WD_OK;
    return fail(self->failure, ranking, WD_INVALID_PARAMS,
                "a stream with an order or an offset needs a \"limit\", of at most %d",
                MAX_RANKED_ROWS);
}

// Gives the query the stream's order or aggregate, if it has one.
static wd_status read_results(const Reading *self) {
    const Json *given = param(self, "aggregate"), *by = NULL, *values = NULL;
    if (!given && !param(self, "limit")) return WD_OK;
    if (self->query->lifecycle.count) {
        return fail(self->failure, param(self, "query"), WD_INVALID_QUERY,
                    "\"added\" and \"changed\" are not for ranked streams or aggregates");
    }
    if (given) {
        Aggregate aggregate;
        TRY(read_members(self->failure, given, WD_INVALID_PARAMS,
                         (Member[]){{"by", IS_LIST, &by}, {"values", IS_OBJECT, &values}, {0}}));
        TRY(read_aggregate(self->decoder, by, values, &aggregate));
        query_set_aggregate(self->query, &aggregate);
        return WD_OK;
    }
    Order order;
    TRY(read_order(self->decoder, param(self, "order"), param(self, "offset"), param(self, "limit"),
                   MAX_RANKED_ROWS, &order));
    query_set_order(self->query, &order);
    return WD_OK;
}

static wd_status read_resources(Reading *self, const Json *names) {
    StreamOptions *options = &self->options;
    wd_world *world = self->hosted->world;
    options->resources.items =
        arena_allocate(self->decoder->arena, MIN(names->size, MAX_COMPONENTS) * sizeof(SchemaRef));
    bool listed[MAX_COMPONENTS + 1] = {0};
    json_each (name, names) {
        wd_component component = 0;
        TRY(read_resource(self->decoder, name, &component));
        TRY(decoder_check(self->decoder, name, world_check_resource(world, component)));
        if (listed[component]) continue;
        listed[component] = true;
        options->resources.items[options->resources.count++] =
            (SchemaRef){component, (Schema *)world_schema(world, component)};
    }
    return WD_OK;
}

static wd_status read_options(Reading *self) {
    const Json *format = param(self, "format"), *decimals = param(self, "decimals");
    Quota quota = policy_quota(self->policy, self->hosted->services->limits);
    StreamOptions *options = &self->options;
    uint64_t count = 0;
    *options = (StreamOptions){.every = 1,
                               .columns = format && json_is(format, "columns"),
                               .rows_by_id = quota.rows_by_id,
                               .join_bytes = quota.join_bytes,
                               .row_bytes = quota.row_bytes};
    if (format && !options->columns && !json_is(format, "rows")) {
        return fail(self->failure, format, WD_INVALID_PARAMS,
                    "the format is \"rows\" or \"columns\"");
    }
    TRY(read_natural(self->failure, param(self, "every"), 1, UINT64_MAX, &options->every));
    TRY(read_natural(self->failure, decimals, 0, MAX_DECIMALS, &count));
    options->decimals = decimals ? (int)count : EXACT;
    return param(self, "resources") ? read_resources(self, param(self, "resources")) : WD_OK;
}

static wd_status open_backlog(Reading *self, const Json *events) {
    Names names = {0};
    wd_status status = read_event_names(self->decoder, events, &names);
    if (status == WD_OK) status = policy_check_hear(self->policy, self->failure, events, &names);
    if (status == WD_OK && names.count) {
        self->options.backlog =
            backlog_acquire(&streams_of(self->hosted)->backlogs, &names, self->policy->entity);
    }
    names_free(&names);
    return status;
}

static wd_status read_all(Reading *self, const wd_query *registered) {
    const Json *given = param(self, "query");
    TRY(read_options(self));
    TRY(check_results_asked(self));
    if (given) {
        if (registered) self->query = query_copy(registered);
        if (!registered) TRY(compile_query(self->decoder, given, &self->query));
        TRY(check_streamable(self, self->query, false));
        TRY(read_results(self));
    }
    TRY(open_backlog(self, param(self, "events")));
    if (given || self->options.resources.count || self->options.backlog) return WD_OK;
    return fail_missing(self->failure, self->params, WD_INVALID_PARAMS, "query");
}

wd_status subscription_read(HostedWorld *hosted, Decoder *decoder, const Policy *policy,
                            const Json *params, const wd_query *registered,
                            SharedSubscription **subscription) {
    Reading self = {hosted, decoder, decoder->failure, policy, params};
    wd_status status = read_all(&self, registered);
    if (status == WD_OK) {
        *subscription =
            subscription_acquire(&streams_of(hosted)->subscriptions, self.query, &self.options);
    }
    backlog_release(self.options.backlog);
    wd_query_destroy(self.query);
    return status;
}

wd_status subscription_read_move(const SharedSubscription *old, Decoder *decoder,
                                 const Json *within, SharedSubscription **moved) {
    const Test *region = old->query ? query_next_region(old->query, NULL) : NULL;
    if (!region || query_next_region(old->query, region)) {
        return fail(decoder->failure, within, WD_INVALID_QUERY,
                    "only a stream whose query has one \"within\" can be moved");
    }
    wd_region desc;
    TRY(read_within(decoder, within, &desc));
    wd_query *query = query_copy(old->query);
    wd_status status = decoder_check(decoder, within, query_replace_region(query, &desc));
    budget_note(&decoder->budget, query_bytes(query) / 4);
    if (status == WD_OK) *moved = subscription_acquire(old->all, query, &old->options);
    wd_query_destroy(query);
    return status;
}

void stream_request_keep(StreamRequest *request, const Json *params, const SavedQuery *registered,
                         Map bindings) {
    Buffer text = {0};
    buffer_char(&text, '{');
    json_each_key (key, params) {
        if (json_is(key, "cursor")) continue;
        write_key(&text, key->text);
        if (registered && json_is(key, "query")) {
            buffer_text(&text, registered->source.text);
        } else {
            write_json(&text, key + 1);
        }
    }
    buffer_char(&text, '}');
    if (registered) {
        map_each (entry, &registered->source.bindings)
            map_ensure(&bindings, entry->key)->value = entry->value;
    }
    request->params = (KeptJson){buffer_string(&text), bindings};
}

StreamRequest stream_request_copy(const StreamRequest *request) {
    return (StreamRequest){kept_json_copy(&request->params), kept_json_copy(&request->within)};
}

void stream_request_free(StreamRequest *request) {
    kept_json_free(&request->params);
    kept_json_free(&request->within);
}

static wd_status move_again(const StreamRequest *request, Decoder *decoder,
                            SharedSubscription **subscription) {
    SharedSubscription *unmoved = *subscription;
    JsonDocument document = {0};
    wd_status status = subscription_read_move(
        unmoved, decoder, kept_json_open(&request->within, decoder, &document), subscription);
    kept_json_close(decoder, &document);
    subscription_release(unmoved, false);
    return status;
}

wd_status stream_request_read_again(const StreamRequest *request, HostedWorld *hosted,
                                    const Policy *policy, SharedSubscription **subscription,
                                    wd_error *error) {
    Arena arena = {0};
    Failure failure;
    JsonDocument document = {0};
    Decoder decoder = decoder_of(hosted->world, hosted->name, &arena, &failure);
    Visibility sees = {0};
    hosted->source ? policy_restrict_apart(policy, hosted->services->limits, &decoder, &sees)
                   : policy_restrict(policy, hosted->services->limits, &decoder);
    const Json *params = kept_json_open(&request->params, &decoder, &document);
    wd_status status = subscription_read(hosted, &decoder, policy, params, NULL, subscription);
    kept_json_close(&decoder, &document);
    if (status == WD_OK && request->within.text)
        status = move_again(request, &decoder, subscription);
    if (status != WD_OK) *error = failure.error;
    sight_release(sees.sight);
    arena_free(&arena);
    return status;
}
