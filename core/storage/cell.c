#include "core/storage/cell.h"

#include "core/storage/value.h"
#include "core/storage/world.h"

static void index_link(wd_world *world, wd_component relation, wd_entity source, wd_entity target,
                       bool linked) {
    Links *links = &world->components.items[relation].links;
    (linked ? links_add : links_remove)(links, source, target);
    if (!links->watchers) return;
    HistoryEntry entry = {.kind = ENTRY_LINK_SOURCE, .entity = source, .component = relation};
    history_append(&world->history, entry);
    history_append(&world->history, (HistoryEntry){.kind = ENTRY_LINK_TARGET, .entity = target});
}

static void index_value(wd_world *world, wd_entity entity, const Column *column, const void *value,
                        bool entering) {
    size_t bytes = value_extra_bytes(column->schema, value);
    world->bytes += entering ? bytes : -bytes;
    if (column->component == WD_NAME) {
        uint64_t key = world_hash_text(world, pointer_at(value, 0));
        if (entering) {
            map_add(&world->entities_by_name, key, entity);
        } else {
            map_remove_pair(&world->entities_by_name, key, entity);
        }
    } else if (schema_is_relation(column->schema)) {
        wd_targets targets = value_targets(column->schema, value);
        for (size_t index = 0; index < targets.count; index++) {
            index_link(world, column->component, entity, targets.entities[index], entering);
        }
    }
}

void cell_fill(wd_world *world, wd_entity entity, const Column *column, void *cell,
               const void *value) {
    copy_value(cell, value, column->size);
    if (!column->schema->plain) index_value(world, entity, column, cell, true);
}

void cell_destroy(wd_world *world, wd_entity entity, const Column *column, void *cell) {
    if (column->schema->plain) return;
    index_value(world, entity, column, cell, false);
    values_release(column->schema, cell, 1);
}

void cell_vacate(wd_world *world, wd_entity entity, const Column *column, size_t row,
                 UndoKind kind) {
    void *cell = column_at(column, row);
    if (!world->journal.depth) {
        cell_destroy(world, entity, column, cell);
        return;
    }
    if (!column->schema->plain) index_value(world, entity, column, cell, false);
    Undo entry = {.kind = kind,
                  .component = (uint16_t)column->component,
                  .entity = entity,
                  .mark = column_mark_of(column, &world->history, row)};
    journal_save(world, entry, column->schema, cell);
}

static void save_run(wd_world *world, const Table *table, const Column *column, uint32_t row,
                     size_t count) {
    Buffer *saved = &world->journal.saved;
    size_t size = round_up(count * (sizeof(Mark) + column->size), 8);
    Mark *marks = (Mark *)buffer_reserve(saved, size);
    column_copy_marks(column, &world->history, row, count, marks);
    memcpy(marks + count, column_at(column, row), count * column->size);
    saved->size += size;
    journal_note(world, (Undo){.kind = UNDO_OVERWRITE_RUN,
                               .component = (uint16_t)column->component,
                               .row = (uint32_t)count,
                               .entity = table->entities[row]});
}

void *cells_open(wd_world *world, const Table *table, Column *column, uint32_t row, size_t count) {
    if (world->journal.depth) save_run(world, table, column, row, count);
    column_touch_run(column, &world->history, row, count, table->count);
    return column_at(column, row);
}

// The cell's list, with room for `count`, and copied first if a frame still holds it.
static wd_entity *own_targets(wd_targets *cell, size_t count) {
    const wd_entity *old = cell->entities;
    if (shared_is_unique(old) && shared_size(old) >= count * sizeof *old) {
        return (wd_entity *)old;
    }
    wd_entity *copy = shared_create((count + count / 2) * sizeof *old);
    cell->entities = memcpy(copy, old, cell->count * sizeof *old);
    shared_release(old);
    return copy;
}

void cell_insert_target(wd_world *world, wd_entity entity, const Column *column, wd_targets *cell,
                        size_t place, wd_entity target) {
    world->bytes -= value_extra_bytes(column->schema, cell);
    wd_entity *targets = own_targets(cell, cell->count + 1);
    memmove(targets + place + 1, targets + place, (cell->count++ - place) * sizeof *targets);
    targets[place] = target;
    index_link(world, column->component, entity, target, true);
    world->bytes += value_extra_bytes(column->schema, cell);
}

void cell_remove_target(wd_world *world, wd_entity entity, const Column *column, wd_targets *cell,
                        size_t place) {
    world->bytes -= value_extra_bytes(column->schema, cell);
    wd_entity *targets = own_targets(cell, cell->count);
    index_link(world, column->component, entity, targets[place], false);
    memmove(targets + place, targets + place + 1, (--cell->count - place) * sizeof *targets);
    world->bytes += value_extra_bytes(column->schema, cell);
}
