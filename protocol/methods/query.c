// Methods about queries.
#include "core/index/select.h"
#include "core/query/scan.h"
#include "protocol/codec/csv.h"
#include "protocol/codec/patch.h"
#include "protocol/codec/query_builder.h"
#include "protocol/codec/results.h"
#include "protocol/methods/methods.h"

static wd_status named_query(Call *call, wd_query **query) {
    return read_query(call, call->args[PARAM_QUERY], query);
}

static wd_status write_row(Call *call, const wd_query *query, wd_entity entity) {
    encode_row(&(Encoder){call->out, EXACT, NULL, call->quota.reply_bytes, &call->decoder.budget},
               query, entity);
    budget_note(&call->decoder.budget, 4 + 4 * query->slots.count);
    return call_check_limits(call);
}

wd_status query_register(Call *call) {
    Owned *owned = call_owned(call);
    if (owned->queries.count >= call->quota.queries) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED, "a connection has at most %zu queries",
                    call->quota.queries);
    }
    SavedQuery saved;
    TRY(check_kept_query(call->failure, call->args[PARAM_QUERY]));
    TRY(saved_query_compile(&call->decoder, call->args[PARAM_QUERY], &saved));
    RegisteredQuery query = {call->hosted, call->hosted->epoch, saved,
                             call_subscriber(call).account,
                             query_bytes(saved.query) + strlen(saved.source.text)};
    if (!call->quota.is_trusted &&
        query.account->kept_bytes + query.bytes > call->quota.memory_bytes) {
        saved_query_free(&saved);
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED,
                    "a player's streams and queries take at most %zu bytes",
                    call->quota.memory_bytes);
    }
    buffer_char(call->out, '{');
    write_natural_member(call->out, "query", owned_add_query(owned, query));
    buffer_char(call->out, '}');
    return WD_OK;
}

wd_status query_unregister(Call *call) {
    const Json *given = call->args[PARAM_QUERY];
    MapEntry *entry = find_by_id(&call_owned(call)->queries, given);
    if (!entry) {
        return fail(call->failure, given, WD_UNKNOWN_QUERY, "this connection has no query %.*s",
                    (int)MIN(given->size, 40), given->text);
    }
    owned_remove_query(call_owned(call), entry);
    return WD_OK;
}

wd_status read_page(Call *call, wd_query **query, Entities *page) {
    Order order;
    TRY(named_query(call, query));
    TRY(read_order(&call->decoder, call->args[PARAM_ORDER], call->args[PARAM_OFFSET],
                   call->args[PARAM_LIMIT], UINT64_MAX, &order));
    order_prepare(&order, *query);
    select_page(*query, &order, &call->decoder.budget, page);
    return decoder_check_budget(&call->decoder);
}

// The result's first members, up to the name of its list.
static void open_result(Call *call, const char *list) {
    buffer_char(call->out, '{');
    write_natural_member(call->out, "tick", wd_world_tick_count(call->world));
    write_key(call->out, list);
}

wd_status query_run(Call *call) {
    wd_query *query = NULL;
    Entities page = {0};
    wd_status status = read_page(call, &query, &page);
    open_result(call, "rows");
    buffer_char(call->out, '[');
    for (size_t index = 0; status == WD_OK && index < page.count; index++) {
        write_separator(call->out);
        status = write_row(call, query, page.items[index]);
    }
    buffer_text(call->out, "]}");
    vector_free(&page);
    return status;
}

wd_status query_aggregate(Call *call) {
    wd_query *query = NULL;
    GroupTable table;
    TRY(named_query(call, &query));
    TRY(find_groups(&call->decoder, query, call->args[PARAM_BY], call->args[PARAM_VALUES], &table));
    open_result(call, "groups");
    buffer_char(call->out, '[');
    for (size_t group = 0; group < table.count; group++) {
        const Nullable *key = group_table_key(&table, group);
        write_separator(call->out);
        encode_group(&(Encoder){call->out, EXACT}, &table.aggregate, key,
                     key + table.aggregate.key_count);
        TRY(call_check_limits(call));
    }
    buffer_text(call->out, "]}");
    return WD_OK;
}

static wd_status write_csv(Call *call, const Encoder *encoder, Entities *page) {
    const Json *by = call->args[PARAM_BY], *values = call->args[PARAM_VALUES];
    wd_query *query = NULL;
    if (!(by && by->size) && !(values && values->size)) {
        TRY(read_page(call, &query, page));
        encode_csv_rows(encoder, query, page);
        return WD_OK;
    }
    for (const ParamId *id = (ParamId[]){PARAM_ORDER, PARAM_OFFSET, PARAM_LIMIT, 0}; *id; id++) {
        if (call->args[*id]) {
            return fail(call->failure, call->args[*id], WD_INVALID_PARAMS, "groups take no \"%s\"",
                        PARAM_NAMES[*id]);
        }
    }
    GroupTable table;
    TRY(named_query(call, &query));
    TRY(find_groups(&call->decoder, query, by, values, &table));
    encode_csv_groups(encoder, &table, by);
    return WD_OK;
}

wd_status query_csv(Call *call) {
    Buffer text = {0};
    Entities page = {0};
    wd_status status = write_csv(
        call, &(Encoder){&text, EXACT, NULL, call->quota.reply_bytes, &call->decoder.budget},
        &page);
    open_result(call, "text");
    write_sized_string(call->out, buffer_string(&text), text.size);
    buffer_char(call->out, '}');
    vector_free(&page);
    buffer_free(&text);
    return status;
}

