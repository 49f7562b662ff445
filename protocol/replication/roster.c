// The connections of a replica that its writer knows of. The writer keeps a proxy for each, and
// ends those that a roster leaves out.
#include "protocol/replication/forwarder_internal.h"

static void free_entry(RosterEntry *entry) {
    names_free(&entry->ephemeral_worlds);
    free(entry);
}

void roster_free(Forwarder *self) {
    map_each (entry, &self->roster) free_entry(entry->pointer);
    map_free(&self->roster);
}

void put_caller(Buffer *out, Caller caller) {
    put_u64(out, caller.id);
    put_u64(out, caller.player_key);
}

void roster_send(Forwarder *self, const Map *roster) {
    Buffer out = peer_message_begin(PEER_ROSTER, self->id);
    put_u32(&out, follower_status(self->follower).is_lost);
    put_u32(&out, roster->count);
    map_each (each, roster) put_caller(&out, ((const RosterEntry *)each->pointer)->caller);
    forwarder_post(self, out);
    self->roster_changed = false;
    self->roster_ns = platform_now_ns(self->platform);
}

void forwarder_say_goodbye(Forwarder *self) {
    mutex_lock(&self->mutex);
    if (self->writer) roster_send(self, &(Map){0});
    mutex_unlock(&self->mutex);
}

RosterEntry *roster_add(Forwarder *self, Caller caller) {
    MapEntry *place = map_ensure(&self->roster, caller.id);
    if (!place->pointer) place->pointer = memory_zeroed(1, sizeof(RosterEntry));
    RosterEntry *entry = place->pointer;
    entry->caller = caller;
    return entry;
}

void forwarder_enlist(Forwarder *self, Caller caller, bool if_known) {
    mutex_lock(&self->mutex);
    const RosterEntry *entry = map_get_pointer(&self->roster, caller.id);
    bool is_news = entry ? entry->caller.player_key != caller.player_key : !if_known;
    if (is_news) roster_add(self, caller);
    if (is_news && forwarder_has_writer(self)) {
        Buffer out = peer_message_begin(PEER_LOGIN, self->id);
        put_caller(&out, caller);
        forwarder_post(self, out);
    }
    self->roster_changed |= is_news;
    mutex_unlock(&self->mutex);
    if (is_news) platform_wake_loop(self->platform);
}

static void send_logout(Forwarder *self, uint64_t id) {
    Buffer out = peer_message_begin(PEER_LOGOUT, self->id);
    put_u64(&out, id);
    forwarder_post(self, out);
}

void forwarder_forget(Forwarder *self, uint64_t id) {
    mutex_lock(&self->mutex);
    RosterEntry *entry = map_get_pointer(&self->roster, id);
    if (entry) {
        map_remove(&self->roster, id);
        if (entry->ephemeral_worlds.count) send_logout(self, id);
        if (entry->call_count) forwarder_fail_calls_of(self, entry);
        free_entry(entry);
        self->roster_changed = true;
        platform_wake_loop(self->platform);
    }
    mutex_unlock(&self->mutex);
}

void roster_cut_owners(const Forwarder *self, const char *world) {
    map_each (each, &self->roster) {
        const RosterEntry *entry = each->pointer;
        if (world ? names_contain(&entry->ephemeral_worlds, world) : entry->ephemeral_worlds.count)
            outbox_cut(entry->caller.outbox, END_EPHEMERAL_LOST);
    }
}

void forwarder_note_moved(Forwarder *self, const char *world) {
    mutex_lock(&self->mutex);
    roster_cut_owners(self, world);
    mutex_unlock(&self->mutex);
}
