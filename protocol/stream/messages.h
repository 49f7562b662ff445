// A queue of outgoing messages. A reply that awaits a confirmation holds back all behind it, and
// is only written out once it is known whether it is a result or an error.
#pragma once

#include "protocol/json/json.h"
#include "protocol/world/confirmation.h"
#include "protocol/world/usage.h"

typedef struct Reply {
    const Json *id; // NULL for null.
    bool is_error;
    const char *body; // The JSON of the result or the error.
    size_t size;
    Confirmation *awaits; // May be NULL. Its error, or a reply that it brings, replaces the body.
} Reply;

typedef struct Message Message;

// All zeros is an empty queue. Its owner guards it.
typedef struct Messages {
    Message *first, *last;
    size_t bytes;
} Messages;

// As a line, for a reply that awaits nothing.
void write_reply(Buffer *out, const Reply *reply);

// Whole lines.
void messages_add_text(Messages *queue, const char *text, size_t size);
void messages_add_reply(Messages *queue, const Reply *reply);
// Adds nothing to say, but holds back what follows until the confirmation is settled.
void messages_add_wait(Messages *queue, Confirmation *awaits);
// Moves a queue of replies over, as the one line of a batch.
void messages_add_batch(Messages *queue, Messages *replies);

// Writes out those that need wait no longer. If any are left, the actor is woken when more can go.
void messages_release(Messages *queue, Buffer *out, Actor *actor, Usage *usage);
void messages_free(Messages *queue);
