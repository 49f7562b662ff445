// Writing the feed.
//
// Each part is published on the condition that the stream ends where this writer left it. So no
// part stands twice, however often it is tried, and a writer that was replaced finds out.
#include "server/base/log.h"
#include "server/nats/internal.h"

enum { QUESTIONS = 15, CLUSTER_COPIES = 3 };
#define CHECK_NS UINT64_C(1000000000)
#define FAREWELL_NS (2 * CHECK_NS)

typedef struct Writer {
    Bus *bus;
    NatsClient client; // Its subscription answers other writers.
    bool has_claimed;
    uint64_t sequence; // Of the stream's last message.
    uint64_t serial;
    uint64_t snapshot_sequence; // Where its last snapshot starts.
    bool needs_snapshot;        // No other update is of use until then.
} Writer;

// What the stream ends with. The head is zeros if it holds nothing.
typedef struct Tail {
    uint64_t sequence;
    PartHead head;
    uint64_t first_sequence;
} Tail;

// A stream that is there is taken as it is, so an operator can make one with other settings.
static natsStatus open_stream(const Writer *writer, jsStreamInfo **info) {
    const Bus *bus = writer->bus;
    natsStatus status = js_GetStreamInfo(info, writer->client.jetstream, bus->stream, NULL, NULL);
    if (status != NATS_NOT_FOUND) return status;
    Subject subject = bus_subject(bus, "log");
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = bus->stream;
    config.Subjects = (const char *[]){subject.text};
    config.SubjectsLen = 1;
    config.Replicas = CLUSTER_COPIES;
    jsErrCode code = 0;
    status = js_AddStream(info, writer->client.jetstream, &config, NULL, &code);
    if (code != JSStreamReplicasNotSupportedErr) return status;
    config.Replicas = 1;
    return js_AddStream(info, writer->client.jetstream, &config, NULL, NULL);
}

static natsStatus read_tail(const Writer *writer, Tail *tail) {
    const Bus *bus = writer->bus;
    jsStreamInfo *info = NULL;
    natsStatus status = open_stream(writer, &info);
    if (status != NATS_OK) return status;
    *tail = (Tail){info->State.LastSeq, .first_sequence = info->State.FirstSeq};
    bool empty = !info->State.Msgs;
    jsStreamInfo_Destroy(info);
    if (empty || (writer->has_claimed && tail->sequence == writer->sequence)) return NATS_OK;
    natsMsg *last = NULL;
    status = js_GetMsg(&last, writer->client.jetstream, bus->stream, tail->sequence, NULL, NULL);
    if (status != NATS_OK) return status;
    Reader in = reader_of(natsMsg_GetData(last), (size_t)natsMsg_GetDataLength(last));
    take_into(&in, &tail->head, sizeof tail->head);
    natsMsg_Destroy(last);
    return NATS_OK;
}

static void on_question(natsConnection *connection, natsSubscription *subscription,
                        natsMsg *question, void *unused) {
    (void)subscription;
    (void)unused;
    const char *asker = natsMsg_GetReply(question);
    if (asker) natsConnection_PublishString(connection, asker, "here");
    natsMsg_Destroy(question);
}

// NATS_OK if there is none. One that has written the feed may be reconnecting, as after a restart
// of NATS, so it is given three seconds to answer.
static natsStatus ask_for_another(Writer *writer, bool has_written) {
    Bus *bus = writer->bus;
    for (int asked = 1;; asked++) {
        natsMsg *answer = NULL;
        natsStatus status = natsConnection_RequestString(
            &answer, writer->client.connection, bus_subject(bus, "writer").text, "", REQUEST_MS);
        natsMsg_Destroy(answer);
        if (status == NATS_OK) {
            report_failure(bus,
                           "the feed \"%s\" has a writer already; stop it, or give another --feed",
                           bus->options->feed);
            return NATS_NOT_PERMITTED;
        }
        if (status != NATS_NO_RESPONDERS && status != NATS_TIMEOUT) return status;
        if (status == NATS_TIMEOUT || !has_written || asked == QUESTIONS) return NATS_OK;
        if (bus->stopping) return NATS_CONNECTION_CLOSED;
        report_patience(bus);
    }
}

// Goes on from a tail that is not where this writer left the stream, unless there is another.
static natsStatus claim(Writer *writer, Tail tail) {
    Bus *bus = writer->bus;
    if (writer->has_claimed && tail.sequence > writer->sequence && tail.head.sender &&
        tail.head.sender != bus->id) {
        report_failure(bus, "another writer has taken the feed \"%s\" over", bus->options->feed);
        return NATS_NOT_PERMITTED;
    }
    natsStatus status = ask_for_another(writer, !writer->has_claimed && tail.sequence);
    if (status) return status;
    writer->sequence = tail.sequence;
    if (!writer->has_claimed) {
        writer->has_claimed = true;
        return NATS_OK;
    }
    log_line(LOG_WARN, "the feed \"%s\" is not as this writer left it; starting it over",
             bus->options->feed);
    writer->needs_snapshot = true;
    writer->snapshot_sequence = 0;
    bus_tell_loop(bus, &bus->notices, (Parcel){PARCEL_FEED_LOST});
    return NATS_OK;
}

