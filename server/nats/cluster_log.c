// A cluster's log (protocol/cluster/log_transport.h), as requests to JetStream, and its heartbeats.
//
// A world's entry has the subject "worldd.NAME.world.WORLD.entry", and its records ".record" in
// place of that. An append expects the last sequence of both together. Many requests are under way
// at once, so each is a plain message whose reply subject holds its operation and its ticket.
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>

#include "server/nats/cluster_stream.h"

enum { HEAD_BYTES = 768 }; // Of a last message, this much is of interest.

typedef struct QueuedRequest {
    uint64_t ticket;
    LogRequest request; // Its bytes follow this.
} QueuedRequest;

// The loop's side.

static void put_if_room(Bus *bus, Parcel parcel) {
    mailbox_has_room(&bus->to_feed, MAILBOX_BYTES, 0) ? mailbox_put(&bus->to_feed, parcel)
                                                      : buffer_free(&parcel.bytes);
}

static void queue_request(void *self, uint64_t ticket, const LogRequest *request) {
    Parcel parcel = {PARCEL_LOG_REQUEST};
    buffer_reserve(&parcel.bytes, sizeof(QueuedRequest) + request->bytes.size);
    buffer_append(&parcel.bytes, &(QueuedRequest){ticket, *request}, sizeof(QueuedRequest));
    buffer_append(&parcel.bytes, request->bytes.bytes, request->bytes.size);
    put_if_room(self, parcel);
}

static void queue_broadcast(void *self, Buffer message) {
    put_if_room(self, (Parcel){PARCEL_PEER_MESSAGE, message});
}

static size_t most_bytes(void *self) {
    return ((const Bus *)self)->message_bytes;
}

LogTransport cluster_log_transport(Bus *bus) {
    return (LogTransport){bus, queue_request, queue_broadcast, most_bytes};
}

// Answers, on libnats's threads.

static void tell(Bus *bus, LogAnswer answer, const void *bytes, size_t size) {
    Parcel parcel = {PARCEL_LOG_ANSWER};
    buffer_append(&parcel.bytes, &answer, sizeof answer);
    buffer_append(&parcel.bytes, bytes, size);
    bus_tell_loop(bus, &bus->updates, parcel);
}

static void tell_failure(Bus *bus, uint64_t ticket, const char *cause) {
    Buffer text = {0};
    append_printable(&text, cause);
    tell(bus, (LogAnswer){ticket, LOG_FAILED}, text.bytes, text.size);
    buffer_free(&text);
}

static const char *header_of(natsMsg *message, const char *name) {
    const char *value = NULL;
    return natsMsgHeader_Get(message, name, &value) == NATS_OK ? value : "";
}

static void read_batch_part(Bus *bus, uint64_t ticket, natsMsg *message) {
    const char *status = header_of(message, "Status");
    LogAnswer answer = {ticket, LOG_MESSAGE,
                        strtoull(header_of(message, "Nats-Sequence"), NULL, 10),
                        strtoull(header_of(message, "Nats-Last-Sequence"), NULL, 10)};
    if (strcmp(status, "204") == 0) answer.outcome = LOG_DONE;
    if (strcmp(status, "404") == 0) answer.outcome = LOG_NOTHING;
    if (answer.outcome == LOG_MESSAGE && !answer.sequence) {
        tell_failure(bus, ticket, header_of(message, "Description"));
    } else {
        tell(bus, answer, natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message));
    }
}

static void read_last(Bus *bus, uint64_t ticket, const Json *message) {
    const Json *data = json_member(message, "data");
    unsigned char bytes[HEAD_BYTES];
    int length = data && data->type == JSON_STRING ? (int)MIN(data->size, HEAD_BYTES / 3 * 4) : 0;
    int size = length ? EVP_DecodeBlock(bytes, (const unsigned char *)data->text, length) : 0;
    tell(bus, (LogAnswer){ticket, LOG_MESSAGE, api_number(message, "seq")}, bytes,
         (size_t)MAX(size, 0));
}

static void read_api_reply(Bus *bus, uint64_t ticket, natsMsg *message) {
    ApiReply reply = api_reply_of(message);
    const Json *last = json_member(reply.root, "message");
    if (reply.code == API_NO_STREAM) bus->doubts_stream = true;
    if (reply.code == API_WRONG_SEQUENCE || reply.code == API_SEQUENCE_IN_USE) {
        tell(bus, (LogAnswer){ticket, LOG_CONFLICT}, NULL, 0);
    } else if (reply.code == API_NO_MESSAGE) {
        tell(bus, (LogAnswer){ticket, LOG_NOTHING}, NULL, 0);
    } else if (!reply.code && last) {
        read_last(bus, ticket, last);
    } else if (!reply.code && api_number(reply.root, "seq")) {
        tell(bus, (LogAnswer){ticket, LOG_DONE, api_number(reply.root, "seq")}, NULL, 0);
    } else {
        tell_failure(bus, ticket, reply.cause);
    }
    api_reply_free(&reply);
}

static void on_reply(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                     void *self) {
    (void)connection;
    (void)subscription;
    char *end = NULL;
    uint64_t ticket = strtoull(strrchr(natsMsg_GetSubject(message), '.') + 1, &end, 10);
    if (natsMsg_IsNoResponders(message)) {
        tell_failure(self, ticket, "the stream has no leader");
    } else if (ticket) {
        (*end ? read_batch_part : read_api_reply)(self, ticket, message);
    }
    natsMsg_Destroy(message);
}

