#include "server/nats/mailbox.h"

struct Envelope {
    Envelope *next;
    Parcel parcel;
};

void mailbox_init(Mailbox *mailbox) {
    *mailbox = (Mailbox){0};
    if (uv_mutex_init(&mailbox->mutex) || uv_cond_init(&mailbox->changed)) {
        memory_exhausted(sizeof *mailbox);
    }
}

void mailbox_free(Mailbox *mailbox) {
    for (Parcel parcel; (parcel = mailbox_take(mailbox, 0)).kind;) buffer_free(&parcel.bytes);
    uv_cond_destroy(&mailbox->changed);
    uv_mutex_destroy(&mailbox->mutex);
}

static void unlock_changed(Mailbox *mailbox) {
    uv_cond_broadcast(&mailbox->changed);
    uv_mutex_unlock(&mailbox->mutex);
}

// False if the time ran out, or there is no waiting.
static bool await_change(Mailbox *mailbox, uint64_t wait_ms) {
    return wait_ms && !mailbox->closed &&
           uv_cond_timedwait(&mailbox->changed, &mailbox->mutex, wait_ms * 1000000) == 0;
}

void mailbox_close(Mailbox *mailbox) {
    uv_mutex_lock(&mailbox->mutex);
    mailbox->closed = true;
    unlock_changed(mailbox);
}

void mailbox_put(Mailbox *mailbox, Parcel parcel) {
    Envelope *envelope = memory_duplicate(&(Envelope){NULL, parcel}, sizeof *envelope);
    uv_mutex_lock(&mailbox->mutex);
    *(mailbox->first ? &mailbox->last->next : &mailbox->first) = envelope;
    mailbox->last = envelope;
    mailbox->bytes += sizeof *envelope + parcel.bytes.capacity;
    unlock_changed(mailbox);
}

Parcel mailbox_take(Mailbox *mailbox, uint64_t wait_ms) {
    uv_mutex_lock(&mailbox->mutex);
    while (!mailbox->first && await_change(mailbox, wait_ms)) {
    }
    Envelope *envelope = mailbox->first;
    Parcel parcel = envelope ? envelope->parcel : (Parcel){PARCEL_NONE};
    if (envelope) {
        mailbox->first = envelope->next;
        mailbox->bytes -= sizeof *envelope + parcel.bytes.capacity;
    }
    unlock_changed(mailbox);
    free(envelope);
    return parcel;
}

bool mailbox_has_room(Mailbox *mailbox, size_t bytes, uint64_t wait_ms) {
    uv_mutex_lock(&mailbox->mutex);
    while (mailbox->bytes >= bytes && await_change(mailbox, wait_ms)) {
    }
    bool room = mailbox->bytes < bytes;
    uv_mutex_unlock(&mailbox->mutex);
    return room;
}
