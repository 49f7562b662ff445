// An inbox holds the latest events that some listeners hear: those of certain names, and for a
// player those meant for it. It counts what it has heard, and a cursor holds that count; so a
// stream knows which events are new to it, and exactly how many it has lost.
#pragma once

#include "protocol/rpc/state.h"

struct Inbox {
    Hosted *hosted;
    size_t references;
    uint64_t serial; // Unique in the hub. Another inbox's counts mean nothing here.
    Names names;
    wd_entity player;            // Zero for a trusted client.
    VECTOR(const char *) events; // As JSON, in shared blocks.
    size_t bytes;
    uint64_t heard;
    uint64_t next_event; // In the world's log.
};

// `names` is not empty.
Inbox *inbox_acquire(Hosted *hosted, const Names *names, wd_entity player);
void inbox_release(Inbox *inbox);

// Hands the world's new events to those that hear them. Not during a transaction.
void inboxes_deliver(Hosted *hosted);

// Some events never reached this replica, and nobody knows which. Each listener loses one, with all
// that it has yet to be sent.
void inboxes_lose(Hosted *hosted);

// Cuts each back to its bound. Call once a boundary's frames are made, so that a listener that
// keeps up loses nothing, however much one tick brings.
void inboxes_trim(Hosted *hosted);
