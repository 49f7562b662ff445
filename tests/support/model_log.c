#include "tests/support/model_log.h"

static bool is_there(const ModelMessage *message, uint64_t at_ns) {
    return message->stored_ns <= at_ns && at_ns < message->deleted_ns;
}

static bool is_of(const ModelMessage *message, const char *world) {
    return *world ? strcmp(message->world, world) == 0 : message->is_entry;
}

// NULL if there is none.
static const ModelMessage *find_last(const ModelLog *log, const char *world, bool is_entry,
                                     bool is_record, uint64_t now_ns) {
    for (size_t place = log->messages.count; place--;) {
        const ModelMessage *message = &log->messages.items[place];
        if (is_there(message, now_ns) && is_of(message, world) &&
            (message->is_entry ? !is_record : !is_entry))
            return message;
    }
    return NULL;
}

static void delete_before(ModelLog *log, const LogRequest *request, uint64_t sequence,
                          uint64_t now_ns) {
    size_t kept = 0;
    vector_each (message, &log->messages) {
        if (message->sequence < sequence && message->is_entry == request->is_entry &&
            is_of(message, request->world))
            message->deleted_ns = MIN(message->deleted_ns, now_ns);
        if (message->deleted_ns < now_ns && now_ns - message->deleted_ns > MODEL_LOG_MAX_LAG_NS) {
            buffer_free(&message->bytes);
        } else {
            log->messages.items[kept++] = *message;
        }
    }
    log->messages.count = kept;
}

static void append(ModelLog *log, const LogRequest *request, const ModelVisit *visit) {
    uint64_t now_ns = visit->now_ns;
    const ModelMessage *last = find_last(log, request->world, false, false, now_ns);
    if (request->sequence != (last ? last->sequence : 0) && !log->is_unfenced) {
        visit->answer(visit->self, (LogAnswer){visit->ticket, LOG_CONFLICT}, NULL);
        return;
    }
    ModelMessage message = {++log->last_sequence, .is_entry = request->is_entry, now_ns,
                            request->expires ? now_ns + TOMBSTONE_SECONDS * SECOND_NS : NEVER};
    memcpy(message.world, request->world, sizeof message.world);
    buffer_append(&message.bytes, request->bytes.bytes, request->bytes.size);
    if (request->replaces) delete_before(log, request, message.sequence, now_ns);
    vector_push(&log->messages, message);
    visit->answer(visit->self, (LogAnswer){visit->ticket, LOG_DONE, message.sequence}, NULL);
}

static void read_last(const ModelLog *log, const LogRequest *request, const ModelVisit *visit) {
    const ModelMessage *last =
        find_last(log, request->world, request->is_entry, request->is_record, visit->now_ns);
    LogAnswer answer = {visit->ticket, last ? LOG_MESSAGE : LOG_NOTHING, last ? last->sequence : 0};
    visit->answer(visit->self, answer, last ? &last->bytes : NULL);
}

static void read_batch(const ModelLog *log, const LogRequest *request, const ModelVisit *visit) {
    uint64_t at_ns = visit->now_ns - MIN(visit->lag_ns, visit->now_ns), previous = 0;
    bool of_entries = !*request->world;
    size_t left = of_entries ? LOG_BATCH_MESSAGES : visit->most_records;
    vector_each (message, &log->messages) {
        if (!left || message->sequence < request->sequence || message->is_entry != of_entries ||
            !is_there(message, at_ns) || !is_of(message, request->world))
            continue;
        visit->answer(visit->self,
                      (LogAnswer){visit->ticket, LOG_MESSAGE, message->sequence, previous},
                      &message->bytes);
        previous = message->sequence;
        left--;
    }
    visit->answer(visit->self,
                  (LogAnswer){visit->ticket, previous ? LOG_DONE : LOG_NOTHING, 0, previous}, NULL);
}

void model_log_serve(ModelLog *log, const LogRequest *request, const ModelVisit *visit) {
    switch (request->operation) {
    case LOG_APPEND: append(log, request, visit); break;
    case LOG_READ_LAST: read_last(log, request, visit); break;
    case LOG_READ: read_batch(log, request, visit); break;
    case LOG_PURGE: delete_before(log, request, request->sequence, visit->now_ns); break;
    }
}

void model_log_free(ModelLog *log) {
    vector_each (message, &log->messages) buffer_free(&message->bytes);
    vector_free(&log->messages);
}
