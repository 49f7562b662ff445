// The registry of worlds by name. Any thread may call these functions.
#pragma once

#include "protocol/world/hosted.h"

// `services` must last.
Worlds *worlds_create(Scheduler *scheduler, const WorldServices *services);
// Once every world is closed and released.
void worlds_destroy(Worlds *worlds);

// A reference to the actor of this name, which may be closed; NULL if there is none.
HostedWorld *worlds_find(Worlds *worlds, const char *name);
// The same for a valid name, but it makes a closed one if there is none.
HostedWorld *worlds_reserve(Worlds *worlds, const char *name);
// Of the world that has this name now; zero if none has.
uint64_t worlds_identity(Worlds *worlds, const char *name);

// References to the open worlds, oldest first.
typedef VECTOR(HostedWorld *) WorldList;
WorldList worlds_list(Worlds *worlds);
// References to all actors, the closed ones too.
WorldList worlds_list_all(Worlds *worlds);
void world_list_free(WorldList *list);

// Gives every open world a turn.
void worlds_wake_all(Worlds *worlds);

// Runs a function in the turn of the world of this name, before that world's next request or tick,
// unless it is closed by then. `data` is copied.
void worlds_post(Worlds *worlds, const char *name,
                 void (*run)(HostedWorld *hosted, const void *data), const void *data, size_t size);

// For hosted_open and hosted_close. The first is false if `most` are open or lingering.
bool worlds_add_open(Worlds *worlds, HostedWorld *hosted, size_t most);
void worlds_remove_open(Worlds *worlds, HostedWorld *hosted);
void worlds_count_lingering(Worlds *worlds, int change);
