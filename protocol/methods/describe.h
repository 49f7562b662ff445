// The table of methods for those outside: as OpenRPC, and as the reference in the docs.
#pragma once

#include "protocol/methods/methods.h"
#include "protocol/methods/notation.h"
#include "protocol/world/usage.h"

// types.c. A notification's `type` is that of its params, and the list ends in a zero item.
extern const NamedType NOTIFICATIONS[];
extern const char *const ERROR_MEANINGS[ERROR_KIND_COUNT]; // NULL for a status that is never sent.

// openrpc.c
void write_openrpc(Buffer *out);

// reference.c
void write_method_reference(Buffer *out);
