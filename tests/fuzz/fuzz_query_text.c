// A text query: run, streamed, and carried across some writes.
#include "protocol/json/write.h"
#include "tests/fuzz/stage.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const methods[] = {"query.run", "stream.subscribe", "batch.despawn"};
    static const char step[] = "{\"jsonrpc\":\"2.0\",\"method\":\"world.step\"}";
    Peer peer;
    Rig *rig = stage_open(&peer);
    for (size_t index = 0; index < COUNT_OF(methods); index++) {
        Buffer message = {0};
        buffer_format(&message,
                      "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":{\"query\":",
                      methods[index]);
        write_sized_string(&message, (const char *)data, size);
        buffer_text(&message, "}}");
        stage_send(rig, &peer, message.bytes, message.size);
        buffer_free(&message);
    }
    stage_send(rig, &peer, step, sizeof step - 1);
    stage_close(rig, &peer);
    return 0;
}
