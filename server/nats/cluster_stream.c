#include "server/nats/cluster_stream.h"

#include <inttypes.h>
#include <stdio.h>

static const char TOO_OLD[] =
    "this NATS server is older than 2.11.7, and could let two nodes write "
    "the same world; upgrade it";

enum { COPIES = 3, ANSWER_MS = 1000 };

Subject api_subject(const Bus *bus, const char *request) {
    Subject subject;
    snprintf(subject.text, sizeof subject.text, "$JS.API.%s.%s", request, bus->stream);
    return subject;
}

Subject world_subject(const Bus *bus, const char *world, const char *kind) {
    char last[WORLD_NAME_SIZE + 16];
    snprintf(last, sizeof last, "world.%s.%s", *world ? world : "*", *world ? kind : "entry");
    return bus_subject(bus, last);
}

natsStatus create_append(natsMsg **message, const Bus *bus, const LogRequest *request,
                         const char *reply, Reader bytes) {
    char sequence[24], seconds[24];
    snprintf(sequence, sizeof sequence, "%" PRIu64, request->sequence);
    snprintf(seconds, sizeof seconds, "%ds", TOMBSTONE_SECONDS);
    Subject subject = world_subject(bus, request->world, request->is_entry ? "entry" : "record");
    natsStatus status =
        natsMsg_Create(message, subject.text, reply, bytes.at, (int)(bytes.end - bytes.at));
    if (!status)
        status = natsMsgHeader_Set(*message, "Nats-Expected-Last-Subject-Sequence", sequence);
    if (!status) {
        status = natsMsgHeader_Set(*message, "Nats-Expected-Last-Subject-Sequence-Subject",
                                   world_subject(bus, request->world, "*").text);
    }
    if (!status && request->replaces) status = natsMsgHeader_Set(*message, "Nats-Rollup", "sub");
    if (!status && request->expires) status = natsMsgHeader_Set(*message, "Nats-TTL", seconds);
    return status;
}

uint64_t api_number(const Json *object, const char *name) {
    const Json *number = json_member(object, name);
    bool is_natural = number && number->type == JSON_NUMBER && *number->text != '-';
    return is_natural ? strtoull(number->text, NULL, 10) : 0;
}

ApiReply api_reply_of(const natsMsg *message) {
    ApiReply reply = {.cause = "its answer makes no sense"};
    buffer_append(&reply.text, natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message));
    reply.root = json_parse(&reply.document, buffer_string(&reply.text), reply.text.size);
    const Json *error = json_member(reply.root, "error");
    const Json *description = json_member(error, "description");
    if (description && description->type == JSON_STRING) reply.cause = description->text;
    if (error || !reply.root) reply.code = (int)MAX(api_number(error, "err_code"), 1);
    return reply;
}

void api_reply_free(ApiReply *reply) {
    json_free(&reply->document);
    buffer_free(&reply->text);
}

// Destroys the answer.
static ApiReply reply_of(const NatsClient *client, natsStatus status, natsMsg *answer) {
    ApiReply reply = status ? (ApiReply){API_NO_REPLY, nats_client_explain(client, status)}
                            : api_reply_of(answer);
    natsMsg_Destroy(answer);
    return reply;
}

static ApiReply call(NatsClient *client, const char *subject, const char *body) {
    natsMsg *answer = NULL;
    natsStatus status =
        natsConnection_RequestString(&answer, client->connection, subject, body, ANSWER_MS);
    return reply_of(client, status, answer);
}

static ApiReply create(Bus *bus, NatsClient *client, int copies) {
    char body[640];
    snprintf(body, sizeof body,
             "{\"name\":\"%s\",\"subjects\":[\"%s\"],\"storage\":\"file\",\"num_replicas\":%d,"
             "\"discard\":\"new\",\"allow_direct\":true,\"allow_rollup_hdrs\":true,"
             "\"allow_msg_ttl\":true,\"metadata\":{\"worldd_id\":\"%016" PRIx64 "\"}}",
             bus->stream, bus_subject(bus, "world.>").text, copies, bus->id);
    ApiReply reply = call(client, api_subject(bus, "STREAM.CREATE").text, body);
    // An empty broadcast has nodes that knew an earlier stream look again before they write.
    if (!reply.code)
        natsConnection_PublishString(client->connection, bus_subject(bus, "nodes").text, "");
    return reply;
}

static ApiReply find_stream(const ClusterStream *stream, Bus *bus, NatsClient *client) {
    ApiReply reply = call(client, api_subject(bus, "STREAM.INFO").text, "");
    if (reply.code != API_NO_STREAM || stream->is_known) return reply;
    api_reply_free(&reply);
    reply = create(bus, client, COPIES);
    if (reply.code != API_NO_COPIES) return reply;
    api_reply_free(&reply);
    return create(bus, client, 1);
}

static bool has_text(const Json *config, const char *name, const char *text) {
    return json_member(config, name) && json_is(json_member(config, name), text);
}

