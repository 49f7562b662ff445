// watch: a stream's frames, as they come.
#include "clients/cli/base/interrupt.h"
#include "clients/cli/base/screen.h"
#include "clients/cli/command.h"
#include "clients/cli/commands/playback.h"
#include "clients/cli/query/board.h"
#include "clients/cli/query/ranking.h"

#include <sys/param.h>

enum { REDRAW_MS = 100, SCREEN_EVENTS = 5 };

typedef struct Watch {
    Session *session;
    bool has_query;
    uint64_t frames_left;
    Text *value;
    // Of the frame that is being told, or on a screen the last events of all frames:
    Text *lines; // A sign and a row or an event, each with its terminator.
    size_t added, changed, removed, events;
    uint64_t events_lost, tick;

    wd_stream *stream;
    Board *board;      // For a ranking or groups.
    Playback playback; // With --at.
    bool is_on_screen, has_frame, is_stale;
} Watch;

static void add_line(Watch *watch, char sign, uint64_t entity, const cJSON *data) {
    Text *lines = watch->lines;
    text_format(lines, "%c%ju", sign, (uintmax_t)entity);
    const cJSON *slot, *field;
    cJSON_ArrayForEach(slot, data) {
        bool is_record = cJSON_IsObject(slot) && slot->child;
        for (field = is_record ? slot->child : slot; field;
             field = is_record ? field->next : NULL) {
            text_resize(watch->value, 0);
            json_write(watch->value, field);
            text_format(lines, "  %s%s%s=%s", slot->string, is_record ? "." : "",
                        is_record ? field->string : "", watch->value->bytes);
        }
    }
    text_append(lines, "", 1);
}

static void on_added(uint64_t entity, const cJSON *data, void *user) {
    ((Watch *)user)->added++;
    add_line(user, '+', entity, data);
}

static void on_changed(uint64_t entity, const cJSON *data, void *user) {
    ((Watch *)user)->changed++;
    add_line(user, '~', entity, data);
}

static void on_removed(uint64_t entity, const cJSON *data, void *user) {
    ((Watch *)user)->removed++;
    add_line(user, '-', entity, data);
}

static void on_event(const wd_stream_event *event, void *user) {
    Watch *watch = user;
    if (++watch->events > SCREEN_EVENTS && watch->is_on_screen)
        text_drop_front(watch->lines, strlen(watch->lines->bytes) + 1);
    text_format(watch->lines, "!%s", event->name);
    if (event->from) text_format(watch->lines, "  from %ju", (uintmax_t)event->from);
    if (!cJSON_IsNull(event->data)) {
        text_add(watch->lines, "  ");
        json_write(watch->lines, event->data);
    }
    text_append(watch->lines, "", 1);
}

static void on_events_lost(uint64_t count, void *user) {
    ((Watch *)user)->events_lost += count;
}

static Style style_of(char sign) {
    return sign == '+' ? GREEN : sign == '-' ? RED : sign == '!' ? CYAN : YELLOW;
}

static void on_group(const cJSON *key, const cJSON *values, void *user) {
    board_note_group(((Watch *)user)->board, key, values);
}

static void print_frame(const Watch *watch, BoardView view) {
    print_format(stdout, BOLD, "tick %ju", (uintmax_t)watch->tick);
    const char *past = wd_stream_past(watch->stream);
    if (past) print_format(stdout, DIM, "  %s", past);
    if (view.summary) print_format(stdout, DIM, "  %s", view.summary);
    if (watch->events || !view.summary)
        print_format(stdout, DIM, "%s %zu event%s", view.summary ? "," : " ", watch->events,
                     watch->events == 1 ? "" : "s");
    if (watch->events_lost) print_format(stdout, RED, ", %ju lost", (uintmax_t)watch->events_lost);
    putchar('\n');
    if (view.table) table_print(view.table);
    const char *end = watch->lines->bytes + watch->lines->size;
    for (const char *line = watch->lines->bytes; line < end; line += strlen(line) + 1) {
        print_format(stdout, style_of(*line), "%c ", *line);
        print(stdout, PLAIN, line + 1);
        putchar('\n');
    }
}

