#include "core/index/index.h"

#include "core/storage/changes.h"

// Taking a cursor adds to the history, so up to this many changes are rather followed again.
enum { FEW_CHANGES = 32, FEW_EMPTY_BUCKETS = 1024, BLOCK_OVERHEAD = 16 };

Index *index_create(const wd_world *world, const IndexShape *shape) {
    Index *index = memory_zeroed(1, sizeof *index);
    index->shape = *shape;
    schema_retain(shape->schema);
    vector_detach(&index->shape.required);
    vector_detach(&index->shape.excluded);
    for (size_t axis = 0; axis < shape->space.dimensions; axis++)
        index->strides[axis] = hash_mix(hash_mix(world->limits.identity, axis), 1) | 1;
    return index;
}

size_t index_bytes(const Index *index) {
    return index->item_bytes + index->buckets.capacity * sizeof(Bucket) +
           index->by_key.capacity * sizeof(MapEntry) + index->places.capacity * sizeof(IndexPlace);
}

void index_destroy(wd_world *world, Index *index) {
    world->indexes.bytes -= index_bytes(index);
    vector_each (bucket, &index->buckets) free(bucket->items);
    vector_free(&index->buckets);
    vector_free(&index->free_buckets);
    vector_free(&index->places);
    vector_free(&index->gathered);
    map_free(&index->by_key);
    vector_free(&index->shape.required);
    vector_free(&index->shape.excluded);
    schema_release(index->shape.schema);
    free(index);
}

bool shape_holds(const IndexShape *shape, const Table *table) {
    bool held = table_has(table, shape->component);
    vector_each (component, &shape->required) held &= table_has(table, *component);
    vector_each (component, &shape->excluded) held &= !table_has(table, *component);
    return held;
}

size_t shape_count_rows(const wd_world *world, const IndexShape *shape) {
    size_t count = 0;
    vector_each (table, &world->tables) count += shape_holds(shape, *table) ? (*table)->count : 0;
    return count;
}

// One round of catching up.
typedef struct CatchUp {
    const wd_world *world;
    Index *index;
    Stamp now; // The cursor that would be taken now.
} CatchUp;

static void resize_bucket(Index *index, Bucket *bucket, uint32_t capacity) {
    size_t size = index_item_words(index) * sizeof(Word);
    index->item_bytes -= bucket->capacity ? bucket->capacity * size + BLOCK_OVERHEAD : 0;
    index->item_bytes += capacity ? capacity * size + BLOCK_OVERHEAD : 0;
    bucket->capacity = capacity;
    if (!capacity) free(bucket->items);
    bucket->items = capacity ? memory_resize(bucket->items, capacity * size) : NULL;
}

static Bucket *touch(const CatchUp *catch_up, uint32_t number) {
    Bucket *bucket = &catch_up->index->buckets.items[number - 1];
    bucket->touched = MAX(bucket->touched, catch_up->now);
    return bucket;
}

static void take_out(const CatchUp *catch_up, IndexPlace *place) {
    if (!place->bucket) return;
    Index *index = catch_up->index;
    Bucket *bucket = touch(catch_up, place->bucket);
    size_t words = index_item_words(index);
    const Word *last = bucket->items + --bucket->count * words;
    for (size_t word = 0; word < words; word++)
        bucket->items[place->item * words + word] = last[word];
    index->places.items[entity_index(last->entity)].item = place->item;
    place->bucket = 0;
    index->count--;
    index->empty_count += !bucket->count;
    if (bucket->count * 4 < bucket->capacity) resize_bucket(index, bucket, bucket->count * 2);
}

static uint32_t bucket_for(Index *index, uint64_t key) {
    MapEntry *entry = map_ensure(&index->by_key, key);
    if (entry->value) return (uint32_t)entry->value;
    if (!index->free_buckets.count) vector_push(&index->buckets, (Bucket){0});
    entry->value =
        index->free_buckets.count ? vector_pop(&index->free_buckets) : index->buckets.count;
    index->buckets.items[entry->value - 1].key = key;
    index->empty_count++;
    return (uint32_t)entry->value;
}

// Zero if the value is at no point.
ALWAYS_INLINE uint64_t key_of(const CatchUp *catch_up, const void *value, double point[3]) {
    const Index *index = catch_up->index;
    const Field *field = index->shape.field;
    if (field) {
        return scalar_hash(catch_up->world, field->type,
                           scalar_read(field->type, (const char *)value + field->offset));
    }
    if (!space_read(&index->shape.space, value, point)) return 0;
    // The stride of an axis that it lacks is zero.
    int64_t cell[3] = {index_cell_along(index, point[0]), index_cell_along(index, point[1]),
                       index->strides[2] ? index_cell_along(index, point[2]) : 0};
    return index_cell_key(index, cell);
}

static void move_to_bucket(const CatchUp *catch_up, IndexPlace *place, uint64_t key) {
    Index *index = catch_up->index;
    take_out(catch_up, place);
    if (!key) return;
    place->bucket = bucket_for(index, key);
    Bucket *bucket = &index->buckets.items[place->bucket - 1];
    if (bucket->count == bucket->capacity) resize_bucket(index, bucket, MAX(2 * bucket->count, 1));
    index->empty_count -= !bucket->count;
    index->count++;
    place->item = bucket->count++;
}

