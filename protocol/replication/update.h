// An update: what changed in some of the writer's worlds, each between two of its requests or
// ticks. Its forms are those of core/base/bytes.h. Any change here, in a peer message or in a
// changeset needs a new version.
//
//   head     the UpdateHead below
//   dropped  a list of the names of worlds
//   worlds   a list of *sections*: text of the name; a u64 size and a changeset (store/recorder.h);
//            tombstones; a u32, whether events were lost before these; and a list of events. For
//            tombstones and events, see core/snapshot/transient.h
//   players  a list of: u64 key, a u32 whether its token holds, and if so what token_write gives
//
// A snapshot holds every world and player. Each world is there as a snapshot of its own, which
// differences may follow. One that has the number of the update before it changes nothing, and a
// replica that is up to date passes over it.
#pragma once

#include "core/base/bytes.h"
#include "protocol/access/tokens.h"

enum { FEED_VERSION = 2 };

typedef struct UpdateHead {
    uint32_t version;
    uint32_t is_snapshot;
    uint64_t writer; // Its id. Numbers count from 1 for each.
    uint64_t number;
} UpdateHead;

// A player's token. Its expiry travels as the time that is left, since clocks differ.
void token_write(Buffer *out, const Token *token, uint64_t now_ns);
// `age_ns` is that of the update. Check the reader before using the token.
Token *token_read(Reader *in, uint64_t now_ns, uint64_t age_ns);
