// The writer's side of forwarding. A proxy is an ordinary session that stands for one at a replica:
// it has that session's rights, owns its ephemeral entities, and is its player's connection.
#pragma once

#include "protocol/replication/letter.h"
#include "protocol/replication/replication.h"
#include "protocol/rpc/state.h"

Proxies *proxies_create(Hub *hub, Carrier carrier, uint64_t id);
void proxies_destroy(Proxies *proxies);
void proxies_receive(Proxies *proxies, Letter *letter);

// Sends the replies that are ready, and lets go of replicas that have fallen silent.
void proxies_work(Proxies *proxies, uint64_t now_ns);
