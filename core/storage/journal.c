#include "core/storage/journal.h"

#include "core/storage/cell.h"
#include "core/storage/value.h"
#include "core/storage/world.h"

enum { KEEP_BYTES = 8 << 20 };

Savepoint journal_begin(wd_world *world) {
    world->journal.depth++;
    return (Savepoint){world->journal.steps.count, world->history.now, world->history.written,
                       events_end(&world->events)};
}

void journal_save(wd_world *world, Step step, const Schema *schema, const void *value) {
    Journal *journal = &world->journal;
    size_t padded = round_up(schema->size, 8);
    vector_push(&journal->steps, step);
    copy_value(buffer_reserve(&journal->saved, padded), value, schema->size);
    journal->saved.size += padded;
    if (schema->shared_offsets.count) journal->pinned_bytes += 1 + value_extra_bytes(schema, value);
}

// Takes the latest step's value off the stack; NULL if that kind saves none.
static const void *pop_saved(wd_world *world, const Step *step) {
    Buffer *saved = &world->journal.saved;
    if (step->kind == STEP_UNLINK) {
        saved->size -= sizeof(wd_entity);
    } else if (step->kind == STEP_OVERWRITE_RUN) {
        size_t size = world_schema(world, step->component)->size;
        saved->size -= round_up(step->row * (sizeof(Mark) + size), 8);
    } else if (step->kind == STEP_OVERWRITE || step->kind == STEP_DISCARD ||
               (step->kind == STEP_RESOURCE && step->flag)) {
        saved->size -= round_up(world_schema(world, step->component)->size, 8);
    } else {
        return NULL;
    }
    return saved->bytes + saved->size;
}

static void undo_on_cell(wd_world *world, const Step *step, const void *saved) {
    const Record *record = world_record(world, step->entity);
    const Table *table = world->tables.items[record->table];
    Column *column = table_column(table, step->component);
    void *value = column_at(column, record->row);
    if (step->kind == STEP_LINK) {
        cell_remove_target(world, step->entity, column, value, ((wd_targets *)value)->count - 1);
    } else if (step->kind == STEP_UNLINK) {
        cell_insert_target(world, step->entity, column, value, step->row, *(wd_entity *)saved);
    } else {
        if (step->kind == STEP_OVERWRITE) cell_destroy(world, step->entity, column, value);
        cell_fill(world, step->entity, column, value, saved);
    }
    column_set_mark(column, &world->history, record->row, step->mark, table->count);
}

static void undo_on_run(wd_world *world, const Step *step, const Mark *marks) {
    const Record *record = world_record(world, step->entity);
    const Table *table = world_table(world, record);
    Column *column = table_column(table, step->component);
    memcpy(column_at(column, record->row), marks + step->row, step->row * column->size);
    for (size_t index = 0; index < step->row; index++) {
        column_set_mark(column, &world->history, record->row + index, marks[index], table->count);
    }
}

static void undo(wd_world *world, const Step *step) {
    const void *saved = pop_saved(world, step);
    switch ((StepKind)step->kind) {
    case STEP_RESERVE: slots_unreserve(&world->slots, step->entity, step->flag); break;
    case STEP_RELEASE:
        slots_unrelease(&world->slots, step->entity);
        world_record(world, step->entity)->survivor = step->flag;
        break;
    case STEP_MOVE: entity_move_back(world, step->entity, step->table, step->row); break;
    case STEP_OVERWRITE:
    case STEP_DISCARD:
    case STEP_LINK:
    case STEP_UNLINK: undo_on_cell(world, step, saved); break;
    case STEP_OVERWRITE_RUN: undo_on_run(world, step, saved); break;
    case STEP_RESOURCE: resource_restore(world, step->component, saved, step->stamp); break;
    case STEP_DEFINE: component_forget(world, step->component); break;
    case STEP_TABLE: table_destroy(world, vector_pop(&world->tables)); break;
    }
}

static void roll_back(wd_world *world, Savepoint savepoint) {
    size_t tables = world->tables.count;
    while (world->journal.steps.count > savepoint.steps) {
        undo(world, &vector_pop(&world->journal.steps));
    }
    if (world->tables.count != tables) tables_invalidate(world);

    History *history = &world->history;
    for (; history->now > savepoint.now; history->now--) {
        const Entry *entry = history_at(history, history->now - 1);
        if (entry->kind != ENTRY_MOVE) continue;
        if (entity_slot(entry->entity) >= world->slots.records.count) continue;
        world_record(world, entry->entity)->moved = history_previous(history, history->now - 1);
    }
    history->written = savepoint.written;
}

static void commit(wd_world *world) {
    Journal *journal = &world->journal;
    while (journal->pinned_bytes && journal->steps.count) {
        const Step *step = &vector_pop(&journal->steps);
        const void *saved = pop_saved(world, step);
        if (saved && step->kind != STEP_UNLINK && step->kind != STEP_OVERWRITE_RUN) {
            values_release(world_schema(world, step->component), saved, 1);
        }
    }
    journal->steps.count = journal->saved.size = journal->pinned_bytes = 0;
    if (journal->steps.capacity * sizeof(Step) + journal->saved.capacity > KEEP_BYTES) {
        journal_free(journal);
    }
    world_bound_history(world);
}

wd_status journal_end(wd_world *world, Savepoint savepoint, wd_status status) {
    if (status != WD_OK) {
        roll_back(world, savepoint);
        events_roll_back(&world->events, savepoint.events_end);
    }
    if (--world->journal.depth == 0) commit(world);
    return status;
}

void journal_free(Journal *journal) {
    vector_free(&journal->steps);
    buffer_free(&journal->saved);
}

wd_status wd_world_transact(wd_world *world, wd_status (*body)(wd_world *, void *), void *user) {
    Savepoint savepoint = journal_begin(world);
    return journal_end(world, savepoint, body(world, user));
}
