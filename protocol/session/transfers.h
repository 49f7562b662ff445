// Dumps, loads and backups that travel in parts, and the room that they share.
//
// A transfer belongs to its session while a call works on it. In between it is *paused*, and any
// thread may give it up if it has stalled and another transfer needs its room.
#pragma once

#include "protocol/world/worlds.h"

enum { TRANSFER_PATIENCE_SECONDS = 30 };

typedef struct Session Session;
typedef struct Transfers Transfers;

// A copy of the store, which the host keeps in a file and reads a piece at a time.
typedef struct Backup {
    Session *session;
    Waiter *waiter;
    WorldList uncompacted;     // Until the copy is made.
    size_t offset, most_bytes; // Of the piece that is wanted.
    atomic_bool is_finished;

    // These are the host's to fill in, until it calls backup_finish.
    Buffer piece;
    size_t size;    // Of the whole copy; zero until it is made.
    wd_error error; // WD_OK unless it failed.
    int file;
    void (*close_file)(int file); // NULL while there is none. It must not block.
} Backup;

// On any thread.
void backup_finish(Backup *backup);

// All zeros is none.
typedef struct Transfer {
    Buffer bytes;   // Of a dump or a load.
    Backup *backup; // Or else this.
    size_t offset;
    uint64_t next_part;
    uint64_t epoch; // Of its world; zero for a backup.
    size_t counted_bytes;
    uint64_t stalls_ns; // When it will count as stalled.
    bool was_given_up;
} Transfer;

Transfers *transfers_create(const WorldServices *services);
void transfers_destroy(Transfers *transfers);

// Call this before looking at a transfer. It may have been given up.
void transfer_resume(Transfers *transfers, Transfer *transfer);
// After a part of that size.
void transfer_pause(Transfers *transfers, Transfer *transfer, size_t part_bytes);
// Whether it is paused or not.
void transfer_end(Transfers *transfers, Transfer *transfer);

// The most that this transfer's `bytes` may hold, if those that have stalled make way.
size_t transfers_room(Transfers *transfers, const Transfer *transfer);
// Counts its `bytes` in the daemon's usage, and gives up as many stalled ones as that takes.
void transfer_count(Transfers *transfers, Transfer *transfer);
// Those that have stalled. They take no memory, but each has a copy of the store on the disk.
void transfers_give_up_backups(Transfers *transfers);