static void log_frame(Watch *watch) {
    Pool *pool = &watch->session->pool;
    size_t pool_count = pool->count;
    BoardView view = {0};
    if (watch->board)
        view = board_news(watch->board, watch->stream);
    else if (watch->has_query)
        view.summary = pool_format(pool, "%zu added, %zu changed, %zu removed", watch->added,
                                   watch->changed, watch->removed);
    if (view.summary || !watch->board || watch->events || watch->events_lost)
        print_frame(watch, view);
    pool_rewind(pool, pool_count);
}

static void draw_screen(Watch *watch, const char *warning) {
    Pool *pool = &watch->session->pool;
    size_t pool_count = pool->count;
    size_t other_lines = 3 + MIN(watch->events, SCREEN_EVENTS); // Two headings and the footer.
    size_t lines = MAX(terminal_lines(stdout), other_lines) - other_lines;
    BoardView view = board_whole(watch->board, watch->stream, lines);
    screen_enter();
    screen_clear();
    print_frame(watch, view);
    const char *jump = *watch->playback.last_jump ? watch->playback.last_jump : NULL;
    screen_footer(warning ? pool_format(pool, "%s; trying again", warning) : jump);
    pool_rewind(pool, pool_count);
    watch->is_stale = false;
}

static void on_frame(uint64_t tick, void *user) {
    Watch *watch = user;
    watch->tick = tick;
    watch->has_frame = watch->is_stale = true;
    if (!watch->frames_left) return;
    bool has_news = !watch->session->at || playback_finish_frame(&watch->playback, watch->stream);
    if (watch->is_on_screen || !has_news) return;
    if (!watch->session->json) log_frame(watch);
    watch->frames_left = fflush(stdout) == 0 ? watch->frames_left - 1 : 0;
    text_resize(watch->lines, 0);
    watch->added = watch->changed = watch->removed = watch->events = watch->events_lost = 0;
}

static void on_part(const char *params, void *user) {
    Watch *watch = user;
    bool has_news = !watch->session->at || playback_add_part(&watch->playback, params);
    if (!has_news || !watch->frames_left || !watch->session->json) return;
    print_json(stdout, params);
    putchar('\n');
}

static void on_ended(const wd_client_error *error, void *user) {
    Watch *watch = user;
    if (!watch->frames_left) return;
    watch->frames_left = 0;
    watch->session->error = *error;
    screen_leave();
    fail_request(watch->session);
}

static void follow(Session *session, const Watch *watch) {
    bool was_connected = true;
    while (watch->frames_left && !interrupted()) {
        bool is_connected = wd_client_poll(session->client, 250);
        if (is_connected == was_connected || !watch->frames_left) continue;
        was_connected = is_connected;
        if (is_connected)
            print(stderr, DIM, "connected again");
        else
            print_format(stderr, YELLOW, "%s; trying again", session->error.message);
        fputc('\n', stderr);
    }
}

// Frames may come faster than anyone can read, so the screen is redrawn at a pace of its own.
static void follow_on_screen(Session *session, Watch *watch) {
    bool was_connected = true;
    size_t drawn_lines = 0;
    for (double due = 0; !interrupted() && !screen_reads_quit(0);) {
        bool is_connected = wd_client_poll(session->client, REDRAW_MS / 2);
        if (!watch->frames_left) break;
        if (is_connected != was_connected || terminal_lines(stdout) != drawn_lines)
            watch->is_stale = true;
        was_connected = is_connected;
        if (!watch->has_frame || !watch->is_stale || now_seconds() < due) continue;
        drawn_lines = terminal_lines(stdout);
        draw_screen(watch, is_connected ? NULL : session->error.message);
        due = now_seconds() + REDRAW_MS / 1000.0;
    }
    screen_leave();
}