wd_status query_count(Call *call) {
    wd_query *query = NULL;
    size_t count = 0;
    TRY(named_query(call, &query));
    TRY(call_check(call, NULL, scan_count(query, &call->decoder.budget, &count)));
    buffer_format(call->out, "{\"count\":%zu}", count);
    return WD_OK;
}

static wd_status find_row(Call *call, wd_query *query, size_t index, wd_entity *entity) {
    Budget *budget = &call->decoder.budget;
    Entities page = {0};
    size_t count = 0;
    Order order = {.offset = index, .limit = 1};
    order_prepare(&order, query);
    select_page(query, &order, budget, &page);
    *entity = page.count ? page.items[0] : 0;
    vector_free(&page);
    if (*entity) return budget_check(budget, call->world);
    TRY(scan_count(query, budget, &count));
    return scan_fail_index(call->world, index, count);
}

wd_status query_at(Call *call) {
    const Json *given = call->args[PARAM_INDEX];
    wd_query *query = NULL;
    uint64_t index = 0;
    wd_entity entity = 0;
    TRY(named_query(call, &query));
    if (json_double(given) < 0) {
        return fail(call->failure, given, WD_INDEX_OUT_OF_RANGE, "rows are counted from 0");
    }
    TRY(read_natural(call->failure, given, 0, UINT64_MAX, &index));
    TRY(call_check(call, given, find_row(call, query, index, &entity)));
    return write_row(call, query, entity);
}

wd_status query_single(Call *call) {
    wd_query *query = NULL;
    wd_entity entity = 0;
    TRY(named_query(call, &query));
    size_t count = 0;
    wd_status status = scan_single(query, &call->decoder.budget, &entity, &count);
    if (status == WD_OK) return write_row(call, query, entity);
    if (status == WD_NO_ENTITIES && json_is_true(call->args[PARAM_OPTIONAL])) {
        buffer_text(call->out, "null");
        return WD_OK;
    }
    decoder_fail(&call->decoder, NULL);

    if (status == WD_MULTIPLE_ENTITIES) call->failure->count = count;
    return status;
}

static wd_status check_fields(Call *call, const QuerySlot *slot, const Json *value) {
    if (!slot->fields || value->type != JSON_OBJECT) return WD_OK;
    json_each_key (key, value) {
        if (schema_field(slot->fields, key->text) || !schema_field(slot->fields->whole, key->text))
            continue;
        return fail(call->failure, key, WD_READ_ONLY_SLOT,
                    "the slot \"%s\" has no field \"%s\" to write", slot->name, key->text);
    }
    return WD_OK;
}

static wd_status find_write_slot(Call *call, const wd_query *query, const Json *key,
                                 wd_component *component) {
    vector_each (slot, &query->slots) {
        if (strcmp(slot->name, key->text) != 0) continue;
        *component = slot->component;
        if (slot->access == ACCESS_WRITE) return check_fields(call, slot, key + 1);
        return fail(call->failure, key, WD_READ_ONLY_SLOT,
                    "the slot \"%s\" is not declared to write", slot->name);
    }
    if (query->star)
        return fail(call->failure, key, WD_READ_ONLY_SLOT, "what * brings is read only");
    Suggestion nearest = {.typed = key->text};
    vector_each (slot, &query->slots) suggestion_offer(&nearest, slot->name);
    return fail(call->failure, key, WD_INVALID_PARAMS, "the query has no slot \"%.80s\"%s",
                key->text, suggestion_text(&nearest));
}

static wd_status update_row(Call *call, const wd_query *query, wd_entity entity, const Json *data) {
    Patch patch;
    arena_reset(call->decoder.arena);
    patch_init(&patch, &call->decoder, data->size);
    json_each_key (key, data) {
        wd_component component = 0;
        TRY(find_write_slot(call, query, key, &component));
        TRY(patch_add(&patch, component, key + 1));
    }
    return patch_apply(&patch, entity);
}

// Every row must match before any is written, since a write may well end a match.
static wd_status update_rows(Call *call, wd_query *query, const Json *rows, Entities *entities) {
    json_each (item, rows) {
        const Json *which = NULL, *data = NULL;
        wd_entity entity = 0;
        TRY(read_members(call->failure, item, WD_INVALID_PARAMS,
                         (Member[]){{"entity", IS_ENTITY, &which, true},
                                    {"data", IS_OBJECT, &data, true},
                                    {0}}));
        TRY(read_entity(&call->decoder, which, WD_INVALID_PARAMS, &entity));
        TRY(call_check(call, which, scan_resolve(query, &call->decoder.budget, entity)));
        vector_push(entities, entity);
    }
    const Json *item = rows + 1;
    vector_each (entity, entities) {
        TRY(update_row(call, query, *entity, json_member(item, "data")));
        item += item->span;
    }
    return WD_OK;
}

wd_status query_update(Call *call) {
    wd_query *query = NULL;
    TRY(named_query(call, &query));
    Entities entities = {0};
    wd_status status = update_rows(call, query, call->args[PARAM_ROWS], &entities);
    buffer_format(call->out, "{\"count\":%zu}", entities.count);
    vector_free(&entities);
    return status;
}
