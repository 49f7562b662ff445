// A stored changeset with damage in it, as pairs of a place and a byte. The store's checksums would
// catch this first; the reader must be safe without them.
#include "tests/fuzz/stage.h"

static void fill_ledgers(Rig *rig, Peer *peer) {
    peer_request(peer, "entity.set", "{\"entity\":3,\"components\":{},\"ttl\":0}");
    peer_request(
        peer, "procedure.call",
        "{\"name\":\"pay\",\"args\":{\"to\":1,\"amount\":1,\"account\":\"H\"},\"once\":\"k\"}");
    peer_request(
        peer, "auth.issue",
        "{\"entity\":1,\"stored\":true,\"sees\":\"H > $self.H\",\"read_where\":{\"P\":\"$self\"},"
        "\"scope\":{\"component\":\"P\",\"around\":1,\"radius\":5}}");
    rig_run(rig, 16);
    rig_commit(rig, NULL);
    rig_settle(rig);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Peer peer;
    Rig *rig = stage_open(&peer);
    size_t of_entities = rig->disk.count - 1;
    fill_ledgers(rig, &peer);
    peer_disconnect(&peer);
    Buffer *changeset =
        &rig->disk.items[of_entities + size % (rig->disk.count - of_entities)].bytes;
    for (size_t at = 0; at + 3 <= MIN(size, 24); at += 3) {
        changeset->bytes[(data[at] * 256u + data[at + 1]) % changeset->size] = (char)data[at + 2];
    }
    if (rig_restart(rig)) {
        static const char dump[] = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"world.dump\"}";
        peer_connect(&peer, rig);
        stage_send(rig, &peer, dump, sizeof dump - 1);
        peer_request(&peer, "world.step", "{\"count\":5}");
        stage_work(rig);
        peer_disconnect(&peer);
    }
    rig_destroy(rig);
    return 0;
}
