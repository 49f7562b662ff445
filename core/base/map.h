// A hash map from 64-bit keys to 64-bit values, with linear probing. All zeros is an empty map.
//
// Zero is not a key. A key may be added more than once, which lets a hash stand in for a longer
// key: walk its entries with map_find and map_next, and compare the real thing.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct MapEntry {
    uint64_t key;
    union {
        uint64_t value;
        void *pointer;
    };
} MapEntry;

typedef struct Map {
    MapEntry *entries;
    size_t count, capacity; // The capacity is a power of two.
} Map;

static inline uint64_t hash_mix(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)(a ^ 0x2d358dccaa6c78a5) * (b ^ 0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

// Never zero, so it can be a key. A secret seed keeps outsiders from choosing collisions.
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size);

static inline uint64_t hash_text(uint64_t seed, const char *text) {
    return hash_bytes(seed, text, strlen(text));
}

static inline MapEntry *map_probe(const Map *map, size_t index, uint64_t key) {
    for (;; index++) {
        MapEntry *entry = &map->entries[index & (map->capacity - 1)];
        if (!entry->key) return NULL;
        if (entry->key == key) return entry;
    }
}

static inline MapEntry *map_find(const Map *map, uint64_t key) {
    return map->count ? map_probe(map, hash_mix(key, 0), key) : NULL;
}

static inline MapEntry *map_next(const Map *map, const MapEntry *entry) {
    return map_probe(map, (size_t)(entry - map->entries) + 1, entry->key);
}

// The value of `key`, or zero.
static inline uint64_t map_get(const Map *map, uint64_t key) {
    const MapEntry *entry = map_find(map, key);
    return entry ? entry->value : 0;
}

static inline void *map_get_pointer(const Map *map, uint64_t key) {
    const MapEntry *entry = map_find(map, key);
    return entry ? entry->pointer : NULL;
}

// Adding and erasing move entries.
MapEntry *map_add(Map *map, uint64_t key, uint64_t value);
void map_erase(Map *map, MapEntry *entry);

// The entry of `key`, added with the value zero if there was none.
static inline MapEntry *map_ensure(Map *map, uint64_t key) {
    MapEntry *entry = map_find(map, key);
    return entry ? entry : map_add(map, key, 0);
}

bool map_remove(Map *map, uint64_t key);
void map_remove_pair(Map *map, uint64_t key, uint64_t value);
Map map_copy(const Map *map);
void map_free(Map *map);

#define map_each(entry, map)                                                                       \
    for (MapEntry *entry = (map)->entries; entry && entry < (map)->entries + (map)->capacity;      \
         entry++)                                                                                  \
        if (entry->key)
