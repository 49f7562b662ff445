#include "protocol/past/track.h"

#include "core/base/timestamp.h"
#include "protocol/codec/encode.h"

enum { SLICE_VISITS = 500000, MAX_GAPS = 1000 };

// A component, by its name, since ids and definitions may change on the way.
typedef struct Followed {
    char *name;
    wd_component id; // Zero while there is none of that name.
    bool was_met;
    Buffer text; // Its last value. Empty while the entity lacks it, or hides it.
} Followed;

struct Track {
    TrackRequest request;
    const Policy *policy;
    Visibility sees;
    Replay *replay;
    wd_entity key; // The entity's id in that world.
    uint64_t since, until;
    VECTOR(Followed) followed;
    uint64_t schema_version;
    Stamp cursor;     // Of the tick before.
    bool was_visible; // Alive then, and known to the caller.
    Buffer changes, gaps, members, value;
    size_t count, gap_count;
    uint64_t next;
    bool is_done;   // With the changes.
    Replay *search; // See search_on.
};

static Followed *find_followed(const Track *self, const char *name) {
    vector_each (each, &self->followed) {
        if (strcmp(each->name, name) == 0) return each;
    }
    return NULL;
}

static void follow(Track *self, const char *name) {
    if (!find_followed(self, name) && visibility_has_component(&self->sees, name))
        vector_push(&self->followed, (Followed){memory_duplicate_text(name)});
}

bool track_has_met(const Track *self, const char *name) {
    const Followed *followed = find_followed(self, name);
    return followed && followed->was_met;
}

static void follow_schema(Track *self, const wd_world *world) {
    if (self->schema_version == world_schema_version(world)) return;
    self->schema_version = world_schema_version(world);
    for (wd_component id = WD_NAME; !self->request.components && id < world_component_end(world);
         id++) {
        if (world_schema(world, id)) follow(self, wd_component_name(world, id));
    }
    vector_each (each, &self->followed) {
        each->id = wd_component_find(world, each->name);
        each->was_met |= each->id != 0;
    }
}

static void put_member(Track *self, const Followed *followed) {
    write_key(&self->members, followed->name);
    followed->text.size ? buffer_append(&self->members, followed->text.bytes, followed->text.size)
                        : buffer_text(&self->members, "null");
}

// `location` is NULL if the caller does not know of the entity now. A snapshot does not say what
// was written, so after one the values are compared.
static void look_at(Track *self, Followed *followed, const Location *location, Step step,
                    bool tells_all) {
    wd_world *world = self->replay->world;
    if (!location || !followed->id ||
        !sight_shows(self->sees.sight, world, self->key, followed->id)) {
        bool is_lost = followed->text.size;
        followed->text.size = 0;
        // The first change tells only what it has.
        if (is_lost && (self->count || !location)) put_member(self, followed);
        return;
    }
    if (!tells_all && followed->text.size && step == STEP_CHANGED &&
        !entity_written_since(world, world_table(world, location), location, followed->id,
                              self->cursor))
        return;
    Buffer value = self->value, before = followed->text;
    value.size = 0;
    encode_value(&(Encoder){&value, EXACT}, world_schema(world, followed->id),
                 world_value(world, location, followed->id));
    followed->text = value;
    self->value = before;
    if (tells_all || step == STEP_CHANGED || value.size != before.size ||
        memcmp(value.bytes, before.bytes, value.size) != 0)
        put_member(self, followed);
}

// As a stream would.
static bool knows_despawn(const Track *self) {
    if (!visibility_hides_entities(&self->sees)) return true;
    wd_query *query = query_new(self->replay->world, "history");
    bool knows = query_restrict(query, &self->sees) == WD_OK && query_prepare(query) == WD_OK &&
                 query_knows_despawn(query, self->key);
    wd_query_destroy(query);
    return knows;
}

static void add_change(Track *self, bool is_despawn) {
    TickTime now = self->replay->now;
    Buffer *out = &self->changes;
    if (self->count == self->request.limit ||
        (self->count && out->size + self->members.size > self->request.most_bytes)) {
        self->next = now.tick;
        self->is_done = true;
        return;
    }
    buffer_text(out, self->count++ ? ",{" : "{");
    write_natural_member(out, "tick", now.tick);
    buffer_text(out, ",\"time\":\"");
    timestamp_write(out, now.wall_us);
    buffer_text(out, is_despawn ? "\",\"despawned\":true,\"components\":" : "\",\"components\":");
    buffer_append(out, self->members.bytes, is_despawn ? 1 : self->members.size);
    buffer_text(out, "}}");
}

// Of the tick that the replay has just come to.
static void observe(Track *self, Step step) {
    wd_world *world = self->replay->world;
    bool is_in_range = self->replay->now.tick >= self->since;
    follow_schema(self, world);
    sight_prepare(self->sees.sight, world);
    const Location *location = world_find(world, self->key);
    bool is_visible = visibility_has_entity(&self->sees, world, self->key);
    bool tells_all = is_visible && (!self->count || step == STEP_JUMPED);
    self->members.size = 0;
    buffer_char(&self->members, '{');
    vector_each (each, &self->followed)
        look_at(self, each, is_visible ? location : NULL, step, tells_all);
    bool is_despawn = !location && self->was_visible && knows_despawn(self);
    if (is_in_range && (tells_all || is_despawn || self->members.size > 1))
        add_change(self, is_despawn);
    // It reads on after one that the caller could not see, or its time would tell of that.
    self->is_done |= is_despawn;
    self->was_visible = is_visible;
    self->cursor = world_cursor(world);
}

