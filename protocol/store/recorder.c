#include "protocol/store/recorder.h"

void recorder_init(Recorder *recorder, const Hosted *hosted) {
    wd_query *everything = query_new(hosted->world, "everything");
    everything->star = true;
    *recorder = (Recorder){hosted, view_create(everything)};
}

void recorder_free(Recorder *recorder) {
    wd_query *everything = recorder->view->query;
    view_destroy(recorder->view);
    wd_query_destroy(everything);
}

bool recorder_has_news(const Recorder *recorder) {
    const Hosted *hosted = recorder->hosted;
    const History *history = &hosted->world->history;
    return history->written || history->now != recorder->cursor ||
           hosted->world->tick != recorder->tick || hosted->rate != recorder->rate ||
           hosted->dt != recorder->dt || hosted->systems_version != recorder->systems_version;
}

void recorder_catch_up(Recorder *recorder) {
    const Hosted *hosted = recorder->hosted;
    view_refresh(recorder->view);
    *recorder = (Recorder){hosted,           recorder->view,      recorder->view->refreshed,
                           recorder->number, hosted->world->tick, hosted->systems_version,
                           hosted->rate,     hosted->dt};
}

unsigned recorder_write(Recorder *recorder, Buffer *out, unsigned flags) {
    const Recorder before = *recorder;
    recorder_catch_up(recorder);
    if (!view_reaches(recorder->view, before.cursor)) flags |= RECORD_IS_SNAPSHOT;
    bool whole = flags & RECORD_IS_SNAPSHOT;
    bool new_systems = whole || before.systems_version != recorder->systems_version;
    recorder->number = whole ? 0 : before.number + 1;
    record_write(out, recorder->hosted, recorder->view,
                 (RecordOptions){.since = whole ? 0 : before.cursor,
                                 .number = recorder->number,
                                 .reopened = flags & RECORD_REOPENS,
                                 .with_systems = new_systems && !(flags & RECORD_FOR_REPLICAS),
                                 .with_ephemeral = flags & RECORD_FOR_REPLICAS});
    return flags;
}
