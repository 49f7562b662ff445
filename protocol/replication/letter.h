// Letters between a replica and the writer: a LetterHead, and then what its kind says.
#pragma once

#include "protocol/replication/update.h"

typedef enum LetterKind {
    // From a replica, each second and when it changes: a u32, whether it needs a snapshot; and a
    // list of (u64 session, u64 key of its player or zero) for all its sessions that the writer
    // should know. Being whole each time, it makes up for any letter that was lost.
    LETTER_ROSTER,
    // u64 serial, u64 session, u64 key of its player or zero, u32 role, u32 whether it lasts; for
    // its worlds and its components, a u32 whether there is a list, and the list; text of a call.
    LETTER_REQUEST,
    // From the writer, in answer to a roster: the u64 number of the update that will hold all that
    // has happened; a u64 that changes if the writer had given this replica up; and a list of the
    // u64 serials of the requests that it is still working on.
    LETTER_PULSE,
    // u64 serial, the u64 number of an update that holds what it did, and text of the reply.
    LETTER_REPLY,
} LetterKind;

// A forwarded call has the id 0, so its reply starts like this.
#define FORWARDED_START "{\"jsonrpc\":\"2.0\",\"id\":0"

typedef struct LetterHead {
    uint32_t version, kind;
    uint64_t from;
} LetterHead;

typedef struct Letter {
    LetterHead head;
    Reader in;
} Letter;

static inline Buffer letter_begin(LetterKind kind, uint64_t from) {
    Buffer out = {0};
    buffer_append(&out, &(LetterHead){FEED_VERSION, kind, from}, sizeof(LetterHead));
    return out;
}

static inline bool letter_open(Letter *letter, const void *bytes, size_t size) {
    letter->in = reader_of(bytes, size);
    take_into(&letter->in, &letter->head, sizeof letter->head);
    return letter->head.version == FEED_VERSION && letter->head.from;
}
