// A live world's side of its past: it records each tick. All of this is for that world's turn.
#pragma once

#include "protocol/past/reader.h"

// For a world that is being opened. A copy has none.
void world_past_attach(HostedWorld *hosted, Archive *archive);
// NULL if it has none.
Past *world_past(const HostedWorld *hosted);
// A reference to the one reader of that past.
PastReader *world_past_reader(const HostedWorld *hosted);

// Call when its `retain` has changed, and once it is read back.
void world_past_follow(HostedWorld *hosted);
// Has all that it has recorded written.
void world_past_flush(HostedWorld *hosted);
// The world as it is now, for a fork.
Record *world_past_snapshot(const HostedWorld *hosted);
