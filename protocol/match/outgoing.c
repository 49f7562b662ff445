#include "protocol/match/outgoing.h"

#include "protocol/match/cluster_hooks.h"
#include "protocol/match/creation.h"
#include "protocol/match/incoming.h"

enum { MAX_UNRECEIVED = 16384, MAX_DATA_BYTES = 64 << 10 };

typedef struct Outgoing {
    WorldObserver observer;
    HostedWorld *hosted;
    VECTOR(uint64_t) unposted; // Serials, in order. Some may have been rolled back.
    PostedMessages posted;
} Outgoing;

static Outgoing *outgoing_of(const HostedWorld *hosted) {
    return OBSERVER_OF(hosted, OBSERVER_OUTGOING, Outgoing);
}

void outgoing_free(PostedMessages *messages) {
    vector_each (message, messages) confirmation_release(message->received);
    vector_free(messages);
}

void outgoing_forget_received(HostedWorld *hosted, PostedMessages *messages) {
    size_t kept = 0;
    vector_each (message, messages) {
        if (confirmation_await(message->received, &hosted->actor) &&
            !confirmation_error(message->received)) {
            if (hosted->world) ledger_remove(hosted->world, LEDGER_OUTGOING, message->serial);
            confirmation_release(message->received);
        } else {
            messages->items[kept++] = *message;
        }
    }
    messages->count = kept;
}

void outgoing_settle(HostedWorld *hosted, Confirmations *received) {
    Outgoing *self = outgoing_of(hosted);
    if (!self || !self->unposted.count || hosted->kind == WORLD_DRAFT) return;
    Confirmation *stored = world_store_await_disk(hosted);
    vector_each (serial, &self->unposted) {
        const LedgerEntry *entry =
            ledger_find(world_ledger(hosted->world, LEDGER_OUTGOING), *serial);
        if (!entry) continue;
        vector_push(&self->posted, (PostedMessage){*serial, incoming_post(hosted, entry, stored)});
        if (received)
            vector_push(received, confirmation_retain(vector_last(&self->posted).received));
    }
    confirmation_release(stored);
    vector_free(&self->unposted);
}

static uint64_t work(WorldObserver *observer, uint64_t now_ns) {
    (void)now_ns;
    Outgoing *self = CONTAINER_OF(observer, Outgoing, observer);
    outgoing_settle(self->hosted, NULL);
    outgoing_forget_received(self->hosted, &self->posted);
    return NEVER;
}

PostedMessages outgoing_take(HostedWorld *hosted) {
    Outgoing *self = outgoing_of(hosted);
    if (!self) return (PostedMessages){0};
    work(&self->observer, 0);
    PostedMessages messages = self->posted;
    self->posted = (PostedMessages){0};
    return messages;
}

static void destroy(WorldObserver *observer, CloseReason reason) {
    (void)reason;
    Outgoing *self = CONTAINER_OF(observer, Outgoing, observer);
    outgoing_free(&self->posted);
    vector_free(&self->unposted);
    free(self);
}

static Outgoing *attach(HostedWorld *hosted) {
    Outgoing *self = outgoing_of(hosted);
    if (self) return self;
    self = memory_allocate(sizeof *self);
    *self = (Outgoing){{.work = work, .destroy = destroy}, hosted};
    hosted->observers[OBSERVER_OUTGOING] = &self->observer;
    return self;
}

static int compare_serials(const void *a, const void *b) {
    return *(const uint64_t *)a < *(const uint64_t *)b ? -1 : 1;
}

void outgoing_resume(HostedWorld *hosted) {
    const Ledger *ledger = world_ledger(hosted->world, LEDGER_OUTGOING);
    if (!ledger->heap.count) return;
    Outgoing *self = attach(hosted);
    vector_each (entry, &ledger->heap) vector_push(&self->unposted, (*entry)->key);
    vector_sort(&self->unposted, compare_serials);
}

wd_status outgoing_send(HostedWorld *hosted, const char *world, const char *name, const char *data,
                        bool *is_sent) {
    if (strlen(data) > MAX_DATA_BYTES) {
        return world_fail(hosted->world, WD_LIMIT_EXCEEDED, "a message's data is at most %d bytes",
                          MAX_DATA_BYTES);
    }
    if (world_ledger(hosted->world, LEDGER_OUTGOING)->heap.count >= MAX_UNRECEIVED) {
        return world_fail(hosted->world, WD_LIMIT_EXCEEDED,
                          "%d messages of this world have yet to be received", MAX_UNRECEIVED);
    }
    creation_undo_rolled_back(hosted);
    uint64_t identity = hosted->is_fork ? 0 : find_identity(hosted, world);
    *is_sent = identity != 0;
    if (!identity) return WD_OK;
    Buffer bytes = {0};
    put_text(&bytes, world);
    put_u64(&bytes, identity);
    put_text(&bytes, name);
    put_text(&bytes, data);
    LedgerEntry head = {world_next_serial(hosted->world), .size = (uint32_t)bytes.size};
    wd_status status = ledger_try_put(hosted->world, LEDGER_OUTGOING, &head, bytes.bytes);
    buffer_free(&bytes);
    Outgoing *self = attach(hosted);
    if (status == WD_OK) vector_push(&self->unposted, head.key);
    return status;
}
