// Reading the feed, from its oldest message on.
//
// The consumer is an ephemeral one without acknowledgements, the cheapest that JetStream has. It is
// made anew, from the next message wanted, when it drops one or falls silent while there are more.
//
// An update's age decides when the tokens in it end. It is found on the clock of NATS alone, which
// need not agree with this machine's.
#include "server/nats/internal.h"

enum { POLL_MS = 250, QUIET_POLLS = 4 };

typedef struct FeedReader {
    Bus *bus;
    NatsClient client;  // Its subscription is the consumer.
    uint64_t delivered; // By this consumer.
    uint64_t sequence;  // Of the last message taken...
    int64_t created;    // ...from the stream that was made at this time.
    uint64_t end;       // Of the stream when it was first seen; zero once that is passed.
    bool has_skipped;   // Parts were deleted before it read them, and it has no whole update since.
    int64_t began_ns;   // When the consumer was made, on the clock of NATS.
    uint64_t began_here_ns;  // And by uv_hrtime.
    uint64_t began_sequence; // Of the stream's last message then.
    Assembly assembly;
} FeedReader;

// NATS tells its time only as that at which it made something. If it will not, the last message's
// is the nearest.
static void note_beginning(FeedReader *reader, const jsStreamState *state) {
    jsConsumerInfo *info = NULL;
    natsSubscription_GetConsumerInfo(&info, reader->client.subscription, NULL, NULL);
    reader->began_ns = MAX(state->LastTime, info ? info->Created : 0);
    reader->began_sequence = state->LastSeq;
    jsConsumerInfo_Destroy(info);
}

// One that came after the consumer was made counts as new. If it is not, and a token in it has
// ended, the writer's word of that follows.
static int64_t when_stored_ns(const FeedReader *reader, const jsMsgMetaData *about) {
    if (about->Sequence.Stream > reader->began_sequence) return (int64_t)uv_hrtime();
    return (int64_t)reader->began_here_ns - MAX(reader->began_ns - about->Timestamp, 0);
}

static natsStatus make_consumer(FeedReader *reader, const jsStreamState *state) {
    const Bus *bus = reader->bus;
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = bus->stream;
    options.Config.DeliverPolicy = js_DeliverByStartSequence;
    options.Config.OptStartSeq = reader->sequence + 1;
    options.Config.AckPolicy = js_AckNone;
    options.Config.FlowControl = true;
    options.Config.Heartbeat = INT64_C(5000000000); // Flow control needs one.
    options.Config.Replicas = 1;
    options.Config.MemoryStorage = true;
    reader->delivered = 0;
    natsStatus status = js_SubscribeSync(&reader->client.subscription, reader->client.jetstream,
                                         bus_subject(bus, "log").text, NULL, &options, NULL);
    reader->began_here_ns = uv_hrtime();
    if (!status) note_beginning(reader, state);
    return status;
}

static void take_part(FeedReader *reader, natsMsg *message, const jsMsgMetaData *about) {
    Bus *bus = reader->bus;
    reader->has_skipped |= reader->sequence && about->Sequence.Stream > reader->sequence + 1;
    reader->sequence = about->Sequence.Stream;
    if (assembly_add(&reader->assembly, natsMsg_GetData(message),
                     (size_t)natsMsg_GetDataLength(message))) {
        Parcel update = {PARCEL_UPDATE, reader->assembly.whole,
                         .stored_ns = when_stored_ns(reader, about)};
        while (!mailbox_has_room(&bus->updates, MAILBOX_BYTES, POLL_MS) && bus_goes_on(bus)) {
        }
        bus_tell_loop(bus, &bus->updates, update);
        reader->assembly = (Assembly){0};
        reader->has_skipped = false;
    }
    // Only a whole update shows the follower that it has missed some.
    if (!reader->end || reader->sequence < reader->end || reader->has_skipped) return;
    reader->end = 0;
    bus_tell_loop(bus, &bus->updates, (Parcel){PARCEL_FEED_END});
}

static void take_message(FeedReader *reader, natsMsg *message) {
    jsMsgMetaData *about = NULL;
    bool in_turn = natsMsg_GetMetaData(&about, message) == NATS_OK &&
                   about->Sequence.Consumer == ++reader->delivered;
    if (in_turn) take_part(reader, message, about);
    jsMsgMetaData_Destroy(about);
    natsMsg_Destroy(message);
    if (!in_turn) nats_client_close(&reader->client);
}

// False if none came for a moment.
static bool read_message(FeedReader *reader) {
    natsMsg *message = NULL;
    natsStatus status = natsSubscription_NextMsg(&message, reader->client.subscription, POLL_MS);
    if (status == NATS_OK) take_message(reader, message);
    if (status != NATS_OK && status != NATS_TIMEOUT) nats_client_close(&reader->client);
    return status == NATS_OK;
}

static bool has_consumer(const FeedReader *reader) {
    return reader->client.subscription != NULL;
}

// Makes a consumer if there is none, or drops one that has no reason to be silent.
static natsStatus look(FeedReader *reader) {
    Bus *bus = reader->bus;
    jsStreamInfo *info = NULL;
    natsStatus status = open_feed_client(bus, &reader->client);
    if (!status)
        status = js_GetStreamInfo(&info, reader->client.jetstream, bus->stream, NULL, NULL);
    if (status) return status;
    uint64_t last = info->State.LastSeq;
    // The servers of a cluster differ a little on when a stream was made.
    bool replaced = llabs(info->Created - reader->created) > 1000000000 || last < reader->sequence;
    if (replaced) {
        if (!reader->created || reader->end) reader->end = MAX(last, 1);
        reader->created = info->Created;
        reader->sequence = 0;
    }
    bool has_more = info->State.Msgs && last > reader->sequence;
    if (!has_consumer(reader)) {
        status = make_consumer(reader, &info->State);
    } else if (replaced || (has_more && !read_message(reader))) {
        nats_client_close(&reader->client);
    }
    jsStreamInfo_Destroy(info);
    return status;
}

void feed_read(void *self) {
    Bus *bus = self;
    FeedReader reader = {bus};
    for (int quiet = 0; bus_goes_on(bus);) {
        if (has_consumer(&reader) && quiet < QUIET_POLLS) {
            quiet = read_message(&reader) ? 0 : quiet + 1;
            if (!quiet) report_success(bus); // The consumer may have outlived a look that failed.
            continue;
        }
        natsStatus status = look(&reader);
        status == NATS_OK ? report_success(bus)
                          : report_trouble(bus, nats_client_explain(&reader.client, status));
        quiet = 0;
    }
    nats_client_close(&reader.client);
    buffer_free(&reader.assembly.whole);
}
