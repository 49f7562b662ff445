#include "server/daemon.h"

#include <openssl/rand.h>

#include "protocol/systems/systems.h"
#include "server/committer.h"
#include "server/connection.h"
#include "server/listen.h"
#include "server/log.h"
#include "server/rules.h"
#include "server/script/engine.h"
#include "server/text_file.h"

typedef struct Daemon {
    const Options *options;
    Hub *hub;
    uv_loop_t loop;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
    uv_prepare_t turn; // Just before the loop waits, the hub does what is due...
    uv_timer_t alarm;  // ...and this wakes the loop when more will be...
    uv_idle_t hurry;   // ...or this keeps it from waiting at all.
    uv_timer_t seconds;
    uv_signal_t signals[2];
    Committer committer;
    Connections connections;
    Rules rules;
    Bus *bus; // NULL without replication.
} Daemon;

static uint64_t read_clock(void *self) {
    (void)self;
    return uv_hrtime();
}

static uint64_t draw_random(void *self) {
    (void)self;
    uint64_t number = 0;
    if (RAND_bytes((unsigned char *)&number, sizeof number) == 1) return number;
    log_line(LOG_ERROR, "the system gives no random numbers");
    abort();
}

static bool back_up(void *self, Buffer *copy, wd_error *error) {
    Buffer problem = {0};
    bool copied = store_copy(((Daemon *)self)->committer.store, copy, &problem);
    error->status = WD_STORAGE_FAILED;
    snprintf(error->message, sizeof error->message, "%s", buffer_string(&problem));
    buffer_free(&problem);
    return copied;
}

static void warn(void *self, const char *message) {
    (void)self;
    log_line(LOG_WARN, "%s", message);
}

static bool furnish(void *self, Hosted *hosted, wd_error *error) {
    Rules *rules = &((Daemon *)self)->rules;
    return rules_add_modules(rules, hosted, error) && rules_add_scripts(rules, hosted, error);
}

static void on_alarm(uv_timer_t *timer) {
    (void)timer;
}

static void on_hurry(uv_idle_t *idle) {
    (void)idle;
}

static void on_turn(uv_prepare_t *turn) {
    Daemon *daemon = turn->loop->data;
    if (daemon->bus) bus_deliver(daemon->bus);
    uint64_t wait_ns = hub_work(daemon->hub);
    committer_poll(&daemon->committer, &daemon->loop);
    if (!wait_ns || hub_has_work(daemon->hub)) {
        uv_idle_start(&daemon->hurry, on_hurry);
        return;
    }
    uv_idle_stop(&daemon->hurry);
    // Timers count whole milliseconds, so a tick may be one late; the next one's deadline is not.
    uv_update_time(&daemon->loop);
    uv_timer_start(&daemon->alarm, on_alarm, (wait_ns + 999999) / 1000000, 0);
}

static void on_second(uv_timer_t *timer) {
    connections_pass_second(&((Daemon *)timer->loop->data)->connections);
}

static void on_connection(uv_stream_t *listener, int status) {
    if (status < 0) {
        log_line(LOG_WARN, "cannot accept a connection: %s", uv_strerror(status));
    } else {
        connections_accept(&((Daemon *)listener->loop->data)->connections, listener);
    }
}

