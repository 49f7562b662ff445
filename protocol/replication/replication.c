// What is the same for both roles, or goes to the one that this hub has.
#include "protocol/replication/follower.h"
#include "protocol/replication/forward.h"
#include "protocol/replication/proxy.h"
#include "protocol/replication/publisher.h"

void replication_stop(Hub *hub) {
    if (hub->publisher && publisher_has_room(hub->publisher)) publisher_flush(hub->publisher);
    if (hub->forwarder) forwarder_say_goodbye(hub->forwarder);
}

void replication_receive(Hub *hub, const void *bytes, size_t size) {
    Letter letter;
    if (!letter_open(&letter, bytes, size)) return;
    if (hub->proxies) proxies_receive(hub->proxies, &letter);
    if (hub->forwarder) forwarder_receive(hub->forwarder, &letter);
    arena_reset(&hub->arena);
}

ReplicationStatus replication_status(const Hub *hub) {
    if (hub->publisher) return publisher_status(hub->publisher);
    return hub->forwarder ? forwarder_status(hub->forwarder) : (ReplicationStatus){.ready = true};
}

uint64_t replication_work(Hub *hub, uint64_t now_ns) {
    if (hub->forwarder) return forwarder_work(hub->forwarder, now_ns);
    if (!hub->publisher) return UINT64_MAX;
    proxies_work(hub->proxies, now_ns);
    return publisher_work(hub->publisher, now_ns);
}

void replication_start_writer(Hub *hub, Carrier carrier, uint64_t id, size_t history_bytes) {
    hub->publisher = publisher_create(hub, carrier, id, history_bytes);
    hub->proxies = proxies_create(hub, carrier, id);
}

void replication_start_replica(Hub *hub, Carrier carrier, uint64_t id) {
    hub->follower = memory_zeroed(1, sizeof(Follower));
    hub->forwarder = forwarder_create(hub, carrier, id);
}

// Its worlds go afterwards, and nobody is told.
void replication_destroy(Hub *hub) {
    if (hub->proxies) proxies_destroy(hub->proxies);
    if (hub->publisher) publisher_destroy(hub->publisher);
    if (hub->forwarder) forwarder_destroy(hub->forwarder);
    free(hub->follower);
    hub->publisher = NULL;
}
