// A cluster's stream in JetStream: making it, and seeing that it is safe to use. And JetStream's
// API as plain messages, since libnats 3.4 lacks the parts that this needs.
#pragma once

#include "protocol/json/json.h"
#include "server/nats/internal.h"

typedef enum ApiCode {
    API_NO_REPLY = -1,
    API_NO_MESSAGE = 10037,
    API_NO_STREAM = 10059,
    API_WRONG_SEQUENCE = 10071,
    API_NO_COPIES = 10074,
    API_SEQUENCE_IN_USE = 10164,
} ApiCode;

typedef struct ApiReply {
    int code;          // Zero for success.
    const char *cause; // Of a failure.
    const Json *root;  // May be NULL.
    Buffer text;
    JsonDocument document;
} ApiReply;

// Of a request about the stream, such as "STREAM.INFO".
Subject api_subject(const Bus *bus, const char *request);
// Of one kind of a world's messages, or with "*" of both. With no world, of all entries.
Subject world_subject(const Bus *bus, const char *world, const char *kind);
// The message for a LOG_APPEND, to destroy even after a failure. `reply` may be NULL.
natsStatus create_append(natsMsg **message, const Bus *bus, const LogRequest *request,
                         const char *reply, Reader bytes);
ApiReply api_reply_of(const natsMsg *message);
void api_reply_free(ApiReply *reply);
// Zero unless the object has it as a whole number above that.
uint64_t api_number(const Json *object, const char *name);

// Start with zeros.
typedef struct ClusterStream {
    bool is_known, has_passed;
    char id[24]; // Of the one that this node has used.
} ClusterStream;

// Makes the stream if there has been none. If it cannot be used, this says why; and fails the bus,
// if time will not mend that and it has never been used.
bool cluster_stream_check(ClusterStream *stream, Bus *bus, NatsClient *client, char *cause,
                          size_t size);
