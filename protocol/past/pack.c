// From records to a chunk.
#include <openssl/sha.h>
#include <zstd.h>

#include "core/snapshot/changeset.h"
#include "core/sync/diff.h"
#include "protocol/past/chunk.h"
#include "protocol/past/column.h"

enum { ZSTD_LEVEL = 1, LEAST_BLOCK_BYTES = 512 };

// One field of a group's rows, as it lies in the record.
typedef struct FieldValues {
    const char *start;
    const char **lists; // For text and targets: where each row's starts, and then the end.
} FieldValues;

// A group of a record, or its removals.
typedef struct RecordGroup {
    uint16_t record, slot_count;
    const char *slots, *ids;
    FieldValues *fields; // Of each slot that is not absent, in turn.
} RecordGroup;

typedef struct Part {
    const RecordGroup *group;
    uint32_t count;
} Part;

typedef struct RowBucket {
    VECTOR(Part) parts;
    VECTOR(uint32_t) rows; // Of each part in turn, as places in its group.
} RowBucket;

// One component's values in the bucket that is being packed.
typedef struct Gathering {
    Buffer places;
    Buffer *fields;
} Gathering;

typedef struct Packer {
    const Schemas *schemas;
    Arena arena;
    VECTOR(RowBucket) buckets;
    Gathering *gathered;             // By component.
    VECTOR(wd_component) components; // That the bucket has.
    Buffer places, generations;
    Spans spans;
    Piece piece;
    ZSTD_CCtx *compressor;
} Packer;

// A relation to many counts as one field, which is NULL.
static size_t field_count(const Schema *schema) {
    return schema->kind == SCHEMA_TO_MANY ? 1 : schema->fields.count;
}

static const Field *field_at(const Schema *schema, size_t index) {
    return schema->kind == SCHEMA_TO_MANY ? NULL : &schema->fields.items[index];
}

// Of its lists; zero if it is numbers.
static size_t item_size(const Field *field) {
    return !field ? sizeof(wd_entity) : type_is_text(field->type);
}

// NULL if it is absent.
static const Schema *slot_schema(const Packer *self, const RecordGroup *group, size_t index,
                                 wd_component *component) {
    DiffSlot slot;
    memcpy(&slot, group->slots + index * sizeof slot, sizeof slot);
    *component = slot.id;
    return slot.absent ? NULL : self->schemas->items[slot.id];
}

static wd_entity id_at(const RecordGroup *group, size_t row) {
    wd_entity entity = 0;
    memcpy(&entity, group->ids + row * sizeof entity, sizeof entity);
    return entity;
}

// Taking records apart.

static void sort_into_buckets(Packer *self, const RecordGroup *group, size_t count) {
    for (uint32_t row = 0; row < count;) {
        uint32_t number = entity_index(id_at(group, row)) >> BUCKET_BITS, first = row;
        while (++row < count && entity_index(id_at(group, row)) >> BUCKET_BITS == number) {
        }
        while (self->buckets.count <= number) vector_push(&self->buckets, (RowBucket){0});
        RowBucket *bucket = &self->buckets.items[number];
        if (!bucket->parts.count || vector_last(&bucket->parts).group != group)
            vector_push(&bucket->parts, (Part){group});
        vector_last(&bucket->parts).count += row - first;
        vector_reserve(&bucket->rows, bucket->rows.count + row - first);
        uint32_t *to = bucket->rows.items + bucket->rows.count;
        bucket->rows.count += row - first;
        while (first < row) *to++ = first++;
    }
}

static FieldValues take_field(Packer *self, Reader *in, const Field *field, size_t count) {
    FieldValues values = {in->at};
    if (!item_size(field)) {
        take(in, count * field->size);
        return values;
    }
    values.lists = arena_allocate(&self->arena, (count + 1) * sizeof *values.lists);
    for (size_t row = 0; row <= count; row++) {
        values.lists[row] = in->at;
        if (row < count) take_list(in, item_size(field), &(size_t){0});
    }
    return values;
}

static void take_group(Packer *self, Reader *in, uint16_t record, bool is_removal) {
    size_t slot_count = 0, count = 0, field_total = 0;
    wd_component component = 0;
    RecordGroup *group = arena_allocate(&self->arena, sizeof *group);
    group->slots = is_removal ? NULL : take_list(in, sizeof(DiffSlot), &slot_count);
    group->ids = take_list(in, sizeof(wd_entity), &count);
    group->record = record;
    group->slot_count = is_removal ? REMOVAL : (uint16_t)slot_count;
    for (size_t slot = 0; slot < slot_count; slot++) {
        const Schema *schema = slot_schema(self, group, slot, &component);
        field_total += schema ? field_count(schema) : 0;
    }
    FieldValues *next = group->fields = arena_allocate(&self->arena, field_total * sizeof *next);
    for (size_t slot = 0; slot < slot_count; slot++) {
        const Schema *schema = slot_schema(self, group, slot, &component);
        for (size_t index = 0; schema && index < field_count(schema); index++)
            *next++ = take_field(self, in, field_at(schema, index), count);
    }
    sort_into_buckets(self, group, count);
}