static void on_signal(uv_signal_t *handle, int number) {
    log_line(LOG_INFO, "stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    uv_stop(handle->loop);
}

// Hands a file's text to the hub, and logs what is wrong with it.
static bool use_file(Daemon *daemon, const char *path, bool (*use)(Hub *, Buffer *, Buffer *)) {
    Buffer text = {0}, problem = {0};
    bool used = text_file_read(path, &text, &problem) && use(daemon->hub, &text, &problem);
    if (!used) log_line(LOG_ERROR, "cannot use %s: %s", path, buffer_string(&problem));
    buffer_free(&text);
    buffer_free(&problem);
    return used;
}

static bool add_rules(Daemon *daemon, bool (*add)(Rules *, Hosted *, wd_error *)) {
    vector_each (hosted, &daemon->hub->worlds) {
        wd_error error;
        if (add(&daemon->rules, *hosted, &error)) continue;
        log_line(LOG_ERROR, "%s", error.message);
        return false;
    }
    return true;
}

static bool open_worlds(Daemon *daemon) {
    const Options *options = daemon->options;
    if (options->bus.replica_of) return true;
    if (options->data) {
        Buffer problem = {0};
        persistence_enable(daemon->hub);
        daemon->committer.store = store_open(options->data, daemon->hub, &problem);
        if (!daemon->committer.store) {
            log_line(LOG_ERROR, "cannot store in %s: %s", options->data, buffer_string(&problem));
        }
        buffer_free(&problem);
        if (!daemon->committer.store) return false;
    }
    bool main_is_new = hub_ensure_main(daemon->hub);
    if (!add_rules(daemon, rules_add_modules)) return false;
    if (main_is_new) {
        if (options->load && !use_file(daemon, options->load, hub_load)) return false;
    } else if (options->load) {
        log_line(LOG_INFO, "the world \"main\" is stored, so %s is not loaded", options->load);
    }
    if (!add_rules(daemon, rules_add_scripts)) return false;
    vector_each (hosted, &daemon->hub->worlds) systems_start_restored(*hosted);
    return true;
}

static bool start_replication(Daemon *daemon) {
    const BusOptions *options = &daemon->options->bus;
    if (!options->publish && !options->replica_of) return true;
    daemon->bus = bus_start(&daemon->loop, daemon->hub, options);
    return !bus_has_failed(daemon->bus);
}

static void guard(Daemon *daemon, bool loopback) {
    if (!hub_is_open(daemon->hub)) return;
    daemon->connections.site.loopback_hosts_only = loopback && !daemon->options->no_auth;
    if (loopback) return;
    if (daemon->options->no_auth) {
        log_line(LOG_WARN, "with --no-auth, anyone who can reach this port is an admin");
        return;
    }
    char token[33];
    snprintf(token, sizeof token, "%016llx%016llx", (unsigned long long)draw_random(NULL),
             (unsigned long long)draw_random(NULL));
    hub_add_admin_token(daemon->hub, token);
    char notice[128];
    snprintf(notice, sizeof notice, "no --token was given, so for this run the admin token is %s",
             token);
    log_notice(notice);
}

static bool start(Daemon *daemon) {
    const Options *options = daemon->options;
    if (options->token) hub_add_admin_token(daemon->hub, options->token);
    if (options->tokens && !use_file(daemon, options->tokens, hub_add_tokens)) return false;
    uv_signal_start(&daemon->signals[0], on_signal, SIGTERM);
    uv_signal_start(&daemon->signals[1], on_signal, SIGINT);
    if (!rules_open(&daemon->rules, &daemon->loop, &options->modules, &options->scripts) ||
        !open_worlds(daemon) || !listen_tcp(&daemon->tcp, options->listen, on_connection) ||
        (options->socket && !listen_unix(&daemon->pipe, options->socket, on_connection))) {
        return false;
    }
    if (!start_replication(daemon)) return false;
    // Only now, since each opening that is stored uses ids up. On a full disk it still starts.
    committer_flush(&daemon->committer);
    BoundAddress address = listen_address(&daemon->tcp);
    guard(daemon, address.loopback);
    uv_prepare_start(&daemon->turn, on_turn);
    uv_timer_start(&daemon->seconds, on_second, 1000, 1000);
    printf("listening on %s\n", address.text);
    fflush(stdout);
    return true;
}

static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    if (!uv_is_closing(handle)) uv_close(handle, NULL);
}

// False if something that was written could not be stored, or replication failed.
static bool stop(Daemon *daemon, bool started) {
    bool failed = daemon->bus && bus_has_failed(daemon->bus);
    if (daemon->bus) bus_stop(daemon->bus);
    connections_close_all(&daemon->connections);
    uv_walk(&daemon->loop, close_handle, NULL);
    uv_run(&daemon->loop, UV_RUN_DEFAULT); // Which also waits for a commit that is on its way.
    bool stored = !started || committer_flush(&daemon->committer);
    if (!stored) log_line(LOG_ERROR, "stopping with changes that are not stored");
    store_close(daemon->committer.store);
    hub_destroy(daemon->hub);
    bus_destroy(daemon->bus);
    rules_free(&daemon->rules);
    uv_loop_close(&daemon->loop);
    vector_free(&daemon->connections.all);
    buffer_free(&daemon->connections.site.scratch);
    return stored && !failed;
}

int daemon_run(const Options *options) {
    Daemon *daemon = memory_zeroed(1, sizeof *daemon);
    uv_loop_t *loop = &daemon->loop;
    int status = uv_loop_init(loop);
    if (status < 0) {
        log_line(LOG_ERROR, "cannot start: %s", uv_strerror(status));
        free(daemon);
        return EXIT_FAILURE;
    }
    loop->data = daemon;
    daemon->options = options;
    daemon->hub =
        hub_create((HubHost){daemon, read_clock, draw_random, back_up, warn, furnish, &LUA_ENGINE},
                   &options->limits, options->rate);
    daemon->committer.hub = daemon->rules.hub = daemon->hub;
    daemon->connections.site = (Site){daemon->hub, &options->origins};
    daemon->connections.limit = options->max_connections;
    uv_tcp_init(loop, &daemon->tcp);
    uv_pipe_init(loop, &daemon->pipe, 0);
    uv_prepare_init(loop, &daemon->turn);
    uv_idle_init(loop, &daemon->hurry);
    uv_timer_init(loop, &daemon->alarm);
    uv_timer_init(loop, &daemon->seconds);
    uv_signal_init(loop, &daemon->signals[0]);
    uv_signal_init(loop, &daemon->signals[1]);

    bool started = start(daemon);
    if (started) uv_run(loop, UV_RUN_DEFAULT);
    bool stopped = stop(daemon, started);
    free(daemon);
    return started && stopped ? EXIT_SUCCESS : EXIT_FAILURE;
}
