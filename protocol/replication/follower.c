#include "protocol/replication/follower.h"

enum { UPDATE_OVERHEAD_BYTES = 1 << 10 };

typedef struct Update {
    struct Update *next;
    Follower *follower;
    FeedPosition position;
    bool is_snapshot;
    bool is_end;     // No update, but the place of follower_note_end.
    bool is_current; // It is that place or comes after it, and nothing before it is missing.
    Buffer bytes;
    size_t changes_left;
} Update;

struct Follower {
    const Platform *platform;
    Worlds *worlds;
    Tokens *tokens;
    FeedFilter filter;        // All zeros unless its feed is direct.
    uint32_t refused_version; // The loop's own.
    atomic_bool is_ready;

    Mutex mutex; // Guards the rest, and the updates.
    FollowerStatus status;
    Update *first, *last; // From the oldest that is not wholly applied.
};

Follower *follower_create(const Platform *platform, Worlds *worlds, Tokens *tokens) {
    return memory_duplicate(&(Follower){platform, worlds, tokens}, sizeof(Follower));
}

Follower *follower_create_direct(const Platform *platform, Worlds *worlds, Tokens *tokens,
                                 uint64_t writer, FeedFilter filter) {
    FollowerStatus status = {{writer, 1}, {writer, 1}, .has_seen_end = true};
    return memory_duplicate(&(Follower){platform, worlds, tokens, filter, .status = status},
                            sizeof(Follower));
}

void follower_destroy(Follower *self) {
    assert(!self || !self->first);
    free(self);
}

FollowerStatus follower_status(Follower *self) {
    mutex_lock(&self->mutex);
    FollowerStatus status = self->status;
    mutex_unlock(&self->mutex);
    return status;
}

bool follower_is_ready(const Follower *self) {
    return self->is_ready;
}

static void lose_track(Follower *self, const char *reason) {
    mutex_lock(&self->mutex);
    bool was_lost = self->status.is_lost;
    self->status.is_lost = true;
    mutex_unlock(&self->mutex);
    if (!was_lost) platform_warn(self->platform, "%s; waiting for a snapshot", reason);
}

static void skip_to(Follower *self, uint64_t number) {
    lose_track(self, "a node's feed has a gap");
    mutex_lock(&self->mutex);
    self->status.queued.number = number;
    mutex_unlock(&self->mutex);
}

void follower_note_sent(Follower *self, uint64_t number) {
    if (self->filter.takes && number > follower_status(self).queued.number) skip_to(self, number);
}

void follower_resume(Follower *self) {
    mutex_lock(&self->mutex);
    self->status.is_lost = false;
    mutex_unlock(&self->mutex);
}

// On any thread.
static void finish_change(void *owner, bool is_sound) {
    Update *update = owner;
    Follower *self = update->follower;
    if (!is_sound) lose_track(self, "an update in the feed is damaged");
    mutex_lock(&self->mutex);
    bool was_full = self->status.unapplied_bytes >= MAX_UNAPPLIED_BYTES;
    update->changes_left--;
    while ((update = self->first) && !update->changes_left) {
        self->first = update->next;
        if (!update->is_end) self->status.applied = update->position;
        if (update->is_current && self->status.applied.writer) self->is_ready = true;
        self->status.unapplied_bytes -= update->bytes.size + UPDATE_OVERHEAD_BYTES;
        buffer_free(&update->bytes);
        free(update);
    }
    mutex_unlock(&self->mutex);
    if (was_full) platform_wake_loop(self->platform);
}

// Adds one to changes_left, which the caller gives back with finish_change.
static Update *append(Follower *self, Update given) {
    Update *update = memory_duplicate(&given, sizeof given);
    update->follower = self;
    update->changes_left++;
    mutex_lock(&self->mutex);
    *(self->first ? &self->last->next : &self->first) = update;
    self->last = update;
    self->status.unapplied_bytes += update->bytes.size + UPDATE_OVERHEAD_BYTES;
    self->status.has_seen_end |= update->is_end;
    self->status.is_lost &= !update->is_snapshot || self->filter.takes;
    update->is_current = self->status.has_seen_end && !self->status.is_lost;
    mutex_unlock(&self->mutex);
    return update;
}

