// A new world in a cluster. The node that is asked for it opens it as a *draft*, only to see that
// its scripts load. What it stores is the world as it was before they ran, and the node that is to
// own it runs them from there. So every world comes to its owner in one way: from the store.
//
// All of this is for the draft's turn.
#pragma once

#include "protocol/match/cluster_hooks.h"

// For one that has just been opened.
void draft_attach(HostedWorld *hosted);
// Keeps it as it is now for the store.
void draft_capture(HostedWorld *hosted);
// Closes it, and gives the commit that makes the world. `maker` may be NULL.
Commit *draft_finish(HostedWorld *hosted, const HostedWorld *maker);
