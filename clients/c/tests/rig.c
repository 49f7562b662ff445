#include "clients/c/tests/rig.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static struct sockaddr_in loopback(int port) {
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
}

// Returns false when the connection is over.
static bool pass_on(const Rig *rig, int from, int to, atomic_long *bytes_left) {
    char bytes[65536];
    if (rig->is_slow) usleep(20000);
    ssize_t size = read(from, bytes, rig->is_slow ? 4096 : sizeof bytes);
    if (rig->is_muted) return size > 0;
    long left = bytes_left ? *bytes_left : -1;
    if (left >= 0 && size > left) size = left;
    if (size <= 0) return false;
    if (left > 0) *bytes_left -= size;
    return send(to, bytes, (size_t)size, MSG_NOSIGNAL) == size;
}

static void relay_connection(Rig *rig, int client) {
    struct sockaddr_in address = loopback(rig->daemon_port);
    int daemon = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool is_open = connect(daemon, (struct sockaddr *)&address, sizeof address) == 0;
    rig->connections++;
    while (is_open && rig->bytes_left && !rig->is_stopping) {
        struct pollfd ends[] = {{client, POLLIN}, {daemon, POLLIN}};
        if (poll(ends, 2, 5) <= 0) continue;
        is_open = (!ends[0].revents || pass_on(rig, client, daemon, NULL)) &&
                  (!ends[1].revents || pass_on(rig, daemon, client, &rig->bytes_left));
    }
    if (atomic_exchange(&rig->is_muted, false))
        rig->muted_socket = daemon;
    else
        close(daemon);
}

static void *relay(void *user) {
    Rig *rig = user;
    while (!rig->is_stopping) {
        if (poll(&(struct pollfd){rig->listener, POLLIN}, 1, 5) <= 0) continue;
        int client = accept4(rig->listener, NULL, NULL, SOCK_CLOEXEC);
        rig->is_relaying = true;
        if (rig->bytes_left) relay_connection(rig, client);
        close(client);
        rig->is_relaying = false;
    }
    return NULL;
}

static void start_relay(Rig *rig) {
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    rig->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(rig->listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(rig->listener, 8), 0);
    assert_int_equal(getsockname(rig->listener, (struct sockaddr *)&address, &size), 0);
    snprintf(rig->address, sizeof rig->address, "127.0.0.1:%d", ntohs(address.sin_port));
    rig->bytes_left = -1;
    assert_int_equal(pthread_create(&rig->relay, NULL, relay, rig), 0);
}

static void start_daemon(Rig *rig, const char *tokens_path) {
    const char *program = getenv("WORLDD");
    if (!program) program = "build/worldd";
    int output[2];
    assert_int_equal(pipe2(output, O_CLOEXEC), 0);
    rig->daemon = fork();
    if (rig->daemon == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(output[1], STDOUT_FILENO);
        execl(program, program, "--listen", "127.0.0.1:0", "--rate", "0", "--log-level", "error",
              "--socket", rig->socket_path, tokens_path ? "--tokens" : NULL, tokens_path, NULL);
        _exit(127);
    }
    close(output[1]);
    char line[128] = "";
    FILE *file = fdopen(output[0], "r");
    const char *colon = fgets(line, sizeof line, file) ? strrchr(line, ':') : NULL;
    fclose(file);
    rig->daemon_port = colon ? (int)strtol(colon + 1, NULL, 10) : 0;
    assert_true(rig->daemon_port > 0);
}

void rig_start(Rig *rig, const cJSON *tokens) {
    unsetenv("WORLDD_TOKEN");
    *rig = (Rig){.folder = "/tmp/worldd-client-XXXXXX"};
    assert_non_null(mkdtemp(rig->folder));
    snprintf(rig->socket_path, sizeof rig->socket_path, "%s/socket", rig->folder);
    char tokens_path[48];
    snprintf(tokens_path, sizeof tokens_path, "%s/tokens.json", rig->folder);
    if (tokens) {
        Text text = {0};
        json_write(&text, tokens);
        FILE *file = fopen(tokens_path, "w");
        fprintf(file, "{\"tokens\": %s}", text.bytes);
        fclose(file);
        text_free(&text);
    }
    start_daemon(rig, tokens ? tokens_path : NULL);
    unlink(tokens_path);
    start_relay(rig);
    wd_client_desc desc = {rig->socket_path,
                           json_get_string(tokens ? tokens->child : NULL, "token")};
    rig->control = wd_client_connect(&desc, NULL);
    assert_non_null(rig->control);
}

void rig_stop(Rig *rig) {
    wd_client_close(rig->client);
    wd_client_close(rig->control);
    rig->is_stopping = true;
    if (rig->daemon > 0) {
        kill(rig->daemon, SIGKILL);
        waitpid(rig->daemon, NULL, 0);
    }
    if (*rig->address) {
        pthread_join(rig->relay, NULL);
        close(rig->listener);
        if (rig->muted_socket) close(rig->muted_socket);
    }
    unlink(rig->socket_path);
    rmdir(rig->folder);
}

void rig_wait(Rig *rig, int *rounds) {
    enum { PATIENCE_ROUNDS = 12000, ROUND_MS = 5 };
    assert_true(++*rounds < PATIENCE_ROUNDS);
    wd_client_poll(rig->client, ROUND_MS);
}

void rig_cut(Rig *rig, long after_bytes) {
    rig->bytes_left = after_bytes;
    if (!after_bytes) WAIT_UNTIL(rig, !rig->is_relaying);
}

void rig_restore(Rig *rig) {
    WAIT_UNTIL(rig, !rig->bytes_left && !rig->is_relaying);
    rig->bytes_left = -1;
}

void rig_call(Rig *rig, const char *method, const char *params) {
    wd_client_error error;
    char *result = wd_client_call_text(rig->control, method, params, &error);
    if (!result) fail_msg("%s: %s", method, error.message);
    free(result);
}