static void on_broadcast(natsConnection *connection, natsSubscription *subscription,
                         natsMsg *message, void *self) {
    (void)connection;
    (void)subscription;
    Bus *bus = self;
    Parcel parcel = {PARCEL_PEER_MESSAGE};
    if (!natsMsg_GetDataLength(message)) bus->doubts_stream = true;
    buffer_append(&parcel.bytes, natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message));
    buffer_string(&parcel.bytes);
    bus_tell_loop(bus, &bus->updates, parcel);
    natsMsg_Destroy(message);
}

// Requests, on the log's thread.

static Subject reply_subject(const Bus *bus, const char *last) {
    char address[64];
    snprintf(address, sizeof address, "to.%016" PRIx64 ".%s", bus->id, last);
    return bus_subject(bus, address);
}

static natsStatus append(const Bus *bus, natsConnection *connection, const LogRequest *request,
                         const char *reply, Reader bytes) {
    natsMsg *message = NULL;
    natsStatus status = create_append(&message, bus, request, reply, bytes);
    if (!status) status = natsConnection_PublishMsg(connection, message);
    natsMsg_Destroy(message);
    return status;
}

static natsStatus ask(const Bus *bus, natsConnection *connection, const LogRequest *request,
                      const char *reply) {
    Subject records = world_subject(bus, request->world, "record");
    const char *api = "STREAM.PURGE";
    char body[384];
    if (request->operation == LOG_READ_LAST) {
        api = "STREAM.MSG.GET"; // Which only the stream's leader answers.
        const char *kind = request->is_entry ? "entry" : request->is_record ? "record" : "*";
        snprintf(body, sizeof body, "{\"last_by_subj\":\"%s\"}",
                 world_subject(bus, request->world, kind).text);
    } else if (request->operation == LOG_READ) {
        api = "DIRECT.GET";
        snprintf(body, sizeof body,
                 "{\"next_by_subj\":\"%s\",\"seq\":%" PRIu64 ",\"batch\":%d,\"max_bytes\":%d}",
                 records.text, request->sequence, LOG_BATCH_MESSAGES, LOG_BATCH_BYTES);
    } else {
        snprintf(body, sizeof body, "{\"filter\":\"%s\",\"seq\":%" PRIu64 "}", records.text,
                 request->sequence);
    }
    return natsConnection_PublishRequestString(connection, api_subject(bus, api).text, reply, body);
}

static natsStatus send_parcel(const Bus *bus, natsConnection *connection, const Parcel *parcel) {
    Reader in = reader_of(parcel->bytes.bytes, parcel->bytes.size);
    if (parcel->kind == PARCEL_PEER_MESSAGE) {
        return natsConnection_Publish(connection, bus_subject(bus, "nodes").text, in.at,
                                      (int)parcel->bytes.size);
    }
    QueuedRequest queued;
    take_into(&in, &queued, sizeof queued);
    const LogRequest *request = &queued.request;
    char last[24];
    snprintf(last, sizeof last, "%" PRIu64 "%s", queued.ticket,
             request->operation == LOG_READ ? "b" : "");
    Subject reply = reply_subject(bus, last);
    return request->operation == LOG_APPEND ? append(bus, connection, request, reply.text, in)
                                            : ask(bus, connection, request, reply.text);
}

static natsStatus subscribe(Bus *bus, NatsClient *client) {
    natsStatus status = natsConnection_Subscribe(&client->subscription, client->connection,
                                                 reply_subject(bus, "*").text, on_reply, bus);
    return status ? status
                  : natsConnection_Subscribe(&client->broadcasts, client->connection,
                                             bus_subject(bus, "nodes").text, on_broadcast, bus);
}

// Whether it is connected, to the stream that it has had from the start.
static bool get_ready(Bus *bus, NatsClient *client, ClusterStream *stream) {
    char cause[FEED_ERROR_SIZE] = "";
    natsStatus status = open_feed_client(bus, client);
    if (!status && !client->subscription) {
        bus->doubts_stream = true;
        status = subscribe(bus, client);
    }
    if (status) {
        snprintf(cause, sizeof cause, "%s", nats_client_explain(client, status));
        nats_client_close(client);
    } else if (!atomic_exchange(&bus->doubts_stream, false) ||
               cluster_stream_check(stream, bus, client, cause, sizeof cause)) {
        if (!bus->has_attempted) report_attempt(bus);
        return true;
    }
    bus->doubts_stream = true;
    tell_failure(bus, 0, cause);
    report_patience(bus);
    return false;
}

// This one and all that wait, so that they are sent again soon.
static void give_up(Bus *bus, Parcel parcel) {
    for (; parcel.kind; parcel = mailbox_take(&bus->to_feed, 0)) {
        if (parcel.kind == PARCEL_LOG_REQUEST)
            tell_failure(bus, ((const QueuedRequest *)parcel.bytes.bytes)->ticket, "");
        buffer_free(&parcel.bytes);
    }
}

void cluster_log_run(void *self) {
    Bus *bus = self;
    NatsClient client = {0};
    ClusterStream stream = {0};
    while (!bus->failed) {
        Parcel parcel = mailbox_take(&bus->to_feed, bus->has_attempted ? RETRY_MS : 0);
        if (!parcel.kind && bus->stopping) break;
        bool is_ready = bus->stopping ? client.connection && !bus->doubts_stream
                                      : get_ready(bus, &client, &stream);
        if (!is_ready) {
            give_up(bus, parcel);
            continue;
        }
        if (parcel.kind && send_parcel(bus, client.connection, &parcel)) nats_client_close(&client);
        buffer_free(&parcel.bytes);
        const char *refusal = nats_client_refusal(&client);
        if (refusal) tell_failure(bus, 0, refusal);
    }
    if (client.connection) natsConnection_FlushTimeout(client.connection, RETRY_MS);
    nats_client_close(&client);
}
