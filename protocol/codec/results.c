#include "protocol/codec/results.h"

#include "protocol/codec/query_builder.h"
#include "protocol/codec/region.h"

static wd_status read_order_key(Decoder *decoder, const Json *item, Order *order) {
    const Json *what = item + 1, *distance = NULL;
    bool is_pair = item->type == JSON_ARRAY && item->size == 2 &&
                   (what->type == JSON_STRING || what->type == JSON_OBJECT);
    if (!is_pair || (!json_is(what + what->span, "asc") && !json_is(what + what->span, "desc"))) {
        return fail(decoder->failure, item, WD_INVALID_PARAMS,
                    "expected a field, and \"asc\" or \"desc\": [\"Stats.hp\", \"desc\"]");
    }
    wd_region region;
    wd_order_key key = {.descending = json_is(what + what->span, "desc")};
    if (what->type == JSON_STRING) {
        TRY(read_path(decoder, what, WD_INVALID_PARAMS, &key.path));
    } else {
        TRY(read_members(decoder->failure, what, WD_INVALID_PARAMS,
                         (Member[]){{"distance", IS_OBJECT, &distance, true}, {0}}));
        TRY(read_distance(decoder, distance, &region));
        key.distance = &region;
    }
    return decoder_check(decoder, what, order_add_key(decoder->world, order, &key));
}

wd_status read_order(Decoder *decoder, const Json *keys, const Json *offset, const Json *limit,
                     uint64_t most, Order *order) {
    uint64_t first = 0, count = SIZE_MAX;
    TRY(read_natural(decoder->failure, offset, 0, UINT64_MAX, &first));
    TRY(read_natural(decoder->failure, limit, 0, most, &count));
    order->offset = first;
    order->limit = count;
    order->count = 0;
    order->is_restricted = false;
    order->sight = NULL;
    if (!keys) return WD_OK;
    json_each (item, keys) TRY(read_order_key(decoder, item, order));
    return WD_OK;
}

static wd_status read_value(Decoder *decoder, const Json *name, Aggregate *aggregate) {
    static const char *const functions[] = {[WD_COUNT] = "count",
                                            [WD_SUM] = "sum",
                                            [WD_AVG] = "avg",
                                            [WD_MIN] = "min",
                                            [WD_MAX] = "max"};
    const Json *call = name + 1;
    wd_aggregate value = {WD_COUNT};
    if (call->type != JSON_ARRAY || !call->size || call->size > 2 || call[1].type != JSON_STRING) {
        return fail(
            decoder->failure, call, WD_INVALID_PARAMS,
            "expected a function and a field, such as [\"max\", \"Stats.hp\"], or [\"count\"]");
    }
    while (value.function <= WD_MAX && !json_is(call + 1, functions[value.function]))
        value.function++;
    if (value.function > WD_MAX) {
        return fail(decoder->failure, call + 1, WD_INVALID_PARAMS,
                    "no function \"%.20s\": there are count, sum, avg, min and max", call[1].text);
    }
    if (call->size == 1 && value.function != WD_COUNT) {
        return fail(decoder->failure, call, WD_INVALID_PARAMS, "\"%s\" needs a field",
                    call[1].text);
    }
    if (name->has_nul)
        return fail(decoder->failure, name, WD_INVALID_PARAMS, "a name cannot hold U+0000");
    if (call->size == 2) TRY(read_path(decoder, call + 2, WD_INVALID_PARAMS, &value.path));
    return decoder_check(decoder, call,
                         aggregate_add_value(decoder->world, aggregate, name->text, value));
}

static wd_status read_keys(Decoder *decoder, const Json *by, Aggregate *aggregate) {
    json_each (item, by) {
        wd_path path;
        TRY(read_path(decoder, item, WD_INVALID_PARAMS, &path));
        TRY(decoder_check(decoder, item, aggregate_add_key(decoder->world, aggregate, path)));
    }
    return WD_OK;
}

wd_status read_aggregate(Decoder *decoder, const Json *by, const Json *values,
                         Aggregate *aggregate) {
    *aggregate = (Aggregate){0};
    if (by) TRY(read_keys(decoder, by, aggregate));
    if (!values) return WD_OK;
    json_each_key (name, values) TRY(read_value(decoder, name, aggregate));
    return WD_OK;
}

wd_status find_groups(Decoder *decoder, wd_query *query, const Json *by, const Json *values,
                      GroupTable *table) {
    const Aggregate *aggregate = &table->aggregate;
    Groups groups;
    GroupList list = {0};
    TRY(read_aggregate(decoder, by, values, &table->aggregate));
    groups_init(&groups, query, aggregate);
    wd_status status = groups_gather(&groups, query, &decoder->budget, &list);
    size_t cells = list.count * (aggregate->key_count + aggregate->value_count);
    Nullable *cell = arena_allocate(decoder->arena, cells * sizeof *cell);
    table->count = list.count;
    table->cells = cell;
    vector_each (group, &list) {
        for (size_t index = 0; index < aggregate->key_count; index++)
            *cell++ = (*group)->key[index];
        for (size_t index = 0; index < aggregate->value_count; index++)
            *cell++ = tally_result(&aggregate->values[index], &(*group)->tallies[index]);
    }
    budget_note(&decoder->budget, 8 * cells);
    vector_free(&list);
    groups_free(&groups);
    return decoder_check(decoder, NULL, status);
}

Scalar nullable_as_stored(const Field *field, Nullable nullable) {
    // The low bytes of a number come first, so it reads the same in any narrower whole type.
    Scalar stored;
    memcpy(&stored, &nullable.value, sizeof stored);
    if (field->type == WD_F32) memcpy(&stored, &(float){(float)nullable.value.real}, sizeof(float));
    return stored;
}

static void encode_nullable(const Encoder *encoder, const Field *field, Nullable nullable) {
    Scalar stored = nullable_as_stored(field, nullable);
    nullable.is_set ? encode_field(encoder, field, &stored) : buffer_text(encoder->out, "null");
}

void encode_group(const Encoder *encoder, const Aggregate *aggregate, const Nullable *key,
                  const Nullable *values) {
    Buffer *out = encoder->out;
    buffer_text(out, "{\"key\":[");
    for (size_t index = 0; index < aggregate->key_count; index++) {
        write_separator(out);
        encode_nullable(&(Encoder){out, EXACT}, aggregate->by[index].field, key[index]);
    }
    buffer_text(out, values ? "],\"values\":{" : "],\"values\":null");
    for (size_t index = 0; values && index < aggregate->value_count; index++) {
        const AggregateValue *value = &aggregate->values[index];
        write_key(out, value->name);
        if (value->function == WD_COUNT) {
            write_natural(out, values[index].value.natural);
        } else {
            encode_nullable(encoder, aggregate_field(value), values[index]);
        }
    }
    buffer_text(out, values ? "}}" : "}");
}
