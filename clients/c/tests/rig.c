#include "clients/c/tests/rig.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static struct sockaddr_in loopback(int port) {
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
}

// `text` and `replacement` are equally long.
static bool overwrite(char *bytes, ssize_t size, const char *text, const char *replacement) {
    char *found = memmem(bytes, (size_t)size, text, strlen(text));
    for (size_t i = 0; found && replacement[i]; i++) found[i] = replacement[i];
    return found;
}

// Misspells a param of a guest's join, and gives the error for that another kind.
static void refuse_joins(Rig *rig, char *bytes, ssize_t size) {
    overwrite(bytes, size, "\"guest\"", "\"ghost\"");
    if (overwrite(bytes, size, "\"InvalidParams\"", "\"Unavailable\"  ")) rig->joins_to_refuse--;
}

// Returns false when the connection is over.
static bool pass_on(Rig *rig, int from, int to, atomic_long *bytes_left) {
    char bytes[65536];
    if (rig->is_slow) usleep(20000);
    ssize_t size = read(from, bytes, rig->is_slow ? 4096 : sizeof bytes);
    if (rig->is_muted) return size > 0;
    long left = bytes_left ? *bytes_left : -1;
    if (left >= 0 && size > left) size = left;
    if (size <= 0) return false;
    if (rig->joins_to_refuse) refuse_joins(rig, bytes, size);
    bool is_reply = bytes_left && memmem(bytes, (size_t)size, "\"id\":", strlen("\"id\":"));
    if (is_reply && atomic_exchange(&rig->loses_reply, false)) return false;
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

static void start_daemon(Rig *rig) {
    char tokens_path[64], data_path[64];
    snprintf(tokens_path, sizeof tokens_path, "%s/tokens.json", rig->folder);
    snprintf(data_path, sizeof data_path, "%s/data", rig->folder);
    const char *flags[4] = {0}, **flag = flags;
    if (rig->has_tokens) *flag++ = "--tokens", *flag++ = tokens_path;
    if (rig->is_stored) *flag++ = "--data", *flag++ = data_path;
    const char *program = getenv("WORLDD");
    if (!program) program = "build/worldd";
    int output[2];
    assert_int_equal(pipe2(output, O_CLOEXEC), 0);
    rig->daemon = fork();
    if (rig->daemon == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(output[1], STDOUT_FILENO);
        execl(program, program, "--listen", "127.0.0.1:0", "--rate", "0", "--log-level", "error",
              "--socket", rig->socket_path, flags[0], flags[1], flags[2], flags[3], NULL);
        _exit(127);
    }
    close(output[1]);
    char line[128] = "";
    FILE *file = fdopen(output[0], "r");
    const char *colon = fgets(line, sizeof line, file) ? strrchr(line, ':') : NULL;
    fclose(file);
    rig->daemon_port = colon ? (int)strtol(colon + 1, NULL, 10) : 0;
    assert_true(rig->daemon_port > 0);
    rig->control = wd_client_connect(&(wd_client_desc){rig->socket_path, rig->admin_token}, NULL);
    assert_non_null(rig->control);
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
    rig->has_tokens = tokens;
    snprintf(rig->admin_token, sizeof rig->admin_token, "%s",
             json_get_string(tokens ? tokens->child : NULL, "token"));
    start_daemon(rig);
    start_relay(rig);
}

void rig_restart(Rig *rig, int signal) {
    wd_client_close(rig->control);
    rig->control = NULL;
    kill(rig->daemon, signal);
    waitpid(rig->daemon, NULL, 0);
    start_daemon(rig);
}

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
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
    nftw(rig->folder, remove_file, 4, FTW_DEPTH | FTW_PHYS);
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

void rig_give_token(Rig *rig, wd_client *client, const char *params) {
    wd_client_error error;
    cJSON *result = wd_client_call(rig->control, "auth.issue", params, &error);
    if (!result) fail_msg("auth.issue: %s", error.message);
    wd_client_give_token(client, json_get_string(result, "token"));
    cJSON_Delete(result);
}
