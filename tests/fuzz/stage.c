#include "tests/fuzz/stage.h"

static const char WORLD[] =
    "{\"components\":[{\"name\":\"P\",\"fields\":{\"x\":\"f32\",\"y\":\"f64\"}},"
    "{\"name\":\"H\",\"type\":\"i32\"},{\"name\":\"M\"},{\"name\":\"L\",\"relation\":{\"many\":"
    "true}},"
    "{\"name\":\"B\",\"fields\":{\"j\":\"json\",\"s\":\"string\",\"e\":\"entity\",\"v\":\"u8[2]\","
    "\"u\":\"u64\",\"k\":{\"type\":\"enum\",\"values\":[\"a\",\"b\"]}}}],\"resources\":{\"H\":1},"
    "\"entities\":[{\"components\":{\"Name\":\"a\",\"P\":{},\"L\":[\"b\",\"a\"]}},"
    "{\"components\":{\"Name\":\"b\",\"H\":3,\"M\":true,\"ChildOf\":\"a\",\"B\":{\"e\":\"a\"}}},"
    "{\"components\":{\"P\":{\"x\":4},\"ChildOf\":\"b\"}}]}";

Rig *stage_open(Peer *peer) {
    Limits limits = DEFAULT_LIMITS;
    limits.message_bytes = limits.reply_bytes = limits.file_bytes = 1 << 18;
    limits.unsent_bytes = limits.world.max_bytes = 1 << 20;
    limits.visits = 20000;
    limits.world.max_entities = 200;
    limits.world.max_tables = 24;
    Rig *rig = rig_create(&limits, true);
    Buffer file = {0}, problem = {0};
    buffer_text(&file, WORLD);
    if (!hub_load(rig->hub, &file, &problem)) abort();
    buffer_free(&file);
    rig_commit(rig, NULL);
    indexes_set_policy(rig_world(rig, "main"), INDEXES_ALWAYS); // Or so small a world had few.
    peer_connect(peer, rig);
    return rig;
}

void stage_work(Rig *rig) {
    rig_run(rig, 16);
    rig_commit(rig, NULL);
    rig_run(rig, 16);
}

void stage_send(Rig *rig, Peer *peer, const char *message, size_t size) {
    if (!session_is_ready(peer->session)) return;
    peer_send(peer, message, size);
    stage_work(rig);
}

static size_t count_entities(const Rig *rig) {
    size_t count = 0;
    WorldList worlds = worlds_list(hub_services(rig->hub)->worlds);
    vector_each (hosted, &worlds) {
        assert(wd_world_validate((*hosted)->world));
        count += wd_world_entity_count((*hosted)->world);
    }
    world_list_free(&worlds);
    return count;
}

void stage_close(Rig *rig, Peer *peer) {
    JsonDocument document = {0};
    for (char *line = buffer_string(&peer->inbox), *end = NULL; *line; line = end + 1) {
        end = strchr(line, '\n');
        if (!end || !json_parse(&document, line, (size_t)(end - line))) abort();
    }
    json_free(&document);
    peer_disconnect(peer);
    rig_settle(rig);
    size_t before = count_entities(rig);
    const Usage *usage = hub_services(rig->hub)->usage;
    assert(usage->frame_bytes == 0 && usage->transfer_bytes == 0);
    rig_commit(rig, NULL);
    if (!rig_restart(rig) || count_entities(rig) != before) abort();
    rig_destroy(rig);
}
