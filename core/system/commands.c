// Command buffers: structural changes kept for later.
#include "core/storage/value.h"
#include "core/system/system.h"

typedef enum CommandKind {
    COMMAND_SPAWN,
    COMMAND_DESPAWN,
    COMMAND_SET,
    COMMAND_REMOVE
} CommandKind;

typedef struct Command {
    CommandKind kind;
    wd_entity entity;
    size_t count;
    wd_value *values; // Stored values, in the arena.
    Schema **schemas; // Theirs.
} Command;

struct wd_commands {
    wd_world *world;
    VECTOR(Command) list;
    Arena arena;
};

wd_commands *wd_commands_create(wd_world *world) {
    wd_commands *commands = memory_zeroed(1, sizeof *commands);
    commands->world = world;
    return commands;
}

void commands_clear(wd_commands *commands) {
    wd_world *world = commands->world;
    vector_each (command, &commands->list) {
        for (size_t index = 0; index < command->count; index++) {
            const void *value = command->values[index].data;
            if (value) values_release(command->schemas[index], value, 1);
            schema_release(command->schemas[index]);
        }
        bool never_spawned =
            command->kind == COMMAND_SPAWN && ids_find(&world->ids, command->entity, ID_RESERVED);
        if (never_spawned) entity_release(world, command->entity);
    }
    commands->list.count = 0;
    arena_reset(&commands->arena);
}

void wd_commands_destroy(wd_commands *commands) {
    if (!commands) return;
    commands_clear(commands);
    vector_free(&commands->list);
    arena_free(&commands->arena);
    free(commands);
}

static wd_status check_values(wd_world *world, size_t count, const wd_value *values) {
    for (const wd_value *value = values; count--; value++) {
        TRY(world_check_component(world, value->component));
        if (!value->data) continue;
        TRY(world_check_size(world, value->component, value->size));
        TRY(value_check(world, world_schema(world, value->component), value->data, NULL));
    }
    return WD_OK;
}

static void record(wd_commands *commands, CommandKind kind, wd_entity entity, size_t count,
                   const wd_value *values) {
    Arena *arena = &commands->arena;
    Command command = {kind, entity, count, arena_duplicate(arena, values, count * sizeof *values),
                       arena_allocate(arena, count * sizeof(Schema *))};
    for (size_t index = 0; index < count; index++) {
        Schema *schema = commands->world->components.items[values[index].component].schema;
        command.schemas[index] = schema_retain(schema);
        if (!values[index].data) continue;
        void *copy = arena_allocate(arena, schema->size);
        value_adopt(schema, copy, values[index].data, NULL);
        command.values[index].data = copy;
    }
    vector_push(&commands->list, command);
}

wd_entity wd_commands_spawn(wd_commands *commands, size_t count, const wd_value *values) {
    if (check_values(commands->world, count, values)) return 0;
    wd_entity entity = entity_reserve(commands->world);
    if (entity) record(commands, COMMAND_SPAWN, entity, count, values);
    return entity;
}

wd_status wd_commands_despawn(wd_commands *commands, wd_entity entity) {
    record(commands, COMMAND_DESPAWN, entity, 0, NULL);
    return WD_OK;
}

wd_status wd_commands_set(wd_commands *commands, wd_entity entity, wd_component component,
                          const void *value, size_t size) {
    wd_value given = {component, value, size};
    TRY(check_values(commands->world, 1, &given));
    record(commands, COMMAND_SET, entity, 1, &given);
    return WD_OK;
}

wd_status wd_commands_remove(wd_commands *commands, wd_entity entity, wd_component component) {
    TRY(world_check_component(commands->world, component));
    record(commands, COMMAND_REMOVE, entity, 1, &(wd_value){.component = component});
    return WD_OK;
}

static wd_status perform(wd_world *world, const Command *command) {
    IdState needed = command->kind == COMMAND_SPAWN ? ID_RESERVED : ID_ALIVE;
    if (!ids_find(&world->ids, command->entity, needed)) return WD_OK;
    for (size_t index = 0; index < command->count; index++) {
        const Schema *schema = command->schemas[index];
        if (world_schema(world, command->values[index].component) == schema) continue;
        return world_fail(world, WD_UNKNOWN_COMPONENT,
                          "\"%s\" was altered or dropped after a command named it", schema->name);
    }
    switch (command->kind) {
    case COMMAND_DESPAWN: return wd_entity_despawn(world, command->entity);
    case COMMAND_REMOVE:
        return wd_entity_remove(world, command->entity, command->values->component);
    default:
        return entity_write(world, command->entity, command->count, command->values, UNLIMITED);
    }
}

wd_status wd_commands_apply(wd_commands *commands) {
    TRY(world_check_unlocked(commands->world, "apply commands"));
    wd_status result = WD_OK;
    vector_each (command, &commands->list) {
        wd_status status = perform(commands->world, command);
        if (status != WD_OK) result = status;
    }
    commands_clear(commands);
    return result;
}
