// watch: a stream's frames, as they come.
#include "clients/cli/base/interrupt.h"
#include "clients/cli/command.h"

typedef struct Watch {
    Session *session;
    bool has_query;
    uint64_t frames_left;
    Text *value;
    // Of the frame that is being told:
    Text *lines; // A sign and a row or an event, each with its terminator.
    size_t added, changed, removed, events;
    uint64_t events_lost;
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
    watch->events++;
    text_format(watch->lines, "!%s", event->name);
    if (event->from) text_format(watch->lines, "  from %ju", (uintmax_t)event->from);
    if (!cJSON_IsNull(event->data)) {
        text_add(watch->lines, "  ");
        json_write(watch->lines, event->data);
    }
    text_append(watch->lines, "", 1);
}

static void on_events_lost(uint64_t count, void *user) {
    ((Watch *)user)->events_lost = count;
}

static Style style_of(char sign) {
    return sign == '+' ? GREEN : sign == '-' ? RED : sign == '!' ? CYAN : YELLOW;
}

static void print_frame(Watch *watch, uint64_t tick) {
    print_format(stdout, BOLD, "tick %ju", (uintmax_t)tick);
    if (watch->has_query)
        print_format(stdout, DIM, "  %zu added, %zu changed, %zu removed", watch->added,
                     watch->changed, watch->removed);
    if (watch->events || !watch->has_query)
        print_format(stdout, DIM, "%s %zu event%s", watch->has_query ? "," : " ", watch->events,
                     watch->events == 1 ? "" : "s");
    if (watch->events_lost) print_format(stdout, RED, ", %ju lost", (uintmax_t)watch->events_lost);
    putchar('\n');
    const char *end = watch->lines->bytes + watch->lines->size;
    for (const char *line = watch->lines->bytes; line < end; line += strlen(line) + 1) {
        print_format(stdout, style_of(*line), "%c ", *line);
        print(stdout, PLAIN, line + 1);
        putchar('\n');
    }
}

static void on_frame(uint64_t tick, void *user) {
    Watch *watch = user;
    if (watch->frames_left) {
        if (!watch->session->json) print_frame(watch, tick);
        watch->frames_left = fflush(stdout) == 0 ? watch->frames_left - 1 : 0;
    }
    text_resize(watch->lines, 0);
    watch->added = watch->changed = watch->removed = watch->events = watch->events_lost = 0;
}

static void on_part(const char *params, void *user) {
    if (!((Watch *)user)->frames_left) return;
    print_json(stdout, params);
    putchar('\n');
}

static void on_ended(const wd_client_error *error, void *user) {
    Watch *watch = user;
    if (!watch->frames_left) return;
    watch->frames_left = 0;
    watch->session->error = *error;
    fail_request(watch->session);
}

static void follow(Session *session, const Watch *watch) {
    bool was_catching = interrupt_catch(true), was_connected = true;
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
    interrupt_catch(was_catching);
}

static bool write_events(Session *session, Text *options) {
    if (!option(session, "events")) return true;
    json_write_key(options, "events");
    text_add(options, "[");
    for (size_t i = 0; i < session->option_count; i++) {
        if (!equal(session->options[i].name, "events")) continue;
        char *names = pool_format(&session->pool, "%s", session->options[i].value);
        for (const char *name; (name = strsep(&names, ","));) {
            name = json_skip_space(name);
            if (!*name) return fail(session, BAD_USAGE, "--events takes names between commas");
            json_write_comma(options);
            json_write_string(options, name);
        }
    }
    text_add(options, "]");
    return true;
}

bool run_watch(Session *session) {
    Pool *pool = &session->pool;
    const char *query = query_from_arguments(session, 0, option(session, "events") ? NULL : "*");
    Watch watch = {session, query, UINT64_MAX, pool_text(pool), pool_text(pool)};
    Text *options = pool_text(pool);
    text_add(options, "{");
    if ((query && !query_json(session, query)) || !write_events(session, options) ||
        !write_whole_option(session, options, "every") ||
        !write_whole_option(session, options, "decimals") ||
        !read_whole(session, "--frames", option(session, "frames"), &watch.frames_left) ||
        !request_text(session, "server.ping", NULL))
        return false;
    text_add(options, "}");

    wd_stream_desc desc = {query, options->bytes, .frame = on_frame, .ended = on_ended,
                           .user = &watch};
    if (session->json) {
        desc.part = on_part;
    } else {
        desc.added = on_added;
        desc.changed = on_changed;
        desc.removed = on_removed;
        desc.event = on_event;
        desc.events_lost = on_events_lost;
    }
    wd_stream *stream = wd_client_subscribe(session->client, &desc, &session->error);
    if (!stream) return fail_request(session);
    follow(session, &watch);
    wd_stream_unsubscribe(stream);
    return session->status == SUCCESS;
}