static natsStatus answer_others(Writer *writer) {
    NatsClient *client = &writer->client;
    if (!writer->has_claimed || client->subscription) return NATS_OK;
    return natsConnection_Subscribe(&client->subscription, client->connection,
                                    bus_subject(writer->bus, "writer").text, on_question, NULL);
}

static natsStatus find_place(Writer *writer, const PartHead *tried, bool *arrived) {
    Bus *bus = writer->bus;
    Tail tail;
    natsStatus status = open_feed_client(bus, &writer->client);
    if (!status) status = answer_others(writer);
    if (!status) status = read_tail(writer, &tail);
    if (status) return status;
    if (tried && memcmp(&tail.head, tried, sizeof *tried) == 0) {
        writer->sequence = tail.sequence;
        *arrived = true;
    }
    if (!writer->has_claimed || tail.sequence != writer->sequence) status = claim(writer, tail);
    if (writer->snapshot_sequence && tail.first_sequence > writer->snapshot_sequence) {
        bus_tell_loop(bus, &bus->notices, (Parcel){PARCEL_SNAPSHOT_LOST});
    }
    return status ? status : answer_others(writer);
}

// Finds out where the stream stands, however long that takes. True if it ends with the part
// `tried`, which may be NULL.
static bool look(Writer *writer, const PartHead *tried) {
    bool arrived = false;
    natsStatus status = NATS_OK;
    do {
        status = find_place(writer, tried, &arrived);
        if (status) report_trouble(writer->bus, status);
    } while (status && bus_goes_on(writer->bus));
    if (!status && !tried) report_success(writer->bus);
    return arrived;
}

static bool publish_part(Writer *writer, const Splitter *parts) {
    Bus *bus = writer->bus;
    while (!writer->needs_snapshot && !bus->failed) {
        jsPubAck *ack = NULL;
        natsStatus status = js_Publish(&ack, writer->client.jetstream, bus_subject(bus, "log").text,
                                       parts->message.bytes, (int)parts->message.size,
                                       &(jsPubOptions){.ExpectLastSeq = writer->sequence,
                                                       .ExpectNoMessage = !writer->sequence},
                                       NULL);
        if (status == NATS_OK) {
            writer->sequence = ack->Sequence;
            jsPubAck_Destroy(ack);
            report_success(bus);
            return true;
        }
        report_trouble(bus, status);
        if (bus->stopping) break;
        if (look(writer, &parts->head)) return true;
    }
    return false;
}

// Keeps the last two snapshots, for replicas that are behind, and deletes what is older.
static void purge(Writer *writer, uint64_t snapshot_sequence) {
    const Bus *bus = writer->bus;
    jsOptions options = {.Wait = REQUEST_MS};
    options.Stream.Purge.Sequence =
        writer->snapshot_sequence ? writer->snapshot_sequence : snapshot_sequence;
    if (options.Stream.Purge.Sequence > 1)
        js_PurgeStream(writer->client.jetstream, bus->stream, &options, NULL);
    writer->snapshot_sequence = snapshot_sequence;
}

static bool publish(Writer *writer, const Parcel *update) {
    Bus *bus = writer->bus;
    if (update->kind == PARCEL_SNAPSHOT) writer->needs_snapshot = false;
    size_t max_payload = (size_t)natsConnection_GetMaxPayload(writer->client.connection);
    Splitter parts = splitter_of(&update->bytes, bus->id, ++writer->serial, max_payload);
    bool published = true;
    while (published && splitter_next(&parts)) published = publish_part(writer, &parts);
    buffer_free(&parts.message);
    if (published && update->kind == PARCEL_SNAPSHOT) {
        purge(writer, writer->sequence + 1 - parts.head.count);
    }
    return published;
}

// PARCEL_NONE if none came for a moment. The rest of an update follows its first piece at once.
static Parcel take_update(Bus *bus) {
    Parcel update = mailbox_take(&bus->to_feed, RETRY_MS);
    while (update.kind == PARCEL_PIECE) {
        Parcel piece = mailbox_take(&bus->to_feed, RETRY_MS);
        if (piece.kind) update.kind = piece.kind;
        buffer_append(&update.bytes, piece.bytes.bytes, piece.bytes.size);
        buffer_free(&piece.bytes);
    }
    return update;
}

void feed_write(void *self) {
    Bus *bus = self;
    Writer writer = {bus};
    look(&writer, NULL);
    uint64_t stop_ns = UINT64_MAX, looked_ns = uv_hrtime();
    while (writer.has_claimed && !bus->failed && uv_hrtime() < stop_ns) {
        Parcel update = take_update(bus);
        bool published = update.kind && publish(&writer, &update);
        buffer_free(&update.bytes);
        if (update.kind) bus_tell_loop(bus, &bus->notices, (Parcel){PARCEL_CONFIRMED});
        if (bus->stopping && !published) break;
        if (bus->stopping) stop_ns = MIN(stop_ns, uv_hrtime() + FAREWELL_NS);
        bool due =
            uv_hrtime() - looked_ns > CHECK_NS || natsConnection_IsClosed(writer.client.connection);
        if (!due || !bus_goes_on(bus)) continue;
        look(&writer, NULL);
        looked_ns = uv_hrtime();
    }
    nats_client_close(&writer.client);
}
