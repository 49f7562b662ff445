// The threads that run worlds.
#pragma once

#include "protocol/world/scheduler.h"

typedef struct Workers Workers;

Workers *workers_start(Scheduler *scheduler, size_t count);
// Each finishes the turn that it is in. NULL is fine.
void workers_stop(Workers *workers);
