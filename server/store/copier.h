// The thread that makes backups and reads their pieces, so that nobody else waits for the disk.
#pragma once

#include "protocol/session/transfers.h"

typedef struct Copier Copier;

// For the store that is open in that folder. `folder` must outlast it.
Copier *copier_create(const char *folder);
void copier_start(Copier *copier);
// It gives up the copy that it is making.
void copier_stop(Copier *copier);
// Backups that still wait get an error.
void copier_destroy(Copier *copier);

// From any thread. Reads the piece that is wanted, after making the copy if there is none yet, and
// calls backup_finish.
void copier_add(Copier *copier, Backup *backup);
