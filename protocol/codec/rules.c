#include "protocol/codec/rules.h"

static wd_status read_rule(Decoder *decoder, const char *component, const Json *given,
                           Sight *sight) {
    SavedQuery saved;
    TRY(check_kept_query(decoder->failure, given));
    TRY(saved_query_compile(decoder, given, &saved));
    bool is_lasting = !query_has_lifecycle(saved.query);
    if (is_lasting) sight_add_rule(sight, component, saved.source.text, &saved.source.bindings);
    saved_query_free(&saved);
    if (is_lasting) return WD_OK;
    return fail(decoder->failure, given, WD_INVALID_QUERY,
                "\"added\", \"changed\" and \"removed\" cannot decide what a player sees");
}

// By name, so that the same rights give the same sight.
static wd_status read_guards(Decoder *decoder, const Json *given, Visibility *visibility) {
    const Json *keys[MAX_GUARDS];
    size_t count = 0;
    if (given->size > MAX_GUARDS) {
        return fail(decoder->failure, given, WD_LIMIT_EXCEEDED,
                    "\"read_where\" has at most %d components", MAX_GUARDS);
    }
    json_each_key (key, given) keys[count++] = key;
    qsort(keys, count, sizeof *keys, json_compare_keys);
    for (const Json **key = keys; key < keys + count; key++) {
        TRY(read_component(decoder, *key, WD_INVALID_PARAMS, &(wd_component){0}));
        if (names_contain(visibility->components, (*key)->text)) {
            return fail(decoder->failure, *key, WD_INVALID_PARAMS,
                        "\"%s\" is in \"read\" too, which would show it everywhere", (*key)->text);
        }
        names_add(visibility->components, (*key)->text);
        TRY(read_rule(decoder, (*key)->text, *key + 1, visibility->sight));
    }
    return WD_OK;
}

wd_status read_sight(Decoder *decoder, const Json *sees, const Json *read_where,
                     Visibility *visibility) {
    if (!sees && (!read_where || !read_where->size)) return WD_OK;
    visibility->sight = sight_create(decoder->self, compile_rule);
    if (read_where) TRY(read_guards(decoder, read_where, visibility));
    return sees ? read_rule(decoder, NULL, sees, visibility->sight) : WD_OK;
}

wd_query *compile_rule(wd_world *world, const Rule *rule) {
    Arena arena = {0};
    Failure failure;
    Decoder decoder = decoder_of(world, "", &arena, &failure);
    wd_query *query = NULL;
    compile_kept_query(&decoder, NULL, &(KeptJson){rule->source, rule->bindings}, &query);
    arena_free(&arena);
    return query;
}
