// From a chunk to its records. Their groups are then cut by bucket, which changes nothing but the
// order of rows.
#include <zstd.h>

#include "core/storage/world.h"
#include "core/sync/diff.h"
#include "protocol/past/chunk.h"
#include "protocol/past/column.h"

// What the buckets have brought of one record.
typedef struct Assembly {
    Buffer removed, groups;
    size_t group_count;
} Assembly;

typedef struct PartHead {
    uint16_t record, rows, slots;
} PartHead;

typedef struct FieldValues {
    Reader in;
    size_t row_bytes, item_size; // One of them is zero.
} FieldValues;

// One component in the bucket that is being unpacked.
typedef struct Brought {
    Buffer places;
    FieldValues *fields;
    size_t field_count;
} Brought;

typedef struct Unpacker {
    ChunkSource *source;
    size_t most_bytes; // Of anything that is unpacked.
    ZSTD_DCtx *decompressor;
    Assembly *assemblies;
    size_t record_count;
    VECTOR(Brought) brought; // By component.
    Arena arena;             // For one bucket, like the next two.
    Buffer piece, spare;
    Spans spans; // Of the columns that are being read.
} Unpacker;

// Replaces what `out` held. The reader is damaged if the piece is.
static Reader read_piece(Unpacker *self, uint64_t offset, size_t size, Buffer *out) {
    const char *bytes = self->source->read(self->source, offset, size);
    unsigned long long whole = bytes ? ZSTD_getFrameContentSize(bytes, size) : UINT64_MAX;
    out->size = 0;
    if (whole > self->most_bytes ||
        ZSTD_decompressDCtx(self->decompressor, buffer_reserve(out, whole), whole, bytes, size) !=
            whole)
        return (Reader){.damaged = true};
    return reader_of(out->bytes, whole);
}

static Reader take_span(Reader *in) {
    size_t size = take_u64(in);
    const char *bytes = take(in, size);
    return bytes ? reader_of(bytes, size) : (Reader){.damaged = true};
}

static const char *take_part(Unpacker *self, Reader *in, PartHead *part) {
    take_into(in, part, sizeof *part);
    require(in, part->record < self->record_count && part->rows <= BUCKET_ROWS);
    return take(in, part->slots == REMOVAL ? 0 : part->slots * sizeof(DiffSlot));
}

// NULL if it is absent.
static Brought *slot_brought(Unpacker *self, const char *slots, size_t index) {
    DiffSlot slot;
    memcpy(&slot, slots + index * sizeof slot, sizeof slot);
    while (self->brought.count <= slot.id) vector_push(&self->brought, (Brought){0});
    return slot.absent ? NULL : &self->brought.items[slot.id];
}

// Gives each component the places of the rows that bring it.
static void share_places(Unpacker *self, Reader parts, const uint8_t *places) {
    vector_each (brought, &self->brought) brought->places.size = brought->field_count = 0;
    PartHead part;
    for (uint32_t left = take_u32(&parts); left--; places += part.rows) {
        const char *slots = take_part(self, &parts, &part);
        for (size_t slot = 0; part.slots != REMOVAL && slot < part.slots; slot++) {
            Brought *brought = slot_brought(self, slots, slot);
            if (brought) buffer_append(&brought->places, places, part.rows);
        }
    }
}

static FieldValues take_field(Unpacker *self, Reader *in) {
    size_t rows = self->spans.rows;
    uint32_t width = take_u32(in), count = take_u32(in);
    if (!width) return (FieldValues){take_span(in), .item_size = count};
    size_t row_bytes = (size_t)width * count;
    if (!require(in, width <= 8 && !(width & (width - 1)) && count &&
                         row_bytes <= self->most_bytes / MAX(rows, 1)))
        return (FieldValues){0};
    char *values = arena_allocate(&self->arena, rows * row_bytes);
    column_unpack(in, (ColumnShape){&self->spans, width, count}, values, &self->spare);
    return (FieldValues){reader_of(values, rows * row_bytes), row_bytes};
}

static void take_components(Unpacker *self, Reader *in) {
    for (uint32_t left = take_u32(in); left--;) {
        uint32_t component = take_u32(in), count = take_u32(in);
        if (!require(in, component < self->brought.count && count <= MAX_COMPONENT_BYTES)) return;
        Brought *brought = &self->brought.items[component];
        brought->fields = arena_allocate(&self->arena, count * sizeof(FieldValues));
        brought->field_count = count;
        spans_find(&self->spans, (uint8_t *)brought->places.bytes, brought->places.size);
        for (size_t index = 0; index < count; index++)
            brought->fields[index] = take_field(self, in);
    }
}

// False if the field has no values for so many rows.
static bool put_field(Buffer *out, FieldValues *field, size_t rows) {
    const char *start = field->in.at;
    take(&field->in, rows * field->row_bytes);
    while (!field->row_bytes && rows--) take_list(&field->in, field->item_size, &(size_t){0});
    buffer_append(out, start, (size_t)(field->in.at - start));
    return !field->in.damaged;
}

