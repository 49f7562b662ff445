// How a past grows, and is written.
#include <inttypes.h>
#include <stdio.h>
#include <worldd/timer.h>

#include "protocol/past/internal.h"

// A world is behind with this many sealed chunks. While the records of all worlds' take more than
// so many bytes, one that is behind loses ticks.
enum { BEHIND_CHUNKS = 2, MAX_SEALED_BYTES = 256 << 20 };

static uint64_t do_nothing(Actor *actor) {
    (void)actor;
    return NEVER;
}

static void destroy(Actor *actor) {
    Past *past = CONTAINER_OF(actor, Past, writer);
    assert(!past->segments.count && !past->watchers.count);
    hosted_release(past->hosted);
    vector_free(&past->segments);
    vector_free(&past->watchers);
    free(past);
}

Past *past_create(Archive *archive, HostedWorld *hosted) {
    Past *past = memory_allocate(sizeof *past);
    *past = (Past){{archive->writing, do_nothing, destroy, 1},
                   archive,
                   hosted_retain(hosted),
                   world_limits(hosted->world)->identity,
                   hosted->setup.in_memory};
    mutex_lock(&archive->mutex);
    map_add(&archive->pasts, (uintptr_t)hosted, 0)->pointer = past;
    mutex_unlock(&archive->mutex);
    return past;
}

void past_close(Past *past, CloseReason reason) {
    Archive *archive = past->archive;
    mutex_lock(&archive->mutex);
    past_seal_locked(past);
    while (past->segments.count) {
        Segment *segment = vector_last(&past->segments);
        if (reason != DAEMON_STOPPING) {
            segment_drop(past, segment);
            continue;
        }
        segment->kept_count = 0;
        segment_count_bytes(past, segment, -segment->bytes);
        segment_release(vector_pop(&past->segments));
    }
    past->is_closed = true;
    past->has_moved = reason == WORLD_MOVED;
    map_remove(&archive->pasts, (uintptr_t)past->hosted);
    mutex_unlock(&archive->mutex);
    past_wake_watchers(past);
}

// Writing, in the writer's turn.

typedef struct Writing {
    Task task;
    Past *past;
    ChunkPlace place;
} Writing;

// Moves the chunk from its records to where it stays. NULL, or why the file does not take it.
static const char *put_away(const Past *past, Segment *segment, Chunk *chunk, bool syncs) {
    Buffer bytes = chunk_pack(&chunk->head, &chunk->unpacked->records, &chunk->unpacked->schemas);
    const PastFiles *files = &past->archive->files;
    chunk->unpacked = NULL;
    if (!files->write || past->in_memory) {
        chunk->packed = record_create();
        chunk->packed->bytes = bytes;
        return NULL;
    }
    chunk->offset = segment->file_bytes;
    const char *problem = files->write(files->self, segment->file, chunk->offset, &bytes, syncs);
    segment->file_bytes += bytes.size;
    buffer_free(&bytes);
    return problem;
}

static void write_chunk(Task *task) {
    Writing *writing = CONTAINER_OF(task, Writing, task);
    Past *past = writing->past;
    Archive *archive = past->archive;
    ChunkPlace place = writing->place;
    mutex_lock(&archive->mutex);
    Chunk chunk = *chunk_at(place);
    Unpacked *unpacked = chunk.unpacked;
    // Waiting for the disk must not cost ticks. The next sync, or the system, makes up for it.
    bool is_kept = place.place < place.segment->kept_count, syncs = archive->sealed_count == 1;
    mutex_unlock(&archive->mutex);

    const char *problem = is_kept ? put_away(past, place.segment, &chunk, syncs) : NULL;

    mutex_lock(&archive->mutex);
    if (problem) {
        segment_lose(past, place, "write", problem);
        past_rest(past);
    } else if (place.place < place.segment->kept_count) {
        segment_count_bytes(past, place.segment,
                            chunk_bytes(past, &chunk) - chunk_bytes(past, chunk_at(place)));
    }
    chunk.unpacked = NULL;
    *chunk_at(place) = chunk;
    archive->sealed_count--;
    archive->sealed_bytes -= chunk.head.record_bytes;
    if (past->sealed_count-- == BEHIND_CHUNKS) actor_wake(&past->hosted->actor);
    archive_make_room(archive, past, place.segment);
    mutex_unlock(&archive->mutex);
    unpacked_destroy(unpacked);
    segment_release(place.segment);
    free(writing);
}

void past_seal_locked(Past *past) {
    if (!past->has_open_chunk) return;
    ChunkPlace place = {past->growing, past->growing->chunks.count - 1};
    past->has_open_chunk = false;
    past->sealed_count++;
    past->archive->sealed_count++;
    past->archive->sealed_bytes += chunk_at(place)->head.record_bytes;
    place.segment->references++;
    Writing *writing = memory_duplicate(&(Writing){{write_chunk}, past, place}, sizeof *writing);
    actor_post(&past->writer, &writing->task);
}

