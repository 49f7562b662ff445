// The loop's side of the bus.
#include <stdio.h>

#include "server/nats/internal.h"

#define DELIVER_NS 5000000       // Of handing updates over, before clients are served.
#define START_NS (5 * SECOND_NS) // The daemon waits no longer for the first attempts.

Subject bus_subject(const Bus *bus, const char *last) {
    Subject subject;
    snprintf(subject.text, sizeof subject.text, "worldd.%s.%s", bus->options->feed, last);
    return subject;
}

void bus_tell_loop(Bus *bus, Mailbox *mailbox, Parcel parcel) {
    mailbox_put(mailbox, parcel);
    uv_async_send(&bus->bell);
}

void bus_note_first_attempt(Bus *bus) {
    bus->first_attempts++;
    bell_ring(&bus->attempted);
}

// The publisher calls this with its lock held, so the pieces of two updates never mix.
static void publish(void *self, Buffer *pieces, size_t count, bool is_snapshot) {
    Bus *bus = self;
    for (size_t index = 0; index < count; index++) {
        ParcelKind kind = index + 1 < count ? PARCEL_PIECE
                          : is_snapshot     ? PARCEL_SNAPSHOT
                                            : PARCEL_UPDATE;
        mailbox_put(&bus->to_feed, (Parcel){kind, pieces[index]});
    }
}

static void post(void *self, uint64_t to, Buffer message) {
    Bus *bus = self;
    if (mailbox_has_room(&bus->to_post, POST_BYTES, 0)) {
        mailbox_put(&bus->to_post, (Parcel){PARCEL_PEER_MESSAGE, message, to});
    } else {
        buffer_free(&message);
    }
}

static uint64_t age_ns(const Parcel *update) {
    return (uint64_t)((int64_t)uv_hrtime() - update->stored_ns);
}

static void set_feed_error(const Services *services, const char *error) {
    if (services->publisher) publisher_set_feed_error(services->publisher, error);
    char text[FEED_ERROR_SIZE + 64] = "";
    if (*error) snprintf(text, sizeof text, "this replica cannot read the feed: %s", error);
    if (services->forwarder) forwarder_set_error(services->forwarder, text);
}

static void hand_answer_over(Cluster *cluster, const Buffer *bytes) {
    LogAnswer answer;
    memcpy(&answer, bytes->bytes, sizeof answer);
    cluster_take_answer(cluster, &answer, bytes->bytes + sizeof answer,
                        bytes->size - sizeof answer);
}

// False if the hub cannot take it yet.
static bool hand_over(Bus *bus, Parcel *parcel) {
    const Services *services = hub_services(bus->hub);
    Buffer *bytes = &parcel->bytes;
    switch (parcel->kind) {
    case PARCEL_PEER_MESSAGE: hub_receive_from_peer(bus->hub, bytes->bytes, bytes->size); break;
    case PARCEL_CONFIRMED: publisher_confirm(services->publisher); break;
    case PARCEL_FEED_LOST: publisher_start_over(services->publisher); break;
    case PARCEL_SNAPSHOT_LOST: publisher_request_snapshot(services->publisher); break;
    case PARCEL_FEED_ERROR: set_feed_error(services, buffer_string(bytes)); break;
    case PARCEL_LOG_ANSWER: hand_answer_over(services->cluster, bytes); break;
    case PARCEL_FEED_END: follower_note_end(services->follower); break;
    default:
        if (!follower_add(services->follower, bytes, age_ns(parcel))) return false;
    }
    buffer_free(&parcel->bytes);
    parcel->kind = PARCEL_NONE;
    return true;
}

static void deliver_from(Bus *bus, Mailbox *mailbox, Parcel *parcel) {
    for (uint64_t end_ns = uv_hrtime() + DELIVER_NS; uv_hrtime() < end_ns;) {
        if (!parcel->kind) *parcel = mailbox_take(mailbox, 0);
        if (!parcel->kind || !hand_over(bus, parcel)) return;
    }
    uv_async_send(&bus->bell);
}

void bus_deliver(Bus *bus) {
    if (bus->failed) {
        uv_stop(bus->bell.loop);
        uv_async_send(&bus->bell); // So that this turn does not wait.
        return;
    }
    Publisher *publisher = hub_services(bus->hub)->publisher;
    if (publisher) {
        publisher_set_connected(publisher, bus->reaches_feed);
        publisher_set_capacity(publisher, bus->room_bytes);
    }
    deliver_from(bus, &bus->notices, &(Parcel){0});
    deliver_from(bus, &bus->updates, &bus->held);
}

Bus *bus_start(uv_loop_t *loop, Hub *hub, const BusOptions *options) {
    Bus *bus = memory_zeroed(1, sizeof *bus);
    bus->options = options;
    bus->hub = hub;
    bus->id = platform_random(hub_services(hub)->platform) | 1;
    snprintf(bus->stream, sizeof bus->stream, "worldd-%s%s", options->feed,
             options->cluster ? "_worlds" : "");
    bus->room_bytes = SIZE_MAX;
    bell_init(&bus->attempted);
    mailbox_init(&bus->to_feed);
    mailbox_init(&bus->to_post);
    mailbox_init(&bus->updates);
    mailbox_init(&bus->notices);
    ReplicationTransport transport = {bus, publish, post};
    if (options->publish) hub_become_writer(hub, transport, bus->id, options->history_bytes);
    if (options->replica_of) hub_become_replica(hub, transport, bus->id);
    if (options->cluster)
        hub_become_node(hub, transport, cluster_log_transport(bus), bus->id, options->node);
    uv_thread_cb run_feed = options->publish   ? feed_write
                            : options->cluster ? cluster_log_run
                                               : feed_read;
    if (nats_Open(-1) || uv_async_init(loop, &bus->bell, NULL)) memory_exhausted(sizeof *bus);
    thread_start(&bus->feed_thread, "feed", run_feed, bus);
    thread_start(&bus->post_thread, "peers", peers_post, bus);
    uint64_t until_ns = uv_hrtime() + START_NS;
    while (bus->first_attempts < 2 && uv_hrtime() < until_ns) bell_wait(&bus->attempted, until_ns);
    return bus;
}

bool bus_has_failed(const Bus *bus) {
    return bus->failed;
}

void bus_stop(Bus *bus) {
    bus->stopping = true;
    mailbox_close(&bus->to_feed);
    mailbox_close(&bus->to_post);
    mailbox_close(&bus->updates);
    mailbox_close(&bus->notices);
    thread_join(&bus->feed_thread);
    thread_join(&bus->post_thread);
    nats_CloseAndWait(REQUEST_MS); // For its threads, which call back into the bus.
}

void bus_destroy(Bus *bus) {
    if (!bus) return;
    mailbox_free(&bus->to_feed);
    mailbox_free(&bus->to_post);
    mailbox_free(&bus->updates);
    mailbox_free(&bus->notices);
    buffer_free(&bus->held.bytes);
    peers_free(bus);
    free(bus);
}