static void note_gap(Track *self, uint64_t first, uint64_t last) {
    first = MAX(first, self->since);
    last = MIN(last, self->until);
    if (first > last || self->gap_count == MAX_GAPS) return;
    buffer_text(&self->gaps, self->gap_count++ ? ",{" : "{");
    write_natural_member(&self->gaps, "since", first);
    write_natural_member(&self->gaps, "until", last);
    buffer_char(&self->gaps, '}');
}

static wd_status read_on(Track *self, Failure *failure, int64_t *visits) {
    Replay *replay = self->replay;
    double seconds = policy_past_seconds(self->policy);
    while (!self->is_done && replay->now.tick < self->until && replay->visits < SLICE_VISITS) {
        uint64_t before = replay->now.tick;
        Step step = replay_step(replay, seconds);
        if (replay->is_broken)
            return past_fail_tick(replay->past, seconds, failure, NULL, before + 1);
        TRY(replay_check_room(replay, self->policy, failure));
        note_gap(self, before + 1, step ? replay->now.tick - 1 : self->until);
        self->is_done = !step || replay->now.tick > self->until;
        if (self->is_done) break;
        observe(self, step);
        world_run_tick(replay->world, (Tick){replay->now.tick});
        replay->visits += (int64_t)self->followed.count;
    }
    Budget rules = {INT64_MAX};
    sight_charge(self->sees.sight, &rules);
    *visits += replay_take_visits(replay) + budget_work(&rules);
    self->is_done |= replay->now.tick >= self->until;
    return WD_OK;
}

static bool has_met_all(const Track *self) {
    vector_each (each, &self->followed) {
        if (!each->was_met) return false;
    }
    return true;
}

// A name that no tick of this page has is a mistake only if no other tick has it either.
static wd_status search_on(Track *self, Failure *failure, int64_t *visits, bool *is_done) {
    static const ReplayOptions only_definitions = {.only = (wd_entity)1 << INDEX_BITS};
    if (!self->search)
        TRY(replay_create(self->replay->past, only_definitions, self->policy, failure,
                          &self->search));
    Replay *search = self->search;
    for (search->visits = 0; !*is_done && search->visits < SLICE_VISITS;) {
        *is_done = !replay_step(search, policy_past_seconds(self->policy));
        if (*is_done) break;
        follow_schema(self, search->world);
        world_run_tick(search->world, (Tick){search->now.tick});
        *is_done = has_met_all(self);
    }
    *visits += search->visits;
    return WD_OK;
}

wd_status track_advance(Track *self, Failure *failure, int64_t *visits, bool *is_done) {
    if (self->is_done) return search_on(self, failure, visits, is_done);
    TRY(read_on(self, failure, visits));
    *is_done = self->is_done && has_met_all(self);
    return WD_OK;
}

static wd_status read_range(Track *self, Past *past, Failure *failure) {
    const TrackRequest *request = &self->request;
    double seconds = policy_past_seconds(self->policy);
    PastRange range = past_range(past, seconds);
    self->until = range.newest;
    if (request->since.kind)
        TRY(moment_resolve(request->since, past, seconds, failure, &self->since));
    if (request->until.kind)
        TRY(moment_resolve(request->until, past, seconds, failure, &self->until));
    if (!range.oldest) return past_fail(past, seconds, failure, NULL, "this entity's history");
    if (!request->since.kind) self->since = MIN(range.oldest, self->until);
    if (!request->until.kind) self->until = MAX(self->until, self->since);
    if (self->since <= self->until) return WD_OK;
    return fail(failure, request->until.given, WD_INVALID_PARAMS, "\"until\" is before \"since\"");
}

// It starts a tick early, so that a page which begins with the entity's going tells of that.
static wd_status start(Track *self, Past *past, Failure *failure) {
    TRY(read_range(self, past, failure));
    // Rules look at other entities too.
    bool is_narrow = !self->sees.scope && !self->sees.sight;
    self->key = is_narrow ? STAND_IN : self->request.entity;
    TRY(replay_create(past, (ReplayOptions){is_narrow ? self->request.entity : 0}, self->policy,
                      failure, &self->replay));
    if (!self->request.since.kind) return WD_OK; // Its first step finds the oldest tick.
    if (replay_seek(self->replay, self->since - 1, self->policy, failure, NULL) != WD_OK)
        TRY(replay_seek(self->replay, self->since, self->policy, failure,
                        self->request.since.given));
    observe(self, STEP_JUMPED);
    return WD_OK;
}

wd_status track_create(Past *past, const TrackRequest *request, const Policy *policy,
                       Failure *failure, Track **track) {
    Track *self = *track = memory_allocate(sizeof *self);
    *self = (Track){*request, policy, policy->sees};
    self->sees.sight = sight_copy(policy->sees.sight);
    if (request->components) {
        json_each (name, request->components) follow(self, name->text);
    }
    return start(self, past, failure);
}

void track_destroy(Track *self) {
    if (!self) return;
    sight_release(self->sees.sight);
    replay_destroy(self->replay);
    replay_destroy(self->search);
    vector_each (each, &self->followed) {
        free(each->name);
        buffer_free(&each->text);
    }
    vector_free(&self->followed);
    buffer_free(&self->changes);
    buffer_free(&self->gaps);
    buffer_free(&self->members);
    buffer_free(&self->value);
    free(self);
}

void track_write_result(const Track *self, Buffer *out) {
    buffer_text(out, "{\"changes\":[");
    buffer_append(out, self->changes.bytes, self->changes.size);
    buffer_char(out, ']');
    if (self->next) write_natural_member(out, "next", self->next);
    if (self->gap_count) {
        buffer_text(out, ",\"gaps\":[");
        buffer_append(out, self->gaps.bytes, self->gaps.size);
        buffer_char(out, ']');
    }
    buffer_char(out, '}');
}