static void put_span(Buffer *out, const char *start, const char *end) {
    put_u64(out, (uint64_t)(end - start));
    buffer_append(out, start, (size_t)(end - start));
}

static void take_record(Packer *self, const Buffer *bytes, uint16_t record, Piece *fronts,
                        Piece *rests) {
    Reader in = reader_of(bytes->bytes, bytes->size);
    take(&in, sizeof(RecordHead) + sizeof(ChangesetHead));
    for (uint32_t left = take_u32(&in); left--; take_list(&in, 1, &(size_t){0})) take_u32(&in);
    put_span(&fronts->bytes, bytes->bytes, in.at);
    take_group(self, &in, record, true);
    const char *start = in.at;
    take_list(&in, 2 * sizeof(uint32_t), &(size_t){0});
    take_list(&in, sizeof(wd_entity), &(size_t){0});
    put_span(&rests->bytes, start, in.at);
    for (uint32_t left = take_u32(&in); left--;) take_group(self, &in, record, false);
    put_span(&rests->bytes, in.at, in.end);
    assert(!in.damaged);
}

// Packing a bucket.

static void gather_field(Buffer *out, const Field *field, FieldValues values, const uint32_t *rows,
                         size_t count) {
    for (const uint32_t *row = rows; values.lists && row < rows + count; row++)
        buffer_append(out, values.lists[*row],
                      (size_t)(values.lists[*row + 1] - values.lists[*row]));
    if (values.lists) return;
    size_t size = field->size;
    char *to = buffer_reserve(out, count * size);
    out->size += count * size;
    if (rows[count - 1] - rows[0] == count - 1) {
        memcpy(to, values.start + rows[0] * size, count * size);
        return;
    }
    for (size_t row = 0; row < count; row++)
        copy_value(to + row * size, values.start + rows[row] * size, size);
}

static void gather_part(Packer *self, Part part, const uint32_t *rows) {
    const RecordGroup *group = part.group;
    char *restrict places = buffer_reserve(&self->places, part.count);
    uint32_t *generations = (uint32_t *)buffer_reserve(&self->generations, 4 * (size_t)part.count);
    for (size_t row = 0; row < part.count; row++) {
        wd_entity entity = id_at(group, rows[row]);
        places[row] = (char)entity;
        generations[row] = (uint32_t)(entity >> INDEX_BITS);
    }
    self->places.size += part.count;
    self->generations.size += 4 * (size_t)part.count;

    const FieldValues *values = group->fields;
    for (size_t slot = 0; group->slots && slot < group->slot_count; slot++) {
        wd_component component = 0;
        const Schema *schema = slot_schema(self, group, slot, &component);
        if (!schema || !field_count(schema)) continue;
        Gathering *gathered = &self->gathered[component];
        if (!gathered->fields)
            gathered->fields = arena_zeroed(&self->arena, field_count(schema), sizeof(Buffer));
        if (!gathered->places.size) vector_push(&self->components, component);
        buffer_append(&gathered->places, places, part.count);
        for (size_t index = 0; index < field_count(schema); index++)
            gather_field(&gathered->fields[index], field_at(schema, index), *values++, rows,
                         part.count);
    }
}

static void put_component(Packer *self, wd_component component) {
    const Schema *schema = self->schemas->items[component];
    Gathering *gathered = &self->gathered[component];
    Buffer *out = &self->piece.bytes;
    spans_find(&self->spans, (uint8_t *)gathered->places.bytes, gathered->places.size);
    put_u32(out, component);
    put_u32(out, field_count(schema));
    for (size_t index = 0; index < field_count(schema); index++) {
        const Field *field = field_at(schema, index);
        Buffer *values = &gathered->fields[index];
        uint32_t width = item_size(field) ? 0 : field->size / MAX(field->length, 1);
        uint32_t count = width ? MAX(field->length, 1) : (uint32_t)item_size(field);
        put_u32(out, width);
        put_u32(out, count);
        if (width) {
            column_pack(&self->piece, (ColumnShape){&self->spans, width, count}, values->bytes);
        } else {
            vector_push(&self->piece.breaks, out->size);
            put_span(out, values->bytes, values->bytes + values->size);
        }
        values->size = 0;
    }
    gathered->places.size = 0;
}

static void put_bucket(Packer *self, const RowBucket *bucket) {
    Buffer *out = &self->piece.bytes;
    const uint32_t *rows = bucket->rows.items;
    self->places.size = self->generations.size = self->components.count = 0;
    put_u32(out, bucket->parts.count);
    vector_each (part, &bucket->parts) {
        const RecordGroup *group = part->group;
        uint16_t head[] = {group->record, (uint16_t)part->count, group->slot_count};
        buffer_append(out, head, sizeof head);
        if (group->slots) buffer_append(out, group->slots, group->slot_count * sizeof(DiffSlot));
        gather_part(self, *part, rows);
        rows += part->count;
    }
    const uint8_t *places = (const uint8_t *)self->places.bytes;
    size_t count = self->places.size;
    uint8_t *restrict steps = (uint8_t *)buffer_reserve(out, count);
    steps[0] = places[0];
    for (size_t row = 1; row < count; row++) steps[row] = places[row] - places[row - 1];
    out->size += count;
    spans_find(&self->spans, places, count);
    column_pack(&self->piece, (ColumnShape){&self->spans, sizeof(uint32_t), 1},
                self->generations.bytes);
    put_u32(out, self->components.count);
    vector_each (component, &self->components) put_component(self, *component);
}

