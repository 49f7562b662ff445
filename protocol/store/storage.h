// Storage as the protocol sees it: what to write next, and which replies wait for it. The disk
// itself is the host's.
//
// A stored world is a list of changesets (recorder.h): a snapshot, then differences. Each world
// cuts its own commits, in its own turn, and has one on its way at a time. When the differences
// outweigh the snapshot, the next commit is a new snapshot that replaces them. So the cost follows
// what changed, and opening reads at most about twice the world. A world that has shrunk to half of
// what is stored gets a snapshot too, and one that only ticks keeps replacing its last changeset.
//
// In a cluster the host is protocol/cluster. A commit there also proves that this node still owns
// the world, so every reply that waits gets one, and a world in memory cuts empty ones for that.
#pragma once

#include "protocol/codec/failure.h"
#include "protocol/world/confirmation.h"
#include "protocol/world/worlds.h"

typedef struct Storage Storage;

typedef enum CommitKind {
    COMMIT_APPEND,
    COMMIT_AMEND,   // First deletes the world's last changeset, which is an empty one.
    COMMIT_REPLACE, // These two first delete what is stored of the world.
    COMMIT_DROP,
    COMMIT_CREATE, // In a cluster: the snapshot of a new world, which no node runs yet.
} CommitKind;

// Constant once it is in the queue.
typedef struct Commit {
    CommitKind kind;
    char world[WORLD_NAME_SIZE];
    uint64_t term; // See HostedWorld.
    Buffer changeset;
    uint64_t cut_ns;
    Confirmation *reply;  // Settled by the first attempt to write it.
    Confirmation *stored; // Settled by the one that succeeds.
    // Commits with the same `group`, unless that is zero, are stored all or none. They stand side
    // by side in the queue, and are of different worlds.
    uint64_t group;
    size_t group_size;
    VECTOR(struct Commit *) companions; // The others of its group, until it is queued.
} Commit;

typedef VECTOR(Commit *) Commits;

// `on_commit` says that there is one to take. It is called on any thread, and may be NULL.
Storage *storage_create(const Platform *platform, Worlds *worlds, void (*on_commit)(void *self),
                        void *self);
// While no worker runs: `on_commit` is not called again.
void storage_forget_host(Storage *storage);
void storage_destroy(Storage *storage);

// For the host, on any one thread.

// Appends the commits that were cut since the last call. Write a world's in their order.
void storage_take(Storage *storage, Commits *commits);
// The commit is on disk. This frees it.
void storage_confirm(Storage *storage, Commit *commit);
// The disk has failed, and these are all that the host has taken. It should try them again.
void storage_fail(Storage *storage, const Commits *commits, const char *problem);
// As storage_fail, with a cause of the host's own. `outcome` says what became of those commits.
void storage_fail_with(Storage *storage, const Commits *commits, const wd_error *cause,
                       const char *outcome);
// The disk has taken all that had failed. Call it before confirming the last of that.
void storage_recover(Storage *storage);
Commit *commit_create(CommitKind kind, const char *world);
// For one that the host gives up on. Whoever waits for it gets this error.
void commit_abandon(Commit *commit, const wd_error *error);
extern const wd_error NEVER_STORED, MOVED_UNSTORED;
// Abandons it with NEVER_STORED, or in a cluster with MOVED_UNSTORED.
void commit_destroy(Commit *commit);

// From any thread. `storage` may be NULL.

// Whether it takes no writes. `error`, which may be NULL, is then for one that was made already.
bool storage_has_failed(Storage *storage, wd_error *error);
// Before a write: fails if it takes none.
wd_status storage_check(Storage *storage, Failure *failure);
Histogram storage_commit_times(Storage *storage);
// For world_store.c: takes the commit over.
void storage_add(Storage *storage, Commit *commit);

// world_store.c, from any thread. Has the world replace its differences with a snapshot, which
// holds no old values, unless it is so large that this would hold it up. Returns a reference to
// what is settled afterwards, or when the disk fails, or after a few seconds at the latest.
Confirmation *world_store_compact(HostedWorld *hosted);

// In the world's turn.

// For a world that is being opened.
void world_store_attach(HostedWorld *hosted, Storage *storage);
// A reference to the confirmation of all that was written so far; NULL without storage.
Confirmation *world_store_await(HostedWorld *hosted);
// The same for when that is on the disk, however many attempts it takes.
Confirmation *world_store_await_disk(HostedWorld *hosted);
// Cuts a commit now, unless nothing has changed or one is on its way.
void world_store_flush(HostedWorld *hosted);
// As storage_has_failed, for a world that has a store.
bool world_store_has_failed(const HostedWorld *hosted, wd_error *error);
// For one that was read back: whether the store has yet to confirm that it was opened.
bool world_store_is_opening(HostedWorld *hosted);
// Before it goes to another node: cuts a last commit, even if one is on its way.
void world_store_leave(HostedWorld *hosted);

// For a new world, in its maker's turn: cuts its first commit, to be stored with the maker's next.
void world_store_commit_with(HostedWorld *hosted, HostedWorld *maker);
// Has another world's commit stored with this one's next.
void world_store_add_companion(HostedWorld *maker, Commit *commit);
// Whether that commit is still on its way.
bool world_store_is_new(const HostedWorld *hosted);

// The end of a stored world that is closed before the store may forget it.
typedef struct LastCommits {
    Storage *storage;
    Confirmation *earlier; // Of a commit that must be stored first; or NULL.
    Commit *last, *drop;   // Each is NULL once it is queued.
} LastCommits;

// Cuts these, and then its closing stores nothing more.
LastCommits world_store_end(HostedWorld *hosted);
// Queues `last` unless it must wait. Then this is false, and the actor is woken later.
bool last_commits_store(LastCommits *commits, Actor *actor);
void last_commits_drop(LastCommits *commits);
void last_commits_free(LastCommits *commits);

// For a world that was opened with their identity: reads all of its changesets, and frees each.
// NULL, or what is wrong.
const char *world_store_read(HostedWorld *hosted, Buffer *changesets, size_t count);

// The same for every world, before any worker runs. On failure, both append the reason to
// `problem`.

// Each stored changeset, a world's in their order.
bool world_store_restore(Worlds *worlds, const char *name, const void *bytes, size_t size,
                         Buffer *problem);
bool world_store_finish_restoring(Worlds *worlds, Buffer *problem);
