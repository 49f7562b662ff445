// The daemon: a hub, its listeners and its store, on one libuv loop and a pool of workers.
#pragma once

#include "server/daemon/options.h"

// Serves until SIGTERM or SIGINT, and returns the status to exit with.
int daemon_run(const Options *options);
