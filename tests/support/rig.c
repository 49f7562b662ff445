#include "tests/support/rig.h"

#include <stdio.h>
#include <worldd/worldd.h>

#include "core/base/map.h"
#include "protocol/session/owned.h"
#include "protocol/world/procedures.h"
#include "protocol/world/templates.h"

enum { MAX_TURNS = 5000 };

static uint64_t read_clock(void *self) {
    return ((Rig *)self)->now_ns;
}

static double read_wall_time(void *self) {
    return 1.8e9 + (double)((Rig *)self)->now_ns / SECOND_NS;
}

static uint64_t draw(void *self) {
    return hash_mix(++((Rig *)self)->draws, 1);
}

static void wake_loop(void *self) {
    ((Rig *)self)->is_woken = true;
}

// The whole copy is one piece.
static void back_up(void *self, Backup *backup) {
    vector_each (changeset, &((Rig *)self)->disk)
        buffer_append(&backup->piece, changeset->bytes.bytes, changeset->bytes.size);
    backup->size = backup->piece.size;
    backup_finish(backup);
}

static const char *check_jwt(void *self, const char *jwt, Buffer *subject, Buffer *claims) {
    static const char signature[] = "signed.";
    (void)self;
    if (strncmp(jwt, signature, strlen(signature)) != 0) return "its jwt is not signed";
    buffer_text(subject, jwt + strlen(signature));
    buffer_text(claims, "{\"iss\":\"rig\"}");
    return NULL;
}

static void give_template(Rig *rig, const char *name, const char *source) {
    const Services *services = hub_services(rig->hub);
    templates_set(services->for_worlds->templates, services->worlds, name, source);
}

void rig_set_template(Rig *rig, const char *name, const char *source) {
    vector_push(&rig->templates,
                (TemplateFile){memory_duplicate_text(name), memory_duplicate_text(source)});
    if (rig->hub) give_template(rig, name, source);
    rig->is_woken = true;
}

static void start(Rig *rig) {
    rig->hub = hub_create(
        &(HubOptions){.platform = {rig, read_clock, read_wall_time, draw, rig->warn, wake_loop},
                      .host = {rig, back_up, .check_jwt = check_jwt},
                      .engine = rig->engine,
                      .limits = rig->limits});
    vector_each (file, &rig->templates) give_template(rig, file->name, file->source);
}

void rig_crash(Rig *rig) {
    vector_each (commit, &rig->commits) commit_destroy(*commit);
    vector_free(&rig->commits);
    rig->past.is_off = true;
    if (rig->hub) hub_destroy(rig->hub);
    rig->hub = NULL;
}

static bool restore(Rig *rig) {
    Buffer problem = {0};
    bool sound = true;
    hub_use_storage(rig->hub, NULL, NULL);
    Worlds *worlds = hub_services(rig->hub)->worlds;
    vector_each (changeset, &rig->disk) {
        sound = sound && world_store_restore(worlds, changeset->world, changeset->bytes.bytes,
                                             changeset->bytes.size, &problem);
    }
    sound = sound && world_store_finish_restoring(worlds, &problem);
    if (sound) past_disk_open(&rig->past, rig->hub);
    buffer_free(&problem);
    return sound;
}

typedef struct Payment {
    wd_entity to;
    int32_t amount;
    const char *account;
} Payment;

// It refuses only after all its writes.
static wd_status pay(wd_procedure_context *context) {
    const Payment *payment = context->args;
    wd_world *world = context->world;
    wd_component account = wd_component_find(world, payment->account);
    const int32_t *before = wd_entity_get(world, payment->to, account, sizeof *before);
    int32_t after = (int32_t)((uint32_t)(before ? *before : 0) + (uint32_t)payment->amount);
    char text[16];
    snprintf(text, sizeof text, "%d", after);
    TRY(wd_entity_set(world, payment->to, account, &after, sizeof after));
    wd_timer_start(world, 0.1, "paid", text);
    return after < 0 ? wd_procedure_refuse(context, "overdrawn", text)
                     : wd_procedure_return(context, text);
}

