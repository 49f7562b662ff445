// GET /ws: the handshake that turns HTTP into WebSocket.
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>

#include "server/transport/request.h"

void handshake_answer(Transport *transport) {
    enum { KEY_LENGTH = 24 };
    Http *http = transport->http;
    const char *key = http_header(http, HEADER_WEBSOCKET_KEY);
    if (!http->parser.upgrade || http->parser.method != HTTP_GET || strlen(key) != KEY_LENGTH ||
        strcmp(http_header(http, HEADER_WEBSOCKET_VERSION), "13") != 0) {
        http_respond(transport,
                     (Response){426, .body = "/ws is for WebSocket, version 13\n",
                                .headers = "Upgrade: websocket\r\nConnection: Upgrade\r\n"
                                           "Sec-WebSocket-Version: 13\r\n"});
        return;
    }
    char text[160];
    unsigned char digest[SHA_DIGEST_LENGTH], proof[32];
    int length = snprintf(text, sizeof text, "%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key);
    EVP_EncodeBlock(proof, SHA1((unsigned char *)text, (size_t)length, digest), sizeof digest);
    length = snprintf(text, sizeof text,
                      "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
                      "Connection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n",
                      proof);
    transport_write(transport, text, (size_t)length);
    http_free(http);
    transport->http = NULL;
    websocket_start(transport);
}
