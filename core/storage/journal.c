#include "core/storage/journal.h"

#include "core/storage/alter.h"
#include "core/storage/cell.h"
#include "core/storage/value.h"
#include "core/storage/world.h"

enum { KEEP_BYTES = 8 << 20 };

Savepoint journal_begin(wd_world *world) {
    world->journal.depth++;
    return (Savepoint){world->journal.entries.count, world->history.now, world->history.written,
                       events_end(&world->events)};
}

size_t journal_bytes(const wd_world *world) {
    const Journal *journal = &world->journal;
    return journal->entries.count * sizeof(Undo) + journal->saved.size + journal->pinned_bytes;
}

void journal_save(wd_world *world, Undo entry, const Schema *schema, const void *value) {
    Journal *journal = &world->journal;
    size_t padded = round_up(schema->size, 8);
    vector_push(&journal->entries, entry);
    copy_value(buffer_reserve(&journal->saved, padded), value, schema->size);
    journal->saved.size += padded;
    if (schema->shared_offsets.count) journal->pinned_bytes += 1 + value_extra_bytes(schema, value);
}

// Takes the latest entry's value off the stack; NULL if that kind saves none. `schema` is that of
// its component when it was noted.
static const void *pop_saved(wd_world *world, const Undo *entry, const Schema *schema) {
    Buffer *saved = &world->journal.saved;
    if (entry->kind == UNDO_UNLINK) {
        saved->size -= sizeof(wd_entity);
    } else if (entry->kind == UNDO_OVERWRITE_RUN) {
        saved->size -= round_up(entry->row * (sizeof(Mark) + schema->size), 8);
    } else if (entry->kind == UNDO_OVERWRITE || entry->kind == UNDO_DISCARD ||
               (entry->kind == UNDO_RESOURCE && entry->flag)) {
        saved->size -= round_up(schema->size, 8);
    } else {
        return NULL;
    }
    return saved->bytes + saved->size;
}

static void undo_on_cell(wd_world *world, const Undo *entry, const void *saved) {
    const Location *location = world_location(world, entry->entity);
    const Table *table = world_table(world, location);
    Column *column = table_column(table, entry->component);
    void *value = column_at(column, location->row);
    if (entry->kind == UNDO_LINK) {
        cell_remove_target(world, entry->entity, column, value, ((wd_targets *)value)->count - 1);
    } else if (entry->kind == UNDO_UNLINK) {
        cell_insert_target(world, entry->entity, column, value, entry->row, *(wd_entity *)saved);
    } else {
        if (entry->kind == UNDO_OVERWRITE) cell_destroy(world, entry->entity, column, value);
        cell_fill(world, entry->entity, column, value, saved);
    }
    column_set_mark(column, &world->history, location->row, entry->mark, table->count);
}

static void undo_on_run(wd_world *world, const Undo *entry, const Mark *marks) {
    const Location *location = world_location(world, entry->entity);
    const Table *table = world_table(world, location);
    Column *column = table_column(table, entry->component);
    memcpy(column_at(column, location->row), marks + entry->row, entry->row * column->size);
    for (size_t index = 0; index < entry->row; index++) {
        column_set_mark(column, &world->history, location->row + index, marks[index], table->count);
    }
}

static void undo(wd_world *world, const Undo *entry) {
    const void *saved = pop_saved(world, entry, world_schema(world, entry->component));
    switch ((UndoKind)entry->kind) {
    case UNDO_RESERVE: ids_unreserve(&world->ids, entry->entity, entry->flag); break;
    case UNDO_RELEASE:
        ids_unrelease(&world->ids, entry->entity);
        world_location(world, entry->entity)->survivor = entry->flag;
        break;
    case UNDO_MOVE: entity_move_back(world, entry->entity, entry->table, entry->row); break;
    case UNDO_OVERWRITE:
    case UNDO_DISCARD:
    case UNDO_LINK:
    case UNDO_UNLINK: undo_on_cell(world, entry, saved); break;
    case UNDO_OVERWRITE_RUN: undo_on_run(world, entry, saved); break;
    case UNDO_RESOURCE: resource_restore(world, entry->component, saved, entry->stamp); break;
    case UNDO_DEFINE: component_forget(world, entry->component); break;
    case UNDO_TABLE: table_destroy(world, vector_pop(&world->tables)); break;
    case UNDO_ALTER: alter_undo(world, entry->component, entry->layout); break;
    case UNDO_LEDGER: ledger_undo(world, entry->row, entry->key, entry->replaced); break;
    }
}

