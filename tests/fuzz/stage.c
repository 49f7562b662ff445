#include "tests/fuzz/stage.h"

#include "server/base/log.h"
#include "server/lua/engine.h"

static const char WORLD[] =
    "{\"components\":[{\"name\":\"P\",\"fields\":{\"x\":\"f32\",\"y\":\"f64\"}},"
    "{\"name\":\"H\",\"type\":\"i32\"},{\"name\":\"M\"},{\"name\":\"L\",\"relation\":{\"many\":"
    "true}},"
    "{\"name\":\"B\",\"fields\":{\"j\":\"json\",\"s\":\"string\",\"e\":\"entity\",\"v\":\"u8[2]\","
    "\"u\":\"u64\",\"k\":{\"type\":\"enum\",\"values\":[\"a\",\"b\"]}}}],\"resources\":{\"H\":1},"
    "\"entities\":[{\"components\":{\"Name\":\"a\",\"P\":{},\"L\":[\"b\",\"a\"]}},"
    "{\"components\":{\"Name\":\"b\",\"H\":3,\"M\":true,\"ChildOf\":\"a\",\"B\":{\"e\":\"a\"}}},"
    "{\"components\":{\"P\":{\"x\":4},\"ChildOf\":\"b\"}}]}";

// It hands what it is given to the functions that have most to check.
static const char TEMPLATE[] =
    "define { name = 'P', fields = { x = 'f32', y = 'f32' } }\n"
    "local placed = query 'P'\n"
    "worldd.input { x = 'f32', e = 'entity', s = 'string', v = 'u8[2]', j = 'json' }\n"
    "worldd.rewind('P', 0.1)\n"
    "worldd.admit(function(join)\n"
    "  local rights = join.data or { read = { 'P' }, call = { 'do' } }\n"
    "  rights.entity = rights.entity or join.entity or spawn { P = {} }\n"
    "  return rights\n"
    "end)\n"
    "worldd.procedure('do', { f = 'string', with = 'json' }, function(args)\n"
    "  return worldd[args.f](table.unpack(args.with))\n"
    "end)\n"
    "on('m', function(data, _, sender) worldd.send(sender, 'n', data) end, { isolate = true })\n"
    "function tick()\n"
    "  for player, input, seen in worldd.inputs() do\n"
    "    get(player, 'P').x = input.x\n"
    "    for other in placed:near(get(player, 'P'), 9, seen) do worldd.past(other, 'P', seen) end\n"
    "  end\n"
    "end\n";

Limits stage_limits(void) {
    Limits limits = DEFAULT_LIMITS;
    limits.message_bytes = limits.reply_bytes = limits.file_bytes = 1 << 18;
    limits.unsent_bytes = limits.world.max_bytes = 1 << 20;
    limits.visits = 20000;
    limits.world.max_entities = 200;
    limits.world.max_tables = 24;
    limits.worlds = 8;
    limits.script_ms = 20;
    limits.script_bytes = 1 << 20;
    return limits;
}

Rig *stage_open(Peer *peer) {
    log_configure(LOG_ERROR, false);
    Limits limits = stage_limits();
    Rig *rig = rig_create_with_engine(&limits, true, &LUA_ENGINE);
    rig_set_template(rig, "t", TEMPLATE);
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

static size_t count_stored_entities(const Rig *rig) {
    size_t count = 0;
    WorldList worlds = worlds_list(hub_services(rig->hub)->worlds);
    vector_each (hosted, &worlds) {
        assert(wd_world_validate((*hosted)->world));
        if (!(*hosted)->setup.in_memory) count += wd_world_entity_count((*hosted)->world);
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
    size_t before = count_stored_entities(rig);
    const Usage *usage = hub_services(rig->hub)->usage;
    assert(usage->frame_bytes == 0 && usage->transfer_bytes == 0);
    rig_commit(rig, NULL);
    rig->engine = NULL; // A top level may spawn.
    if (!rig_restart(rig) || count_stored_entities(rig) != before) abort();
    rig_destroy(rig);
}
