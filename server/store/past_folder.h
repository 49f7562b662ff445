// The folder DIR/past, which has a file for each segment of a world's past (protocol/past/chunk.h).
// It is made when the first is written.
#pragma once

#include "protocol/hub/hub.h"

typedef struct PastFolder PastFolder;

// Once the store in `folder` is open: has the hub take the pasts that are there, and keep them
// there. What fails is logged, and costs only those ticks.
PastFolder *past_folder_open(Hub *hub, const char *folder);
// Once the hub is destroyed. NULL is fine.
void past_folder_close(PastFolder *folder);
