#include "protocol/store/recorder.h"

#include "protocol/codec/definition.h"
#include "protocol/world/systems.h"

enum { HAS_SCRIPTS = 1, HAS_CLOCK = 2, HAS_LEDGERS = 4 };

void recorder_init(Recorder *recorder, const HostedWorld *hosted, RecorderUse use) {
    *recorder = (Recorder){hosted, use};
    changeset_writer_init(&recorder->writer, hosted->world, &JSON_DEFINITIONS);
}

void recorder_free(Recorder *recorder) {
    changeset_writer_free(&recorder->writer);
}

bool recorder_is_behind(const Recorder *recorder) {
    const HostedWorld *hosted = recorder->hosted;
    return changeset_writer_is_behind(&recorder->writer) || hosted->rate != recorder->rate ||
           hosted->dt != recorder->dt || systems_version(hosted) != recorder->systems_version ||
           (recorder->use == FOR_THE_STORE && ledgers_have_changes(hosted->world));
}

void recorder_skip(Recorder *recorder) {
    changeset_writer_skip(&recorder->writer);
    recorder->systems_version = systems_version(recorder->hosted);
    recorder->rate = recorder->hosted->rate;
    recorder->dt = recorder->hosted->dt;
    if (recorder->use == FOR_THE_STORE) ledgers_forget_changes(recorder->hosted->world);
}

static void put_scripts(Buffer *out, const HostedWorld *hosted) {
    size_t list = open_list(out), count = 0;
    const HostedSystem *system = NULL;
    for (size_t place = 0; (system = systems_at(hosted, place)); place++) {
        if (system->origin != ORIGIN_WIRE) continue;
        put_text(out, system->name);
        put_text(out, system->source);
        count++;
    }
    close_list(out, list, count);
}

bool recorder_write(Recorder *recorder, Buffer *out, ChangesetOptions options) {
    const HostedWorld *hosted = recorder->hosted;
    options.rate = hosted->rate;
    options.dt = hosted->dt;
    options.ephemeral = recorder->use == FOR_THE_STORE ? &hosted->ephemeral : NULL;
    bool is_snapshot = changeset_write(&recorder->writer, out, options);
    bool with_scripts = recorder->use == FOR_THE_STORE &&
                        (is_snapshot || systems_version(hosted) != recorder->systems_version);
    bool with_ledgers =
        recorder->use == FOR_THE_STORE && (is_snapshot || ledgers_have_changes(hosted->world));
    put_u32(out, with_scripts * HAS_SCRIPTS | HAS_CLOCK | with_ledgers * HAS_LEDGERS);
    if (with_scripts) put_scripts(out, hosted);
    clock_write(out, hosted->world);
    if (with_ledgers) ledgers_write(out, hosted->world, is_snapshot);
    recorder_skip(recorder);
    return is_snapshot;
}

static void read_scripts(Reader *in, HostedWorld *hosted) {
    Arena arena = {0};
    systems_remove_all(hosted, ORIGIN_WIRE);
    for (uint32_t left = take_u32(in); left-- && !in->damaged;) {
        const char *name = take_text(in, &arena), *source = take_text(in, &arena);
        if (require(in, world_name_valid(name) && !systems_find(hosted, name))) {
            systems_restore(hosted, name, source);
        }
    }
    arena_free(&arena);
}

bool recording_apply(HostedWorld *hosted, Restorer *restorer, const void *bytes, size_t size) {
    Reader in = reader_of(bytes, size);
    ChangesetHead head;
    if (!changeset_peek_head(in, &head) ||
        !(head.rate >= 0 && head.rate <= MAX_RATE && head.dt >= 0))
        return false;
    hosted->dt = head.dt;
    hosted_set_rate(hosted, head.rate);
    restorer_apply(restorer, &in);
    uint32_t flags = take_u32(&in);
    if (flags & HAS_SCRIPTS) read_scripts(&in, hosted);
    flags &HAS_CLOCK ? clock_read(&in, hosted->world)
                     : clock_assume(hosted->world, (double)head.tick * hosted_dt(hosted));
    if (flags & HAS_LEDGERS) ledgers_read(&in, hosted->world);
    return require(&in, flags < 2 * HAS_LEDGERS && in.at == in.end);
}
