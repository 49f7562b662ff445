#include "server/nats/room.h"

// JetStream may have been given more since, or its other streams may have shrunk.
#define REMEMBER_FULL_NS (3600 * SECOND_NS)
// A cluster goes on refusing until it has counted what was deleted, which says nothing new.
#define RECOUNT_NS (10 * SECOND_NS)

enum { PART_OVERHEAD_BYTES = 256 }; // Its head, its subject and its headers.

static size_t limit_of(int64_t setting) {
    return setting > 0 ? (size_t)setting : SIZE_MAX;
}

void room_measure(Room *room, jsStreamInfo *info) {
    room_free(room);
    room->info = info;
}

void room_free(Room *room) {
    jsStreamInfo_Destroy(room->info);
    room->info = NULL;
}

size_t room_part_bytes(const Room *room) {
    return limit_of(room->info->Config->MaxMsgSize);
}

static bool was_full_within(const Room *room, uint64_t time_ns) {
    return room->full_ns && uv_hrtime() - room->full_ns < time_ns;
}

size_t room_bytes(const Room *room) {
    size_t most = limit_of(room->info->Config->MaxBytes);
    if (!room->was_replaced && !was_full_within(room, REMEMBER_FULL_NS)) return most;
    return MIN(most, MAX(room->full_bytes, room->info->State.Bytes));
}

bool room_could_hold(const Room *room, size_t bytes, size_t part_count) {
    const jsStreamConfig *config = room->info->Config;
    return part_count <= MIN(limit_of(config->MaxMsgs), limit_of(config->MaxMsgsPerSubject)) &&
           bytes + part_count * PART_OVERHEAD_BYTES <= limit_of(config->MaxBytes);
}

bool room_is_lacking(jsErrCode code, const char *words) {
    return code == JSInsufficientResourcesErr || code == JSAccountResourcesExceededErr ||
           (code == JSStreamStoreFailedErr && strstr(words, "maximum"));
}

void room_note_full(Room *room, size_t held_bytes) {
    room->full_bytes = MAX(held_bytes, was_full_within(room, RECOUNT_NS) ? room->full_bytes : 0);
    room->full_ns = uv_hrtime();
}

uint64_t room_choose_cut(const Room *room, uint64_t kept_sequence) {
    uint64_t first = room->info->State.FirstSeq;
    if (!room->info->State.Msgs || first >= kept_sequence) return 0;
    if (room->snapshot_sequence > first) return room->snapshot_sequence;
    return first + (kept_sequence - first + 1) / 2;
}

natsStatus room_delete_before(const Room *room, NatsClient *client, uint64_t sequence) {
    if (sequence <= 1) return NATS_OK; // JetStream would take it for "all".
    jsOptions options = {.Wait = REQUEST_MS};
    options.Stream.Purge.Sequence = sequence;
    return js_PurgeStream(client->jetstream, room->stream, &options, NULL);
}

// No answer is relied on: it is the stream's leader that would give it, and a request is lost while
// the cluster chooses its own leader anew, as it does when a server fills.
static natsStatus delete_stream(const Room *room, NatsClient *client) {
    jsOptions brief = {.Wait = REQUEST_MS / 4};
    js_DeleteStream(client->jetstream, room->stream, &brief, NULL);
    jsStreamInfo *info = NULL;
    natsStatus status = js_GetStreamInfo(&info, client->jetstream, room->stream, &brief, NULL);
    jsStreamInfo_Destroy(info);
    return status == NATS_NOT_FOUND ? NATS_OK : NATS_TIMEOUT;
}

natsStatus room_replace_stream(Room *room, NatsClient *client, const atomic_bool *stopping) {
    enum { ATTEMPTS = 30, PAUSE_MS = 200 };
    room->was_replaced = true;
    natsStatus status = NATS_TIMEOUT;
    for (int left = ATTEMPTS; status && left-- && !*stopping; uv_sleep(PAUSE_MS))
        status = delete_stream(room, client);
    // If this fails to the end, the writer makes one with its own settings.
    for (int left = ATTEMPTS; !status && left-- && !*stopping; uv_sleep(PAUSE_MS)) {
        if (js_AddStream(NULL, client->jetstream, room->info->Config, NULL, NULL) == NATS_OK) break;
    }
    return status;
}
