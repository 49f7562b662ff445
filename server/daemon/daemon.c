#include "server/daemon/daemon.h"

#include "server/base/log.h"
#include "server/daemon/credentials.h"
#include "server/daemon/platform.h"
#include "server/daemon/workers.h"
#include "server/daemon/world_code.h"
#include "server/lua/engine.h"
#include "server/net/connection.h"
#include "server/net/listen.h"
#include "server/store/committer.h"
#include "server/store/past_folder.h"
#include "server/transport/transport.h"

// For handing worlds over, and then for the last replies. Docker waits for 10 seconds.
#define LEAVE_NS (8 * SECOND_NS)
#define LINGER_MS 50

typedef struct Daemon {
    const Options *options;
    Hub *hub;
    uv_loop_t loop;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
    uv_prepare_t before_poll; // Just before the loop waits, the hub does what is due.
    uv_timer_t alarm;         // This wakes the loop when more will be...
    uv_async_t wakeup;        // ...and this when another thread has left it something.
    uv_timer_t seconds;
    uv_signal_t signals[3];
    Site site;
    Connections connections;
    Credentials credentials;
    WorldCode code;
    Workers *workers, *past_readers, *past_writers;
    Committer *committer; // These two are NULL without storage.
    PastFolder *past_folder;
    BusOptions bus_options;
    Bus *bus;         // NULL without replication.
    Cluster *cluster; // The next three are for that.
    char node[WORLD_NAME_SIZE];
    uint64_t leave_ns; // When it stops at the latest; zero until it is told to.
    uv_timer_t last_moment;
    bool is_closing;
} Daemon;

static void wake_loop(void *self) {
    Daemon *daemon = self;
    // Once the wakeup is closed only this thread is left, and it looks for work by itself.
    if (!daemon->is_closing) uv_async_send(&daemon->wakeup);
}

static void back_up(void *self, Backup *backup) {
    committer_back_up(((Daemon *)self)->committer, backup);
}

static bool install_systems(void *self, HostedWorld *hosted, wd_error *error) {
    return world_code_install(&((Daemon *)self)->code, hosted, error);
}

static const char *check_jwt(void *self, const char *jwt, Buffer *subject, Buffer *claims) {
    return credentials_check_jwt(&((Daemon *)self)->credentials, jwt, subject, claims);
}

static void on_alarm(uv_timer_t *timer) {
    (void)timer;
}

