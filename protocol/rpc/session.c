// A session: what it owns, and how its output flows.
#include "protocol/access/player.h"
#include "protocol/replication/forward.h"
#include "protocol/rpc/dispatch.h"
#include "protocol/store/persistence.h"
#include "protocol/stream/stream.h"

enum {
    MAX_UNSENT_REPLY_BYTES = 8 << 20,
    UNTRUSTED_MESSAGE_BYTES = 64 << 10,
    SEND_BYTES = 48 << 10,      // Output is sent once it is this long, or at the end of the turn.
    TURN_BYTES = 256 << 10,     // Of frames, before others are served.
    TURN_VISITS = 4000000,      // Likewise, of rows.
    HELD_FRAME_BYTES = 1 << 20, // No new frames beyond this behind a reply that waits for the disk.
    KEEP_OUTPUT_BYTES = 16 << 10 // Of an idle session's buffer.
};

Session *session_create(Hub *hub, Link link) {
    Session *session = memory_allocate(sizeof *session);
    *session = (Session){.hub = hub,
                         .id = ++hub->last_session_id,
                         .link = link,
                         .grant = hub_is_open(hub) ? &FULL_GRANT : NULL};
    map_add(&hub->sessions, session->id, 0)->pointer = session;
    return session;
}

void registered_destroy(Hub *hub, Registered *registered) {
    Hosted *hosted = hub_find_epoch(hub, registered->epoch);
    if (hosted) hosted->query_count--;
    saved_query_free(&registered->saved);
    free(registered);
}

void transfer_end(Hub *hub, Transfer *transfer) {
    hub->transfer_bytes -= transfer->bytes.size;
    buffer_free(&transfer->bytes);
    *transfer = (Transfer){0};
}

// Forgets the session's ephemeral entities that are gone; with `despawn`, they all go now.
static void sweep_ephemeral(Session *session, bool despawn) {
    size_t kept = 0;
    vector_each (owned, &session->ephemeral) {
        Hosted *hosted = hub_find_epoch(session->hub, owned->epoch);
        if (!hosted) continue;
        if (despawn && wd_entity_alive(hosted->world, owned->entity)) {
            wd_entity_despawn(hosted->world, owned->entity);
        }
        if (wd_entity_alive(hosted->world, owned->entity)) {
            session->ephemeral.items[kept++] = *owned;
        } else {
            map_remove(&hosted->ephemeral, owned->entity);
        }
    }
    session->ephemeral.count = kept;
}

void session_adopt(Session *session, Hosted *hosted, wd_entity ephemeral) {
    if (session->ephemeral.count == session->ephemeral.capacity) {
        sweep_ephemeral(session, false);
        vector_reserve(&session->ephemeral, 2 * session->ephemeral.count);
    }
    vector_push(&session->ephemeral, (Ephemeral){hosted->epoch, ephemeral});
    map_add(&hosted->ephemeral, ephemeral, 0);
}

void session_destroy(Session *session) {
    Hub *hub = session->hub;
    streams_disconnect(session);
    dispatch_abandon(session);
    forwarder_forget(session);
    if (session->grant && session->grant->player)
        player_disconnect(session->grant->player, session);
    sweep_ephemeral(session, true);
    map_each (entry, &session->queries) registered_destroy(hub, entry->pointer);
    transfer_end(hub, &session->download);
    transfer_end(hub, &session->upload);
    if (session->listed) vector_remove(&hub->busy, session);
    map_remove(&hub->sessions, session->id);
    map_free(&session->queries);
    vector_free(&session->ephemeral);
    vector_free(&session->holds);
    buffer_free(&session->output);
    free(session);
}

size_t session_message_limit(const Session *session) {
    size_t limit = session->hub->limits.message_bytes;
    return session->grant && !session->grant->player ? limit : MIN(limit, UNTRUSTED_MESSAGE_BYTES);
}

static bool is_occupied(const Session *session) {
    return session_is_waiting(session) || session->batch;
}

bool session_is_ready(const Session *session) {
    return !is_occupied(session) && session->visits < TURN_VISITS &&
           session->output.size + session->queued_bytes <= MAX_UNSENT_REPLY_BYTES;
}

static bool is_done(const Session *session) {
    return !is_occupied(session) && !session->output.size && !session->sending.count &&
           !session->queued_bytes;
}

bool session_has_room(const Session *session) {
    return !session->queued_bytes &&
           (!session->holds.count || session->output.size < HELD_FRAME_BYTES) &&
           session->hub->frame_bytes <= session->hub->limits.unsent_bytes;
}

bool session_should_yield(const Session *session) {
    return session->visits >= TURN_VISITS;
}

void session_list(Session *session) {
    if (!session->listed) vector_push(&session->hub->busy, session);
    session->listed = true;
}

void session_await(Session *session, Awaited awaited) {
    session->awaited = awaited;
    session_list(session);
}

void session_flush(Session *session) {
    Buffer *output = &session->output;
    size_t size = session->holds.count ? session->holds.items[0].line : output->size;
    if (!size || session->queued_bytes) return;
    session->hub->sent_bytes += size;
    if (!session->link.send(session->link.self, output->bytes, size)) {
        session->queued_bytes = size;
        session->queued_at_ns = hub_now_ns(session->hub);
    }
    buffer_splice(output, 0, size, NULL, 0);
    vector_each (hold, &session->holds) hold_shift(hold, -size);
}

void session_wrote(Session *session) {
    if (session->output.size >= SEND_BYTES) session_flush(session);
    session_list(session);
}

void session_drained(Session *session) {
    session->queued_bytes = 0;
    session_list(session);
}

// Sends further parts of frames, for as long as the socket takes them and the turn lasts.
static void pump(Session *session) {
    for (size_t turn_bytes = 0; session->sending.count && session->output.size < SEND_BYTES &&
                                !session->queued_bytes && turn_bytes < TURN_BYTES;) {
        turn_bytes += streams_send_part(session);
    }
}

void session_work(Session *session) {
    session->visits = 0;
    if (session->batch && !session_is_waiting(session)) dispatch_continue(session);
    pump(session);
    session_flush(session);
    streams_use_room(session);
    session_flush(session);
    if (!session->output.size && !session->sending.count) {
        buffer_reset(&session->output, KEEP_OUTPUT_BYTES);
    }

    session->listed = false;
    bool can_pump = session->sending.count && !session->queued_bytes && !session->output.size;
    if (can_pump || session->visits || (session->batch && !session_is_waiting(session))) {
        session_list(session);
    }
    if (session->awaited == AWAIT_READY ? session_is_ready(session)
                                        : session->awaited && is_done(session)) {
        session->awaited = AWAIT_NOTHING;
        session->link.wake(session->link.self);
    }
}
