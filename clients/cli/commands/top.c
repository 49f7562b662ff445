// top: a world's vital signs and the daemon's workers, sampled at an interval.
#include "clients/cli/base/interrupt.h"
#include "clients/cli/base/screen.h"
#include "clients/cli/command.h"
#include "clients/cli/commands/streams.h"
#include "clients/cli/commands/top_workers.h"

#include <math.h>
#include <sys/param.h>

enum { HISTORY = 40 };
// How long a world may take to answer. Beyond that it is shown as stuck, and not waited for.
enum { STUCK_MS = 1000 };

typedef enum Sign {
    ENTITIES,
    TICK_MS,
    TICKS_A_SECOND,
    BYTES_A_SECOND,
    MEMORY,
    WORKERS,
    SIGN_COUNT
} Sign;

typedef struct Top {
    double history[SIGN_COUNT][HISTORY]; // Oldest first.
    size_t sample_count;                 // In the history.
    double last_seconds, last_tick, last_sent_bytes;
    char *last_workers; // NULL at first, and for a daemon that does not have server.workers.
    double last_workers_seconds;
    double patience_seconds; // For world.info. It grows until it is enough for a slow link.
    bool is_on_screen, has_quit;
} Top;

static void record(Top *top, const cJSON *info, const WorkerSamples *workers) {
    double seconds = now_seconds(), tick = json_get_number(info, "tick");
    double sent_bytes = json_get_number(info, "sent_bytes");
    double per_second = top->sample_count ? 1 / (seconds - top->last_seconds) : 0;
    double values[SIGN_COUNT] = {
        [ENTITIES] = json_get_number(info, "entities"),
        [TICK_MS] = json_get_number(info, "tick_ms"),
        [TICKS_A_SECOND] = MAX(tick - top->last_tick, 0) * per_second,
        [BYTES_A_SECOND] = MAX(sent_bytes - top->last_sent_bytes, 0) * per_second,
        [MEMORY] = json_get_number(info, "bytes"),
        [WORKERS] = workers_busy_percent(workers),
    };
    top->sample_count = MIN(top->sample_count + 1, HISTORY);
    for (int sign = 0; sign < SIGN_COUNT; sign++) {
        memmove(top->history[sign], top->history[sign] + 1, (HISTORY - 1) * sizeof(double));
        top->history[sign][HISTORY - 1] = values[sign];
    }
    top->last_seconds = seconds;
    top->last_tick = tick;
    top->last_sent_bytes = sent_bytes;
}

static void print_sign(Pool *pool, const Top *top, Sign sign) {
    static const char *const labels[] = {"entities", "tick time", "ticks",
                                         "sent",     "memory",    "workers"};
    static const char *const units[] = {"", " ms", " /s", "/s", "", "% busy"};
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const double *values = top->history[sign];
    bool is_rate = sign == TICKS_A_SECOND || sign == BYTES_A_SECOND ||
                   sign == WORKERS; // It takes two samples.
    Text *text = pool_text(pool);
    if (sign == BYTES_A_SECOND || sign == MEMORY)
        text_add_bytes(text, values[HISTORY - 1]);
    else
        text_format(text, "%.*f", sign == TICK_MS ? 3 : sign == TICKS_A_SECOND,
                    values[HISTORY - 1]);
    text_add(text, units[sign]);
    printf("%-10s %12s  ", labels[sign], is_rate && top->sample_count < 2 ? "-" : text->bytes);
    double most = sign == WORKERS ? 100 : 0;
    for (size_t i = 0; i < HISTORY; i++) most = MAX(most, values[i]);
    for (size_t i = HISTORY - top->sample_count; i < HISTORY; i++)
        print(stdout, CYAN, bars[values[i] > 0 ? (size_t)(values[i] / most * 7.99) % 8 : 0]);
    putchar('\n');
}