static void stop_loop(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

static void on_before_poll(uv_prepare_t *handle) {
    Daemon *daemon = handle->loop->data;
    if (daemon->bus) bus_deliver(daemon->bus);
    uint64_t wait_ns = hub_work(daemon->hub);
    if (daemon->leave_ns && !uv_is_active((uv_handle_t *)&daemon->last_moment) &&
        (cluster_has_left(daemon->cluster) || uv_hrtime() >= daemon->leave_ns))
        uv_timer_start(&daemon->last_moment, stop_loop, LINGER_MS, LINGER_MS);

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
    Daemon *daemon = handle->loop->data;
    log_line(LOG_INFO, "stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    if (!daemon->cluster || daemon->leave_ns) {
        uv_stop(handle->loop);
        return;
    }
    daemon->leave_ns = uv_hrtime() + LEAVE_NS;
    cluster_leave(daemon->cluster);
}

static void on_hangup(uv_signal_t *handle, int number) {
    (void)number;
    credentials_read_again(&((Daemon *)handle->loop->data)->credentials);
}

// A replica gets its worlds from the feed, and a node from its cluster.
static bool open_worlds(Daemon *daemon) {
    const Options *options = daemon->options;
    if (options->bus.replica_of || options->bus.cluster) return true;
    if (options->data && !(daemon->committer = committer_create(daemon->hub, options->data)))
        return false;
    if (options->data) daemon->past_folder = past_folder_open(daemon->hub, options->data);
    return world_code_start(&daemon->code);
}

static const char *name_node(Daemon *daemon) {
    char host[UV_MAXHOSTNAMESIZE] = "";
    uv_os_gethostname(host, &(size_t){sizeof host});
    Address address = listen_address(&daemon->tcp);
    snprintf(daemon->node, sizeof daemon->node, "%.56s%s", host, strrchr(address.text, ':'));
    return node_name_valid(daemon->node) ? daemon->node : strrchr(daemon->node, ':');
}

static bool start_replication(Daemon *daemon) {
    BusOptions *options = &daemon->bus_options;
    *options = daemon->options->bus;
    if (!options->publish && !options->replica_of && !options->cluster) return true;
    if (options->cluster && !options->node) options->node = name_node(daemon);
    daemon->bus = bus_start(&daemon->loop, daemon->hub, options);
    daemon->cluster = hub_services(daemon->hub)->cluster;
    return !bus_has_failed(daemon->bus) &&
           (!daemon->cluster || world_code_join_cluster(&daemon->code));
}

static void start_workers(Daemon *daemon) {
    const Services *services = hub_services(daemon->hub);
    size_t count = daemon->options->threads, half = (count + 1) / 2;
    if (!services->follower) {
        daemon->past_readers =
            workers_start(archive_reading(services->archive), "past-read", MAX(half, 2));
        daemon->past_writers =
            workers_start(archive_writing(services->archive), "past-write", half);
    }
    daemon->workers = workers_start(services->scheduler, "worker", count);
}

static bool start(Daemon *daemon) {
    const Options *options = daemon->options;
    if (!credentials_read(&daemon->credentials)) return false;
    uv_signal_start(&daemon->signals[0], on_signal, SIGTERM);
    uv_signal_start(&daemon->signals[1], on_signal, SIGINT);
    uv_signal_start(&daemon->signals[2], on_hangup, SIGHUP);
    if (!world_code_open(&daemon->code, &daemon->loop) || !open_worlds(daemon) ||
        !listen_tcp(&daemon->tcp, options->listen, on_connection) ||
        (options->socket && !listen_unix(&daemon->pipe, options->socket, on_connection))) {
        return false;
    }
    if (!start_replication(daemon)) return false;
    // Only now, since each opening that is stored uses ids up. On a full disk it still starts.
    hub_flush(daemon->hub); // Without a store too, for the worlds' statuses.
    committer_flush(daemon->committer);
    Address address = listen_address(&daemon->tcp);
    daemon->site.is_local_only = credentials_guard(&daemon->credentials, address.loopback);
    committer_start(daemon->committer);
    start_workers(daemon);
    uv_prepare_start(&daemon->before_poll, on_before_poll);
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
    if (daemon->cluster && cluster_owns_any(daemon->cluster)) {
        log_line(LOG_WARN, "stopping with worlds that are not handed over; they keep every write "
                           "that was answered");
    }
    // With the other threads gone, this one serves what is left.
    committer_stop(daemon->committer);
    workers_stop(daemon->past_readers);
    workers_stop(daemon->workers);
    workers_stop(daemon->past_writers);
    hub_stop(daemon->hub);
    if (daemon->bus) bus_stop(daemon->bus);
    daemon->is_closing = true;
    // The listeners first, so that those who reconnect at once are refused and not kept waiting.
    close_handle((uv_handle_t *)&daemon->tcp, NULL);
    close_handle((uv_handle_t *)&daemon->pipe, NULL);
    connections_close_all(&daemon->connections);
    uv_walk(&daemon->loop, close_handle, NULL);
    signal(SIGHUP, SIG_IGN); // libuv has put back the default, which would end the last commit.
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    hub_drain(daemon->hub);

    bool stored = !started || committer_flush(daemon->committer);
    if (!stored) log_line(LOG_ERROR, "stopping with changes that are not stored");
    committer_destroy(daemon->committer);
    hub_destroy(daemon->hub);
    past_folder_close(daemon->past_folder);
    bus_destroy(daemon->bus);
    workers_destroy(daemon->past_readers);
    workers_destroy(daemon->workers);
    workers_destroy(daemon->past_writers);
    world_code_free(&daemon->code);
    credentials_free(&daemon->credentials);
    uv_loop_close(&daemon->loop);
    connections_free(&daemon->connections);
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
    uv_async_init(loop, &daemon->wakeup, NULL);
    daemon->hub = hub_create(&(HubOptions){.platform = system_platform(daemon, wake_loop),
                                           .host = {daemon, back_up, install_systems, check_jwt},
                                           .engine = &LUA_ENGINE,
                                           .limits = options->limits,
                                           .rate = options->rate,
                                           .retain = options->retain});
    daemon->site = (Site){daemon->hub, &options->origins, options->behind_proxy};
    credentials_init(&daemon->credentials, options, daemon->hub);
    daemon->code = (WorldCode){options, daemon->hub};
    daemon->connections.handler = &TRANSPORT_HANDLER;
    daemon->connections.context = &daemon->site;
    daemon->connections.limit = options->max_connections;
    daemon->connections.lingering = &hub_services(daemon->hub)->usage->closed_sessions;
    connections_start(&daemon->connections, loop);
    uv_tcp_init(loop, &daemon->tcp);
    uv_pipe_init(loop, &daemon->pipe, 0);
    uv_prepare_init(loop, &daemon->before_poll);
    uv_timer_init(loop, &daemon->alarm);
    uv_timer_init(loop, &daemon->seconds);
    uv_timer_init(loop, &daemon->last_moment);
    for (size_t index = 0; index < COUNT_OF(daemon->signals); index++)
        uv_signal_init(loop, &daemon->signals[index]);

    bool started = start(daemon);
    if (started) uv_run(loop, UV_RUN_DEFAULT);
    bool stopped = stop(daemon, started);
    free(daemon);
    return started && stopped ? EXIT_SUCCESS : EXIT_FAILURE;
}
