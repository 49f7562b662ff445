// A world file: loaded, and then dumped.
#include "tests/fuzz/stage.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char dump[] = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"world.dump\"}";
    Peer peer;
    Rig *rig = stage_open(&peer);
    Buffer file = {0}, problem = {0};
    buffer_append(&file, data, size);
    if (hub_load(rig->hub, &file, &problem) != !problem.size) abort();
    buffer_free(&file);
    buffer_free(&problem);
    stage_send(rig, &peer, dump, sizeof dump - 1);
    stage_close(rig, &peer);
    return 0;
}
