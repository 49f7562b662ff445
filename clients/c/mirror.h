// The rows of a stream: a dense array, for drawing, and a hash table of places in it.
#pragma once

#include "clients/c/json.h"

#include <worldd/client.h>

// All zeros is an empty mirror.
typedef struct Mirror {
    wd_stream_row *rows; // They own their data.
    size_t count;
    uint32_t *buckets; // A row's index plus one, or zero. Open addressing, at most half full.
    size_t bucket_count;
} Mirror;

// NULL if the entity is not there.
cJSON *mirror_get(const Mirror *mirror, uint64_t entity);

// Takes `data` for an entity that is not there yet.
void mirror_add(Mirror *mirror, uint64_t entity, cJSON *data);

// Gives the entity's data to the caller, or returns NULL.
cJSON *mirror_take(Mirror *mirror, uint64_t entity);

// Puts the rows of these entities first, in this order.
void mirror_arrange(Mirror *mirror, const uint64_t *entities, size_t count);

void mirror_free(Mirror *mirror);