// Compressing.

static void compress_block(ZSTD_CCtx *compressor, Buffer *out, const char *bytes, size_t size,
                           ZSTD_EndDirective directive) {
    ZSTD_inBuffer from = {bytes, size};
    for (size_t left = 1; left;) {
        size_t room = ZSTD_compressBound(size) + 64;
        ZSTD_outBuffer to = {buffer_reserve(out, room), room};
        left = ZSTD_compressStream2(compressor, &to, &from, directive);
        if (ZSTD_isError(left)) memory_exhausted(size);
        out->size += to.pos;
    }
}

// Empties the piece, and returns its size in `out`. Each kind of bytes gets a block of its own, and
// so a code of its own, if there are enough of them.
static size_t compress(Packer *self, Piece *piece, Buffer *out) {
    size_t size_before = out->size, start = 0;
    const char *bytes = buffer_string(&piece->bytes);
    ZSTD_CCtx_setPledgedSrcSize(self->compressor, piece->bytes.size);
    vector_each (end, &piece->breaks) {
        if (*end - start < LEAST_BLOCK_BYTES) continue;
        compress_block(self->compressor, out, bytes + start, *end - start, ZSTD_e_flush);
        start = *end;
    }
    compress_block(self->compressor, out, bytes + start, piece->bytes.size - start, ZSTD_e_end);
    piece->bytes.size = piece->breaks.count = 0;
    return out->size - size_before;
}

static void packer_free(Packer *self) {
    for (size_t id = 0; id < self->schemas->count; id++) {
        Gathering *gathered = &self->gathered[id];
        for (size_t index = 0; gathered->fields && index < field_count(self->schemas->items[id]);
             index++)
            buffer_free(&gathered->fields[index]);
        buffer_free(&gathered->places);
    }
    vector_each (bucket, &self->buckets) {
        vector_free(&bucket->parts);
        vector_free(&bucket->rows);
    }
    vector_free(&self->buckets);
    vector_free(&self->components);
    buffer_free(&self->places);
    buffer_free(&self->generations);
    vector_free(&self->spans.list);
    piece_free(&self->piece);
    arena_free(&self->arena);
    ZSTD_freeCCtx(self->compressor);
}

uint64_t chunk_head_digest(const ChunkHead *head) {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    uint64_t start = 0;
    SHA256((const unsigned char *)head, offsetof(ChunkHead, digest), digest);
    memcpy(&start, digest, sizeof start);
    return start;
}

Buffer chunk_pack(ChunkHead *head, const Records *records, const Schemas *schemas) {
    Packer self = {schemas, .compressor = ZSTD_createCCtx()};
    Piece directory = {0}, fronts = {0}, rests = {0};
    Buffer pieces = {0}, chunk = {0};
    if (!self.compressor) memory_exhausted(0);
    ZSTD_CCtx_setParameter(self.compressor, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(self.compressor, ZSTD_c_checksumFlag, 1);
    self.gathered = arena_zeroed(&self.arena, schemas->count, sizeof(Gathering));
    for (size_t index = 0; index < records->count; index++)
        take_record(&self, &records->items[index]->bytes, (uint16_t)index, &fronts, &rests);

    put_u64(&directory.bytes, compress(&self, &fronts, &pieces));
    put_u64(&directory.bytes, compress(&self, &rests, &pieces));
    size_t list = open_list(&directory.bytes), count = 0;
    vector_each (bucket, &self.buckets) {
        if (!bucket->parts.count) continue;
        put_bucket(&self, bucket);
        put_u32(&directory.bytes, (size_t)(bucket - self.buckets.items));
        put_u64(&directory.bytes, compress(&self, &self.piece, &pieces));
        count++;
    }
    close_list(&directory.bytes, list, count);

    buffer_append(&chunk, head, sizeof *head);
    head->magic = CHUNK_MAGIC;
    head->directory_bytes = compress(&self, &directory, &chunk);
    head->size = head->directory_bytes + pieces.size;
    head->digest = chunk_head_digest(head);
    memcpy(chunk.bytes, head, sizeof *head);
    chunk.bytes = memory_resize(chunk.bytes, chunk.capacity = chunk.size + pieces.size);
    buffer_append(&chunk, pieces.bytes, pieces.size);

    buffer_free(&pieces);
    piece_free(&directory);
    piece_free(&fronts);
    piece_free(&rests);
    packer_free(&self);
    return chunk;
}
