#pragma once

#include "core/index/catalog.h"

// A member of that name, with the list.
void write_indexes(Buffer *out, const char *name, const wd_world *world, const IndexInfos *infos);
