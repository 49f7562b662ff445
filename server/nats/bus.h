// Replication's transport, on NATS: updates go through a JetStream stream, peer messages as plain
// messages.
//
// libnats blocks, so the loop's thread never calls it. One thread has the feed or a cluster's log,
// one posts peer messages, libnats's own receives them, and all talk to the loop through mailboxes.
#pragma once

#include <uv.h>

#include "protocol/hub/hub.h"

typedef struct Bus Bus;

typedef struct BusOptions {
    const char *publish, *replica_of, *cluster; // URLs between commas. Give one.
    const char *node;
    const char *feed;
    size_t history_bytes;
    const char *credentials, *ca, *certificate, *key;
} BusOptions;

// Makes the hub a writer, a replica or a node, and returns after a first attempt to reach NATS, or
// a few seconds. `options` must last.
Bus *bus_start(uv_loop_t *loop, Hub *hub, const BusOptions *options);

// It goes on trying while NATS is out of reach. But it fails for good on wrong credentials at
// the start, or on another writer; then it logs why, and stops the loop.
bool bus_has_failed(const Bus *bus);

// Hands the hub what has come. Call it on each turn of the loop.
void bus_deliver(Bus *bus);

// After hub_stop: sends what is left, for a few seconds at most, and ends the threads.
void bus_stop(Bus *bus);

// Once the loop's handles are closed.
void bus_destroy(Bus *bus);
