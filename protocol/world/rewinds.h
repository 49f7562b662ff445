// The components that a world's scripts rewind. All of this is for the world's turn.
#pragma once

#include "core/sync/rewind.h"
#include "protocol/world/hosted.h"

enum { MAX_REWIND_SECONDS = 60 };
enum { MAX_REWINDS = 16 }; // Of one script.

// Call when the scripts' declarations have changed.
void rewinds_follow(HostedWorld *hosted);
// Whether a script rewinds it. `*rewind` is then NULL until a tick of it is kept.
bool rewinds_find(const HostedWorld *hosted, wd_component component, const Rewind **rewind);
// How far back any component is rewound.
uint64_t rewinds_most_ticks(const HostedWorld *hosted);