static void print_sample(Session *session, const Top *top, const cJSON *info,
                         const WorkerSamples *workers, size_t most_lines) {
    const cJSON *streams = json_get(info, "streams");
    print_format(stdout, BOLD, "world %s", json_get_string(info, "name"));
    printf("  tick %.0f  rate %g Hz", json_get_number(info, "tick"), json_get_number(info, "rate"));
    const char *template = json_get_string(info, "template");
    double players = json_get_number(info, "players");
    const char *owner = json_get_string(info, "node");
    if (json_get(info, "node")) print_format(stdout, PLAIN, "  owner %s", *owner ? owner : "none");
    if (*template) print_format(stdout, PLAIN, "  template %s", template);
    if (*template || players > 0) printf("  players %.0f", players);
    putchar('\n');
    print_format(stdout, DIM, "components %.0f  tables %.0f  queries %.0f  streams %d",
                 json_get_number(info, "components"), json_get_number(info, "tables"),
                 json_get_number(info, "queries"), cJSON_GetArraySize(streams));
    if (json_get(info, "indexes"))
        print_format(stdout, DIM, "  indexes %d", cJSON_GetArraySize(json_get(info, "indexes")));
    if (workers->now)
        print_format(stdout, DIM, "  workers %.0f", json_get_number(workers->now, "workers"));
    fputs("\n\n", stdout);
    for (int sign = 0; sign < (workers->now ? SIGN_COUNT : WORKERS); sign++)
        print_sign(&session->pool, top, (Sign)sign);
    size_t other_lines = SIGN_COUNT + 6 + workers_print_worlds(&session->pool, workers);
    streams_print(&session->pool, streams, MAX(most_lines, other_lines) - other_lines);
}

static bool is_stuck(const cJSON *world) {
    return world && !equal(json_get_string(world, "state"), "idle") &&
           json_get_number(world, "state_ms") >= STUCK_MS;
}

static void print_stuck(Session *session, const cJSON *world, const WorkerSamples *workers) {
    print_format(stdout, BOLD, "world %s", json_get_string(world, "name"));
    bool is_waiting = equal(json_get_string(world, "state"), "waiting");
    if (is_stuck(world))
        print_format(stdout, YELLOW, "  has been %s for %.1f s",
                     is_waiting ? "waiting for a worker" : "running",
                     json_get_number(world, "state_ms") / 1000);
    else
        print(stdout, YELLOW, "  is slow to answer");
    printf("\n%.0f of %.0f workers are busy\n", json_get_number(workers->now, "busy"),
           json_get_number(workers->now, "workers"));
    workers_print_worlds(&session->pool, workers);
}

// Returns false if the user has had enough.
static bool pause_for(Top *top, double seconds) {
    double end = now_seconds() + seconds;
    while (!top->has_quit && !interrupted()) {
        double left_ms = (end - now_seconds()) * 1000;
        top->has_quit = screen_reads_quit(left_ms > 0 ? (int)left_ms + 1 : 0);
        if (left_ms <= 0 && !top->has_quit) return true;
    }
    top->has_quit = true;
    return false;
}

typedef struct Answer {
    Session *session;
    bool has_come;
    Text *result;
} Answer;

static void take_answer(const cJSON *result, const wd_client_error *error, void *user) {
    Answer *answer = user;
    answer->has_come = true;
    if (error) answer->session->error = *error;
    if (result) json_write(answer->result, result);
}

// The result's text, or NULL. Meanwhile the keys work, and the screen says that it is out of date.
// After `seconds` it hangs up, since later calls would wait behind this one.
static const char *ask(Session *session, Top *top, const char *method, double seconds) {
    Answer answer = {session, .result = pool_text(&session->pool)};
    if (top->has_quit || !session_connect(session)) return NULL;
    wd_client_poll(session->client, 0); // The connection may have ended since the last sample.
    if (!wd_client_send(session->client, method, NULL, take_answer, &answer, &session->error))
        return NULL;
    for (double start = now_seconds(), waited = 0; waited < seconds && pause_for(top, 0);) {
        wd_client_poll(session->client, 50);
        if (answer.has_come) return answer.result->size ? answer.result->bytes : NULL;
        waited = now_seconds() - start;
        if (top->is_on_screen && waited * 1000 >= STUCK_MS)
            screen_footer(pool_format(&session->pool, "no answer for %.0f s", waited));
    }
    session_disconnect(session);
    session->error = (wd_client_error){.kind = "Late"};
    return NULL;
}