// Inline, since most of catching up is a loop around it.
ALWAYS_INLINE void put(const CatchUp *catch_up, wd_entity entity, const void *value) {
    Index *index = catch_up->index;
    IndexPlace *place = &index->places.items[entity_index(entity)];
    double point[3] = {0};
    uint64_t key = key_of(catch_up, value, point);
    if (!place->bucket || index->buckets.items[place->bucket - 1].key != key)
        move_to_bucket(catch_up, place, key);
    if (!key) return;
    Word *item = touch(catch_up, place->bucket)->items + place->item * index_item_words(index);
    item->entity = entity;
    // Not a loop, which would become a call of memcpy.
    if (index->shape.space.dimensions > 0) item[1].coordinate = point[0];
    if (index->shape.space.dimensions > 1) item[2].coordinate = point[1];
    if (index->shape.space.dimensions > 2) item[3].coordinate = point[2];
}

// Puts in, or takes out, whoever has that index now.
static void follow_entity(const CatchUp *catch_up, uint32_t at) {
    const wd_world *world = catch_up->world;
    Index *index = catch_up->index;
    wd_entity entity = at < world_location_end(world) ? world_entity_at(world, at) : 0;
    const Location *location = entity ? world_location(world, entity) : NULL;
    if (location && shape_holds(&index->shape, world_table(world, location))) {
        put(catch_up, entity, world_value(world, location, index->shape.component));
    } else if (at < index->places.count) {
        take_out(catch_up, &index->places.items[at]);
    }
}

// Returns how many rows were written.
static size_t follow_writes(const CatchUp *catch_up, const Table *table) {
    Index *index = catch_up->index;
    if (!shape_holds(&index->shape, table)) return 0;
    const Column *own = table_column(table, index->shape.component);
    WrittenBlocks blocks;
    written_blocks_start(&blocks, table, index->refreshed);
    bool has_moves = written_blocks_watch(&blocks, own);
    for (size_t place = 0; index->has_views && place < table->columns.count; place++) {
        const Column *column = &table->columns.items[place];
        if (column != own) written_blocks_watch(&blocks, column);
    }
    size_t count = 0;
    while (written_blocks_next(&blocks)) {
        uint64_t moved = has_moves ? blocks.columns[0].rows : 0, others = blocks.rows & ~moved;
        count += (size_t)__builtin_popcountll(blocks.rows);
        while (moved) {
            uint32_t row = blocks.first_row + take_row(&moved);
            put(catch_up, table->entities[row], column_at(own, row));
        }
        while (others) {
            wd_entity entity = table->entities[blocks.first_row + take_row(&others)];
            uint32_t number = index->places.items[entity_index(entity)].bucket;
            if (number) touch(catch_up, number);
        }
    }
    return count;
}

static void forget_empty_buckets(const CatchUp *catch_up) {
    Index *index = catch_up->index;
    if (index->empty_count < FEW_EMPTY_BUCKETS + index->buckets.count / 2) return;
    vector_each (bucket, &index->buckets) {
        if (!bucket->key || bucket->count) continue;
        vector_push(&index->free_buckets, (uint32_t)map_get(&index->by_key, bucket->key));
        map_remove(&index->by_key, bucket->key);
        bucket->key = 0;
    }
    index->empty_count = 0;
    index->forgotten = MAX(index->forgotten, catch_up->now);
}

static CatchUp begin(wd_world *world, Index *index) {
    world->indexes.bytes -= index_bytes(index);
    if (index->places.count < world_location_end(world)) {
        vector_reserve(&index->places, world_location_end(world));
        memset(index->places.items + index->places.count, 0,
               (world_location_end(world) - index->places.count) * sizeof(IndexPlace));
        index->places.count = world_location_end(world);
    }
    return (CatchUp){world, index, world->history.now + world->history.written};
}

static void end(wd_world *world, const CatchUp *catch_up) {
    forget_empty_buckets(catch_up);
    world->indexes.bytes += index_bytes(catch_up->index);
}

size_t index_refresh(wd_world *world, Index *index) {
    Stamp since = index->refreshed;
    if (!world_written_since(world, since)) return 0;
    CatchUp catch_up = begin(world, index);
    size_t count = index->places.count;
    if (history_reaches(&world->history, since) && since >= world->migrated) {
        const HistoryEntry *entry = NULL;
        count = 0;
        for (Stamp at = since; (entry = changes_next_move(&world->history, since, &at)); count++)
            follow_entity(&catch_up, entity_index(entry->entity));
        vector_each (table, &world->tables) count += follow_writes(&catch_up, *table);
    } else {
        for (uint32_t at = 1; at < index->places.count; at++) follow_entity(&catch_up, at);
    }
    end(world, &catch_up);
    index->refreshed = count > FEW_CHANGES ? world_cursor(world) : world->history.now;
    index->followed += count;
    world->indexes.saw_transaction |= world->journal.depth > 0;
    return count;
}

void index_roll_back(wd_world *world, Index *index, const Entities *undone) {
    CatchUp catch_up = begin(world, index);
    vector_each (entity, undone) follow_entity(&catch_up, entity_index(*entity));
    end(world, &catch_up);
    index->refreshed = MIN(index->refreshed, world->history.now);
}
