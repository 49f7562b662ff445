// A chunk of the past with damage in its pieces, as triples of a place and a byte. Their checksums
// would catch this first; unpacking and forking must be safe without them.
#include <zstd.h>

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

static void compress(Buffer *out, const Buffer *piece) {
    size_t room = ZSTD_compressBound(piece->size);
    out->size += ZSTD_compress(buffer_reserve(out, room), room, piece->bytes, piece->size, 1);
}

// The file has one chunk, with one bucket.
static void damage(Buffer *file, const uint8_t *data, size_t size) {
    enum { ROOM = 1 << 16 };
    ChunkHead head;
    memcpy(&head, file->bytes, sizeof head);
    Buffer pieces[PIECE_COUNT] = {0}, packed = {0};
    const char *at = file->bytes + sizeof head;
    for (Buffer *piece = pieces; piece < pieces + PIECE_COUNT; piece++) {
        size_t length = ZSTD_findFrameCompressedSize(at, (size_t)(file->bytes + file->size - at));
        piece->size = ZSTD_decompress(buffer_reserve(piece, ROOM), ROOM, at, length);
        assert(piece->size < ROOM);
        at += length;
    }
    for (size_t place = 0; place + 3 <= MIN(size, 24); place += 3) {
        Buffer *piece = &pieces[FRONTS + data[place] % 3];
        piece->bytes[(data[place] / 3 * 256u + data[place + 1]) % piece->size] =
            (char)data[place + 2];
    }
    pieces[DIRECTORY].size = 0;
    for (size_t index = FRONTS; index < PIECE_COUNT; index++) {
        size_t start = packed.size;
        compress(&packed, &pieces[index]);
        if (index == BUCKET) put_u64(&pieces[DIRECTORY], 1); // A list of one, which is bucket 0.
        put_u64(&pieces[DIRECTORY], packed.size - start);
    }
    file->size = sizeof head;
    compress(file, &pieces[DIRECTORY]);
    head.directory_bytes = file->size - sizeof head;
    head.size = head.directory_bytes + packed.size;
    head.digest = chunk_head_digest(&head);
    buffer_append(file, packed.bytes, packed.size);
    memcpy(file->bytes, &head, sizeof head);
    for (size_t index = 0; index < PIECE_COUNT; index++) buffer_free(&pieces[index]);
    buffer_free(&packed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Peer peer;
    Rig *rig = stage_open(&peer);
    record_ticks(rig, &peer);
    peer_disconnect(&peer);
    damage(&rig->past.files.items[0].bytes, data, size);
    if (!rig_restart(rig)) abort();
    peer_connect(&peer, rig);
    call(rig, &peer, "world.create", "{\"world\":\"f\",\"fork\":{\"world\":\"main\",\"at\":3}}");
    assert(size >= 3 || rig_world(rig, "f"));
    call(rig, &peer, "world.dump", "{\"world\":\"f\"}");
    stage_close(rig, &peer);
    return 0;
}
