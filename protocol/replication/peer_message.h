// Messages between a replica and the writer: a PeerMessageHead, and then what its kind says.
#pragma once

#include "protocol/replication/update.h"
#include "protocol/world/hosted.h"

typedef enum PeerMessageKind {
    // From a replica, each second and when it changes: a u32, whether it needs a snapshot; and a
    // list of (u64 session, u64 key of its player or zero) for all its sessions that the writer
    // should know. Being whole each time, it makes up for any that was lost.
    PEER_ROSTER,
    // u64 serial, u64 session, u64 key of its player or zero, a WorldAddress, a list of the bytes
    // of its rights, and text of a call. The rights are: u32 role, u32 whether it lasts, u64 key of
    // its token or zero; for its worlds and its components, a u32 whether there is a list, and the
    // list; and f64 seconds of the past that it may see.
    PEER_REQUEST,
    // From the writer, in answer to a roster: the u64 number of its latest update; a u64 peer
    // epoch, which changes if the writer had given this replica up; text of why the feed has
    // stopped, if it has; and a list of the u64 serials of the requests that it has yet to answer.
    PEER_HEARTBEAT,
    // The u64 number of an update that holds what some calls did, and a list of (u64 serial, text
    // of the reply). That is empty for a call that was not made, since its world is not there.
    PEER_REPLY,
    // From a replica, as a player logs in, so that the writer knows before any later request: one
    // item of the roster. A writer may ignore it.
    PEER_LOGIN,
    // From a replica, for a large reply (window.h): its u64 size.
    PEER_RECEIPT,
    // From a replica, as a connection with ephemeral entities ends, so that they go before any
    // later request: its u64 session.
    PEER_LOGOUT,
    // From a replica, for an input.send that wants no answer: u64 session, u64 key of its player,
    // and text of the params.
    PEER_INPUT,

    // The rest are between the nodes of a cluster.

    PEER_UPDATE,  // One of a direct feed.
    PEER_CONFIRM, // The u64 number of the last of those that has come.
    // Each second: a list of the WorldAddress of each world that the sender wants in that feed.
    PEER_FOLLOW,
    PEER_NODE,  // To all: see protocol/cluster/nodes.c.
    PEER_ENTRY, // These two are explained in protocol/cluster/directory.c...
    PEER_HINT,
    PEER_MESSAGES, // ...and these in protocol/cluster/courier.c.
    PEER_RECEIVED,
} PeerMessageKind;

// Which world a node means, and what it has of it. All zeros outside a cluster.
typedef struct WorldAddress {
    char name[72]; // So long that the struct has no padding. Empty for a call about no world.
    uint64_t term; // Under which the receiver owns it, as far as the sender knows.
    // Not zero if the sender keeps a copy. The world's feed starts over whenever this changes.
    uint64_t ticket;
    uint64_t needs_admission; // The ticket counts only if the call, a join or a login, succeeds.
} WorldAddress;

static inline WorldAddress take_address(Reader *in) {
    WorldAddress address;
    take_into(in, &address, sizeof address);
    require(in, !address.name[WORLD_NAME_SIZE - 1] &&
                    (!*address.name || world_name_valid(address.name)));
    return in->damaged ? (WorldAddress){0} : address;
}

// What a session goes by in a world's inputs. `replica` is zero for the writer's own.
static inline uint64_t connection_key(uint64_t replica, uint64_t session) {
    return replica ? hash_mix(replica, session) : session;
}

// A forwarded call has the id 0, so its reply starts like this.
#define FORWARDED_START "{\"jsonrpc\":\"2.0\",\"id\":0"

typedef struct PeerMessageHead {
    uint32_t version, kind;
    uint64_t from;
} PeerMessageHead;

typedef struct PeerMessage {
    PeerMessageHead head;
    Reader in;
    size_t size; // Of the whole.
} PeerMessage;

static inline Buffer peer_message_begin(PeerMessageKind kind, uint64_t from) {
    Buffer out = {0};
    buffer_append(&out, &(PeerMessageHead){FEED_VERSION, kind, from}, sizeof(PeerMessageHead));
    return out;
}

static inline bool peer_message_open(PeerMessage *message, const void *bytes, size_t size) {
    *message = (PeerMessage){.in = reader_of(bytes, size), .size = size};
    take_into(&message->in, &message->head, sizeof message->head);
    return message->head.version == FEED_VERSION && message->head.from;
}