void follower_note_end(Follower *self) {
    finish_change(append(self, (Update){.is_end = true}), true);
}

// An update, taken apart. Nothing of it is applied unless all of it has the right form.
typedef struct Contents {
    VECTOR(FeedChange) changes; // Each has a reference to its world.
    VECTOR(TokenEnd) revoked;
    VECTOR(Token *) issued;
    bool is_snapshot;
    bool has_unwanted; // A section, whose tokens are then not wanted either.
} Contents;

static void add_change(Follower *self, Contents *contents, Reader *in, FeedChangeKind kind) {
    char name[WORLD_NAME_SIZE] = "";
    size_t size = 0;
    const char *text = take_list(in, 1, &size);
    if (text && size < sizeof name) memcpy(name, text, size);
    FeedChange change = {.kind = kind, .section = *in};
    if (kind == FEED_SECTION) replica_skip_section(in);
    if (!require(in, world_name_valid(name))) return;
    const FeedFilter *filter = &self->filter;
    if (filter->takes && !filter->takes(filter->self, name, kind, contents->is_snapshot)) {
        contents->has_unwanted |= kind == FEED_SECTION;
        return;
    }
    FeedChange *last = contents->changes.count ? &vector_last(&contents->changes) : NULL;
    if (last && last->kind == FEED_SECTION && kind == FEED_SECTION &&
        strcmp(last->hosted->name, name) == 0) {
        last->more_sections++;
        return;
    }
    change.hosted = worlds_reserve(self->worlds, name);
    vector_push(&contents->changes, change);
}

static bool take_apart(Follower *self, Reader in, uint64_t age_ns, Contents *contents) {
    for (uint32_t left = take_u32(&in); left-- && !in.damaged;)
        add_change(self, contents, &in, FEED_DROP);
    for (uint32_t left = take_u32(&in); left-- && !in.damaged;)
        add_change(self, contents, &in, FEED_SECTION);
    for (uint32_t left = take_u32(&in); left-- && !in.damaged;) {
        uint64_t key = take_u64(&in);
        uint32_t fate = take_u32(&in);
        if (fate == TOKEN_HOLDS) {
            Token *token = token_read(&in, platform_now_ns(self->platform), age_ns);
            token->is_copy = true;
            contents->has_unwanted ? token_release(token) : vector_push(&contents->issued, token);
        } else if (require(&in, key && fate <= TOKEN_FORGOTTEN)) {
            vector_push(&contents->revoked, (TokenEnd){key, (TokenFate)fate});
        }
    }
    return require(&in, in.at == in.end);
}

// What a snapshot does not have is gone: the worlds...
static void add_other_worlds(Follower *self, Contents *contents) {
    Map named = {0};
    vector_each (change, &contents->changes) map_ensure(&named, (uintptr_t)change->hosted);
    WorldList worlds = worlds_list_all(self->worlds);
    vector_each (hosted, &worlds) {
        if (map_find(&named, (uintptr_t)*hosted)) continue;
        vector_push(&contents->changes,
                    (FeedChange){.kind = FEED_ABANDON, .hosted = hosted_retain(*hosted)});
    }
    world_list_free(&worlds);
    map_free(&named);
}

// ...and the tokens, of this world or of all. Those may only have been lost in a restart.
static void add_other_tokens(Follower *self, Contents *contents, const char *world) {
    Map named = {0};
    TokenKeys known = {0};
    vector_each (token, &contents->issued) map_ensure(&named, token_key(*token));
    tokens_list_players(self->tokens, world, &known);
    vector_each (key, &known) {
        if (!map_find(&named, *key))
            vector_push(&contents->revoked, (TokenEnd){*key, TOKEN_FORGOTTEN});
    }
    vector_free(&known);
    map_free(&named);
}

