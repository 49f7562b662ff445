#include "protocol/replication/publisher.h"

#include <stdio.h>

#include "protocol/replication/peer_message.h"

#define REQUESTED_SNAPSHOT_NS (5 * SECOND_NS)
#define SLOW_NS (SECOND_NS / 2) // For an update to be confirmed.

enum {
    MAX_UNCONFIRMED = 4096,
    MAX_UNCONFIRMED_WHEN_SLOW = 32,   // More would only add to the lag; ticks are merged instead.
    MAX_UNCONFIRMED_BYTES = 64 << 20, // And as much in differences that wait for a snapshot.
    MAX_NOTES = 1 << 16, // Of drops and revocations. Beyond that, a snapshot says it all.
    UPDATE_OVERHEAD_BYTES = 1 << 10, // What an update costs a new replica, besides its size.
    LEAST_HISTORY_BYTES = 64 << 10,  // However little room the feed has.
};

typedef struct Unconfirmed {
    size_t bytes;
    uint64_t published_ns;
} Unconfirmed;

// Lock it before the registries of tokens and worlds.
struct Publisher {
    const Platform *platform;
    Worlds *worlds;
    Tokens *tokens;
    ReplicationTransport transport;
    uint64_t id;
    size_t history_bytes;
    uint64_t to; // Zero unless its feed is direct.
    atomic_size_t references;
    atomic_bool connected;
    atomic_size_t capacity_bytes;

    Mutex mutex; // Guards the rest. The atomic ones may be read without it.
    atomic_bool has_room;
    uint64_t number; // Of the latest update.
    VECTOR(FeedMember *) members;
    size_t owing_count; // Of those that owe tokens.
    Names dropped;
    VECTOR(TokenEnd) revoked;
    VECTOR(Unconfirmed) unconfirmed;
    size_t unconfirmed_bytes;
    char error[FEED_ERROR_SIZE];
    uint64_t stopped_ns; // When that began.

    bool starting_over; // Nothing is published but a snapshot, with a number of its own.
    bool snapshot_requested;
    _Atomic uint64_t round; // Of the snapshot that is being gathered, or zero.
    uint64_t last_round;
    size_t missing_count;  // Of members that have not joined it.
    size_t gathered_bytes; // Of its differences.
    size_t snapshot_bytes, log_bytes;
    uint64_t snapshot_ns;
};

Publisher *publisher_create(const Platform *platform, Worlds *worlds, Tokens *tokens,
                            ReplicationTransport transport, uint64_t id, size_t history_bytes) {
    return memory_duplicate(&(Publisher){platform, worlds, tokens, transport, id, history_bytes,
                                         .references = 1, .capacity_bytes = SIZE_MAX,
                                         .starting_over = true},
                            sizeof(Publisher));
}

Publisher *publisher_create_direct(const Platform *platform, Worlds *worlds, Tokens *tokens,
                                   ReplicationTransport transport, uint64_t id, uint64_t to,
                                   uint64_t number) {
    return memory_duplicate(&(Publisher){platform, worlds, tokens, transport, id, .to = to,
                                         .references = 1, .has_room = true, .number = number},
                            sizeof(Publisher));
}

Publisher *publisher_retain(Publisher *self) {
    self->references++;
    return self;
}

void publisher_release(Publisher *self) {
    if (!self || --self->references) return;
    assert(!self->members.count);
    vector_free(&self->members);
    names_free(&self->dropped);
    vector_free(&self->revoked);
    vector_free(&self->unconfirmed);
    free(self);
}

static bool transport_has_room(const Publisher *self) {
    size_t count = self->unconfirmed.count;
    bool is_slow =
        count >= MAX_UNCONFIRMED_WHEN_SLOW &&
        platform_now_ns(self->platform) - self->unconfirmed.items[0].published_ns > SLOW_NS;
    return !is_slow && count < MAX_UNCONFIRMED && self->unconfirmed_bytes < MAX_UNCONFIRMED_BYTES;
}

static void unlock(Publisher *self) {
    bool has_room = transport_has_room(self) && self->gathered_bytes < MAX_UNCONFIRMED_BYTES &&
                    (self->round || !self->starting_over);
    bool had_room = self->has_room;
    self->has_room = has_room;
    mutex_unlock(&self->mutex);
    if (has_room && !had_room) worlds_wake_all(self->worlds);
}

// Writing updates.

static Buffer begin_update(Publisher *self, bool is_snapshot, size_t section_count) {
    Buffer out = {0};
    buffer_append(&out, &(UpdateHead){FEED_VERSION, is_snapshot, self->id, self->number},
                  sizeof(UpdateHead));
    put_names(&out, &self->dropped);
    put_u32(&out, section_count);
    return out;
}

// A token is looked up only now, so one that was revoked since it was issued cannot come back.
static void put_player(Buffer *out, Publisher *self, uint64_t key, TokenFate if_gone) {
    Token *token = tokens_find_player(self->tokens, key);
    put_u64(out, key);
    put_u32(out, token ? TOKEN_HOLDS : if_gone);
    if (token) token_write(out, token, platform_now_ns(self->platform));
    token_release(token);
}