// A stream that is there is taken as it is, unless it could lose a world. NULL, or what it must be.
static const char *find_wrong_setting(const Json *config) {
    if (!has_text(config, "storage", "file")) return "storage: file";
    if (!has_text(config, "retention", "limits")) return "retention: limits";
    if (!has_text(config, "discard", "new")) return "discard: new";
    if (has_text(config, "persist_mode", "async")) return "persist_mode: default";
    if (api_number(config, "max_age")) return "max_age: 0";
    if (api_number(config, "max_msgs_per_subject")) return "max_msgs_per_subject: -1";
    if (!json_is_true(json_member(config, "allow_direct"))) return "allow_direct: true";
    if (!json_is_true(json_member(config, "allow_rollup_hdrs"))) return "allow_rollup_hdrs: true";
    return json_is_true(json_member(config, "allow_msg_ttl")) ? NULL : "allow_msg_ttl: true";
}

// Each of these three says why not, if it is false. `*is_hopeless` is for what time will not mend.

static bool is_new_enough(NatsClient *client, uint64_t *level, char *cause, size_t size,
                          bool *is_hopeless) {
    ApiReply reply = call(client, "$JS.API.INFO", "");
    *level = api_number(json_member(reply.root, "api"), "level");
    *is_hopeless = !reply.code && !*level;
    snprintf(cause, size, "%s", *is_hopeless ? TOO_OLD : reply.cause);
    bool is_fine = !reply.code && !*is_hopeless;
    api_reply_free(&reply);
    return is_fine;
}

static bool is_usable(ClusterStream *stream, Bus *bus, NatsClient *client, char *cause, size_t size,
                      bool *is_hopeless) {
    ApiReply reply = find_stream(stream, bus, client);
    const Json *config = json_member(reply.root, "config");
    const Json *given_id = json_member(json_member(config, "metadata"), "worldd_id");
    const char *setting = reply.code ? NULL : find_wrong_setting(config);
    char id[sizeof stream->id];
    snprintf(id, sizeof id, "%s", given_id && given_id->type == JSON_STRING ? given_id->text : "");
    bool is_other = stream->is_known &&
                    (reply.code == API_NO_STREAM || (!reply.code && strcmp(id, stream->id) != 0));
    if (is_other) {
        snprintf(cause, size, "the stream %s has been deleted; restore it, or restart this node",
                 bus->stream);
    } else if (setting) {
        snprintf(cause, size, "the stream %s needs the setting %s", bus->stream, setting);
    } else {
        snprintf(cause, size, "%s", reply.cause);
    }
    *is_hopeless = setting != NULL;
    bool is_fine = !reply.code && !setting && !is_other;
    if (is_fine) {
        size_t most_bytes = (size_t)natsConnection_GetMaxPayload(client->connection);
        size_t stream_bytes = api_number(config, "max_msg_size");
        bus->message_bytes = stream_bytes ? MIN(stream_bytes, most_bytes) : most_bytes;
        stream->is_known = true;
        memcpy(stream->id, id, sizeof id);
    }
    api_reply_free(&reply);
    return is_fine;
}

// Tries an append that must be refused, for a name that no world can have. Before 2.11.7 the server
// overlooks a header whose name begins that of an earlier one (nats-server's pull request 7065).
static bool has_fence(const Bus *bus, NatsClient *client, uint64_t level, char *cause, size_t size,
                      bool *is_hopeless) {
    static const LogRequest probe = {LOG_APPEND, "~probe", INT64_MAX, .expires = true};
    natsMsg *message = NULL, *answer = NULL;
    natsStatus status = create_append(&message, bus, &probe, NULL, reader_of("", 0));
    if (!status)
        status = natsConnection_RequestMsg(&answer, client->connection, message, ANSWER_MS);
    natsMsg_Destroy(message);
    ApiReply reply = reply_of(client, status, answer);
    *is_hopeless = !reply.code;
    snprintf(cause, size, "%s", *is_hopeless ? TOO_OLD : reply.cause);
    // Another refusal, such as a full stream's, proves nothing. But API level 2 came with 2.12.
    bool is_fine = reply.code == API_WRONG_SEQUENCE || reply.code == API_SEQUENCE_IN_USE ||
                   (reply.code > 0 && level >= 2);
    api_reply_free(&reply);
    return is_fine;
}

bool cluster_stream_check(ClusterStream *stream, Bus *bus, NatsClient *client, char *cause,
                          size_t size) {
    bool is_hopeless = false;
    uint64_t level = 0;
    if (is_new_enough(client, &level, cause, size, &is_hopeless) &&
        is_usable(stream, bus, client, cause, size, &is_hopeless) &&
        has_fence(bus, client, level, cause, size, &is_hopeless))
        return stream->has_passed = true;
    if (is_hopeless && !stream->has_passed) report_failure(bus, "cannot use --cluster: %s", cause);
    return false;
}
