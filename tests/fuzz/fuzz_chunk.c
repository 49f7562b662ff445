// A chunk of the past with damage in its pieces, as triples of a place and a byte. Their checksums
// would catch this first; unpacking must be safe without them.
#include <zstd.h>

#include "core/snapshot/changeset.h"
#include "protocol/codec/definition.h"
#include "protocol/past/chunk.h"
#include "tests/fuzz/stage.h"

enum { DIRECTORY, FRONTS, RESTS, BUCKET, PIECE_COUNT };

static void call(Rig *rig, Peer *peer, const char *method, const char *params) {
    peer_request(peer, method, params);
    stage_work(rig);
    stage_work(rig);
}

static void record_ticks(Rig *rig, Peer *peer) {
    call(rig, peer, "world.configure", "{\"retain\":60}");
    call(rig, peer, "world.step", "{}");
    call(rig, peer, "batch.set", "{\"query\":\"P\",\"components\":{\"P\":{\"x\":2}},\"ttl\":9}");
    call(rig, peer, "entity.spawn", "{\"components\":{\"L\":[1,2],\"B\":{}},\"ephemeral\":true}");
    call(rig, peer, "event.emit", "{\"name\":\"e\"}");
    call(rig, peer, "world.step", "{}");
    call(rig, peer, "entity.despawn", "{\"entity\":3}");
    call(rig, peer, "entity.remove", "{\"entity\":2,\"components\":[\"M\"]}");
    call(rig, peer, "world.step", "{}");
    rig_pass_time(rig, 1000);
}

typedef struct Sample {
    ChunkHead head;
    Buffer pieces[PIECE_COUNT];
} Sample;

// The stage's one chunk, which has one bucket.
static const Sample *take_sample(void) {
    enum { ROOM = 1 << 16 };
    static Sample sample;
    if (sample.head.size) return &sample;
    Peer peer;
    Rig *rig = stage_open(&peer);
    record_ticks(rig, &peer);
    const Buffer *file = &rig->past.files.items[0].bytes;
    memcpy(&sample.head, file->bytes, sizeof sample.head);
    const char *at = file->bytes + sizeof sample.head;
    for (Buffer *piece = sample.pieces; piece < sample.pieces + PIECE_COUNT; piece++) {
        size_t length = ZSTD_findFrameCompressedSize(at, (size_t)(file->bytes + file->size - at));
        piece->size = ZSTD_decompress(buffer_reserve(piece, ROOM), ROOM, at, length);
        assert(piece->size < ROOM);
        at += length;
    }
    stage_close(rig, &peer);
    return &sample;
}

static size_t compress(Buffer *out, const Buffer *piece) {
    size_t room = ZSTD_compressBound(piece->size);
    size_t size = ZSTD_compress(buffer_reserve(out, room), room, piece->bytes, piece->size, 1);
    out->size += size;
    return size;
}

typedef struct Source {
    ChunkSource source;
    Buffer bytes;
} Source;

static const char *read_pieces(ChunkSource *source, uint64_t offset, size_t size) {
    const Buffer *bytes = &CONTAINER_OF(source, Source, source)->bytes;
    return offset <= bytes->size && size <= bytes->size - offset ? bytes->bytes + offset : NULL;
}

// Returns the size of the directory.
static size_t pack_with_damage(Buffer *out, const uint8_t *data, size_t size) {
    Buffer directory = {0}, packed = {0}, piece = {0};
    for (size_t index = FRONTS; index < PIECE_COUNT; index++) {
        piece.size = 0;
        buffer_append(&piece, take_sample()->pieces[index].bytes,
                      take_sample()->pieces[index].size);
        for (const uint8_t *at = data; at + 3 <= data + MIN(size, 48); at += 3) {
            if (FRONTS + at[0] % 3u == index)
                piece.bytes[(at[0] / 3 * 256u + at[1]) % piece.size] = (char)at[2];
        }
        if (index == BUCKET) put_u64(&directory, 1); // A list of one, which is bucket 0.
        put_u64(&directory, compress(&packed, &piece));
    }
    size_t directory_bytes = compress(out, &directory);
    buffer_append(out, packed.bytes, packed.size);
    buffer_free(&directory);
    buffer_free(&packed);
    buffer_free(&piece);
    return directory_bytes;
}

// As a history does. False if they do not fit.
static bool follow(const Records *records, wd_entity entity) {
    wd_world *world = wd_world_create(NULL);
    Restorer *restorer = restorer_create(world, &JSON_DEFINITIONS);
    restorer_narrow(restorer, entity);
    Reader in = {0};
    for (size_t index = 0; index < records->count && !in.damaged; index++) {
        in = reader_of(records->items[index]->bytes.bytes, records->items[index]->bytes.size);
        take(&in, sizeof(RecordHead));
        restorer_apply(restorer, &in);
    }
    restorer_destroy(restorer);
    wd_world_destroy(world);
    return !in.damaged;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Source source = {{read_pieces}};
    ChunkHead head = take_sample()->head;
    head.directory_bytes = pack_with_damage(&source.bytes, data, size);
    Records records = {0};
    bool fits = chunk_unpack(&head, &source.source, size % 2 ? 0 : ALL_BUCKETS, &records) &&
                follow(&records, 1 + size / 2 % 4);
    assert(fits || size >= 3);
    records_free(&records);
    buffer_free(&source.bytes);
    return 0;
}
