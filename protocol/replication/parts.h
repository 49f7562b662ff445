// A NATS message holds 1 MiB, unless its server says less. So every update and peer message travels
// as parts, each a PartHead and then its share of the bytes.
#pragma once

#include "core/base/bytes.h"

typedef struct PartHead {
    uint64_t sender;
    uint64_t serial; // Of the whole, among that sender's.
    uint32_t index, count;
} PartHead;

typedef struct Splitter {
    PartHead head; // Of the part in `message`.
    const Buffer *whole;
    size_t share;
    Buffer message;
} Splitter;

static inline Splitter splitter_of(const Buffer *whole, uint64_t sender, uint64_t serial,
                                   size_t max_payload) {
    enum { USUAL_BYTES = 512 << 10 };
    size_t share = max_payload ? MIN(USUAL_BYTES, (max_payload + 1) / 2) : USUAL_BYTES;
    uint32_t count = (uint32_t)MAX((whole->size + share - 1) / share, 1);
    return (Splitter){{sender, serial, UINT32_MAX, count}, whole, share};
}

// Puts the next part in `message`; false after the last.
static inline bool splitter_next(Splitter *splitter) {
    if (++splitter->head.index == splitter->head.count) return false;
    size_t offset = splitter->head.index * splitter->share;
    splitter->message.size = 0;
    buffer_append(&splitter->message, &splitter->head, sizeof splitter->head);
    buffer_append(&splitter->message, splitter->whole->bytes + offset,
                  MIN(splitter->share, splitter->whole->size - offset));
    return true;
}

typedef struct Assembly {
    PartHead next;
    Buffer whole;
} Assembly;

// True if `whole` is now complete. One with a part missing never is.
static inline bool assembly_add(Assembly *assembly, const char *message, size_t size) {
    Reader in = reader_of(message, size);
    PartHead head;
    take_into(&in, &head, sizeof head);
    if (in.damaged) return false;
    if (head.index == 0) {
        assembly->next = head;
        assembly->whole.size = 0;
    }
    if (memcmp(&head, &assembly->next, sizeof head) != 0) return false;
    buffer_append(&assembly->whole, in.at, (size_t)(in.end - in.at));
    return ++assembly->next.index == head.count;
}
