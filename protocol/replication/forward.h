// A replica's calls to the writer. A session forwards one call at a time, and gets the reply once
// the feed has brought what that call did; so whatever it reads next sees its write.
#pragma once

#include "protocol/replication/letter.h"
#include "protocol/replication/replication.h"
#include "protocol/rpc/call.h"

Forwarder *forwarder_create(Hub *hub, Carrier carrier, uint64_t id);
void forwarder_destroy(Forwarder *forwarder);
void forwarder_receive(Forwarder *forwarder, Letter *letter);
uint64_t forwarder_work(Forwarder *forwarder, uint64_t now_ns);
void forwarder_say_goodbye(Forwarder *forwarder);
ReplicationStatus forwarder_status(const Forwarder *forwarder);

// Both leave the session waiting, until reply_relay or dispatch_again; or fail, with no writer.

wd_status forward_call(Call *call, const char *method);

// Waits for all that the writer has done so far, and then has this message served again.
wd_status forward_catch_up(Call *call, const Json *message);

// forward_params.c. Sets `*has_ephemeral` if the call would spawn such an entity.
wd_status forward_write_params(Buffer *out, Call *call, const Json *params, bool *has_ephemeral);

// These are fine on a hub that is no replica.

// The writer is to know of this session for as long as it lasts.
void forwarder_enlist(Session *session);
void forwarder_forget(Session *session);