static void add_procedure(Rig *rig) {
    HostedWorld *hosted = worlds_find(hub_services(rig->hub)->worlds, "main");
    if (!hosted->world) { // It is still being dropped.
        hosted_release(hosted);
        return;
    }
    wd_procedure_add(hosted->world,
                     &(wd_procedure_desc){
                         "pay", pay,
                         .args = {{"to", WD_ENTITY}, {"amount", WD_I32}, {"account", WD_STRING}},
                         .size = sizeof(Payment)});
    procedures_add_native(hosted, world_procedure(hosted->world, 0), NULL);
    hosted_release(hosted);
}

static void resume_scripts(Rig *rig) {
    WorldList worlds = worlds_list(hub_services(rig->hub)->worlds);
    vector_each (hosted, &worlds) {
        template_resume(*hosted);
        systems_start_restored(*hosted);
    }
    world_list_free(&worlds);
}

// In the order of server/daemon/daemon.c.
bool rig_restart(Rig *rig) {
    rig_crash(rig);
    start(rig);
    if (rig->stored && !restore(rig)) return false;
    hub_resume_messages(rig->hub);
    hub_ensure_main(rig->hub);
    add_procedure(rig);
    if (rig->engine) resume_scripts(rig);
    hub_resume_players(rig->hub);
    rig_commit(rig, rig->problem_at_start);
    return true;
}

Rig *rig_create_with_engine(const Limits *limits, bool stored, const ScriptEngine *engine) {
    Rig *rig = memory_allocate(sizeof *rig);
    *rig = (Rig){.limits = limits ? *limits : DEFAULT_LIMITS,
                 .engine = engine,
                 .now_ns = 1,
                 .stored = stored};
    rig_restart(rig);
    return rig;
}

Rig *rig_create(const Limits *limits, bool stored) {
    return rig_create_with_engine(limits, stored, NULL);
}

static void publish(void *self, Buffer *pieces, size_t count, bool is_snapshot) {
    (void)is_snapshot;
    Mail mail = {.is_update = true};
    for (Buffer *piece = pieces; piece < pieces + count; piece++) {
        buffer_append(&mail.bytes, piece->bytes, piece->size);
        buffer_free(piece);
    }
    vector_push(&((Rig *)self)->mail, mail);
}

static void post(void *self, uint64_t to, Buffer message) {
    (void)to;
    vector_push(&((Rig *)self)->mail, (Mail){false, message});
}

Rig *rig_add_replica(Rig *rig) {
    enum { HISTORY_BYTES = 256 << 10 };
    Rig *replica = rig->partner = memory_allocate(sizeof *replica);
    *replica = (Rig){
        .limits = rig->limits, .now_ns = 1, .draws = 1 << 30, .seed = ~rig->seed, .partner = rig};
    start(replica);
    hub_become_writer(rig->hub, (ReplicationTransport){rig, publish, post}, 1, HISTORY_BYTES);
    hub_become_replica(replica->hub, (ReplicationTransport){replica, publish, post}, 2);
    publisher_set_connected(hub_services(rig->hub)->publisher, true);
    follower_note_end(hub_services(replica->hub)->follower);
    rig_settle(rig);
    return replica;
}

// In the order of server/daemon/daemon.c.
void rig_start_node(Rig *rig, ReplicationTransport peers, LogTransport log, uint64_t id,
                    const char *name) {
    start(rig);
    hub_become_node(rig->hub, peers, log, id, name);
    cluster_set_code(hub_services(rig->hub)->cluster, 1, 1, 1);
    hub_ensure_main(rig->hub);
    hub_capture_main(rig->hub);
    resume_scripts(rig);
    hub_offer_main(rig->hub);
    hub_flush(rig->hub);
    rig->is_woken = true;
}