static void add_the_rest(Follower *self, Contents *contents) {
    if (!self->filter.takes) {
        add_other_worlds(self, contents);
        add_other_tokens(self, contents, NULL);
    } else if (contents->changes.count) {
        add_other_tokens(self, contents, vector_last(&contents->changes).hosted->name);
    }
}

static void end_tokens(Follower *self, const Contents *contents) {
    uint64_t soon_ns = platform_now_ns(self->platform) + SECOND_NS;
    vector_each (end, &contents->revoked) {
        Token *token = tokens_find_player(self->tokens, end->key);
        bool has_expired = token && token->expires_ns <= soon_ns;
        LoginChange why = end->fate == TOKEN_FORGOTTEN ? LOGIN_FORGOTTEN : LOGIN_REVOKED;
        if (token && token->is_copy)
            tokens_revoke(self->tokens, end->key, has_expired ? LOGIN_EXPIRED : why);
        token_release(token);
    }
}

// The tokens come last, so that a player's first request finds its entity queued before it.
static void hand_out(Follower *self, Contents *contents, Buffer *bytes, FeedPosition position,
                     bool is_snapshot) {
    Update *update = append(self, (Update){.position = position,
                                           .is_snapshot = is_snapshot,
                                           .bytes = *bytes,
                                           .changes_left = contents->changes.count});
    *bytes = (Buffer){0};
    vector_each (change, &contents->changes) {
        change->is_in_snapshot = is_snapshot;
        change->on_done = finish_change;
        change->owner = update;
        if (change->kind != FEED_DROP) continue;
        replica_post(*change); // Ahead of its players' ends, which are queued there.
        tokens_revoke_world(self->tokens, change->hosted->name, LOGIN_WORLD_DROPPED);
    }
    end_tokens(self, contents);
    vector_each (change, &contents->changes) {
        if (change->kind != FEED_DROP) replica_post(*change);
    }
    vector_each (token, &contents->issued) {
        if ((*token)->is_joined) tokens_share_account(self->tokens, *token);
        tokens_add_player(self->tokens, *token);
    }
    mutex_lock(&self->mutex);
    self->status.queued = position;
    mutex_unlock(&self->mutex);
    finish_change(update, true);
}

static bool follows_on(Follower *self, const UpdateHead *head) {
    if (head->version != FEED_VERSION) {
        if (head->version != self->refused_version) {
            platform_warn(
                self->platform,
                "the feed has version %u, and this worldd reads %d; run the writer's release",
                head->version, FEED_VERSION);
        }
        self->refused_version = head->version;
        return false;
    }
    FollowerStatus status = follower_status(self);
    if (self->filter.takes) {
        bool is_next = !status.is_lost && head->number == status.queued.number + 1;
        if (!is_next) skip_to(self, head->number);
        return is_next;
    }
    if (!status.is_lost && position_reaches(status.queued, head->writer, head->number))
        return false;
    if (head->is_snapshot) return true;
    if (!status.is_lost && position_reaches(status.queued, head->writer, head->number - 1))
        return true;
    lose_track(self, "the feed has a gap");
    return false;
}

bool follower_add(Follower *self, Buffer *bytes, uint64_t age_ns) {
    if (!self->filter.takes && follower_status(self).unapplied_bytes >= MAX_UNAPPLIED_BYTES)
        return false;

    Reader in = reader_of(bytes->bytes, bytes->size);
    UpdateHead head;
    take_into(&in, &head, sizeof head);
    Contents contents = {.is_snapshot = head.is_snapshot};
    bool is_wanted = follows_on(self, &head);
    if (is_wanted && take_apart(self, in, age_ns, &contents)) {
        if (head.is_snapshot) add_the_rest(self, &contents);
        hand_out(self, &contents, bytes, (FeedPosition){head.writer, head.number},
                 head.is_snapshot);
    } else if (is_wanted) {
        lose_track(self, "an update in the feed is damaged");
    }
    vector_each (change, &contents.changes) hosted_release(change->hosted);
    vector_each (token, &contents.issued) token_release(*token);
    vector_free(&contents.changes);
    vector_free(&contents.issued);
    vector_free(&contents.revoked);
    buffer_free(bytes);
    return true;
}
