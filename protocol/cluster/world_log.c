#include "protocol/cluster/world_log.h"

#include <stdio.h>

#define PAUSE_NS (SECOND_NS / 50) // For a server that is behind, or busy with the same world.

static bool is_name(const char text[WORLD_NAME_SIZE]) {
    return memchr(text, 0, WORLD_NAME_SIZE) && world_name_valid(text);
}

bool log_message_read(LogMessage *message, uint64_t sequence, Reader in) {
    *message = (LogMessage){sequence};
    take_into(&in, &message->head, sizeof message->head);
    take_into(&in, &message->part, sizeof message->part);
    if (!message->head.term) message->head.term = sequence;
    if (!require(&in, message->head.format == CLUSTER_FORMAT && message->head.kind <= LOG_DROP))
        return false;
    if (message->head.kind != LOG_ENTRY) return true;
    OwnerEntry entry;
    take_into(&in, &entry, sizeof entry);
    if (!entry.born) entry.born = sequence;
    if (require(&in, is_name(entry.world) && (!*entry.maker || is_name(entry.maker)) &&
                         entry.identity && entry.state && entry.state <= ENTRY_DROPPED))
        message->entry = entry;
    return !in.damaged;
}

void changesets_free(Changesets *changesets) {
    vector_each (changeset, changesets) buffer_free(changeset);
    vector_free(changesets);
}

void world_log_init(WorldLog *log, Requests *requests, const char *world, uint64_t sender) {
    *log = (WorldLog){{requests}, world, sender};
}

void world_log_free(WorldLog *log) {
    log_call_cancel(&log->call);
    changesets_free(&log->changesets);
    buffer_free(&log->own_bytes);
    buffer_free(&log->parts.message);
    buffer_free(&log->assembly.whole);
}

void world_log_follow_last(WorldLog *log) {
    const LogMessage *last = &log->last;
    log->end = last->sequence;
    log->log_end = last->head.kind == LOG_ENTRY ? last->entry.log_end : last->sequence;
    log->term = last->head.term;
}

static LogRequest request_of(const WorldLog *log, LogOperation operation, uint64_t sequence) {
    LogRequest request = {operation, .sequence = sequence};
    snprintf(request.world, sizeof request.world, "%s", log->world);
    return request;
}

static WorldLog *log_of(LogCall *call) {
    return CONTAINER_OF(call, WorldLog, call);
}

// Looking.

static void note_last(WorldLog *log, const LogAnswer *answer, Reader bytes) {
    log->last = (LogMessage){0};
    // One that cannot be read has no term, so nobody goes on from it.
    if (answer->outcome == LOG_MESSAGE && !log_message_read(&log->last, answer->sequence, bytes))
        log->last = (LogMessage){answer->sequence, {.kind = LOG_DIFFERENCE}};
}

static void on_look(LogCall *call, const LogAnswer *answer, Reader bytes) {
    note_last(log_of(call), answer, bytes);
    log_of(call)->done(log_of(call), true);
}

static void look(WorldLog *log, bool is_entry, LogDone done) {
    LogRequest request = request_of(log, LOG_READ_LAST, 0);
    request.is_entry = is_entry;
    log->done = done;
    log->call.on_answer = on_look;
    log_call_start(&log->call, request, 0);
}

void world_log_look(WorldLog *log, LogDone done) {
    look(log, false, done);
}

void world_log_look_at_entry(WorldLog *log, LogDone done) {
    look(log, true, done);
}

// Reading.

// A record that lacks parts was never confirmed.
static void add_part(WorldLog *log, uint64_t sequence, Reader bytes) {
    LogMessage message;
    if (!log_message_read(&message, sequence, bytes)) {
        changesets_free(&log->changesets);
        log->last = (LogMessage){0};
        return;
    }
    take(&bytes, sizeof(LogHead));
    if (!assembly_add(&log->assembly, bytes.at, (size_t)(bytes.end - bytes.at))) return;
    log->last = message;
    if (message.head.kind != LOG_DIFFERENCE) changesets_free(&log->changesets);
    if (message.head.kind == LOG_SNAPSHOT || log->changesets.count) {
        vector_push(&log->changesets, log->assembly.whole);
        log->assembly = (Assembly){0};
    }
}

static void on_read(LogCall *call, const LogAnswer *answer, Reader bytes);

static void on_last_record(LogCall *call, const LogAnswer *answer, Reader bytes) {
    (void)bytes;
    WorldLog *log = log_of(call);
    if (answer->outcome == LOG_MESSAGE && answer->sequence >= log->log_end) {
        call->on_answer = on_read;
        log_call_start(call, request_of(log, LOG_READ, call->request.sequence), PAUSE_NS);
        return;
    }
    changesets_free(&log->changesets);
    buffer_free(&log->assembly.whole);
    log->last = (LogMessage){0};
    log->done(log, true);
}

// The server that has answered may be behind, or the records may be missing. The leader knows.
static void look_for_rest(WorldLog *log) {
    LogRequest request = request_of(log, LOG_READ_LAST, log->call.request.sequence);
    request.is_record = true;
    log->call.on_answer = on_last_record;
    log_call_start(&log->call, request, 0);
}

