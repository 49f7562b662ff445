// An update: what changed in some of the writer's worlds, each between two of its requests or
// ticks. Its forms are those of core/base/bytes.h. Any change here, in a peer message or in a
// changeset needs a new version.
//
//   head     the UpdateHead below
//   dropped  a list of the names of worlds
//   worlds   a list of *sections*: text of the name; a u64 size and a changeset (store/recorder.h);
//            tombstones; a u32, whether events were lost before these; a list of events; the u32
//            number of players; and the inputs that were applied (protocol/world/player_inputs.h).
//            For tombstones and events, see core/snapshot/transient.h
//   players  a list of: u64 key, a u32 TokenFate, and if that holds, the token
//            (protocol/access/token_format.h)
//
// A snapshot holds every world and player. Each world is there as a snapshot of its own, which
// differences may follow. One that has the number of the update before it changes nothing, and a
// replica that is up to date passes over it.
//
// In a cluster the feed is *direct*: a node has one for each node that follows any of its worlds,
// with only those in it, and sends its updates as peer messages. There a snapshot is of one world
// and its players, and begins that world's part of the feed. The numbers count on from 1, and with
// a gap from where they were for a node that was given up and has come back.
#pragma once

#include "protocol/access/token_format.h"

enum { FEED_VERSION = 6 };

typedef enum TokenFate { TOKEN_REVOKED, TOKEN_HOLDS, TOKEN_FORGOTTEN } TokenFate;

typedef struct TokenEnd {
    uint64_t key;
    TokenFate fate;
} TokenEnd;

static inline TokenEnd token_end_of(const Token *token) {
    return (TokenEnd){token_key(token), token->is_forgotten ? TOKEN_FORGOTTEN : TOKEN_REVOKED};
}

typedef struct UpdateHead {
    uint32_t version;
    uint32_t is_snapshot;
    uint64_t writer; // Its id. Numbers count from 1 for each.
    uint64_t number;
} UpdateHead;
