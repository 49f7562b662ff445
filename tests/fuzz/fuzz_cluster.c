// Two nodes make, use, drop and take over worlds, while what they get from the log and from each
// other is damaged. Each five bytes of the input are a Damage. Peers are trusted, so anything may
// come of that but a crash.
#include "protocol/replication/peer_message.h"
#include "server/base/log.h"
#include "server/lua/engine.h"
#include "tests/fuzz/stage.h"
#include "tests/support/cluster_rig.h"

// Kinds of packet are those of peer messages, and these.
enum { ENTRY = PEER_RECEIVED + 1, RECORD, KIND_COUNT };
enum { MAX_DAMAGES = 8, CUT_SHORT = 0x80 };

typedef struct Damage {
    uint8_t kind;  // With CUT_SHORT, the packet ends at the place.
    uint8_t which; // Of the packets of that kind.
    uint8_t place[2];
    uint8_t byte;
} Damage;

static const char TEMPLATE[] =
    "define { name = 'P', fields = { x = 'f32', s = 'string' } }\n"
    "worldd.input { x = 'f32' }\n"
    "worldd.admit(function() return { entity = spawn { P = {} }, read = { 'P' } } end)\n"
    "worldd.procedure('make', {}, function()\n"
    "  worldd.send(worldd.create_world { template = 't' }, 'm')\n"
    "end)\n"
    "on('m', function(_, _, sender) worldd.send(sender, 'n', { 1 }) worldd.drop_world() end)\n";

static const Damage *damages;
static size_t damage_count, counts[KIND_COUNT];

static size_t kind_of(const Packet *packet) {
    uint32_t words[2]; // Both heads have their kind second.
    memcpy(words, packet->bytes.bytes, sizeof words);
    return packet->kind == PACKET_PEER ? words[1] : words[1] ? RECORD : ENTRY;
}

static void tamper(Packet *packet) {
    Buffer *bytes = &packet->bytes;
    if (!bytes->size) return;
    size_t kind = kind_of(packet), which = counts[kind]++;
    for (const Damage *each = damages; each < damages + damage_count && bytes->size; each++) {
        if ((each->kind & ~CUT_SHORT) % KIND_COUNT != kind || each->which % 16 != which % 16)
            continue;
        size_t place = (each->place[0] * 256u + each->place[1]) % bytes->size;
        bytes->bytes[place] = (char)each->byte;
        if (each->kind & CUT_SHORT) bytes->size = place;
    }
}

static void ask(ClusterRig *cluster, Peer *peer, const char *method, const char *params) {
    peer_request(peer, method, params);
    for (size_t left = 10; left-- && !strstr(buffer_string(&peer->inbox), "\"id\":1");)
        cluster_rig_run(cluster, 50);
    assert(damage_count || strstr(buffer_string(&peer->inbox), "\"result\""));
}

// "main" goes to the first node, and so "w" to the second.
static void use_other_node(ClusterRig *cluster, Peer *admin, Peer *guest) {
    static const char input[] = "{\"jsonrpc\":\"2.0\",\"method\":\"input.send\","
                                "\"params\":{\"seq\":1,\"data\":{\"x\":1}}}";
    ask(cluster, admin, "world.create", "{\"world\":\"w\",\"template\":\"t\",\"rate\":2}");
    ask(cluster, admin, "stream.subscribe", "{\"world\":\"w\",\"query\":\"P\"}");
    ask(cluster, admin, "entity.spawn",
        "{\"world\":\"w\",\"components\":{\"P\":{\"s\":\"a\"}},\"once\":\"k\",\"ttl\":9}");
    ask(cluster, guest, "auth.join", "{\"world\":\"w\",\"jwt\":\"signed.a\"}");
    peer_send(guest, input, strlen(input));
    ask(cluster, admin, "procedure.call", "{\"world\":\"w\",\"name\":\"make\"}");
    ask(cluster, admin, "world.list", "{}");
    ask(cluster, admin, "node.list", "{}");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    damages = (const Damage *)data;
    damage_count = MIN(size / sizeof(Damage), MAX_DAMAGES);
    memset(counts, 0, sizeof counts);
    log_configure(LOG_ERROR, false);
    Limits limits = stage_limits();
    ClusterRig *cluster = cluster_rig_create(&limits, &LUA_ENGINE, 1);
    cluster->tamper = tamper;
    cluster->step_ns = SECOND_NS / 10;
    cluster->most_bytes = size % 2 ? 400 : 0;
    cluster_rig_add_template(cluster, "t", TEMPLATE);
    for (size_t place = 0; place < 2; place++) {
        node_start(&cluster->nodes[place]);
        cluster_rig_run(cluster, 400);
    }
    Peer admin, guest;
    peer_connect(&admin, cluster->nodes[0].rig);
    peer_connect(&guest, cluster->nodes[0].rig);
    use_other_node(cluster, &admin, &guest);
    cluster_rig_run(cluster, 500);
    node_silence(&cluster->nodes[1]);
    cluster_rig_run(cluster, 3000);
    ask(cluster, &admin, "world.dump", "{\"world\":\"w\"}");
    ask(cluster, &admin, "world.drop", "{\"world\":\"w\"}");
    peer_disconnect(&admin);
    peer_disconnect(&guest);
    cluster_rig_destroy(cluster);
    return 0;
}
