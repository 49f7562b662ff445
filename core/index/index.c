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
typedef struct Follower {
    const wd_world *world;
    Index *index;
    Stamp now; // The cursor that would be taken now.
} Follower;

static void resize_bucket(Index *index, Bucket *bucket, uint32_t capacity) {
    size_t size = index_item_words(index) * sizeof(Word);
    index->item_bytes -= bucket->capacity ? bucket->capacity * size + BLOCK_OVERHEAD : 0;
    index->item_bytes += capacity ? capacity * size + BLOCK_OVERHEAD : 0;
    bucket->capacity = capacity;
    if (!capacity) free(bucket->items);
    bucket->items = capacity ? memory_resize(bucket->items, capacity * size) : NULL;
}

static Bucket *touch(const Follower *follower, uint32_t number) {
    Bucket *bucket = &follower->index->buckets.items[number - 1];
    bucket->touched = MAX(bucket->touched, follower->now);
    return bucket;
}

static void take_out(const Follower *follower, IndexPlace *place) {
    if (!place->bucket) return;
    Index *index = follower->index;
    Bucket *bucket = touch(follower, place->bucket);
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
ALWAYS_INLINE uint64_t key_of(const Follower *follower, const void *value, double point[3]) {
    const Index *index = follower->index;
    const Field *field = index->shape.field;
    if (field) {
        return scalar_hash(follower->world, field->type,
                           scalar_read(field->type, (const char *)value + field->offset));
    }
    if (!space_read(&index->shape.space, value, point)) return 0;
    // The stride of an axis that it lacks is zero.
    int64_t cell[3] = {index_cell_along(index, point[0]), index_cell_along(index, point[1]),
                       index->strides[2] ? index_cell_along(index, point[2]) : 0};
    return index_cell_key(index, cell);
}

static void move_to_bucket(const Follower *follower, IndexPlace *place, uint64_t key) {
    Index *index = follower->index;
    take_out(follower, place);
    if (!key) return;
    place->bucket = bucket_for(index, key);
    Bucket *bucket = &index->buckets.items[place->bucket - 1];
    if (bucket->count == bucket->capacity) resize_bucket(index, bucket, MAX(2 * bucket->count, 1));
    index->empty_count -= !bucket->count;
    index->count++;
    place->item = bucket->count++;
}

// Inline, since most of catching up is a loop around it.
ALWAYS_INLINE void put(const Follower *follower, wd_entity entity, const void *value) {
    Index *index = follower->index;
    IndexPlace *place = &index->places.items[entity_index(entity)];
    double point[3] = {0};
    uint64_t key = key_of(follower, value, point);
    if (!place->bucket || index->buckets.items[place->bucket - 1].key != key)
        move_to_bucket(follower, place, key);
    if (!key) return;
    Word *item = touch(follower, place->bucket)->items + place->item * index_item_words(index);
    item->entity = entity;
    // Not a loop, which would become a call of memcpy.
    if (index->shape.space.dimensions > 0) item[1].coordinate = point[0];
    if (index->shape.space.dimensions > 1) item[2].coordinate = point[1];
    if (index->shape.space.dimensions > 2) item[3].coordinate = point[2];
}

// Puts in, or takes out, whoever has that index now.
static void follow_entity(const Follower *follower, uint32_t at) {
    const wd_world *world = follower->world;
    Index *index = follower->index;
    wd_entity entity = at < world_index_end(world) ? world_entity_at(world, at) : 0;
    const Location *location = entity ? world_location(world, entity) : NULL;
    if (location && shape_holds(&index->shape, world_table(world, location))) {
        put(follower, entity, world_value(world, location, index->shape.component));
    } else if (at < index->places.count) {
        take_out(follower, &index->places.items[at]);
    }
}

// Returns how many rows were written.
static size_t follow_writes(const Follower *follower, const Table *table) {
    Index *index = follower->index;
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
            put(follower, table->entities[row], column_at(own, row));
        }
        while (others) {
            wd_entity entity = table->entities[blocks.first_row + take_row(&others)];
            uint32_t number = index->places.items[entity_index(entity)].bucket;
            if (number) touch(follower, number);
        }
    }
    return count;
}

static void forget_empty_buckets(const Follower *follower) {
    Index *index = follower->index;
    if (index->empty_count < FEW_EMPTY_BUCKETS + index->buckets.count / 2) return;
    vector_each (bucket, &index->buckets) {
        if (!bucket->key || bucket->count) continue;
        vector_push(&index->free_buckets, (uint32_t)map_get(&index->by_key, bucket->key));
        map_remove(&index->by_key, bucket->key);
        bucket->key = 0;
    }
    index->empty_count = 0;
    index->forgotten = MAX(index->forgotten, follower->now);
}

static Follower begin(wd_world *world, Index *index) {
    world->indexes.bytes -= index_bytes(index);
    if (index->places.count < world_index_end(world)) {
        vector_reserve(&index->places, world_index_end(world));
        memset(index->places.items + index->places.count, 0,
               (world_index_end(world) - index->places.count) * sizeof(IndexPlace));
        index->places.count = world_index_end(world);
    }
    return (Follower){world, index, world->history.now + world->history.written};
}

static void end(wd_world *world, const Follower *follower) {
    forget_empty_buckets(follower);
    world->indexes.bytes += index_bytes(follower->index);
}

size_t index_refresh(wd_world *world, Index *index) {
    Stamp since = index->refreshed;
    if (!world_written_since(world, since)) return 0;
    Follower follower = begin(world, index);
    size_t count = index->places.count;
    if (history_reaches(&world->history, since) && since >= world->migrated) {
        const HistoryEntry *entry = NULL;
        count = 0;
        for (Stamp at = since; (entry = changes_next_move(&world->history, since, &at)); count++)
            follow_entity(&follower, entity_index(entry->entity));
        vector_each (table, &world->tables) count += follow_writes(&follower, *table);
    } else {
        for (uint32_t at = 1; at < index->places.count; at++) follow_entity(&follower, at);
    }
    end(world, &follower);
    index->refreshed = count > FEW_CHANGES ? world_cursor(world) : world->history.now;
    index->followed += count;
    world->indexes.saw_transaction |= world->journal.depth > 0;
    return count;
}

void index_roll_back(wd_world *world, Index *index, const Entities *undone) {
    Follower follower = begin(world, index);
    vector_each (entity, undone) follow_entity(&follower, entity_index(*entity));
    end(world, &follower);
    index->refreshed = MIN(index->refreshed, world->history.now);
}
