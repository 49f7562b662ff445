// World files: a world's definitions, resources and entities as one JSON document.
#pragma once

#include "protocol/codec/decoder.h"

// With `lines`, each definition and entity gets a line. Gives up, and returns false, once `out`
// passes `limit_bytes`.
bool write_world_file(Buffer *out, const wd_world *world, const Visibility *visibility, bool lines,
                      size_t limit_bytes);

// Both add to the decoder's world, which must be in a transaction.
wd_status load_world_file(Decoder *decoder, const Json *file);
wd_status load_world_text(Decoder *decoder, Buffer *text);