static bool ask_for_groups(Watch *watch, Text *options) {
    Session *session = watch->session;
    if (session->json && ranking_is_given(session))
        return fail(session, BAD_USAGE, "--json shows frames as they come, and cannot rank groups");
    Grouping *grouping = pool_zeroed(&session->pool, 1, sizeof *grouping);
    if (!grouping_read(session, grouping)) return false;
    json_write_key(options, "aggregate");
    text_add(options, "{");
    grouping_write(grouping, options);
    text_add(options, "}");
    watch->board = board_create(&session->pool, grouping, 0);
    return true;
}

static bool ask_for_ranking(Watch *watch, Text *options) {
    Session *session = watch->session;
    uint64_t offset = 0;
    if (!ranking_write(session, options) ||
        !read_whole(session, "--offset", option(session, "offset"), &offset))
        return false;
    if (!option(session, "limit"))
        return fail(session, BAD_USAGE, "a live ranking needs --limit N");
    watch->board = board_create(&session->pool, NULL, offset);
    return true;
}

static bool write_options(Watch *watch, Text *options) {
    Session *session = watch->session;
    if (option(session, "speed") && !session->at)
        return fail(session, BAD_USAGE, "--speed goes with --at");
    if (session->at) text_format(options, "\"at\":%s,\"progress\":true", session->at);
    watch->playback.every = 1;
    return write_number_option(session, options, "speed") &&
           write_names_option(session, options, "events") &&
           write_whole_option(session, options, "every") &&
           read_whole(session, "--every", option(session, "every"), &watch->playback.every) &&
           write_whole_option(session, options, "decimals") &&
           (grouping_is_given(session)
                ? ask_for_groups(watch, options)
                : !ranking_is_given(session) || ask_for_ranking(watch, options));
}

// A daemon of release 0.1 knows neither auth.info nor `adapt`.
static bool ask_to_adapt(Session *session, Text *options) {
    if (!try_request(session, "auth.info", NULL))
        return equal(session->error.kind, "MethodNotFound") || fail_request(session);
    json_write_key(options, "adapt");
    text_add(options, "true");
    return true;
}

static const char *default_query(const Session *session) {
    if (grouping_is_given(session)) return "{}";
    return option(session, "events") && !ranking_is_given(session) ? NULL : "*";
}

static bool subscribe(Watch *watch, const char *query, const char *options) {
    Session *session = watch->session;
    wd_stream_desc desc = {query, options, .frame = on_frame, .ended = on_ended, .user = watch};
    if (session->json || session->at) desc.part = on_part;
    if (!session->json) {
        desc.event = on_event;
        desc.events_lost = on_events_lost;
    }
    if (!session->json && !watch->board) {
        desc.added = on_added;
        desc.changed = on_changed;
        desc.removed = on_removed;
    }
    watch->stream = wd_client_subscribe(session->client, &desc, &session->error);
    if (!watch->stream) return fail_request(session);
    if (!session->json && !watch->is_on_screen) wd_stream_on_group(watch->stream, on_group);
    return true;
}

bool run_watch(Session *session) {
    Pool *pool = &session->pool;
    const char *query = query_from_arguments(session, 0, default_query(session));
    Watch watch = {session, query, UINT64_MAX, pool_text(pool), pool_text(pool)};
    Text *options = pool_text(pool);
    text_add(options, "{");
    if ((query && !query_json(session, query)) || !write_options(&watch, options) ||
        !read_whole(session, "--frames", option(session, "frames"), &watch.frames_left) ||
        !ask_to_adapt(session, options))
        return false;
    text_add(options, "}");
    watch.is_on_screen =
        watch.board && screen_is_possible() && !session->json && !option(session, "frames");
    if (!subscribe(&watch, query, options->bytes)) return false;
    bool was_catching = interrupt_catch(true);
    if (watch.is_on_screen)
        follow_on_screen(session, &watch);
    else
        follow(session, &watch);
    interrupt_catch(was_catching);
    wd_stream_unsubscribe(watch.stream);
    return session->status == SUCCESS;
}
