#include "protocol/store/recorder.h"

#include <stdio.h>

#include "protocol/codec/definition.h"
#include "protocol/world/systems.h"

enum {
    HAS_SCRIPTS = 1,
    HAS_CLOCK = 2,
    HAS_LEDGERS = 4,
    HAS_RETAIN = 8,
    HAS_SETUP = 16,
    HAS_REACHES = 32
};

void recorder_init(Recorder *recorder, const HostedWorld *hosted, RecorderUse use) {
    *recorder = (Recorder){hosted, use};
    changeset_writer_init(&recorder->writer, hosted->world, &JSON_DEFINITIONS);
}

void recorder_free(Recorder *recorder) {
    changeset_writer_free(&recorder->writer);
}

// A replica runs no scripts, so it needs no ledgers either.
static bool has_scripts(const Recorder *recorder) {
    return recorder->use != FOR_REPLICAS;
}

static LedgerReader ledger_reader(const Recorder *recorder) {
    return recorder->use == FOR_THE_STORE ? READER_STORE : READER_PAST;
}

static bool ledgers_differ(const Recorder *recorder) {
    return has_scripts(recorder) &&
           ledgers_have_changes(recorder->hosted->world, ledger_reader(recorder));
}

static bool setup_differs(const Recorder *recorder) {
    const WorldSetup *setup = &recorder->hosted->setup;
    return setup->idle != recorder->idle || setup->sleeps != recorder->sleeps;
}

bool recorder_lacks_changes(const Recorder *recorder) {
    const HostedWorld *hosted = recorder->hosted;
    return changeset_writer_lacks_writes(&recorder->writer) || hosted->rate != recorder->rate ||
           hosted->dt != recorder->dt || hosted->retain != recorder->retain ||
           setup_differs(recorder) || systems_version(hosted) != recorder->systems_version ||
           ledgers_differ(recorder);
}

bool recorder_is_behind(const Recorder *recorder) {
    return changeset_writer_is_behind(&recorder->writer) || recorder_lacks_changes(recorder);
}

static void note_settings(Recorder *recorder) {
    const HostedWorld *hosted = recorder->hosted;
    recorder->systems_version = systems_version(hosted);
    recorder->rate = hosted->rate;
    recorder->dt = hosted->dt;
    recorder->retain = hosted->retain;
    recorder->idle = hosted->setup.idle;
    recorder->sleeps = hosted->setup.sleeps;
    if (has_scripts(recorder)) ledgers_forget_changes(hosted->world, ledger_reader(recorder));
}

void recorder_skip(Recorder *recorder) {
    changeset_writer_skip(&recorder->writer);
    note_settings(recorder);
}

static void put_scripts(Buffer *out, const Recorder *recorder) {
    Origin least = recorder->use == FOR_THE_STORE ? ORIGIN_WIRE : ORIGIN_SCRIPT;
    size_t list = open_list(out), count = 0;
    const HostedSystem *system = NULL;
    for (size_t place = 0; (system = systems_at(recorder->hosted, place)); place++) {
        if (system->origin < least || !system->source) continue;
        put_text(out, system->name);
        put_text(out, system->source);
        count++;
    }
    close_list(out, list, count);
}

static void put_reaches(Buffer *out, const HostedWorld *hosted) {
    const HostedSystem *system = NULL;
    for (size_t place = 0; (system = systems_at(hosted, place)); place++) {
        if (system->origin == ORIGIN_WIRE) put_optional_names(out, system->reach);
    }
}

static bool is_plain(const WorldSetup *setup) {
    return !*setup->template && !setup->args && !setup->seed && !setup->idle && !setup->sleeps &&
           !setup->in_memory;
}

static void put_setup(Buffer *out, const WorldSetup *setup) {
    put_text(out, setup->template);
    put_text(out, setup->args ? setup->args : "");
    put_u64(out, setup->seed);
    put_f64(out, setup->idle);
    put_u32(out, setup->sleeps);
    put_u32(out, setup->in_memory);
}

static bool write_recording(Recorder *recorder, Buffer *out, ChangesetOptions options) {
    const HostedWorld *hosted = recorder->hosted;
    options.rate = hosted->rate;
    options.dt = hosted->dt;
    options.ephemeral = recorder->use == FOR_REPLICAS ? NULL : &hosted->ephemeral;
    options.omits_ephemeral = recorder->use == FOR_THE_STORE;
    bool is_snapshot = changeset_write(&recorder->writer, out, options);
    bool with_scripts = has_scripts(recorder) &&
                        (is_snapshot || systems_version(hosted) != recorder->systems_version);
    bool with_ledgers = (is_snapshot && has_scripts(recorder)) || ledgers_differ(recorder);
    bool with_retain =
        is_snapshot ? hosted->retain > 0 || hosted->is_fork : hosted->retain != recorder->retain;
    bool with_setup = is_snapshot ? !is_plain(&hosted->setup) : setup_differs(recorder);
    bool with_reaches = with_scripts && recorder->use == FOR_THE_STORE;
    put_u32(out, with_scripts * HAS_SCRIPTS | HAS_CLOCK | with_ledgers * HAS_LEDGERS |
                     with_retain * HAS_RETAIN | with_setup * HAS_SETUP |
                     with_reaches * HAS_REACHES);
    if (with_scripts) put_scripts(out, recorder);
    clock_write(out, hosted->world);
    if (with_ledgers) ledgers_write(out, hosted->world, ledger_reader(recorder), is_snapshot);
    if (with_retain) {
        put_f64(out, hosted->retain);
        put_u32(out, hosted->is_fork);
    }
    if (with_setup) put_setup(out, &hosted->setup);
    if (with_reaches) put_reaches(out, hosted);
    return is_snapshot;
}

