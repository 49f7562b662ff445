// World files: a world's definitions, resources and entities as one JSON document.
#pragma once

#include "protocol/rpc/call.h"

// With `lines`, each definition and entity gets a line. Fails once `out` passes `limit_bytes`.
wd_status write_world_file(Call *call, Buffer *out, bool lines, size_t limit_bytes);

// Adds to the call's world, which must be in a transaction, and writes the result.
wd_status load_world_file(Call *call, const Json *file);

// Parses the text of a file and hands it to `read`. A failure gets its line and column, and its
// path from `data`.
wd_status read_json_file(Call *call, Buffer *text, wd_status (*read)(Call *, const Json *));

// Such a failure as one line, for a log.
void describe_file_failure(Buffer *out, const Failure *failure);
