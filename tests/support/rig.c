#include "tests/support/rig.h"

#include "core/base/map.h"
#include "protocol/replication/replication.h"

enum { MAX_TURNS = 2000 };

static uint64_t read_clock(void *self) {
    return ((Rig *)self)->now_ns;
}

static uint64_t draw(void *self) {
    return hash_mix(++((Rig *)self)->draws, 1);
}

static bool back_up(void *self, Buffer *copy, wd_error *error) {
    (void)error;
    vector_each (item, &((Rig *)self)->records) {
        buffer_append(copy, item->record.bytes, item->record.size);
    }
    return true;
}

bool rig_restart(Rig *rig) {
    if (rig->hub) hub_destroy(rig->hub);
    rig->hub = hub_create((HubHost){rig, read_clock, draw, back_up}, &rig->limits, 0);
    Buffer problem = {0};
    bool sound = true;
    if (rig->stored) persistence_enable(rig->hub);
    vector_each (item, &rig->records) {
        sound = sound && persistence_restore(rig->hub, item->world, item->record.bytes,
                                             item->record.size, &problem);
    }
    sound = sound && (!rig->stored || persistence_finish_restoring(rig->hub, &problem));
    buffer_free(&problem);
    if (!sound) return false;
    hub_ensure_main(rig->hub);
    rig_commit(rig, NULL);
    return true;
}

Rig *rig_create(const HubLimits *limits, bool stored) {
    Rig *rig = memory_allocate(sizeof *rig);
    *rig = (Rig){.limits = limits ? *limits : HUB_USUAL_LIMITS, .now_ns = 1, .stored = stored};
    rig_restart(rig);
    return rig;
}

static void publish(void *self, Buffer update, bool is_snapshot) {
    (void)is_snapshot;
    vector_push(&((Rig *)self)->mail, (Mail){true, update});
}

static void post(void *self, uint64_t to, Buffer letter) {
    (void)to;
    vector_push(&((Rig *)self)->mail, (Mail){false, letter});
}

Rig *rig_add_replica(Rig *rig) {
    enum { HISTORY_BYTES = 256 << 10 };
    Rig *replica = rig->partner = memory_allocate(sizeof *replica);
    *replica = (Rig){.limits = rig->limits, .now_ns = 1, .draws = 1 << 30, .partner = rig};
    replica->hub = hub_create((HubHost){replica, read_clock, draw}, &rig->limits, 0);
    replication_start_writer(rig->hub, (Carrier){rig, publish, post}, 1, HISTORY_BYTES);
    replication_start_replica(replica->hub, (Carrier){replica, publish, post}, 2);
    publisher_set_connected(rig->hub, true);
    follower_note_end(replica->hub);
    rig_settle(rig);
    return replica;
}

static void destroy(Rig *rig) {
    hub_destroy(rig->hub);
    vector_each (item, &rig->records) buffer_free(&item->record);
    vector_each (mail, &rig->mail) buffer_free(&mail->bytes);
    vector_free(&rig->records);
    vector_free(&rig->mail);
    free(rig);
}

void rig_destroy(Rig *rig) {
    if (rig->partner) destroy(rig->partner);
    destroy(rig);
}

// False if there was nothing that could be delivered.
static bool deliver(Rig *rig) {
    Hub *other = rig->partner->hub;
    vector_each (mail, &rig->mail) {
        Buffer bytes = mail->bytes;
        if (!mail->is_update) {
            replication_receive(other, bytes.bytes, bytes.size);
        } else if (rig->feed_stalled) {
            continue;
        } else if (follower_apply(other, bytes.bytes, bytes.size, 0)) {
            publisher_confirm(rig->hub);
        } else {
            return false;
        }
        buffer_free(&bytes);
        vector_erase(&rig->mail, (size_t)(mail - rig->mail.items), 1);
        return true;
    }
    return false;
}

static void work(const Rig *rig) {
    for (size_t turn = 0; turn < MAX_TURNS && hub_work(rig->hub) == 0; turn++) {
    }
}

void rig_settle(Rig *rig) {
    do {
        work(rig);
        if (rig->partner) work(rig->partner);
    } while (rig->partner && (deliver(rig) || deliver(rig->partner)));
}

void rig_pass_time(Rig *rig, uint64_t ms) {
    rig->now_ns += ms * 1000000;
    if (rig->partner) rig->partner->now_ns = rig->now_ns;
    rig_settle(rig);
}

static void store(Rig *rig, const CommitItem *item) {
    for (size_t index = rig->records.count; item->use != RECORD_APPEND && index--;) {
        if (strcmp(rig->records.items[index].world, item->world) != 0) continue;
        buffer_free(&rig->records.items[index].record);
        vector_erase(&rig->records, index, 1);
    }
    if (item->use == RECORD_DROP) return;
    CommitItem copy = *item;
    copy.record.bytes = memory_duplicate(item->record.bytes, item->record.size);
    vector_push(&rig->records, copy);
}

void rig_commit(Rig *rig, const char *problem) {
    const Commit *commit = rig->stored ? persistence_take(rig->hub, true) : NULL;
    if (!commit) return;
    vector_each (item, &commit->items) {
        if (!problem) store(rig, item);
    }
    persistence_finish(rig->hub, problem);
}

static bool receive(void *self, const char *bytes, size_t size) {
    Peer *peer = self;
    buffer_append(peer->stalled ? &peer->queue : &peer->inbox, bytes, size);
    return !peer->stalled;
}

static void wake(void *self) {
    (void)self;
}

static void close_link(void *self, const char *reason) {
    buffer_format(&((Peer *)self)->inbox, "{\"closed\":\"%s\"}\n", reason);
}

void peer_connect(Peer *peer, Rig *rig) {
    *peer = (Peer){session_create(rig->hub, (Link){peer, receive, wake, close_link, true})};
}

void peer_disconnect(Peer *peer) {
    if (peer->session) session_destroy(peer->session);
    buffer_free(&peer->inbox);
    buffer_free(&peer->queue);
    *peer = (Peer){0};
}

void peer_send(Peer *peer, const char *message, size_t size) {
    char *copy = memory_text(message, size);
    session_receive(peer->session, copy, size);
    free(copy);
}

void peer_drain(Peer *peer) {
    peer->stalled = false;
    buffer_append(&peer->inbox, peer->queue.bytes, peer->queue.size);
    peer->queue.size = 0;
    session_drained(peer->session);
}
