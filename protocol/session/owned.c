#include "protocol/session/owned.h"

#include "protocol/stream/stream.h"

uint64_t owned_add_query(Owned *owned, RegisteredQuery query) {
    hosted_retain(query.hosted);
    query.account->kept_bytes += query.bytes;
    query.rights_version = owned->rights_version;
    map_add(&owned->queries, ++owned->last_query_id, 0)->pointer =
        memory_duplicate(&query, sizeof query);
    hosted_count_queries(query.hosted, query.epoch, 1);
    return owned->last_query_id;
}

static void destroy_query(RegisteredQuery *query) {
    hosted_count_queries(query->hosted, query->epoch, -1);
    hosted_release(query->hosted);
    query->account->kept_bytes -= query->bytes;
    saved_query_free(&query->saved);
    free(query);
}

void owned_remove_query(Owned *owned, MapEntry *entry) {
    destroy_query(entry->pointer);
    map_erase(&owned->queries, entry);
}

void owned_remove_queries(Owned *owned) {
    map_each (entry, &owned->queries) destroy_query(entry->pointer);
    map_free(&owned->queries);
}

// Forgets those that have gone. With `despawn`, they all go now.
static void sweep(HostedWorld *hosted, Entities *entities, bool despawn) {
    size_t kept = 0;
    if (despawn) entities_despawn(hosted->world, entities->items, entities->count);
    vector_each (entity, entities) {
        if (wd_entity_alive(hosted->world, *entity)) {
            entities->items[kept++] = *entity;
        } else {
            map_remove(&hosted->ephemeral, *entity);
        }
    }
    entities->count = kept;
}

static void forget_closed_worlds(Owned *owned) {
    size_t kept = 0;
    vector_each (each, &owned->ephemeral) {
        if (hosted_status(each->hosted).epoch == each->epoch) {
            owned->ephemeral.items[kept++] = *each;
        } else {
            hosted_release(each->hosted);
            vector_free(&each->entities);
        }
    }
    owned->ephemeral.count = kept;
}

static Entities *ephemeral_in(Owned *owned, HostedWorld *hosted) {
    vector_each (each, &owned->ephemeral) {
        if (each->epoch == hosted->epoch) return &each->entities;
    }
    forget_closed_worlds(owned);
    vector_push(&owned->ephemeral, (EphemeralEntities){hosted_retain(hosted), hosted->epoch});
    return &vector_last(&owned->ephemeral).entities;
}

void owned_add_ephemeral(Owned *owned, HostedWorld *hosted, wd_entity entity, Outbox *outbox) {
    Entities *entities = ephemeral_in(owned, hosted);
    if (entities->count == entities->capacity) {
        sweep(hosted, entities, false);
        vector_reserve(entities, 2 * entities->count);
    }
    vector_push(entities, entity);
    map_add(&hosted->ephemeral, entity, 0)->pointer = outbox;
}

// Takes a session out of one world. It keeps the session alive, which its streams point into.
typedef struct Departure {
    Task task;
    Session *session;
    Outbox *outbox;
    EphemeralEntities ephemeral;
} Departure;

static void depart(Task *task) {
    Departure *departure = CONTAINER_OF(task, Departure, task);
    HostedWorld *hosted = departure->ephemeral.hosted;
    if (hosted->world) streams_disconnect(streams_of(hosted), departure->outbox);
    if (hosted->world && hosted->kind == WORLD_OWN && hosted->epoch == departure->ephemeral.epoch)
        sweep(hosted, &departure->ephemeral.entities, true);
    vector_free(&departure->ephemeral.entities);
    session_release(departure->session);
    free(departure);
}

static void post_departure(Session *session, Outbox *outbox, EphemeralEntities ephemeral) {
    Departure *departure =
        memory_duplicate(&(Departure){{depart}, session, outbox, ephemeral}, sizeof *departure);
    session_retain(session);
    actor_post(&ephemeral.hosted->actor, &departure->task);
}

void owned_leave_worlds(Owned *owned, Session *session, Outbox *outbox) {
    Map posted = {0};
    vector_each (each, &owned->ephemeral) {
        map_ensure(&posted, (uintptr_t)each->hosted)->value++;
        post_departure(session, outbox, *each);
    }
    WorldList streamed = {0};
    outbox_list_worlds(outbox, &streamed);
    vector_each (hosted, &streamed) {
        if (!map_ensure(&posted, (uintptr_t)*hosted)->value++)
            post_departure(session, outbox, (EphemeralEntities){*hosted});
    }
    world_list_free(&streamed);
    map_free(&posted);

    vector_each (each, &owned->ephemeral) hosted_release(each->hosted);
    vector_free(&owned->ephemeral);
    owned_remove_queries(owned);
}

// A world has at most two that are not settled, so the list stays short.
void owned_note_write(Owned *owned, Confirmation *stored) {
    if (owned->writes.count && vector_last(&owned->writes) == stored) return;
    size_t kept = 0;
    vector_each (write, &owned->writes) {
        if (*write == stored || confirmation_is_settled(*write)) {
            confirmation_release(*write);
        } else {
            owned->writes.items[kept++] = *write;
        }
    }
    owned->writes.count = kept;
    vector_push(&owned->writes, confirmation_retain(stored));
}

void owned_free(Owned *owned, Transfers *transfers) {
    vector_each (write, &owned->writes) confirmation_release(*write);
    vector_free(&owned->writes);
    transfer_end(transfers, &owned->download);
    transfer_end(transfers, &owned->upload);
}
