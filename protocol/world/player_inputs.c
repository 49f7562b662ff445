#include "protocol/world/player_inputs.h"

#include "core/query/scalar.h"
#include "protocol/codec/decode.h"
#include "protocol/world/rewinds.h"
#include "protocol/world/scratch.h"
#include "protocol/world/systems.h"
#include "protocol/world/worlds.h"

#define MAX_SEEN_PACE 1.5

enum { MAX_CONNECTIONS = 32, MAX_INPUT_TEXT_BYTES = 4096, FEW_SENDERS = 16 };

typedef struct Sequence {
    uint64_t connection;
    uint64_t received, applied;
    uint64_t tick; // In which that was applied.
} Sequence;

// One player, for as long as its entity lives, so that connecting anew gains it nothing.
typedef struct Sender {
    size_t waiting;
    uint64_t earned, earned_tick; // The inputs that it may still have applied, as of that tick.
    double seen;
    uint64_t seen_tick;         // The world's, when it said so.
    VECTOR(Sequence) sequences; // Oldest first.
} Sender;

typedef VECTOR(PlayerInput *) InputList;

typedef struct PlayerInputs {
    WorldObserver observer;
    HostedWorld *hosted;
    Schema *schema; // NULL while none is declared.
    InputList waiting, taken;
    Map senders;         // By entity.
    size_t living_count; // Of those, when the others were last forgotten.
} PlayerInputs;

static PlayerInputs *inputs_of(const HostedWorld *hosted) {
    return OBSERVER_OF(hosted, OBSERVER_INPUTS, PlayerInputs);
}

// Senders.

static void free_sender(Sender *sender) {
    vector_free(&sender->sequences);
    free(sender);
}

static void forget_despawned(PlayerInputs *self) {
    Map all = self->senders;
    self->senders = (Map){0};
    map_each (entry, &all) {
        Sender *sender = entry->pointer;
        if (sender->waiting || world_find(self->hosted->world, entry->key)) {
            map_add(&self->senders, entry->key, entry->value);
        } else {
            free_sender(sender);
        }
    }
    map_free(&all);
    self->living_count = self->senders.count;
}

static Sender *ensure_sender(PlayerInputs *self, wd_entity player) {
    Sender *sender = map_get_pointer(&self->senders, player);
    if (sender) return sender;
    if (self->senders.count > 2 * self->living_count + FEW_SENDERS) forget_despawned(self);
    sender = memory_duplicate(&(Sender){.earned = MAX_SAVED_INPUTS}, sizeof *sender);
    return map_add(&self->senders, player, 0)->pointer = sender;
}

static Sequence *find_sequence(const Sender *sender, uint64_t connection) {
    vector_each (sequence, &sender->sequences) {
        if (sequence->connection == connection) return sequence;
    }
    return NULL;
}

static Sequence *ensure_sequence(Sender *sender, uint64_t connection) {
    Sequence *sequence = find_sequence(sender, connection);
    if (sequence) return sequence;
    if (sender->sequences.count == MAX_CONNECTIONS) vector_erase(&sender->sequences, 0, 1);
    vector_push(&sender->sequences, (Sequence){connection});
    return &vector_last(&sender->sequences);
}

// Ticks.

static uint64_t next_tick(const PlayerInputs *self) {
    return wd_world_tick_count(self->hosted->world) + 1;
}

static void take_input(PlayerInputs *self, Sender *sender, PlayerInput *input) {
    Sequence *sequence = find_sequence(sender, input->connection);
    sender->waiting--;
    vector_push(&self->taken, input);
    if (!sequence) return;
    sequence->applied = input->seq;
    sequence->tick = next_tick(self);
}

static void before_systems(WorldObserver *observer) {
    PlayerInputs *self = CONTAINER_OF(observer, PlayerInputs, observer);
    uint64_t tick = next_tick(self);
    size_t kept = 0;
    vector_each (input, &self->waiting) {
        Sender *sender = map_get_pointer(&self->senders, (*input)->player);
        sender->earned = MIN(sender->earned + tick - sender->earned_tick, MAX_SAVED_INPUTS);
        sender->earned_tick = tick;
        if (sender->earned) {
            sender->earned--;
            take_input(self, sender, *input);
        } else {
            self->waiting.items[kept++] = *input;
        }
    }
    self->waiting.count = kept;
}

static void free_taken(WorldObserver *observer) {
    PlayerInputs *self = CONTAINER_OF(observer, PlayerInputs, observer);
    vector_each (input, &self->taken) {
        values_release(self->schema, (*input)->data, 1);
        free(*input);
    }
    self->taken.count = 0;
}

