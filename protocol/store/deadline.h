// An end to waiting for a world that may be stuck in a long turn.
#pragma once

#include "protocol/world/confirmation.h"

// From any thread. Settles the confirmation with a yes at that time, unless it is settled before.
void deadline_start(Scheduler *scheduler, const Platform *platform, Confirmation *confirmation,
                    uint64_t at_ns);
