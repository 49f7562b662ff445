// A stored changeset with damage in it, as pairs of a place and a byte. The store's checksums would
// catch this first; the reader must be safe without them.
#include "tests/fuzz/stage.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Peer peer;
    Rig *rig = stage_open(&peer);
    peer_disconnect(&peer);
    Buffer *changeset = &vector_last(&rig->disk).bytes;
    for (size_t at = 0; at + 3 <= MIN(size, 24); at += 3) {
        changeset->bytes[(data[at] * 256u + data[at + 1]) % changeset->size] = (char)data[at + 2];
    }
    if (rig_restart(rig)) {
        static const char dump[] = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"world.dump\"}";
        peer_connect(&peer, rig);
        stage_send(rig, &peer, dump, sizeof dump - 1);
        peer_disconnect(&peer);
    }
    rig_destroy(rig);
    return 0;
}
