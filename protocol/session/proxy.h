// The writer's side of forwarding. A proxy is an ordinary session that stands for one at a replica:
// it has that session's rights, owns its ephemeral entities, and is its player's connection.
//
// These functions are for the loop.
#pragma once

#include "protocol/session/session.h"

typedef struct Proxies Proxies;

Proxies *proxies_create(Sessions *sessions, ReplicationTransport transport, uint64_t id);
void proxies_destroy(Proxies *proxies);
void proxies_receive(Proxies *proxies, PeerMessage *message);
// Starts the calls that have come, sends the replies that are ready, and lets go of replicas that
// have fallen silent.
void proxies_work(Proxies *proxies);
