// Methods about one entity.
#include "core/query/scan.h"
#include "protocol/codec/encode.h"
#include "protocol/codec/patch.h"
#include "protocol/codec/query_builder.h"
#include "protocol/methods/methods.h"

static wd_status named_entity(Call *call, wd_entity *entity) {
    return read_entity(&call->decoder, call->args[PARAM_ENTITY], WD_INVALID_PARAMS, entity);
}

static void open_result(Call *call, wd_entity entity) {
    buffer_text(call->out, "{\"entity\":");
    write_natural(call->out, entity);
}

wd_status entity_spawn(Call *call) {
    const Json *ephemeral = call->args[PARAM_EPHEMERAL];
    if (json_is_true(ephemeral) && !call_is_lasting(call)) {
        return fail(call->failure, ephemeral, WD_INVALID_REQUEST,
                    "an ephemeral entity needs a lasting connection: use TCP or WebSocket");
    }
    Patch patch;
    TRY(patch_read(&patch, &call->decoder, call->args[PARAM_COMPONENTS], NULL, 0));
    TRY(patch_set_ttl(&patch, call->args[PARAM_TTL]));
    TRY(patch_spawn(&patch, NULL, &call->spawned));
    if (json_is_true(ephemeral)) vector_push(&call->ephemeral, call->spawned);
    open_result(call, call->spawned);
    buffer_char(call->out, '}');
    return WD_OK;
}

wd_status entity_get(Call *call) {
    wd_entity entity = 0;
    TRY(named_entity(call, &entity));
    const Json *wanted = call->args[PARAM_COMPONENTS];
    Names names = {0};
    if (wanted) {
        names.items = arena_allocate(call->decoder.arena, wanted->size * sizeof *names.items);
        json_each (name, wanted) {
            wd_component component = 0;
            TRY(read_component(&call->decoder, name, WD_INVALID_PARAMS, &component));
            if (!names_contain(&names, name->text)) names.items[names.count++] = (char *)name->text;
        }
    }
    open_result(call, entity);
    buffer_text(call->out, ",\"components\":");
    encode_components(&(Encoder){call->out, EXACT}, call->world, entity,
                      wanted ? &names : call->decoder.visibility->components,
                      call->decoder.visibility->sight);
    buffer_char(call->out, '}');
    return WD_OK;
}

wd_status entity_check_set(Call *call) {
    return policy_check_write(call->policy, &call->decoder,
                              &(EntityWrite){call->args[PARAM_ENTITY], call->args[PARAM_COMPONENTS],
                                             call->args[PARAM_CREATE], call->args[PARAM_TTL]});
}

// A player may write components that it cannot see.
static wd_status read_own_patch(Decoder *decoder, const Json *components, Patch *patch) {
    patch_init(patch, decoder, components->size);
    json_each_key (key, components) {
        wd_component component = wd_component_find(decoder->world, key->text);
        if (!component)
            return find_component(decoder, key, key->text, &component); // For its message.
        TRY(patch_add(patch, component, key + 1));
    }
    return WD_OK;
}

static wd_status set_own_entity(Call *call) {
    Patch patch;
    TRY(read_own_patch(&call->decoder, call->args[PARAM_COMPONENTS], &patch));
    patch.skip_equal = json_is_true(call->args[PARAM_SKIP_EQUAL]);
    wd_status status = patch_apply(&patch, call->policy->entity);
    if (status != WD_NAME_TAKEN) return status;
    return fail(call->failure, call->failure->at, status, "that name is taken"); // But not by whom.
}

wd_status entity_set(Call *call) {
    if (call->policy->role == ROLE_PLAYER) return set_own_entity(call);
    Patch patch;
    TRY(patch_read(&patch, &call->decoder, call->args[PARAM_COMPONENTS], NULL, 0));
    TRY(patch_set_ttl(&patch, call->args[PARAM_TTL]));
    patch.skip_equal = json_is_true(call->args[PARAM_SKIP_EQUAL]);
    return patch_write(&patch, call->args[PARAM_ENTITY], json_is_true(call->args[PARAM_CREATE]));
}

wd_status entity_remove(Call *call) {
    Patch patch;
    patch_init(&patch, &call->decoder, 0);
    TRY(patch_add_removals(&patch, call->args[PARAM_COMPONENTS]));
    return patch_write(&patch, call->args[PARAM_ENTITY], false);
}

wd_status entity_despawn(Call *call) {
    wd_entity entity = 0;
    TRY(named_entity(call, &entity));
    size_t before = wd_world_entity_count(call->world);
    bool is_dry_run = json_is_true(call->args[PARAM_DRY_RUN]);
    if (!is_dry_run) TRY(call_check(call, NULL, wd_entity_despawn(call->world, entity)));
    buffer_char(call->out, '{');
    write_natural_member(call->out, "despawned",
                         is_dry_run ? entities_count_cascade(call->world, &entity, 1)
                                    : before - wd_world_entity_count(call->world));
    buffer_char(call->out, '}');
    return WD_OK;
}

static wd_status change_link(Call *call, bool linking) {
    const Json *given_relation = call->args[PARAM_RELATION],
               *given_target = call->args[PARAM_TARGET];
    wd_entity entity = 0, target = 0;
    wd_component relation = 0;
    TRY(named_entity(call, &entity));
    TRY(read_component(&call->decoder, given_relation, WD_INVALID_PARAMS, &relation));
    TRY(read_entity(&call->decoder, given_target, WD_INVALID_PARAMS, &target));
    wd_status status =
        linking ? relation_link(call->world, entity, relation, target, &call->decoder.budget)
                : wd_entity_unlink(call->world, entity, relation, target);
    return call_check(call, status == WD_INVALID_PARAMS ? given_relation : given_target, status);
}

wd_status entity_link(Call *call) {
    return change_link(call, true);
}

wd_status entity_unlink(Call *call) {
    return change_link(call, false);
}

wd_status entity_resolve(Call *call) {
    wd_entity entity = 0;
    TRY(named_entity(call, &entity));
    open_result(call, entity);
    write_string_member(call->out, "handle", wd_entity_handle(call->world, entity).text);
    if (call->args[PARAM_QUERY]) {
        wd_query *query = NULL;

        TRY(read_query(call, call->args[PARAM_QUERY], &query));
        TRY(call_check(call, call->args[PARAM_ENTITY],
                       scan_resolve(query, &call->decoder.budget, entity)));
        write_key(call->out, "data");
        encode_data(
            &(Encoder){call->out, EXACT, NULL, call->quota.reply_bytes, &call->decoder.budget},
            query, entity);
    }
    buffer_char(call->out, '}');
    return WD_OK;
}
