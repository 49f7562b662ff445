// A hub on a clock that jumps, made anew for each test.
#pragma once

#include "tests/support/rig.h"
#include "tests/unit/fixture.h"

static Rig *rig;
static Peer peer, other;

static inline int open_rig(void **state) {
    (void)state;
    rig = rig_create(NULL, false);
    peer_connect(&peer, rig);
    return 0;
}

static inline int open_stored_rig(void **state) {
    (void)state;
    rig = rig_create(NULL, true);
    peer_connect(&peer, rig);
    return 0;
}

static inline int close_rig(void **state) {
    (void)state;
    peer_disconnect(&peer);
    peer_disconnect(&other);
    rig_destroy(rig);
    return 0;
}

// All that the peer then receives.
static inline const char *call(Peer *caller, const char *method, const char *params) {
    peer_request(caller, method, params);
    rig_settle(rig);
    return buffer_string(&caller->inbox);
}

static inline void assert_holds(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("no %s in %s", part, text);
}

#define WITH_RIG(name) cmocka_unit_test_setup_teardown(name, open_rig, close_rig)
#define WITH_STORE(name) cmocka_unit_test_setup_teardown(name, open_stored_rig, close_rig)
