// Reading the feed, from its oldest message on.
//
// The consumer is an ephemeral one without acknowledgements, the cheapest that JetStream has. It is
// made anew, from the next message wanted, when it drops one or falls silent while there are more.
#include "server/nats/internal.h"

enum { POLL_MS = 250, QUIET_POLLS = 4 };

typedef struct FeedReader {
    Bus *bus;
    NatsClient client;  // Its subscription is the consumer.
    uint64_t delivered; // By this consumer.
    uint64_t sequence;  // Of the last message taken...
    int64_t created;    // ...from the stream that was made at this time.
    uint64_t end;       // Of the stream when it was first seen; zero once that is passed.
    Assembly assembly;
} FeedReader;

static natsStatus make_consumer(FeedReader *reader) {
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
    return js_SubscribeSync(&reader->client.subscription, reader->client.jetstream,
                            bus_subject(bus, "log").text, NULL, &options, NULL);
}

static void take_message(FeedReader *reader, natsMsg *message) {
    Bus *bus = reader->bus;
    jsMsgMetaData *about = NULL;
    bool in_turn = natsMsg_GetMetaData(&about, message) == NATS_OK &&
                   about->Sequence.Consumer == ++reader->delivered;
    if (in_turn) reader->sequence = about->Sequence.Stream;
    int64_t stored_ns = in_turn ? about->Timestamp : 0;
    jsMsgMetaData_Destroy(about);
    if (in_turn && assembly_add(&reader->assembly, natsMsg_GetData(message),
                                (size_t)natsMsg_GetDataLength(message))) {
        while (!mailbox_has_room(&bus->updates, MAILBOX_BYTES, POLL_MS) && bus_goes_on(bus)) {
        }
        bus_tell_loop(bus, &bus->updates,
                      (Parcel){PARCEL_UPDATE, reader->assembly.whole, .stored_ns = stored_ns});
        reader->assembly = (Assembly){0};
    }
    natsMsg_Destroy(message);
    if (!in_turn) nats_client_close(&reader->client);
    if (!reader->end || reader->sequence < reader->end) return;
    reader->end = 0;
    bus_tell_loop(bus, &bus->updates, (Parcel){PARCEL_FEED_END});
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
    jsStreamInfo_Destroy(info);
    if (!has_consumer(reader)) return make_consumer(reader);
    if (replaced || (last > reader->sequence && !read_message(reader)))
        nats_client_close(&reader->client);
    return NATS_OK;
}

void feed_read(void *self) {
    Bus *bus = self;
    FeedReader reader = {bus};
    for (int quiet = 0; bus_goes_on(bus);) {
        if (has_consumer(&reader) && quiet < QUIET_POLLS) {
            quiet = read_message(&reader) ? 0 : quiet + 1;
            continue;
        }
        natsStatus status = look(&reader);
        status == NATS_OK ? report_success(bus) : report_trouble(bus, status);
        quiet = 0;
    }
    nats_client_close(&reader.client);
    buffer_free(&reader.assembly.whole);
}
