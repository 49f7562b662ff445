#include "clients/c/mirror.h"

static size_t home_of(const Mirror *mirror, uint64_t entity) {
    uint64_t mixed = (entity ^ entity >> 32) * UINT64_C(0x9E3779B97F4A7C15);
    return (size_t)(mixed >> 32) & (mirror->bucket_count - 1);
}

// The entity's bucket, or the empty one where it would go.
static size_t find(const Mirror *mirror, uint64_t entity) {
    size_t bucket = home_of(mirror, entity);
    while (mirror->buckets[bucket] && mirror->rows[mirror->buckets[bucket] - 1].entity != entity)
        bucket = (bucket + 1) & (mirror->bucket_count - 1);
    return bucket;
}

static void grow(Mirror *mirror) {
    mirror->bucket_count = mirror->bucket_count ? mirror->bucket_count * 2 : 16;
    mirror->rows =
        allocated(reallocarray(mirror->rows, mirror->bucket_count / 2, sizeof *mirror->rows));
    free(mirror->buckets);
    mirror->buckets = allocated(calloc(mirror->bucket_count, sizeof *mirror->buckets));
    for (size_t row = 0; row < mirror->count; row++)
        mirror->buckets[find(mirror, mirror->rows[row].entity)] = (uint32_t)row + 1;
}

cJSON *mirror_get(const Mirror *mirror, uint64_t entity) {
    uint32_t place = mirror->count ? mirror->buckets[find(mirror, entity)] : 0;
    return place ? (cJSON *)mirror->rows[place - 1].data : NULL;
}

void mirror_add(Mirror *mirror, uint64_t entity, cJSON *data) {
    if (mirror->count == mirror->bucket_count / 2) grow(mirror);
    mirror->rows[mirror->count++] = (wd_stream_row){entity, data};
    mirror->buckets[find(mirror, entity)] = (uint32_t)mirror->count;
}

// Empties a bucket, and moves up those after it that a search would no longer reach.
static void empty_bucket(Mirror *mirror, size_t hole) {
    size_t mask = mirror->bucket_count - 1;
    for (size_t next = (hole + 1) & mask; mirror->buckets[next]; next = (next + 1) & mask) {
        size_t home = home_of(mirror, mirror->rows[mirror->buckets[next] - 1].entity);
        if (((next - home) & mask) < ((next - hole) & mask)) continue;
        mirror->buckets[hole] = mirror->buckets[next];
        hole = next;
    }
    mirror->buckets[hole] = 0;
}

cJSON *mirror_take(Mirror *mirror, uint64_t entity) {
    cJSON *data = mirror_get(mirror, entity);
    if (!data) return NULL;
    size_t bucket = find(mirror, entity);
    uint32_t place = mirror->buckets[bucket];
    empty_bucket(mirror, bucket);
    wd_stream_row last = mirror->rows[--mirror->count];
    if (last.entity != entity) {
        mirror->buckets[find(mirror, last.entity)] = place;
        mirror->rows[place - 1] = last;
    }
    return data;
}

void mirror_arrange(Mirror *mirror, const uint64_t *entities, size_t count) {
    for (size_t i = 0, row = 0; i < count && row < mirror->count; i++) {
        uint32_t *wanted = &mirror->buckets[find(mirror, entities[i])], place = *wanted;
        if (place <= row) continue; // It has no row, or has been placed.
        wd_stream_row displaced = mirror->rows[row];
        mirror->buckets[find(mirror, displaced.entity)] = place;
        mirror->rows[row] = mirror->rows[place - 1];
        mirror->rows[place - 1] = displaced;
        *wanted = (uint32_t)++row;
    }
}

void mirror_free(Mirror *mirror) {
    for (size_t row = 0; row < mirror->count; row++) cJSON_Delete((cJSON *)mirror->rows[row].data);
    free(mirror->rows);
    free(mirror->buckets);
    *mirror = (Mirror){0};
}