// For an entry that has just been undone.
static void list_entities(const wd_world *world, const Undo *entry, Entities *undone) {
    if (entry->kind == UNDO_OVERWRITE_RUN) {
        const Location *location = world_location(world, entry->entity);
        entities_append(undone, world_table(world, location)->entities + location->row, entry->row);
    } else if (entry->kind != UNDO_LEDGER && entry->entity) {
        vector_push(undone, entry->entity);
    }
}

static void roll_back(wd_world *world, Savepoint savepoint) {
    size_t tables = world->tables.count;
    Entities undone = {0};
    while (world->journal.entries.count > savepoint.entries) {
        const Undo *entry = &vector_pop(&world->journal.entries);
        undo(world, entry);
        if (world->indexes.saw_transaction) list_entities(world, entry, &undone);
    }
    if (world->tables.count != tables) tables_invalidate(world);

    History *history = &world->history;
    for (; history->now > savepoint.now; history->now--) {
        const HistoryEntry *entry = history_at(history, history->now - 1);
        if (entry->kind != ENTRY_MOVE) continue;
        if (entity_index(entry->entity) >= world->ids.locations.count) continue;
        world_location(world, entry->entity)->moved = history_previous(history, history->now - 1);
    }
    history->written = savepoint.written;
    if (world->indexes.saw_transaction) indexes_roll_back(world, &undone);
    vector_free(&undone);
}

// Frees what the entries hold, and completes the alters among them.
static void release_entries(wd_world *world) {
    Journal *journal = &world->journal;
    VECTOR(Undo) alters = {0};
    Map schemas = {0}; // Of altered components, as they were at the entry that is next.
    while (journal->entries.count) {
        const Undo *entry = &vector_pop(&journal->entries);
        const Schema *schema = map_get_pointer(&schemas, entry->component);
        if (!schema) schema = world_schema(world, entry->component);
        const void *saved = pop_saved(world, entry, schema);
        if (entry->kind == UNDO_LEDGER) {
            free(entry->replaced);
        } else if (entry->kind == UNDO_ALTER) {
            map_ensure(&schemas, entry->component)->pointer = entry->layout->schema;
            vector_push(&alters, *entry);
        } else if (saved && entry->kind != UNDO_UNLINK && entry->kind != UNDO_OVERWRITE_RUN) {
            values_release(schema, saved, 1);
        }
    }
    vector_each (entry, &alters) alter_commit(world, entry->component, entry->layout);
    vector_free(&alters);
    map_free(&schemas);
}

static void commit(wd_world *world) {
    Journal *journal = &world->journal;
    if (journal->pinned_bytes) release_entries(world);
    world->indexes.saw_transaction = false;
    journal->entries.count = journal->saved.size = journal->pinned_bytes = 0;
    if (journal->entries.capacity * sizeof(Undo) + journal->saved.capacity > KEEP_BYTES) {
        journal_free(journal);
    }
    world_bound_history(world);
    ids_order_free(&world->ids);
    tables_collect(world);
}

wd_status journal_end(wd_world *world, Savepoint savepoint, wd_status status) {
    assert(world->journal.depth && savepoint.entries <= world->journal.entries.count);
    if (status != WD_OK) {
        roll_back(world, savepoint);
        events_roll_back(&world->events, savepoint.events_end);
    }
    if (--world->journal.depth == 0) commit(world);
    return status;
}

void journal_free(Journal *journal) {
    vector_free(&journal->entries);
    buffer_free(&journal->saved);
}

wd_status wd_world_transact(wd_world *world, wd_status (*body)(wd_world *, void *), void *user) {
    Savepoint savepoint = journal_begin(world);
    return journal_end(world, savepoint, body(world, user));
}
