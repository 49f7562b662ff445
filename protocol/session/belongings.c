#include "protocol/session/belongings.h"

#include "protocol/stream/stream.h"

uint64_t belongings_add_query(Belongings *belongings, HostedWorld *hosted, SavedQuery saved) {
    RegisteredQuery query = {hosted_retain(hosted), hosted->epoch, saved};
    map_add(&belongings->queries, ++belongings->last_query_id, 0)->pointer =
        memory_duplicate(&query, sizeof query);
    hosted_count_queries(hosted, hosted->epoch, 1);
    return belongings->last_query_id;
}

static void destroy_query(RegisteredQuery *query) {
    hosted_count_queries(query->hosted, query->epoch, -1);
    hosted_release(query->hosted);
    saved_query_free(&query->saved);
    free(query);
}

void belongings_remove_query(Belongings *belongings, MapEntry *entry) {
    destroy_query(entry->pointer);
    map_erase(&belongings->queries, entry);
}

// Forgets those that have gone. With `despawn`, they all go now.
static void sweep(HostedWorld *hosted, Entities *entities, bool despawn) {
    size_t kept = 0;
    vector_each (entity, entities) {
        if (despawn && wd_entity_alive(hosted->world, *entity))
            wd_entity_despawn(hosted->world, *entity);
        if (wd_entity_alive(hosted->world, *entity)) {
            entities->items[kept++] = *entity;
        } else {
            map_remove(&hosted->ephemeral, *entity);
        }
    }
    entities->count = kept;
}

static void forget_closed_worlds(Belongings *belongings) {
    size_t kept = 0;
    vector_each (owned, &belongings->ephemeral) {
        if (hosted_status(owned->hosted).epoch == owned->epoch) {
            belongings->ephemeral.items[kept++] = *owned;
        } else {
            hosted_release(owned->hosted);
            vector_free(&owned->entities);
        }
    }
    belongings->ephemeral.count = kept;
}

static Entities *ephemeral_in(Belongings *belongings, HostedWorld *hosted) {
    vector_each (owned, &belongings->ephemeral) {
        if (owned->epoch == hosted->epoch) return &owned->entities;
    }
    forget_closed_worlds(belongings);
    vector_push(&belongings->ephemeral, (EphemeralEntities){hosted_retain(hosted), hosted->epoch});
    return &vector_last(&belongings->ephemeral).entities;
}

void belongings_add_ephemeral(Belongings *belongings, HostedWorld *hosted, wd_entity entity) {
    Entities *entities = ephemeral_in(belongings, hosted);
    if (entities->count == entities->capacity) {
        sweep(hosted, entities, false);
        vector_reserve(entities, 2 * entities->count);
    }
    vector_push(entities, entity);
    map_add(&hosted->ephemeral, entity, 0);
}

void transfer_end(Transfer *transfer, Usage *usage) {
    usage->transfer_bytes -= transfer->bytes.size;
    buffer_free(&transfer->bytes);
    *transfer = (Transfer){0};
}

void backup_finish(Backup *backup) {
    Session *session = backup->session;
    Waiter *waiter = backup->waiter;
    backup->is_finished = true; // From here on its call may free it.
    waiter->wake(waiter);
    session_release(session);
}

// Takes a session out of one world. It keeps the session alive, which its streams point into.
typedef struct Departure {
    Task task;
    Session *session;
    Outbox *outbox;
    EphemeralEntities owned;
} Departure;

static void depart(Task *task) {
    Departure *departure = CONTAINER_OF(task, Departure, task);
    HostedWorld *hosted = departure->owned.hosted;
    if (hosted->world) streams_disconnect(streams_of(hosted), departure->outbox);
    if (hosted->world && hosted->epoch == departure->owned.epoch)
        sweep(hosted, &departure->owned.entities, true);
    vector_free(&departure->owned.entities);
    session_release(departure->session);
    free(departure);
}

static void post_departure(Session *session, Outbox *outbox, EphemeralEntities owned) {
    Departure *departure =
        memory_duplicate(&(Departure){{depart}, session, outbox, owned}, sizeof *departure);
    session_retain(session);
    actor_post(&owned.hosted->actor, &departure->task);
}

void belongings_leave_worlds(Belongings *belongings, Session *session, Outbox *outbox) {
    Map posted = {0};
    vector_each (owned, &belongings->ephemeral) {
        map_ensure(&posted, (uintptr_t)owned->hosted)->value++;
        post_departure(session, outbox, *owned);
    }
    WorldList streamed = {0};
    outbox_list_worlds(outbox, &streamed);
    vector_each (hosted, &streamed) {
        if (!map_ensure(&posted, (uintptr_t)*hosted)->value++)
            post_departure(session, outbox, (EphemeralEntities){*hosted});
    }
    world_list_free(&streamed);
    map_free(&posted);

    vector_each (owned, &belongings->ephemeral) hosted_release(owned->hosted);
    vector_free(&belongings->ephemeral);
    map_each (entry, &belongings->queries) destroy_query(entry->pointer);
    map_free(&belongings->queries);
}

void belongings_free(Belongings *belongings, Usage *usage) {
    transfer_end(&belongings->download, usage);
    transfer_end(&belongings->upload, usage);
    if (belongings->backup) buffer_free(&belongings->backup->copy);
    free(belongings->backup);
}
