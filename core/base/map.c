#include "core/base/map.h"

#include "core/base/memory.h"

enum { MIN_CAPACITY = 8 };

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size) {
    const unsigned char *at = bytes;
    uint64_t hash = seed + size, word = 0;
    for (; size >= 8; at += 8, size -= 8) {
        memcpy(&word, at, 8);
        hash = hash_mix(hash + word, seed);
    }
    for (word = 0; size; size--) word = word << 8 | *at++;
    hash = hash_mix(hash + word, seed);
    return hash ? hash : 1;
}

static MapEntry *vacancy(const Map *map, uint64_t key) {
    size_t index = hash_mix(key, 0), mask = map->capacity - 1;
    while (map->entries[index & mask].key) index++;
    return &map->entries[index & mask];
}

static void resize(Map *map, size_t capacity) {
    Map old = *map;
    map->entries = memory_zeroed(capacity, sizeof *map->entries);
    map->capacity = capacity;
    map_each (entry, &old) *vacancy(map, entry->key) = *entry;
    free(old.entries);
}

MapEntry *map_add(Map *map, uint64_t key, uint64_t value) {
    if (map->count * 3 >= map->capacity * 2) resize(map, MAX(map->capacity * 2, MIN_CAPACITY));
    MapEntry *entry = vacancy(map, key);
    *entry = (MapEntry){.key = key, .value = value};
    map->count++;
    return entry;
}

// Later entries of the cluster move back into the hole, so that no tombstone is needed.
void map_erase(Map *map, MapEntry *entry) {
    size_t mask = map->capacity - 1, hole = (size_t)(entry - map->entries);
    for (size_t at = (hole + 1) & mask; map->entries[at].key; at = (at + 1) & mask) {
        size_t home = hash_mix(map->entries[at].key, 0);
        if (((at - home) & mask) < ((at - hole) & mask)) continue;
        map->entries[hole] = map->entries[at];
        hole = at;
    }
    map->entries[hole].key = 0;
    map->count--;
    if (map->capacity > 64 && map->count < map->capacity / 16) resize(map, map->capacity / 4);
}

bool map_remove(Map *map, uint64_t key) {
    MapEntry *entry = map_find(map, key);
    if (entry) map_erase(map, entry);
    return entry != NULL;
}

void map_remove_pair(Map *map, uint64_t key, uint64_t value) {
    MapEntry *entry = map_find(map, key);
    while (entry && entry->value != value) entry = map_next(map, entry);
    if (entry) map_erase(map, entry);
}

Map map_copy(const Map *map) {
    Map copy = {0};
    map_each (entry, map) map_add(&copy, entry->key, entry->value);
    return copy;
}

void map_free(Map *map) {
    free(map->entries);
    *map = (Map){0};
}