static void destroy(Rig *rig) {
    rig_crash(rig);
    vector_each (changeset, &rig->disk) buffer_free(&changeset->bytes);
    vector_each (mail, &rig->mail) buffer_free(&mail->bytes);
    vector_each (file, &rig->templates) {
        free(file->name);
        free(file->source);
    }
    past_disk_free(&rig->past);
    vector_free(&rig->templates);
    vector_free(&rig->disk);
    vector_free(&rig->mail);
    free(rig);
}

void rig_destroy(Rig *rig) {
    if (rig->partner) destroy(rig->partner);
    destroy(rig);
}

wd_world *rig_world(const Rig *rig, const char *name) {
    HostedWorld *hosted = worlds_find(hub_services(rig->hub)->worlds, name);
    wd_world *world = hosted ? hosted->world : NULL;
    hosted_release(hosted);
    return world;
}

// Hands the partner one piece of mail. False if there was none that it could take.
static bool deliver(Rig *rig) {
    Hub *other = rig->partner->hub;
    vector_each (mail, &rig->mail) {
        if (mail->is_update && rig->feed_stalled) continue;
        Mail taken = *mail;
        if (taken.is_update && !follower_add(hub_services(other)->follower, &taken.bytes, 0))
            return false;
        vector_erase(&rig->mail, (size_t)(mail - rig->mail.items), 1);
        if (taken.is_update) {
            publisher_confirm(hub_services(rig->hub)->publisher);
        } else {
            hub_receive_from_peer(other, taken.bytes.bytes, taken.bytes.size);
        }
        buffer_free(&taken.bytes);
        return true;
    }
    return false;
}

// False if there was nothing to do.
static bool run_turn(Rig *rig) {
    Scheduler *scheduler = hub_services(rig->hub)->scheduler;
    uint64_t choice = hash_mix(++rig->seed, 2);
    if (choice % 4 && hub_run_turn(rig->hub, choice / 4)) return true;
    if (choice % 8 && rig->partner && deliver(rig)) return true;
    if (scheduler_run_loop(scheduler)) return true;
    hub_work(rig->hub);
    return scheduler_run_loop(scheduler) || hub_run_turn(rig->hub, choice / 4) ||
           (rig->partner && deliver(rig));
}

bool rig_run(Rig *rig, size_t turns) {
    while (turns--) {
        bool worked = run_turn(rig);
        if (rig->partner) worked |= run_turn(rig->partner);
        if (!worked) return true;
    }
    return false;
}

void rig_settle(Rig *rig) {
    rig_run(rig, MAX_TURNS);
}

void rig_pass_time(Rig *rig, uint64_t ms) {
    rig->now_ns += ms * 1000000;
    if (rig->partner) rig->partner->now_ns = rig->now_ns;
    rig_settle(rig);
}

static void store(Rig *rig, const Commit *commit) {
    for (size_t index = rig->disk.count; commit->kind != COMMIT_APPEND && index--;) {
        if (strcmp(rig->disk.items[index].world, commit->world) != 0) continue;
        buffer_free(&rig->disk.items[index].bytes);
        vector_erase(&rig->disk, index, 1);
        if (commit->kind == COMMIT_AMEND) break;
    }
    if (commit->kind == COMMIT_DROP) return;
    StoredChangeset changeset = {0};
    memcpy(changeset.world, commit->world, sizeof changeset.world);
    buffer_append(&changeset.bytes, commit->changeset.bytes, commit->changeset.size);
    vector_push(&rig->disk, changeset);
}

void rig_write(Rig *rig, const char *problem) {
    Storage *storage = hub_services(rig->hub)->storage;
    if (!storage) return;
    storage_take(storage, &rig->commits);
    if (!rig->commits.count) return;
    if (problem) {
        storage_fail(storage, &rig->commits, problem);
        return;
    }
    storage_recover(storage);
    vector_each (commit, &rig->commits) {
        store(rig, *commit);
        storage_confirm(storage, *commit);
    }
    rig->commits.count = 0;
}

