// Writing the feed.
//
// Each part is published on the condition that the stream ends where this writer left it. So no
// part stands twice, however often it is tried, and a writer that was replaced finds out.
//
// When JetStream is full, the oldest parts make way. A snapshot that does not fit even by itself
// stops the feed, and a new one is tried now and then.
#include <stdio.h>

#include "server/base/log.h"
#include "server/nats/internal.h"
#include "server/nats/room.h"

enum { ANSWER_MS = 3000, QUESTIONS = ANSWER_MS / RETRY_MS, CLUSTER_COPIES = 3 };
#define CHECK_NS UINT64_C(1000000000)
#define FAREWELL_NS (2 * CHECK_NS)
#define LONGEST_PAUSE_NS (16 * SECOND_NS)

typedef struct Writer {
    Bus *bus;
    NatsClient client; // Its subscription answers other writers.
    bool has_claimed;
    uint64_t sequence; // Of the stream's last message.
    // A lone NATS 2.10 also counts the parts that it refused for the account's limit, and expects a
    // sequence that is higher by so many.
    uint64_t miscount;
    uint64_t serial;
    Room room;
    size_t added_bytes;  // Since that was measured.
    bool needs_snapshot; // No other update is of use until then.
    uint64_t ask_ns;     // When to ask for it; NEVER once that is done.
    uint64_t pause_ns;   // After the last snapshot, if that did not fit.
} Writer;

