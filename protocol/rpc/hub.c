// The hub: its life, and the turn it takes between the host's events.
#include <stdarg.h>
#include <stdio.h>

#include "protocol/access/player.h"
#include "protocol/codec/json_file.h"
#include "protocol/codec/world_file.h"
#include "protocol/replication/replication.h"
#include "protocol/rpc/dispatch.h"
#include "protocol/rpc/method.h"
#include "protocol/store/persistence.h"
#include "protocol/stream/cursor.h"
#include "protocol/stream/stream.h"

#define DEAF_NS (60 * SECOND_NS)

const HubLimits HUB_USUAL_LIMITS = {
    .message_bytes = 16 << 20,
    .reply_bytes = 64 << 20,
    .file_bytes = 1 << 30,
    .unsent_bytes = 1 << 30,
    .streams = 4096,
    .queries = 4096,
    .visits = 100000000,
    .worlds = 1024,
    .script_ms = 1000,
    .script_bytes = 256 << 20,
    .world = {.max_entities = MAX_ENTITIES,
              .max_components = MAX_COMPONENTS,
              .max_tables = MAX_TABLES,
              .max_bytes = (size_t)4 << 30,
              .max_text_bytes = 4 << 20,
              .history = 1 << 18},
};

Hub *hub_create(HubHost host, const HubLimits *limits, double rate) {
    Hub *hub = memory_allocate(sizeof *hub);
    *hub = (Hub){.host = host, .limits = *limits, .rate = rate};
    methods_index(&hub->methods);
    return hub;
}

void hub_destroy(Hub *hub) {
    replication_destroy(hub);
    while (hub->worlds.count) hosted_destroy(vector_last(&hub->worlds));
    persistence_destroy(hub);
    grants_free(hub);
    cursor_keys_destroy(hub->cursor_keys);
    map_free(&hub->players);
    vector_each (strip, &hub->strips) buffer_free(strip);
    vector_free(&hub->strips);
    vector_free(&hub->worlds);
    vector_free(&hub->busy);
    vector_free(&hub->stepping);
    vector_free(&hub->lingering);
    map_free(&hub->methods);
    map_free(&hub->sessions);
    json_free(&hub->document);
    arena_free(&hub->arena);
    buffer_free(&hub->result);
    free(hub);
}

void hub_warn(const Hub *hub, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (hub->host.warn) hub->host.warn(hub->host.self, message);
}

bool hub_ensure_main(Hub *hub) {
    return !hub_find_world(hub, "main") && hosted_create(hub, "main", 0);
}

static void upkeep(Hub *hub, uint64_t now_ns) {
    hub->next_upkeep_ns = now_ns + SECOND_NS / 2;
    channels_expire(hub, now_ns);
    players_expire(hub, now_ns);
    bool spent = hub->frame_bytes > hub->limits.unsent_bytes;
    map_each (entry, &hub->sessions) {
        Session *session = entry->pointer;
        if (session->unstarted.count || session->behind) session_list(session);
        if (spent && session->queued_bytes && now_ns - session->queued_at_ns > DEAF_NS) {
            session->link.close(session->link.self, "it reads nothing, and frames are piling up");
        }
    }
}

// True if any step moved on.
static bool advance_steps(Hub *hub) {
    bool moved = false;
    for (size_t index = hub->stepping.count; index--;) {
        moved |= dispatch_advance_step(hub->stepping.items[index]);
    }
    return moved;
}

uint64_t hub_work(Hub *hub) {
    uint64_t now_ns = hub_now_ns(hub);
    if (now_ns >= hub->next_upkeep_ns) upkeep(hub, now_ns);
    if (now_ns >= hub->next_tick_ns) hub_run_due_ticks(hub, now_ns);
    bool stepped = advance_steps(hub);

    // Those that are listed again meanwhile wait for the next turn, after the host has polled.
    size_t count = hub->busy.count;
    for (size_t index = 0; index < count; index++) session_work(hub->busy.items[index]);
    if (count) vector_erase(&hub->busy, 0, count);

    uint64_t replication_ns = replication_work(hub, hub_now_ns(hub));
    if (hub->busy.count || (hub->stepping.count && (stepped || count))) return 0;
    uint64_t due_ns = MIN(MIN(hub->next_tick_ns, hub->next_upkeep_ns), replication_ns);
    return due_ns - MIN(due_ns, hub_now_ns(hub));
}

bool hub_has_work(const Hub *hub) {
    return hub->busy.count > 0;
}

bool hub_load(Hub *hub, Buffer *file, Buffer *problem) {
    Failure failure;
    Decoder decoder = decoder_of(hub_find_world(hub, "main")->world, "main", &hub->arena, &failure);
    Savepoint savepoint = journal_begin(decoder.world);
    bool loaded = !journal_end(decoder.world, savepoint, load_world_text(&decoder, file));
    if (!loaded) describe_file_failure(problem, &failure);
    return loaded;
}
