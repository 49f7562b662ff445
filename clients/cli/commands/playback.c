#include "clients/cli/commands/playback.h"

bool playback_add_part(Playback *self, const char *params) {
    static const char *const news[] = {"reset", "more",   "added",  "changed",    "removed",
                                       "order", "groups", "events", "events_lost"};
    if (self->has_news) return true; // What is read here is in the first part.
    for (size_t i = 0; i < COUNT_OF(news) && !self->has_news; i++)
        self->has_news = json_member(params, news[i]).start;
    self->is_reset = json_member(params, "reset").start;
    Span skipped = json_member(params, "skipped");
    self->skipped = skipped.start ? strtoull(skipped.start, NULL, 10) : 0;
    return self->has_news;
}

bool playback_finish_frame(Playback *self, const wd_stream *stream) {
    uint64_t tick = wd_stream_tick(stream), before = self->past_tick;
    if (self->is_reset && before && tick > before + self->skipped + self->every) {
        snprintf(self->last_jump, sizeof self->last_jump,
                 "jumped from tick %ju to tick %ju, over ticks that are not kept",
                 (uintmax_t)before, (uintmax_t)tick);
        print(stderr, YELLOW, self->last_jump);
        fputc('\n', stderr);
    }
    self->past_tick = wd_stream_past(stream) ? tick : 0;
    bool had_news = self->has_news;
    self->has_news = false;
    return had_news;
}