static bool put_parts(Unpacker *self, Reader parts, const wd_entity *ids) {
    bool is_whole = true;
    PartHead part;
    for (uint32_t left = take_u32(&parts); left--; ids += part.rows) {
        const char *slots = take_part(self, &parts, &part);
        Assembly *assembly = &self->assemblies[part.record];
        if (part.slots == REMOVAL) {
            buffer_append(&assembly->removed, ids, part.rows * sizeof *ids);
            continue;
        }
        assembly->group_count++;
        put_list(&assembly->groups, slots, part.slots, sizeof(DiffSlot));
        put_list(&assembly->groups, ids, part.rows, sizeof *ids);
        for (size_t slot = 0; slot < part.slots; slot++) {
            const Brought *brought = slot_brought(self, slots, slot);
            for (size_t index = 0; brought && index < brought->field_count; index++)
                is_whole &= put_field(&assembly->groups, &brought->fields[index], part.rows);
        }
    }
    return is_whole;
}

static bool unpack_bucket(Unpacker *self, uint32_t bucket, Reader in) {
    const Reader parts = in;
    size_t rows = 0;
    PartHead part;
    for (uint32_t left = take_u32(&in); left-- && take_part(self, &in, &part);) rows += part.rows;
    const char *steps = take(&in, rows);
    if (!steps) return false;

    arena_reset(&self->arena);
    uint8_t *places = arena_allocate(&self->arena, rows), place = 0;
    uint32_t *generations = arena_allocate(&self->arena, rows * sizeof *generations);
    wd_entity *ids = arena_allocate(&self->arena, rows * sizeof *ids);
    for (size_t row = 0; row < rows; row++) places[row] = place += (uint8_t)steps[row];
    spans_find(&self->spans, places, rows);
    column_unpack(&in, (ColumnShape){&self->spans, sizeof *generations, 1}, (char *)generations,
                  &self->spare);
    for (size_t row = 0; row < rows; row++)
        ids[row] = (wd_entity)generations[row] << INDEX_BITS | bucket << BUCKET_BITS | places[row];
    share_places(self, parts, places);
    take_components(self, &in);
    return !in.damaged && put_parts(self, parts, ids);
}

static bool unpack_buckets(Unpacker *self, Reader *directory, uint64_t offset, int32_t wanted) {
    for (uint32_t left = take_u32(directory); left-- && !directory->damaged;) {
        uint32_t bucket = take_u32(directory);
        uint64_t size = take_u64(directory);
        if (wanted == ALL_BUCKETS || bucket == (uint32_t)wanted)
            require(directory,
                    unpack_bucket(self, bucket, read_piece(self, offset, size, &self->piece)));
        offset += size;
    }
    return !directory->damaged;
}

static void put_rest(Buffer *out, Reader span) {
    buffer_append(out, span.at, (size_t)(span.end - span.at));
}

// `rests` is NULL to do without them.
static Record *assemble(const Assembly *assembly, Reader *fronts, Reader *rests) {
    static const uint32_t empty_lists[2];
    Reader front = take_span(fronts);
    require(fronts, front.end - front.at >= (ptrdiff_t)sizeof(RecordHead));
    Record *record = record_create();
    Buffer *out = &record->bytes;
    buffer_reserve(out, 256 + assembly->removed.size + assembly->groups.size);
    put_rest(out, front);
    put_list(out, assembly->removed.bytes, assembly->removed.size / sizeof(wd_entity),
             sizeof(wd_entity));
    put_rest(out, rests ? take_span(rests) : reader_of(empty_lists, sizeof empty_lists));
    put_u32(out, assembly->group_count);
    buffer_append(out, assembly->groups.bytes, assembly->groups.size);
    if (rests) put_rest(out, take_span(rests));
    return record;
}

bool chunk_unpack(const ChunkHead *head, ChunkSource *source, int32_t bucket, Records *records) {
    size_t count = head->last.tick - head->first.tick + 1;
    assert(count <= MAX_CHUNK_RECORDS);
    Unpacker self = {source, 4 * head->record_bytes + (1 << 20), ZSTD_createDCtx(),
                     memory_zeroed(count, sizeof(Assembly)), count};
    if (!self.decompressor) memory_exhausted(0);
    Buffer listing = {0};
    Reader directory = read_piece(&self, 0, head->directory_bytes, &listing);
    uint64_t front_bytes = take_u64(&directory), rest_bytes = take_u64(&directory);
    uint64_t rests_at = head->directory_bytes + front_bytes;
    bool is_whole = unpack_buckets(&self, &directory, rests_at + rest_bytes, bucket);

    Reader fronts = read_piece(&self, head->directory_bytes, front_bytes, &self.piece), rests = {0};
    if (bucket == ALL_BUCKETS) rests = read_piece(&self, rests_at, rest_bytes, &self.spare);
    for (Assembly *assembly = self.assemblies; assembly < self.assemblies + count; assembly++) {
        vector_push(records, assemble(assembly, &fronts, bucket == ALL_BUCKETS ? &rests : NULL));
        buffer_free(&assembly->removed);
        buffer_free(&assembly->groups);
    }
    is_whole &= !fronts.damaged && !rests.damaged;
    if (!is_whole) records_free(records);

    vector_each (brought, &self.brought) buffer_free(&brought->places);
    vector_free(&self.brought);
    vector_free(&self.spans.list);
    free(self.assemblies);
    arena_free(&self.arena);
    buffer_free(&self.piece);
    buffer_free(&self.spare);
    buffer_free(&listing);
    ZSTD_freeDCtx(self.decompressor);
    return is_whole;
}
