#include "protocol/session/transfers.h"

#include "protocol/session/session.h"

#define PATIENCE_NS (TRANSFER_PATIENCE_SECONDS * SECOND_NS)
// A part earns time by its size, so that empty parts do not keep a transfer's room for good.
#define EARNED_NS_PER_BYTE (SECOND_NS / 1000)

struct Transfers {
    const WorldServices *services;
    Mutex mutex; // Guards the list, and the transfers in it.
    VECTOR(Transfer *) paused;
};

void backup_finish(Backup *backup) {
    Session *session = backup->session;
    Waiter *waiter = backup->waiter;
    backup->is_finished = true; // From here on its call may free it.
    waiter->wake(waiter);
    session_release(session);
}

static void backup_destroy(Backup *backup) {
    if (!backup) return;
    if (backup->close_file) backup->close_file(backup->file);
    world_list_free(&backup->uncompacted);
    buffer_free(&backup->piece);
    free(backup);
}

Transfers *transfers_create(const WorldServices *services) {
    return memory_duplicate(&(Transfers){services}, sizeof(Transfers));
}

void transfers_destroy(Transfers *transfers) {
    assert(!transfers->paused.count);
    vector_free(&transfers->paused);
    free(transfers);
}

static uint64_t now_ns(const Transfers *transfers) {
    return platform_now_ns(transfers->services->platform);
}

void transfer_resume(Transfers *transfers, Transfer *transfer) {
    mutex_lock(&transfers->mutex);
    vector_remove(&transfers->paused, transfer);
    mutex_unlock(&transfers->mutex);
}

void transfer_pause(Transfers *transfers, Transfer *transfer, size_t part_bytes) {
    if (!transfer->next_part) return;
    uint64_t now = now_ns(transfers), latest_ns = now + PATIENCE_NS;
    uint64_t earned_ns = MAX(transfer->stalls_ns, now) + part_bytes * EARNED_NS_PER_BYTE;
    transfer->stalls_ns = transfer->stalls_ns ? MIN(earned_ns, latest_ns) : latest_ns;
    mutex_lock(&transfers->mutex);
    vector_push(&transfers->paused, transfer);
    mutex_unlock(&transfers->mutex);
}

static void clear(const Transfers *transfers, Transfer *transfer) {
    transfers->services->usage->transfer_bytes -= transfer->counted_bytes;
    buffer_free(&transfer->bytes);
    backup_destroy(transfer->backup);
    *transfer = (Transfer){0};
}

void transfer_end(Transfers *transfers, Transfer *transfer) {
    transfer_resume(transfers, transfer);
    clear(transfers, transfer);
}

size_t transfers_room(Transfers *transfers, const Transfer *transfer) {
    uint64_t now = now_ns(transfers);
    mutex_lock(&transfers->mutex);
    size_t held = transfers->services->usage->transfer_bytes - transfer->counted_bytes;
    vector_each (other, &transfers->paused) {
        if ((*other)->stalls_ns <= now) held -= (*other)->counted_bytes;
    }
    mutex_unlock(&transfers->mutex);
    size_t most = transfers->services->limits->file_bytes;
    return most - MIN(most, held);
}

// Gives up those that have stalled and are in the way, the longest paused first.
static void give_up_stalled(Transfers *transfers,
                            bool (*is_in_the_way)(const Transfers *, const Transfer *)) {
    uint64_t now = now_ns(transfers);
    size_t kept = 0;
    mutex_lock(&transfers->mutex);
    vector_each (transfer, &transfers->paused) {
        if ((*transfer)->stalls_ns <= now && is_in_the_way(transfers, *transfer)) {
            clear(transfers, *transfer);
            (*transfer)->was_given_up = true;
        } else {
            transfers->paused.items[kept++] = *transfer;
        }
    }
    transfers->paused.count = kept;
    mutex_unlock(&transfers->mutex);
}

static bool holds_needed_memory(const Transfers *transfers, const Transfer *transfer) {
    const WorldServices *services = transfers->services;
    return transfer->counted_bytes &&
           services->usage->transfer_bytes > services->limits->file_bytes;
}

void transfer_count(Transfers *transfers, Transfer *transfer) {
    transfers->services->usage->transfer_bytes += transfer->bytes.size - transfer->counted_bytes;
    transfer->counted_bytes = transfer->bytes.size;
    give_up_stalled(transfers, holds_needed_memory);
}

static bool is_backup(const Transfers *transfers, const Transfer *transfer) {
    (void)transfers;
    return transfer->backup != NULL;
}

void transfers_give_up_backups(Transfers *transfers) {
    give_up_stalled(transfers, is_backup);
}