// They count as applied, so that no client waits for them.
static void drop_all(PlayerInputs *self) {
    vector_each (input, &self->waiting)
        take_input(self, map_get_pointer(&self->senders, (*input)->player), *input);
    self->waiting.count = 0;
    free_taken(&self->observer);
    schema_release(self->schema);
}

static void destroy(WorldObserver *observer, CloseReason reason) {
    (void)reason;
    PlayerInputs *self = CONTAINER_OF(observer, PlayerInputs, observer);
    drop_all(self);
    map_each (entry, &self->senders) free_sender(entry->pointer);
    map_free(&self->senders);
    vector_free(&self->waiting);
    vector_free(&self->taken);
    free(self);
}

static PlayerInputs *attach(HostedWorld *hosted) {
    PlayerInputs *self = inputs_of(hosted);
    if (self) return self;
    self = memory_allocate(sizeof *self);
    *self = (PlayerInputs){
        {.at_boundary = free_taken, .destroy = destroy, .before_systems = before_systems}, hosted};
    hosted->observers[OBSERVER_INPUTS] = &self->observer;
    return self;
}

void player_inputs_follow(HostedWorld *hosted) {
    const HostedSystem *system = systems_taking_inputs(hosted);
    Schema *schema = system ? system->declared.input->args : NULL;
    const Schema *old = player_inputs_schema(hosted);
    if (schema && old ? schema_equal(schema, old) : schema == old) return;
    PlayerInputs *self = attach(hosted);
    drop_all(self);
    self->schema = schema ? schema_retain(schema) : NULL;
}

const Schema *player_inputs_schema(const HostedWorld *hosted) {
    return inputs_of(hosted) ? inputs_of(hosted)->schema : NULL;
}

const PlayerInput *player_inputs_at(const HostedWorld *hosted, size_t place) {
    const PlayerInputs *self = inputs_of(hosted);
    return self && place < self->taken.count ? self->taken.items[place] : NULL;
}

uint64_t player_inputs_applied(const HostedWorld *hosted, wd_entity player, uint64_t connection) {
    const PlayerInputs *self = inputs_of(hosted);
    const Sender *sender = self ? map_get_pointer(&self->senders, player) : NULL;
    const Sequence *sequence = sender ? find_sequence(sender, connection) : NULL;
    return sequence ? sequence->applied : 0;
}

// Receiving.

// One NaN would spread to every position that it touches.
static wd_status check_finite(Decoder *decoder, const Field *field, const Json *json,
                              const char *at) {
    for (size_t offset = 0; type_is_real(field->type) && offset < field->size;
         offset += type_size(field->type)) {
        if (!isfinite(number_read(field->type, at + offset)))
            return fail(decoder->failure, json, WD_INVALID_VALUE, "an input's numbers are finite");
    }
    return WD_OK;
}

static wd_status read_data(Decoder *decoder, const Schema *schema, const Json *data, char *value) {
    TRY(expect_type(decoder->failure, data, WD_INVALID_VALUE, IS_OBJECT));
    if (json_text_bytes(data) + data->span > MAX_INPUT_TEXT_BYTES) {
        return fail(decoder->failure, data, WD_INVALID_VALUE, "an input is at most %d bytes",
                    MAX_INPUT_TEXT_BYTES);
    }
    decoder->takes_gone_as_null = true; // A player's screen still shows what has just gone.
    const Field *field = NULL;
    json_each_key (key, data) {
        TRY(find_field(decoder, schema, key, WD_INVALID_VALUE, &field));
        TRY(decode_field(decoder, field, key + 1, value + field->offset));
        TRY(check_finite(decoder, field, key + 1, value + field->offset));
    }
    return WD_OK;
}

// Nobody has seen the future, and a screen neither goes back nor leaps ahead. Late inputs come in
// one tick, so each counts as a tick at least. A world that is stepped by hand sets no pace.
static double clamp_seen(const PlayerInputs *self, Sender *sender, const Json *seen) {
    uint64_t tick = wd_world_tick_count(self->hosted->world);
    double latest = (double)tick;
    if (seen && self->hosted->rate > 0) {
        double paced = sender->seen + MAX_SEEN_PACE * (double)MAX(tick - sender->seen_tick, 1);
        latest = fmin(latest, fmax(paced, latest - (double)rewinds_most_ticks(self->hosted)));
    }
    sender->seen = fmax(sender->seen, seen ? fmin(json_double(seen), latest) : latest);
    sender->seen_tick = tick;
    return seen ? sender->seen : NAN;
}

