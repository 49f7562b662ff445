// The loop's side of the bus.
#include <stdio.h>

#include "protocol/replication/replication.h"
#include "protocol/rpc/state.h"
#include "server/nats/internal.h"

#define TURN_NS 5000000 // Of applying updates, before clients are served.

Subject bus_subject(const Bus *bus, const char *last) {
    Subject subject;
    snprintf(subject.text, sizeof subject.text, "worldd.%s.%s", bus->options->feed, last);
    return subject;
}

void bus_tell_loop(Bus *bus, Mailbox *mailbox, Parcel parcel) {
    mailbox_put(mailbox, parcel);
    uv_async_send(&bus->bell);
}

static void publish(void *self, Buffer update, bool is_snapshot) {
    Bus *bus = self;
    update.bytes = memory_resize(update.bytes, update.capacity = update.size);
    mailbox_put(&bus->to_feed, (Parcel){is_snapshot ? PARCEL_SNAPSHOT : PARCEL_UPDATE, update});
}

static void post(void *self, uint64_t to, Buffer letter) {
    Bus *bus = self;
    if (mailbox_has_room(&bus->to_post, MAILBOX_BYTES, 0)) {
        mailbox_put(&bus->to_post, (Parcel){PARCEL_LETTER, letter, to});
    } else {
        buffer_free(&letter);
    }
}

static uint64_t age_ns(const Parcel *update) {
    int64_t now_ns = nats_NowInNanoSeconds();
    return (uint64_t)(now_ns - MIN(now_ns, update->stored_ns));
}

// False if the hub cannot take it yet.
static bool hand_over(Bus *bus, Parcel *parcel) {
    const Buffer *bytes = &parcel->bytes;
    switch (parcel->kind) {
    case PARCEL_LETTER: replication_receive(bus->hub, bytes->bytes, bytes->size); break;
    case PARCEL_CONFIRMED: publisher_confirm(bus->hub); break;
    case PARCEL_FEED_LOST: publisher_start_over(bus->hub); break;
    case PARCEL_SNAPSHOT_LOST: publisher_request_snapshot(bus->hub); break;
    case PARCEL_FEED_END: follower_note_end(bus->hub); break;
    default:
        if (!follower_apply(bus->hub, bytes->bytes, bytes->size, age_ns(parcel))) return false;
    }
    buffer_free(&parcel->bytes);
    parcel->kind = PARCEL_NONE;
    return true;
}

static void deliver_from(Bus *bus, Mailbox *mailbox, Parcel *parcel) {
    for (uint64_t end_ns = uv_hrtime() + TURN_NS; uv_hrtime() < end_ns;) {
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
    if (bus->options->publish) publisher_set_connected(bus->hub, bus->reaches_feed);
    deliver_from(bus, &bus->notices, &(Parcel){0});
    deliver_from(bus, &bus->updates, &bus->held);
}

Bus *bus_start(uv_loop_t *loop, Hub *hub, const BusOptions *options) {
    Bus *bus = memory_zeroed(1, sizeof *bus);
    bus->options = options;
    bus->hub = hub;
    bus->id = hub->host.random(hub->host.self) | 1;
    snprintf(bus->stream, sizeof bus->stream, "worldd-%s", options->feed);
    mailbox_init(&bus->to_feed);
    mailbox_init(&bus->to_post);
    mailbox_init(&bus->updates);
    mailbox_init(&bus->notices);
    Carrier carrier = {bus, publish, post};
    if (options->publish) replication_start_writer(hub, carrier, bus->id, options->history_bytes);
    if (options->replica_of) replication_start_replica(hub, carrier, bus->id);
    if (nats_Open(-1) || uv_mutex_init(&bus->assemblies_mutex) ||
        uv_async_init(loop, &bus->bell, NULL) || uv_sem_init(&bus->first_verdict, 0) ||
        uv_thread_create(&bus->feed_thread, options->publish ? feed_write : feed_read, bus) ||
        uv_thread_create(&bus->post_thread, letters_post, bus)) {
        memory_exhausted(sizeof *bus);
    }
    uv_sem_wait(&bus->first_verdict);
    uv_sem_wait(&bus->first_verdict);
    return bus;
}

bool bus_has_failed(const Bus *bus) {
    return bus->failed;
}

void bus_stop(Bus *bus) {
    replication_stop(bus->hub);
    bus->stopping = true;
    mailbox_close(&bus->to_feed);
    mailbox_close(&bus->to_post);
    mailbox_close(&bus->updates);
    mailbox_close(&bus->notices);
    uv_thread_join(&bus->feed_thread);
    uv_thread_join(&bus->post_thread);
    nats_CloseAndWait(REQUEST_MS); // For its threads, which call back into the bus.
}

void bus_destroy(Bus *bus) {
    if (!bus) return;
    mailbox_free(&bus->to_feed);
    mailbox_free(&bus->to_post);
    mailbox_free(&bus->updates);
    mailbox_free(&bus->notices);
    buffer_free(&bus->held.bytes);
    letters_free(bus);
    uv_mutex_destroy(&bus->assemblies_mutex);
    uv_sem_destroy(&bus->first_verdict);
    free(bus);
}