bool recorder_write(Recorder *recorder, Buffer *out, ChangesetOptions options) {
    bool is_snapshot = write_recording(recorder, out, options);
    note_settings(recorder);
    return is_snapshot;
}

void recording_write_snapshot(const HostedWorld *hosted, RecorderUse use, Buffer *out) {
    Recorder recorder;
    recorder_init(&recorder, hosted, use);
    write_recording(&recorder, out, (ChangesetOptions){0});
    recorder_free(&recorder);
}

static Reader take_scripts(Reader *in) {
    const char *start = in->at;
    Arena arena = {0};
    for (uint32_t left = take_u32(in); left-- && !in->damaged;) {
        require(in, world_name_valid(take_text(in, &arena)));
        take_list(in, 1, &(size_t){0});
    }
    arena_free(&arena);
    return (Reader){start, in->at};
}

void recording_restore_scripts(Reader scripts, HostedWorld *hosted) {
    Arena arena = {0};
    for (uint32_t left = take_u32(&scripts); left--;) {
        const char *name = take_text(&scripts, &arena), *source = take_text(&scripts, &arena);
        if (!systems_find(hosted, name)) systems_restore(hosted, name, source);
    }
    arena_free(&arena);
}

WorldSetup recording_read_setup(Reader *in, Arena *arena) {
    if (!in->at) return (WorldSetup){0};
    const char *template = take_text(in, arena), *args = take_text(in, arena);
    WorldSetup setup = {.args = *args ? args : NULL, .seed = take_u64(in)};
    setup.idle = take_f64(in);
    setup.sleeps = take_u32(in);
    setup.in_memory = take_u32(in);
    snprintf(setup.template, sizeof setup.template, "%s", template);
    require(in, (!*template || world_name_valid(template)) && setup.idle >= 0);
    return setup;
}

static Reader take_setup(Reader *in) {
    const char *start = in->at;
    Arena arena = {0};
    recording_read_setup(in, &arena);
    arena_free(&arena);
    return (Reader){start, in->at};
}

// One for each of the scripts. With no world, it passes over them.
static void read_reaches(Reader *in, Reader scripts, const HostedWorld *hosted) {
    Arena arena = {0};
    for (uint32_t left = take_u32(&scripts); left-- && !in->damaged;) {
        const char *name = take_text(&scripts, &arena);
        HostedSystem *system = hosted ? systems_find(hosted, name) : NULL;
        Names *reach = take_optional_names(in, &arena);
        take_list(&scripts, 1, &(size_t){0});
        names_destroy(system ? system->reach : reach);
        if (system) system->reach = reach;
    }
    arena_free(&arena);
}

RecordedSettings recording_read(Reader *in, Restorer *restorer, wd_world *world,
                                bool with_ledgers) {
    RecordedSettings settings = {0};
    const ChangesetHead *head = &settings.head;
    if (!require(in, changeset_peek_head(*in, &settings.head) && head->rate >= 0 &&
                         head->rate <= MAX_RATE && head->dt >= 0))
        return settings;
    restorer_apply(restorer, in);
    uint32_t flags = take_u32(in);
    if (flags & HAS_SCRIPTS) settings.scripts = take_scripts(in);
    if (flags & HAS_CLOCK) {
        clock_read(in, world);
    } else {
        clock_assume(world, (double)head->tick * tick_seconds(head->rate, head->dt));
    }
    if (flags & HAS_LEDGERS) ledgers_read(in, with_ledgers ? world : NULL);
    settings.has_retain = flags & HAS_RETAIN || head->flags & CHANGESET_IS_SNAPSHOT;
    if (flags & HAS_RETAIN) {
        settings.retain = take_f64(in);
        settings.is_fork = take_u32(in);
    }
    settings.has_setup = flags & HAS_SETUP || head->flags & CHANGESET_IS_SNAPSHOT;
    if (flags & HAS_SETUP) settings.setup = take_setup(in);
    if (flags & HAS_REACHES) {
        settings.reaches = *in;
        read_reaches(in, settings.scripts, NULL);
    }
    require(in, flags < 2 * HAS_REACHES && settings.retain >= 0 && isfinite(settings.retain));
    return settings;
}

bool recording_apply(HostedWorld *hosted, Restorer *restorer, const void *bytes, size_t size) {
    Reader in = reader_of(bytes, size);
    RecordedSettings settings = recording_read(&in, restorer, hosted->world, true);
    if (!require(&in, in.at == in.end)) return false;
    hosted->dt = settings.head.dt;
    hosted_set_rate(hosted, settings.head.rate);
    if (settings.has_retain) {
        hosted->retain = settings.retain;
        hosted->is_fork = settings.is_fork;
    }
    if (settings.scripts.at) systems_remove_all(hosted, ORIGIN_WIRE);
    recording_restore_scripts(settings.scripts, hosted);
    if (settings.reaches.at) read_reaches(&settings.reaches, settings.scripts, hosted);
    Arena arena = {0};
    WorldSetup setup = recording_read_setup(&settings.setup, &arena);
    if (settings.has_setup) hosted_set_setup(hosted, &setup);
    arena_free(&arena);
    return true;
}
