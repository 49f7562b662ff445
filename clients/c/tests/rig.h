// A real daemon, a control connection to it, and a relay that can cut, mute or slow the client.
#pragma once

#include "clients/c/json.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>
#include <worldd/client.h>

#include <setjmp.h> // For cmocka, as is the order.

#include <cmocka.h>

typedef struct Rig {
    char folder[32], socket_path[48];
    bool has_tokens, is_stored;
    char admin_token[64];
    pid_t daemon;
    atomic_int daemon_port;
    wd_client *control;

    char address[32]; // The relay's.
    int listener;
    pthread_t relay;
    atomic_long bytes_left; // From the daemon, until the cut: negative for no cut, zero once cut.
    atomic_bool is_relaying, is_stopping;
    atomic_bool is_muted;       // This connection swallows all, and the daemon never sees its end.
    atomic_bool loses_reply;    // The connection is closed in place of the next reply.
    atomic_bool is_slow;        // About 200 kB a second.
    atomic_int joins_to_refuse; // Each gets Unavailable, and has no effect.
    atomic_int connections;     // How many it has passed on.
    int muted_socket;           // The relay's, to the daemon.

    wd_client *client; // The test's, if it sets it: closed with the rig.
} Rig;

// `tokens` is the list of a tokens file, or NULL.
void rig_start(Rig *rig, const cJSON *tokens);
void rig_stop(Rig *rig);
// Ends the daemon with a signal, and starts another, which has --data if `is_stored` is set.
void rig_restart(Rig *rig, int signal);

// Cuts now, or once `after_bytes` more have come from the daemon.
void rig_cut(Rig *rig, long after_bytes);
// Waits for the cut, then lets connections through again.
void rig_restore(Rig *rig);

// A call of the control connection, which must succeed.
void rig_call(Rig *rig, const char *method, const char *params);

// Answers a token function with what auth.issue gives for these params.
void rig_give_token(Rig *rig, wd_client *client, const char *params);

// Polls `rig->client` once, and fails the test if this has gone on for far too long.
void rig_wait(Rig *rig, int *rounds);
#define WAIT_UNTIL(rig, condition)                                                                 \
    for (int rounds = 0; !(condition);) rig_wait(rig, &rounds)