// For the commit at `first`, which starts its group if it has one.
static bool must_wait(const Commits *commits, size_t first, const char *slow_world) {
    for (size_t index = first; index < first + commits->items[first]->group_size; index++) {
        const char *world = commits->items[index]->world;
        if (strcmp(world, slow_world) == 0) return true;
        for (size_t earlier = 0; earlier < first; earlier++) {
            if (strcmp(commits->items[earlier]->world, world) == 0) return true;
        }
    }
    return false;
}

// SIZE_MAX if all must wait.
static size_t pick_commit(Rig *rig, const char *slow_world) {
    const Commits *commits = &rig->commits;
    size_t picked = SIZE_MAX, candidates = 0;
    for (size_t first = 0; first < commits->count; first += commits->items[first]->group_size) {
        if (must_wait(commits, first, slow_world)) continue;
        if (hash_mix(++rig->seed, 3) % ++candidates == 0) picked = first;
    }
    return picked;
}

void rig_write_one(Rig *rig, const char *slow_world) {
    Storage *storage = hub_services(rig->hub)->storage;
    if (storage) storage_take(storage, &rig->commits);
    size_t first = pick_commit(rig, slow_world);
    if (first == SIZE_MAX) return;
    size_t count = rig->commits.items[first]->group_size;
    bool has_failed_commit = false;
    for (size_t index = 0; index < rig->commits.count; index++) {
        if (index >= first && index < first + count) continue;
        has_failed_commit |= confirmation_is_settled(rig->commits.items[index]->reply);
    }
    if (!has_failed_commit) storage_recover(storage);
    for (size_t index = first; index < first + count; index++) {
        store(rig, rig->commits.items[index]);
        storage_confirm(storage, rig->commits.items[index]);
    }
    vector_erase(&rig->commits, first, count);
}

void rig_commit(Rig *rig, const char *problem) {
    // A world has one commit on its way at a time, so the second round cuts what that one lacks.
    for (int round = 0; round < 2; round++) {
        hub_flush(rig->hub);
        rig_write(rig, problem);
    }
}

static bool receive(void *self, const char *bytes, size_t size) {
    Peer *peer = self;
    buffer_append(peer->stalled ? &peer->queue : &peer->inbox, bytes, size);
    return !peer->stalled;
}

static void wake(void *self) {
    (void)self;
}

static void cut(void *self, const char *reason) {
    buffer_format(&((Peer *)self)->inbox, "{\"closed\":\"%s\"}\n", reason);
}

void peer_connect(Peer *peer, Rig *rig) {
    *peer =
        (Peer){session_create(hub_sessions(rig->hub), (Endpoint){peer, receive, wake, cut, true})};
}

void peer_disconnect(Peer *peer) {
    if (peer->session) session_close(peer->session);
    buffer_free(&peer->inbox);
    buffer_free(&peer->queue);
    *peer = (Peer){0};
}

void peer_send(Peer *peer, const char *message, size_t size) {
    session_receive(peer->session, message, size);
    session_submit(peer->session);
}

void peer_request(Peer *peer, const char *method, const char *params) {
    Buffer message = {0};
    buffer_format(&message, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":%s}",
                  method, params);
    peer->inbox.size = 0;
    peer_send(peer, message.bytes, message.size);
    buffer_free(&message);
}

void peer_drain(Peer *peer) {
    peer->stalled = false;
    buffer_append(&peer->inbox, peer->queue.bytes, peer->queue.size);
    peer->queue.size = 0;
    session_drained(peer->session);
}

void peers_print(Peer *peers, size_t count) {
    for (size_t index = 0; index < count; index++) {
        if (!peers[index].session) continue;
        for (const char *at = buffer_string(&peers[index].inbox); *at;) {
            int length = (int)strcspn(at, "\n") + 1;
            printf("%zu %.*s", index, length, at);
            at += length;
        }
        peers[index].inbox.size = 0;
    }
}