static WorkerSamples sample_workers(Session *session, Top *top) {
    const char *text = ask(session, top, "server.workers", INFINITY);
    double seconds = now_seconds();
    WorkerSamples samples = {pool_parse(&session->pool, text),
                             pool_parse(&session->pool, top->last_workers),
                             1000 * (seconds - top->last_workers_seconds)};
    free(top->last_workers);
    top->last_workers = text ? allocated(strdup(text)) : NULL;
    top->last_workers_seconds = seconds;
    if (text)
        samples.listed = pool_parse(&session->pool, ask(session, top, "world.list", INFINITY));
    return samples;
}

// world.info, or NULL. `world` is what the workers say of it, if they do.
static const cJSON *ask_world(Session *session, Top *top, const cJSON *world, bool *is_late) {
    *is_late = is_stuck(world);
    if (*is_late || top->patience_seconds <= 0) top->patience_seconds = STUCK_MS / 1000.0;
    if (*is_late) return NULL;
    const char *text = ask(session, top, "world.info", world ? top->patience_seconds : INFINITY);
    *is_late = !text && equal(session->error.kind, "Late");
    if (*is_late) top->patience_seconds *= 2;
    return pool_parse(&session->pool, text);
}

static bool may_pass(const wd_client_error *error) {
    return equal(error->kind, "Disconnected") || equal(error->kind, "Unavailable");
}

// On the screen, a lost connection or a world without an owner is shown and waited out.
static bool sample(Session *session, Top *top) {
    if (session->json) return show_result(session, try_request(session, "world.info", NULL), NULL);
    WorkerSamples workers = sample_workers(session, top);
    const cJSON *world = workers_find_world(workers.now, world_name(session));
    bool is_late, is_first = !workers.before && !top->sample_count;
    bool is_on_screen = top->is_on_screen;
    const cJSON *info = ask_world(session, top, world, &is_late);
    if (top->has_quit) return true;
    if (!info && !is_late && !(is_on_screen && may_pass(&session->error))) return false;
    if (is_on_screen)
        screen_clear();
    else if (!is_first)
        putchar('\n');
    if (info) {
        record(top, info, &workers);
        print_sample(session, top, info, &workers,
                     is_on_screen ? terminal_lines(stdout) : SIZE_MAX);
    } else if (is_late) {
        print_stuck(session, world, &workers);
    } else {
        print_format(stdout, YELLOW, "%s; trying again", session->error.message);
    }
    if (is_on_screen) screen_footer(NULL);
    return true;
}

bool run_top(Session *session) {
    const char *interval = option(session, "interval");
    char *end = NULL;
    double seconds = interval ? strtod(interval, &end) : 1;
    if (!(seconds >= 0.01 && seconds <= 86400) || (end && *end))
        return fail(session, BAD_USAGE, "--interval takes 0.01 to 86400 seconds");
    uint64_t samples = UINT64_MAX;
    if (!read_whole(session, "--samples", option(session, "samples"), &samples) ||
        !request_text(session, "server.ping", NULL))
        return false;

    bool is_on_screen = screen_is_possible() && !session->json && samples == UINT64_MAX;
    bool was_catching = interrupt_catch(true), is_fine = true;
    if (is_on_screen) screen_enter();
    Top top = {.is_on_screen = is_on_screen};
    for (size_t pool_count = session->pool.count; samples--;) {
        is_fine = sample(session, &top);
        pool_rewind(&session->pool, pool_count);
        if (fflush(stdout) != 0 || !is_fine || !samples || !pause_for(&top, seconds)) break;
    }
    free(top.last_workers);
    screen_leave();
    interrupt_catch(was_catching);
    return is_fine || fail_request(session);
}