static void put_players(Buffer *out, Publisher *self, const TokenKeys *keys) {
    vector_each (key, keys) put_player(out, self, *key, TOKEN_REVOKED);
}

static void post_update(Publisher *self, Buffer *pieces, size_t count) {
    Buffer out = peer_message_begin(PEER_UPDATE, self->id);
    for (Buffer *piece = pieces; piece < pieces + count; piece++) {
        buffer_append(&out, piece->bytes, piece->size);
        buffer_free(piece);
    }
    self->transport.post(self->transport.self, self->to, out);
}

// Returns its size.
static size_t send_update(Publisher *self, Buffer *pieces, size_t count, bool is_snapshot) {
    size_t bytes = 0;
    for (size_t index = 0; index < count; index++) bytes += pieces[index].size;
    vector_push(&self->unconfirmed, (Unconfirmed){bytes, platform_now_ns(self->platform)});
    self->unconfirmed_bytes += bytes;
    self->to ? post_update(self, pieces, count)
             : self->transport.publish(self->transport.self, pieces, count, is_snapshot);
    return bytes;
}

// The section may be empty.
static void publish_section(Publisher *self, Buffer section, const TokenKeys *issued,
                            bool is_first) {
    self->number++;
    Buffer pieces[] = {begin_update(self, is_first, section.size > 0), section, {0}};
    put_u32(&pieces[2], self->revoked.count + issued->count);
    vector_each (end, &self->revoked) put_player(&pieces[2], self, end->key, end->fate);
    put_players(&pieces[2], self, issued);
    names_free(&self->dropped);
    vector_free(&self->revoked);
    self->log_bytes += send_update(self, pieces, COUNT_OF(pieces), false) + UPDATE_OVERHEAD_BYTES;
}

static void publish_notes(Publisher *self) {
    if (self->dropped.count || self->revoked.count)
        publish_section(self, (Buffer){0}, &(TokenKeys){0}, false);
}

static void publish_snapshot(Publisher *self) {
    if (!self->starting_over) publish_notes(self);
    self->number += self->starting_over;
    VECTOR(Buffer) pieces = {0};
    vector_push(&pieces, (Buffer){0});
    vector_each (each, &self->members) {
        FeedMember *member = *each;
        vector_each (section, &member->sections) vector_push(&pieces, *section);
        vector_free(&member->sections);
        member->is_published = true;
    }
    pieces.items[0] = begin_update(self, true, pieces.count - 1);
    TokenKeys all = {0};
    Buffer players = {0};
    tokens_list_players(self->tokens, NULL, &all);
    put_u32(&players, all.count);
    put_players(&players, self, &all);
    vector_push(&pieces, players);

    self->snapshot_bytes = send_update(self, pieces.items, pieces.count, true);
    self->snapshot_ns = platform_now_ns(self->platform);
    self->starting_over = self->snapshot_requested = false;
    self->round = self->log_bytes = self->gathered_bytes = 0;
    names_free(&self->dropped);
    vector_free(&self->revoked);
    vector_free(&pieces);
    vector_free(&all);
}

// Worlds.

static bool has_joined(const Publisher *self, const FeedMember *member) {
    return self->round && member->round == self->round;
}

static void set_owes_tokens(Publisher *self, FeedMember *member, bool owes) {
    self->owing_count += (size_t)owes - member->owes_tokens;
    member->owes_tokens = owes;
}

static void bound_notes(Publisher *self) {
    if (self->dropped.count + self->revoked.count <= MAX_NOTES) return;
    names_free(&self->dropped);
    vector_free(&self->revoked);
    self->starting_over = !self->to;
    self->number += self->to != 0; // At a gap, the follower of a direct feed starts it over.
}

void publisher_add_member(Publisher *self, FeedMember *member) {
    mutex_lock(&self->mutex);
    vector_push(&self->members, member);
    self->missing_count += self->round != 0;
    unlock(self);
}

void publisher_remove_member(Publisher *self, FeedMember *member, bool was_dropped) {
    mutex_lock(&self->mutex);
    vector_remove(&self->members, member);
    vector_each (section, &member->sections) buffer_free(section);
    vector_free(&member->sections);
    set_owes_tokens(self, member, false);
    if (was_dropped && member->is_published)
        vector_push(&self->dropped, memory_duplicate_text(member->name));
    bound_notes(self);
    // A snapshot without a world that is closed only because the daemon stops would drop it.
    if (was_dropped && self->round && !has_joined(self, member) && --self->missing_count == 0)
        publish_snapshot(self);
    unlock(self);
    platform_wake_loop(self->platform);
}

void publisher_note_issued(Publisher *self, FeedMember *member) {
    mutex_lock(&self->mutex);
    set_owes_tokens(self, member, true);
    unlock(self);
}

void publisher_note_revoked(Publisher *self, TokenEnd end) {
    mutex_lock(&self->mutex);
    vector_push(&self->revoked, end);
    bound_notes(self);
    unlock(self);
    platform_wake_loop(self->platform);
}

bool publisher_has_room(const Publisher *self) {
    return self->has_room;
}

bool publisher_wants_snapshot_of(const Publisher *self, const FeedMember *member) {
    uint64_t round = self->round;
    return round && member->round != round;
}

