// The room that JetStream has for the feed, and deleting the feed's oldest parts. For the thread
// that writes it.
//
// A stream tells its own limits. Those of its server and its account, which others may share, are
// learnt when a part is refused.
#pragma once

#include "server/nats/client.h"

typedef struct Room {
    const char *stream;
    jsStreamInfo *info; // As it was last measured. All but room_measure and room_free need it.
    size_t full_bytes;  // What it held when a part was refused...
    uint64_t full_ns;   // ...at this time, or zero.
    bool was_replaced;  // Which is not to be risked again.
    uint64_t snapshot_sequence; // Where its last snapshot starts, or zero.
} Room;

// Takes over `info`.
void room_measure(Room *room, jsStreamInfo *info);
void room_free(Room *room);

// The most that the stream takes as one message.
size_t room_part_bytes(const Room *room);

// How much the feed may hold, as far as is known.
size_t room_bytes(const Room *room);

// Whether the stream's own limits let it hold an update of this size whole.
bool room_could_hold(const Room *room, size_t bytes, size_t part_count);

// Whether a part was refused with this code and these words for lack of room.
bool room_is_lacking(jsErrCode code, const char *words);

// After such a refusal, with what the feed held then.
void room_note_full(Room *room, size_t held_bytes);

// The sequence before which to delete: what is older than the last snapshot, or else the older
// half. Zero if nothing is older than `kept_sequence`.
uint64_t room_choose_cut(const Room *room, uint64_t kept_sequence);

natsStatus room_delete_before(const Room *room, NatsClient *client, uint64_t sequence);

// A stream with copies loses its leader once its servers are full, and then nothing in it can be
// deleted. This deletes it whole, and makes an empty one with its settings.
natsStatus room_replace_stream(Room *room, NatsClient *client, const atomic_bool *stopping);