void past_seal(Past *past) {
    mutex_lock(&past->archive->mutex);
    past_seal_locked(past);
    mutex_unlock(&past->archive->mutex);
}

bool past_is_behind(Past *past) {
    return past->sealed_count >= BEHIND_CHUNKS;
}

// Adding.

PastWants past_wants(Past *past) {
    mutex_lock(&past->archive->mutex);
    if (past->growing && past_is_behind(past) && past->archive->sealed_bytes > MAX_SEALED_BYTES) {
        past_warn(past, "the world changes faster than that can be written, so some ticks are not "
                        "retained");
        past_rest(past);
    }
    PastWants wants = WANTS_DIFFERENCE;
    if (!past->growing) {
        bool must_wait = past->resume_ns &&
                         (past_is_behind(past) || hosted_now_ns(past->hosted) < past->resume_ns);
        wants = must_wait ? WANTS_NOTHING : WANTS_SNAPSHOT;
    }
    mutex_unlock(&past->archive->mutex);
    return wants;
}

int64_t past_last_wall_us(Past *past) {
    return past->present.wall_us; // Only the world's turn writes it.
}

static void start_segment(Past *past) {
    char file[sizeof past->growing->file];
    snprintf(file, sizeof file, "%012" PRIu64 ".%s", ++past->archive->last_serial,
             past->hosted->name);
    past_seal_locked(past);
    vector_push(&past->segments, past->growing = segment_create(file));
    past->resume_ns = 0;
}

// An alter starts a segment, so within a chunk components only come.
static void note_schemas(Unpacked *unpacked, const wd_world *world) {
    Schemas *schemas = &unpacked->schemas;
    if (schemas->count && unpacked->schema_version == world_schema_version(world)) return;
    unpacked->schema_version = world_schema_version(world);
    for (wd_component id = 0; id < world_component_end(world); id++) {
        if (id == schemas->count) vector_push(schemas, NULL);
        if (!schemas->items[id] && world_schema(world, id))
            schemas->items[id] = world_retain_schema(world, id);
        assert(schemas->items[id] == world_schema(world, id));
    }
}

static size_t add_to_chunk(Past *past, TickTime when, Record *record) {
    Segment *segment = past->growing;
    if (!past->has_open_chunk) {
        vector_push(&segment->chunks, (Chunk){{.identity = past->identity, .first = when},
                                              memory_zeroed(1, sizeof(Unpacked))});
        segment->kept_count++;
        past->has_open_chunk = true;
    }
    Chunk *chunk = &vector_last(&segment->chunks);
    size_t bytes_before = chunk_bytes(past, chunk);
    vector_push(&chunk->unpacked->records, record);
    note_schemas(chunk->unpacked, past->hosted->world);
    chunk->head.last = when;
    chunk->head.record_bytes += record->bytes.size;
    segment_count_bytes(past, segment, chunk_bytes(past, chunk) - bytes_before);
    if (chunk->unpacked->records.count < MAX_CHUNK_RECORDS) return chunk->head.record_bytes;
    past_seal_locked(past);
    return 0;
}

size_t past_add(Past *past, TickTime when, Record *record, bool is_snapshot) {
    mutex_lock(&past->archive->mutex);
    past->present = when;
    if (record && is_snapshot) {
        start_segment(past);
        past->snapshot_bytes = record->bytes.size;
    }
    bool is_kept = record && past->growing;
    size_t open_bytes = is_kept ? add_to_chunk(past, when, record) : 0;
    past->lost_ticks += !is_kept;
    archive_make_room(past->archive, past, past->growing);
    mutex_unlock(&past->archive->mutex);
    if (!is_kept) record_release(record);
    return open_bytes;
}

// Expiring.

void past_expire(Past *past, double retain) {
    const wd_world *world = past->hosted->world;
    double now = wd_world_time(world), slack = retain / 1e6;
    mutex_lock(&past->archive->mutex);
    past->present.tick = wd_world_tick_count(world);
    past->present.time = now;
    while (past->segments.count &&
           (!retain || segment_last(past->segments.items[0])->time < now - retain - slack))
        segment_drop(past, past->segments.items[0]);
    // A segment spans less than `retain`, unless that was more when it began.
    double oldest = now - 2 * retain + slack;
    if (past->segments.count && segment_first(past->segments.items[0])->time < oldest)
        past->floor = MAX(past->floor, MIN(past_tick_from(past, oldest), past->present.tick));
    mutex_unlock(&past->archive->mutex);
}

typedef struct Notice {
    Task task;
    Confirmation *done;
} Notice;

static void give_notice(Task *task) {
    Notice *notice = CONTAINER_OF(task, Notice, task);
    confirmation_settle(notice->done, NULL);
    confirmation_release(notice->done);
    free(notice);
}

Confirmation *past_await_deletion(Past *past) {
    Confirmation *done = confirmation_create();
    Notice *notice =
        memory_duplicate(&(Notice){{give_notice}, confirmation_retain(done)}, sizeof *notice);
    actor_post(&past->writer, &notice->task);
    return done;
}
