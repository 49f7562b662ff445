// What the protocol takes from the system: the clocks, random numbers and the log.
#pragma once

#include "protocol/hub/hub.h"

// `wake_loop` is called with `self`, from any thread.
Platform system_platform(void *self, void (*wake_loop)(void *self));
