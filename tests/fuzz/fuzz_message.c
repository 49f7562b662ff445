// JSON-RPC messages, one a line. A line `METHOD PARAMS` is put in an envelope first, so that the
// fuzzer spends its time on what is inside. A line `$` logs in with a token that was issued before.
#include "tests/fuzz/stage.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Peer peer;
    Rig *rig = stage_open(&peer);
    Buffer message = {0};
    for (const char *line = (const char *)data, *stop = line + size; line < stop;) {
        const char *end = memchr(line, '\n', (size_t)(stop - line));
        int length = (int)((end ? end : stop) - line);
        const char *space = *line >= 'a' ? memchr(line, ' ', (size_t)length) : NULL;
        message.size = 0;
        const char *token = *line == '$' ? strstr(buffer_string(&peer.inbox), "{\"token\"") : NULL;
        if (token) {
            buffer_format(&message,
                          "{\"jsonrpc\":\"2.0\",\"method\":\"auth.login\",\"params\":%.*s",
                          (int)strcspn(token, "\n"), token);
        } else if (space) {
            int name = (int)(space - line);
            buffer_format(&message,
                          "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%.*s\",\"params\":%.*s}",
                          name, line, length - name, space);
        } else {
            buffer_append(&message, line, (size_t)length);
        }
        stage_send(rig, &peer, buffer_string(&message), message.size);
        line = end ? end + 1 : stop;
    }
    buffer_free(&message);
    stage_close(rig, &peer);
    return 0;
}
