// A hub on strings, for simulate.py. Usage: puppet SEED HISTORY plain|stored|replica
// [PLAYER_VISITS [PAST_BYTES]]
//
// Each line of input is a command, a number, and for `send` a message. The answer is each line that
// a peer received, after that peer's number, and then a dot. The hub works until it has nothing to
// do, except after the commands of obey_briefly. `indexes` takes an IndexPolicy, and `template` the
// JSON `[name, source]`. `pick` stores that many commits, but none of the world that it names.
// `fill` and `damage` are for the disk of the past. With the number 1, `write`, `commit` and
// `restart` find the disk full. What scripts print comes first in an answer, as `{"log": text}` for
// peer 0.
#include <stdarg.h>
#include <stdio.h>

#include "protocol/json/write.h"
#include "server/base/log.h"
#include "server/lua/engine.h"
#include "tests/support/rig.h"

enum { MAX_PEERS = 16 };

static bool is_crashing; // A hub that ends serves what is queued, which a crash would not.

// In place of the daemon's.
void log_line(LogLevel level, const char *format, ...) {
    (void)level;
    if (is_crashing) return;
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    Buffer json = {0};
    write_string(&json, text);
    printf("0 {\"log\":%s}\n", buffer_string(&json));
    buffer_free(&json);
}

static const char *problem_of(size_t number) {
    return number ? "the disk is full" : NULL;
}

static void set_template(Rig *rig, char *text) {
    JsonDocument document = {0};
    const Json *pair = json_parse(&document, text, strlen(text));
    assert(pair && pair->span == 3);
    rig_set_template(rig, pair[1].text, pair[2].text);
    json_free(&document);
}

static void restart(Rig *rig, Peer *peers, const char *problem) {
    is_crashing = true;
    for (size_t index = 0; index < MAX_PEERS; index++) peer_disconnect(&peers[index]);
    rig_crash(rig);
    is_crashing = false;
    rig->problem_at_start = problem;
    if (!rig_restart(rig)) puts("0 {\"damaged\":\"the store does not open\"}");
}

// Before each command, since a restart or a replica's reset makes the world anew.
static void set_index_policy(Rig *rig, IndexPolicy policy) {
    wd_world *world = rig ? rig_world(rig, "main") : NULL;
    if (world) indexes_set_policy(world, policy);
}

// False if it is none of the commands that may leave work undone.
static bool obey_briefly(Rig *rig, Peer *peer, const char *word, size_t number, char *rest) {
    if (strcmp(word, "post") == 0) {
        peer_send(peer, rest, strlen(rest));
    } else if (strcmp(word, "run") == 0) {
        rig_run(rig, number);
    } else if (strcmp(word, "write") == 0) {
        rig_write(rig, problem_of(number));
    } else if (strcmp(word, "pick") == 0) {
        const char *slow_world = strsep(&(char *){rest + 1}, "\n");
        while (number--) rig_write_one(rig, slow_world);
    } else {
        return false;
    }
    return true;
}

static void obey(Rig *rig, Peer *peers, char *line) {
    char *rest = line + strcspn(line, " ");
    *rest++ = '\0';
    size_t number = strtoul(rest, &rest, 10);
    Peer *peer = &peers[number % MAX_PEERS];
    static IndexPolicy policy;
    if (strcmp(line, "indexes") == 0) policy = (IndexPolicy)number;
    set_index_policy(rig, policy);
    set_index_policy(rig->partner, policy);
    if (obey_briefly(rig, peer, line, number, rest)) return;
    if (strcmp(line, "open") == 0) peer_connect(peer, rig->partner ? rig->partner : rig);
    if (strcmp(line, "close") == 0) peer_disconnect(peer);
    if (strcmp(line, "send") == 0) peer_send(peer, rest, strlen(rest));
    if (strcmp(line, "template") == 0) set_template(rig, rest);
    if (strcmp(line, "stall") == 0) peer->stalled = true;
    if (strcmp(line, "drain") == 0) peer_drain(peer);
    if (strcmp(line, "wait") == 0) rig_pass_time(rig, number);
    if (strcmp(line, "commit") == 0) rig_commit(rig, problem_of(number));
    if (strcmp(line, "fill") == 0) rig->past.is_full = number;
    if (strcmp(line, "damage") == 0) past_disk_damage(&rig->past, number);
    if (strcmp(line, "restart") == 0) restart(rig, peers, problem_of(number));
    wd_world *world = rig_world(rig->partner ? rig->partner : rig, "main");
    if (strcmp(line, "validate") == 0 && !wd_world_validate(world)) {
        printf("0 {\"damaged\":\"%s\"}\n", wd_world_error(world)->message);
    }
    rig_settle(rig);
}

int main(int count, char **arguments) {
    if (count < 4) return EXIT_FAILURE;
    Limits limits = DEFAULT_LIMITS;
    limits.world.history = strtoul(arguments[2], NULL, 10);
    if (count > 4) limits.player_visits = strtoul(arguments[4], NULL, 10);
    if (count > 5) limits.past_bytes = strtoul(arguments[5], NULL, 10);
    Rig *rig = rig_create_with_engine(&limits, strcmp(arguments[3], "stored") == 0, &LUA_ENGINE);
    rig->seed = strtoull(arguments[1], NULL, 10) << 32;
    if (strcmp(arguments[3], "replica") == 0) rig_add_replica(rig);
    Peer peers[MAX_PEERS] = {0};
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
        obey(rig, peers, line);
        peers_print(peers, MAX_PEERS);
        puts(".");
        fflush(stdout);
    }
    is_crashing = true;
    for (size_t index = 0; index < MAX_PEERS; index++) peer_disconnect(&peers[index]);
    rig_destroy(rig);
    free(line);
    return EXIT_SUCCESS;
}