static void on_read(LogCall *call, const LogAnswer *answer, Reader bytes) {
    WorldLog *log = log_of(call);
    if (answer->outcome != LOG_MESSAGE) {
        answer->outcome == LOG_DONE ? log_call_start(call, call->request, 0) : look_for_rest(log);
        return;
    }
    if (answer->sequence <= log->log_end) add_part(log, answer->sequence, bytes);
    if (answer->sequence < log->log_end) return;
    log_call_cancel(call);
    buffer_free(&log->assembly.whole);
    log->done(log, answer->sequence == log->log_end);
}

void world_log_read(WorldLog *log, LogDone done) {
    log->done = done;
    log->last = (LogMessage){0};
    log->call.on_answer = on_read;
    log_call_start(&log->call, request_of(log, LOG_READ, 1), 0);
}

// Appending.

static void on_append(LogCall *call, const LogAnswer *answer, Reader bytes);

static void send_part(WorldLog *log, uint64_t delay_ns) {
    LogRequest request = request_of(log, LOG_APPEND, log->end);
    request.is_entry = log->head.kind == LOG_ENTRY;
    request.replaces = log->head.kind != LOG_DIFFERENCE && log->parts.head.count == 1;
    request.expires = request.is_entry && log->last.entry.state == ENTRY_DROPPED;
    buffer_append(&request.bytes, &log->head, sizeof log->head);
    buffer_append(&request.bytes, log->parts.message.bytes, log->parts.message.size);
    log->call.on_answer = on_append;
    log_call_start(&log->call, request, delay_ns);
}

// If this is lost, the next snapshot deletes the same.
static void purge_before(const WorldLog *log, uint64_t sequence) {
    const LogTransport *transport = &log->call.requests->transport;
    LogRequest request = request_of(log, LOG_PURGE, sequence);
    transport->request(transport->self, 0, &request);
}

static void note_appended(WorldLog *log, uint64_t sequence) {
    LogMessage *last = &log->last;
    last->sequence = sequence;
    last->head = log->head;
    last->part = log->parts.head;
    if (!last->head.term) last->head.term = sequence;
    if (!last->entry.born) last->entry.born = sequence;
    world_log_follow_last(log);
    if (!log->parts.head.index) log->first_sequence = sequence;
    if (splitter_next(&log->parts)) {
        send_part(log, 0);
        return;
    }
    buffer_free(&log->parts.message);
    if (log->head.kind == LOG_SNAPSHOT && log->parts.head.count > 1)
        purge_before(log, log->first_sequence);
    if (last->entry.state == ENTRY_DROPPED) purge_before(log, sequence);
    log->done(log, true);
}

// The part may be there already, from an attempt whose answer was lost.
static void on_conflict(LogCall *call, const LogAnswer *answer, Reader bytes) {
    WorldLog *log = log_of(call);
    LogMessage ours = log->last;
    note_last(log, answer, bytes);
    LogMessage found = log->last;
    bool is_ours = memcmp(&found.part, &log->parts.head, sizeof found.part) == 0;
    if (!is_ours && found.sequence != log->end) {
        log->done(log, false);
        return;
    }
    log->last = ours;
    is_ours ? note_appended(log, found.sequence) : send_part(log, PAUSE_NS);
}

static void on_append(LogCall *call, const LogAnswer *answer, Reader bytes) {
    (void)bytes;
    if (answer->outcome == LOG_DONE) {
        note_appended(log_of(call), answer->sequence);
        return;
    }
    call->on_answer = on_conflict;
    log_call_start(call, request_of(log_of(call), LOG_READ_LAST, 0), 0);
}

static void append(WorldLog *log, LogHead head, Buffer *bytes, size_t most_bytes, LogDone done) {
    Requests *requests = log->call.requests;
    buffer_string(bytes);
    buffer_free(&log->parts.message);
    log->done = done;
    log->head = head;
    log->parts = splitter_of(bytes, log->sender, ++requests->last_ticket, most_bytes);
    splitter_next(&log->parts);
    send_part(log, 0);
}

void world_log_append(WorldLog *log, LogKind kind, Buffer *bytes, LogDone done) {
    const LogTransport *transport = &log->call.requests->transport;
    log->last = (LogMessage){0};
    append(log, (LogHead){CLUSTER_FORMAT, kind, log->term}, bytes,
           transport->most_bytes(transport->self), done);
}

void world_log_append_drop(WorldLog *log, LogDone done) {
    log->own_bytes.size = 0;
    world_log_append(log, LOG_DROP, &log->own_bytes, done);
}

void world_log_set_entry(WorldLog *log, OwnerEntry entry, bool begins_term, LogDone done) {
    entry.log_end = log->log_end;
    log->last = (LogMessage){.entry = entry};
    log->own_bytes.size = 0;
    buffer_append(&log->own_bytes, &entry, sizeof entry);
    append(log, (LogHead){CLUSTER_FORMAT, LOG_ENTRY, begins_term ? 0 : log->term}, &log->own_bytes,
           0, done);
}