void publisher_add_update(Publisher *self, FeedMember *member, Buffer section,
                          const TokenKeys *issued) {
    mutex_lock(&self->mutex);
    if (has_joined(self, member)) {
        vector_push(&member->sections, (Buffer){memory_duplicate(section.bytes, section.size),
                                                section.size, section.size});
        self->gathered_bytes += section.size;
    }
    if (self->starting_over) {
        buffer_free(&section); // The snapshot will hold it.
    } else {
        publish_section(self, section, issued, false);
        member->is_published = true;
    }
    set_owes_tokens(self, member, false);
    unlock(self);
}

void publisher_add_snapshot(Publisher *self, FeedMember *member, Buffer section) {
    mutex_lock(&self->mutex);
    assert(self->round && !has_joined(self, member) && !member->sections.count);
    member->round = self->round;
    vector_push(&member->sections, section);
    if (--self->missing_count == 0) publish_snapshot(self);
    unlock(self);
}

void publisher_add_first(Publisher *self, FeedMember *member, Buffer section) {
    TokenKeys all = {0};
    tokens_list_players(self->tokens, member->name, &all);
    mutex_lock(&self->mutex);
    publish_notes(self);
    publish_section(self, section, &all, true);
    member->is_published = true;
    set_owes_tokens(self, member, false);
    unlock(self);
    vector_free(&all);
}

// The loop and the transport.

// At its fullest the feed holds three snapshots, and this twice between them.
static size_t bytes_between_snapshots(const Publisher *self) {
    size_t wanted = MAX(self->history_bytes, 4 * self->snapshot_bytes),
           least = MAX(self->snapshot_bytes, LEAST_HISTORY_BYTES), share = self->capacity_bytes / 8;
    return MIN(wanted, MAX(share, least));
}

static bool wants_snapshot(const Publisher *self) {
    return self->starting_over || self->log_bytes > bytes_between_snapshots(self) ||
           (self->snapshot_requested &&
            platform_now_ns(self->platform) - self->snapshot_ns >= REQUESTED_SNAPSHOT_NS);
}

void publisher_work(Publisher *self) {
    publisher_flush(self);
    mutex_lock(&self->mutex);
    bool starts = !self->to && !self->round && transport_has_room(self) && wants_snapshot(self);
    if (starts) {
        self->round = ++self->last_round;
        self->missing_count = self->members.count;
        if (!self->missing_count) publish_snapshot(self);
    }
    unlock(self);
    if (starts) worlds_wake_all(self->worlds);
}

uint64_t publisher_flush(Publisher *self) {
    mutex_lock(&self->mutex);
    bool can_publish = !self->starting_over && transport_has_room(self);
    if (can_publish) publish_notes(self);
    uint64_t number = can_publish && !self->owing_count ? self->number : 0;
    unlock(self);
    return number;
}

uint64_t publisher_latest(Publisher *self) {
    mutex_lock(&self->mutex);
    uint64_t number = self->number + self->starting_over;
    unlock(self);
    return number;
}

void publisher_request_snapshot(Publisher *self) {
    mutex_lock(&self->mutex);
    self->snapshot_requested = true;
    unlock(self);
}

void publisher_start_over(Publisher *self) {
    mutex_lock(&self->mutex);
    self->starting_over = true;
    unlock(self);
}

static void confirm(Publisher *self, size_t count) {
    for (size_t index = 0; index < count; index++)
        self->unconfirmed_bytes -= self->unconfirmed.items[index].bytes;
    if (count) vector_erase(&self->unconfirmed, 0, count);
}

void publisher_confirm(Publisher *self) {
    mutex_lock(&self->mutex);
    confirm(self, 1);
    unlock(self);
}

void publisher_confirm_through(Publisher *self, uint64_t number) {
    mutex_lock(&self->mutex);
    size_t later_count = self->number - MIN(number, self->number);
    confirm(self, self->unconfirmed.count - MIN(later_count, self->unconfirmed.count));
    unlock(self);
}

void publisher_set_connected(Publisher *self, bool connected) {
    self->connected = connected;
}

void publisher_set_feed_error(Publisher *self, const char *error) {
    mutex_lock(&self->mutex);
    if (!*self->error) self->stopped_ns = platform_now_ns(self->platform);
    snprintf(self->error, sizeof self->error, "%s", error);
    unlock(self);
}

void publisher_set_capacity(Publisher *self, size_t bytes) {
    self->capacity_bytes = bytes;
}

ReplicationStatus publisher_status(Publisher *self) {
    mutex_lock(&self->mutex);
    uint64_t now_ns = platform_now_ns(self->platform);
    uint64_t since_ns = self->unconfirmed.count ? self->unconfirmed.items[0].published_ns : now_ns;
    if (*self->error) since_ns = MIN(since_ns, self->stopped_ns);
    ReplicationStatus status = {"writer", true, self->connected && !*self->error,
                                (double)(now_ns - since_ns) / 1e6};
    if (*self->error)
        snprintf(status.error, sizeof status.error, "the feed has stopped: %s", self->error);
    unlock(self);
    return status;
}