// What the stream ends with. The head is zeros if that message is gone.
typedef struct Tail {
    uint64_t sequence;
    PartHead head;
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

static natsStatus read_tail(Writer *writer, Tail *tail) {
    const Bus *bus = writer->bus;
    jsStreamInfo *info = NULL;
    natsStatus status = open_stream(writer, &info);
    if (status != NATS_OK) return status;
    *tail = (Tail){info->State.LastSeq};
    room_measure(&writer->room, info);
    writer->added_bytes = 0;
    if (!info->State.Msgs || (writer->has_claimed && tail->sequence == writer->sequence))
        return NATS_OK;
    natsMsg *last = NULL;
    status = js_GetMsg(&last, writer->client.jetstream, bus->stream, tail->sequence, NULL, NULL);
    if (status != NATS_OK) return status == NATS_NOT_FOUND ? NATS_OK : status;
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
            &answer, writer->client.connection, bus_subject(bus, "writer").text, "", ANSWER_MS);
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

// Passes over all updates until a snapshot, for which it asks after the pause.
static void start_over(Writer *writer, uint64_t pause_ns) {
    writer->needs_snapshot = true;
    writer->ask_ns = uv_hrtime() + pause_ns;
    writer->room.snapshot_sequence = 0;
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
    start_over(writer, 0);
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
    bool ends_with_it = tried && memcmp(&tail.head, tried, sizeof *tried) == 0;
    // NATS 2.9 spends a number on a part that it refuses for the account's limit.
    bool ends_with_hole = tried && !tail.head.sender && tail.sequence == writer->sequence + 1;
    if (ends_with_it || ends_with_hole) writer->sequence = tail.sequence;
    *arrived |= ends_with_it;
    if (!writer->has_claimed || tail.sequence != writer->sequence) status = claim(writer, tail);
    const Room *room = &writer->room;
    bus->room_bytes = room_bytes(room);
    if (room->snapshot_sequence && room->info->State.FirstSeq > room->snapshot_sequence)
        bus_tell_loop(bus, &bus->notices, (Parcel){PARCEL_SNAPSHOT_LOST});
    return status ? status : answer_others(writer);
}

// Finds out where the stream stands, however long that takes. True if it ends with the part
// `tried`, which may be NULL.
static bool look(Writer *writer, const PartHead *tried) {
    bool arrived = false;
    natsStatus status = NATS_OK;
    do {
        status = find_place(writer, tried, &arrived);
        if (status) report_trouble(writer->bus, nats_client_explain(&writer->client, status));
    } while (status && bus_goes_on(writer->bus));
    if (!status && !tried && !writer->pause_ns) report_success(writer->bus);
    return arrived;
}

// An update on its way into the feed.
typedef struct Sending {
    const Parcel *update;
    size_t max_part_bytes; // That it was split for.
    Splitter parts;
    uint64_t first_sequence; // Of its first part.
} Sending;

// The worlds may well be smaller than a difference, so only a snapshot stops the feed.
static void give_up(Writer *writer, const Parcel *update, const char *cause) {
    if (update->kind == PARCEL_SNAPSHOT) {
        report_stop(writer->bus, "the worlds take %zu bytes, which do not fit in JetStream: %s",
                    update->bytes.size, cause);
        writer->pause_ns = MIN(MAX(2 * writer->pause_ns, SECOND_NS), LONGEST_PAUSE_NS);
    }
    start_over(writer, writer->pause_ns);
}

static void note_full(Writer *writer, const char *cause) {
    Room *room = &writer->room;
    size_t held_bytes = room->info->State.Bytes + writer->added_bytes;
    if (!room->full_ns) {
        log_line(LOG_WARN,
                 "JetStream is full with %zu bytes of the feed \"%s\", so that is kept shorter: %s",
                 held_bytes, writer->bus->options->feed, cause);
    }
    room_note_full(room, held_bytes);
    writer->bus->room_bytes = room_bytes(room);
}

// Deletes the oldest parts, or with `replaces` the whole stream.
static void make_room(Writer *writer, const Sending *sending, bool replaces, const char *cause) {
    Room *room = &writer->room;
    note_full(writer, cause);
    uint64_t cut = room_choose_cut(room, sending->first_sequence);
    natsStatus status =
        replaces ? room_replace_stream(room, &writer->client, &writer->bus->stopping)
                 : room_delete_before(room, &writer->client, cut ? cut : writer->sequence + 1);
    if (status) {
        report_stop(writer->bus,
                    "JetStream is full, and the feed's old parts cannot be deleted: %s",
                    nats_client_explain(&writer->client, status));
    } else if (replaces) {
        writer->sequence = writer->miscount = 0;
        start_over(writer, 0);
    }
    if (replaces ? sending->first_sequence == 1 : !cut) give_up(writer, sending->update, cause);
    report_patience(writer->bus);
}

// The N of "wrong last sequence: N".
static uint64_t read_last_sequence(const char *cause) {
    const char *colon = strrchr(cause, ':');
    return colon ? strtoull(colon + 1, NULL, 10) : 0;
}

// Deals with a part that was not acknowledged. True if it is in the stream after all.
static bool recover(Writer *writer, const Sending *sending, jsErrCode code, const char *cause) {
    Bus *bus = writer->bus;
    bool has_copies = writer->room.info->Config->Replicas > 1,
         is_full = room_is_lacking(code, cause);
    if (has_copies && code == JSInsufficientResourcesErr) {
        report_trouble(bus, cause);
        make_room(writer, sending, true, cause);
        look(writer, NULL);
        return false;
    }
    uint64_t sequence = writer->sequence, expected = sequence + writer->miscount;
    bool may_miscount = !has_copies && code == JSStreamWrongLastSequenceErr;
    uint64_t counted = may_miscount ? read_last_sequence(cause) : expected;
    if (!is_full && counted == expected) report_trouble(bus, cause);
    // This comes first, so that a writer that was replaced deletes nothing.
    bool arrived = look(writer, &sending->parts.head);
    writer->miscount = writer->sequence == sequence && counted > sequence ? counted - sequence : 0;
    if (is_full && !arrived && bus_goes_on(bus) && !writer->needs_snapshot)
        make_room(writer, sending, false, cause);
    return arrived;
}

// One attempt.
static bool publish_part(Writer *writer, const Sending *sending) {
    Bus *bus = writer->bus;
    const Splitter *parts = &sending->parts;
    jsPubAck *ack = NULL;
    jsErrCode code = 0;
    natsStatus status =
        js_Publish(&ack, writer->client.jetstream, bus_subject(bus, "log").text,
                   parts->message.bytes, (int)parts->message.size,
                   &(jsPubOptions){.ExpectLastSeq = writer->sequence + writer->miscount,
                                   .ExpectNoMessage = !writer->sequence},
                   &code);
    if (status == NATS_OK) {
        writer->sequence = ack->Sequence;
        writer->added_bytes += parts->message.size;
        jsPubAck_Destroy(ack);
        if (!writer->pause_ns) report_success(bus);
        return true;
    }
    char cause[FEED_ERROR_SIZE];
    snprintf(cause, sizeof cause, "%s", nats_client_explain(&writer->client, status));
    return !bus->stopping && recover(writer, sending, code, cause);
}

// Begins at its first part; and anew if NATS has come back with another limit for a message.
static void split(Writer *writer, Sending *sending) {
    const Parcel *update = sending->update;
    size_t limit = MIN((size_t)natsConnection_GetMaxPayload(writer->client.connection),
                       room_part_bytes(&writer->room));
    if (sending->parts.whole && limit == sending->max_part_bytes) return;
    buffer_free(&sending->parts.message);
    *sending = (Sending){update, limit,
                         splitter_of(&update->bytes, writer->bus->id, ++writer->serial, limit),
                         writer->sequence + 1};
    splitter_next(&sending->parts);
    if (!room_could_hold(&writer->room, update->bytes.size, sending->parts.head.count))
        give_up(writer, update, "the stream's own limits are lower");
}

// Keeps the last two snapshots, for replicas that are behind, and deletes what is older.
static void note_snapshot(Writer *writer, uint64_t sequence) {
    Room *room = &writer->room;
    writer->pause_ns = 0;
    report_success(writer->bus);
    natsStatus status = room_delete_before(
        room, &writer->client, room->snapshot_sequence ? room->snapshot_sequence : sequence);
    if (status) {
        log_line(LOG_WARN, "the old parts of the feed \"%s\" cannot be deleted: %s",
                 writer->bus->options->feed, nats_client_explain(&writer->client, status));
    }
    room->snapshot_sequence = sequence;
}

static bool publish(Writer *writer, const Parcel *update) {
    bool is_snapshot = update->kind == PARCEL_SNAPSHOT, is_whole = false;
    if (is_snapshot && writer->ask_ns == NEVER) writer->needs_snapshot = false;
    Sending sending = {update};
    while (!is_whole && !writer->needs_snapshot && !writer->bus->failed) {
        split(writer, &sending);
        if (writer->needs_snapshot) break;
        if (publish_part(writer, &sending)) {
            is_whole = !splitter_next(&sending.parts);
        } else if (writer->bus->stopping) {
            break;
        }
    }
    buffer_free(&sending.parts.message);
    if (is_whole && is_snapshot) note_snapshot(writer, sending.first_sequence);
    return is_whole;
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
    Writer writer = {bus, .room = {bus->stream}, .ask_ns = NEVER};
    look(&writer, NULL);
    uint64_t stop_ns = UINT64_MAX, looked_ns = uv_hrtime();
    while (writer.has_claimed && !bus->failed && uv_hrtime() < stop_ns) {
        Parcel update = take_update(bus);
        bool published = update.kind && publish(&writer, &update);
        buffer_free(&update.bytes);
        if (update.kind) bus_tell_loop(bus, &bus->notices, (Parcel){PARCEL_CONFIRMED});
        if (bus->stopping && !published) break;
        if (uv_hrtime() >= writer.ask_ns) {
            writer.ask_ns = NEVER;
            bus_tell_loop(bus, &bus->notices, (Parcel){PARCEL_FEED_LOST});
        }
        if (bus->stopping) stop_ns = MIN(stop_ns, uv_hrtime() + FAREWELL_NS);
        bool due =
            uv_hrtime() - looked_ns > CHECK_NS || natsConnection_IsClosed(writer.client.connection);
        if (!due || !bus_goes_on(bus)) continue;
        look(&writer, NULL);
        looked_ns = uv_hrtime();
    }
    nats_client_close(&writer.client);
    room_free(&writer.room);
}
