// Making worlds, for a request or for another world's script.
//
// A script's world is made at once, on the script's thread, which borrows its actor until the
// transaction is over. So a template's error is the script's error, and nobody meets a world that
// is then undone. Its first commit goes to the disk in one transaction with its maker's next.
#pragma once

#include "protocol/codec/failure.h"
#include "protocol/world/worlds.h"

typedef struct WorldOptions {
    double rate, dt, retain;
    bool is_fork;
    WorldSetup setup; // Its `args` are borrowed.
} WorldOptions;

// In the turn of a world that is open. Of the setup it takes only `idle` and `sleeps`.
void creation_use_options(HostedWorld *hosted, const WorldOptions *options);
// In the turn of one that is closed. Opens it with its systems, or says why not. It takes `world`
// over, which is from create_world.
wd_status creation_open(HostedWorld *hosted, wd_world *world, const WorldOptions *options,
                        Failure *failure);

// Afterwards. A reference to the confirmation that it is stored; NULL without storage. In a cluster
// this closes it, and its owner opens it: see draft.h.
Confirmation *creation_store(HostedWorld *hosted);

// In the maker's turn.

// Fails while its store does, without the cause, which is not for players.
wd_status creation_check_store(const HostedWorld *hosted, Failure *failure);
// For a transaction. In a fork it does nothing.
wd_status creation_begin(HostedWorld *maker, const char *name, const WorldOptions *options,
                         Failure *failure);
// Undoes those whose part of the transaction has been undone, so that their names are free.
void creation_undo_rolled_back(HostedWorld *maker);
// Once it is over, and before anyone hears of it: lets those worlds run, or undoes them.
void creation_settle(HostedWorld *maker);