wd_status player_inputs_add(HostedWorld *hosted, Decoder *decoder, wd_entity player,
                            uint64_t connection, const Json *params) {
    PlayerInputs *self = inputs_of(hosted);
    Failure *failure = decoder->failure;
    uint64_t seq = 0;
    if (!self || !self->schema) {
        return fail(failure, NULL, WD_INVALID_PARAMS,
                    "the world \"%s\" takes no inputs: no script there has called worldd.input",
                    hosted->name);
    }
    if (!world_find(hosted->world, player))
        return fail(failure, NULL, WD_MISSING_ENTITY, "this player's entity has gone");
    TRY(read_natural(failure, json_member(params, "seq"), 0, UINT64_MAX, &seq));
    const Schema *schema = self->schema;
    char *value = arena_duplicate(decoder->arena, schema->defaults, schema->size);
    TRY(read_data(decoder, schema, json_member(params, "data"), value));

    Sender *sender = ensure_sender(self, player);
    Sequence *sequence = ensure_sequence(sender, connection);
    if (seq <= sequence->received) return WD_OK;
    if (sender->waiting == MAX_WAITING_INPUTS) {
        return fail(failure, NULL, WD_LIMIT_EXCEEDED,
                    "%d of this player's inputs are waiting; send one a tick", MAX_WAITING_INPUTS);
    }
    PlayerInput *input = memory_allocate(sizeof *input + schema->size);
    *input = (PlayerInput){player, connection, seq,
                           clamp_seen(self, sender, json_member(params, "seen"))};
    value_adopt(schema, input->data, value, NULL);
    vector_push(&self->waiting, input);
    sender->waiting++;
    sequence->received = seq;
    return WD_OK;
}

typedef struct PostedInput {
    Task task;
    HostedWorld *hosted;
    Token *token;
    uint64_t connection;
    size_t size;
    char params[];
} PostedInput;

static void warn_of_input(HostedWorld *hosted, const Json *params, const Failure *failure) {
    if (!hosted_may_warn(hosted)) return;
    Buffer path = {0};
    if (failure->at) json_path(&path, params, failure->at);
    platform_warn(hosted->services->platform, "an input in world \"%s\" was dropped: %.80s%s%s",
                  hosted->name, buffer_string(&path), failure->at ? ": " : "",
                  failure->error.message);
    buffer_free(&path);
}

static void add_posted(Task *task) {
    PostedInput *posted = CONTAINER_OF(task, PostedInput, task);
    HostedWorld *hosted = posted->hosted;
    const Policy *policy = &posted->token->policy;
    const Json *params = json_parse(&scratch.document, posted->params, posted->size);
    if (hosted->world && hosted->kind == WORLD_OWN && !posted->token->revoked && params &&
        json_member(params, "data")) {
        Failure failure;
        Decoder decoder = decoder_of(hosted->world, hosted->name, &scratch.arena, &failure);
        policy_restrict(policy, hosted->services->limits, &decoder);
        wd_status status =
            player_inputs_add(hosted, &decoder, policy->entity, posted->connection, params);
        if (status != WD_OK && status != WD_LIMIT_EXCEEDED) warn_of_input(hosted, params, &failure);
        arena_reset(&scratch.arena);
    }
    token_release(posted->token);
    free(posted);
}

void player_inputs_post(Worlds *worlds, Token *token, uint64_t connection, const char *params,
                        size_t size) {
    HostedWorld *hosted = worlds_find(worlds, token_world(token));
    if (!hosted) return;
    PostedInput *posted = memory_allocate(sizeof *posted + size + 1);
    *posted = (PostedInput){{add_posted}, hosted, token_retain(token), connection, size};
    memcpy(posted->params, params, size);
    posted->params[size] = '\0';
    actor_post_quietly(&hosted->actor, &posted->task);
    hosted_release(hosted);
}

// The feed.

void player_inputs_write_applied(const HostedWorld *hosted, uint64_t tick, Buffer *out) {
    const PlayerInputs *self = inputs_of(hosted);
    size_t list = open_list(out), count = 0;
    if (!self) return;
    map_each (entry, &self->senders) {
        vector_each (sequence, &((const Sender *)entry->pointer)->sequences) {
            if (sequence->tick <= tick) continue;
            put_u64(out, entry->key);
            put_u64(out, sequence->connection);
            put_u64(out, sequence->applied);
            count++;
        }
    }
    close_list(out, list, count);
}

void player_inputs_read_applied(HostedWorld *hosted, Reader *in) {
    for (uint32_t left = take_u32(in); left--;) {
        uint64_t player = take_u64(in), connection = take_u64(in), seq = take_u64(in);
        if (!require(in, player)) return;
        if (hosted)
            ensure_sequence(ensure_sender(attach(hosted), player), connection)->applied = seq;
    }
}
