// Methods about the daemon and the connection.
#include "protocol/methods/methods.h"
#include "protocol/replication/replication.h"
#include "protocol/rpc/method.h"
#include "protocol/store/persistence.h"

wd_status server_ping(Call *call) {
    (void)call;
    return WD_OK;
}

wd_status server_info(Call *call) {
    const Hub *hub = call->hub;
    buffer_text(call->out, "{\"version\":\"" WD_VERSION "\",\"protocol\":1");
    write_natural_member(call->out, "connections", hub->sessions.count);
    write_string_member(call->out, "storage",
                        !hub->persistence          ? "off"
                        : persistence_trouble(hub) ? "failed"
                                                   : "ok");
    ReplicationStatus replication = replication_status(hub);
    if (replication.role) {
        buffer_format(call->out, ",\"replication\":{\"role\":\"%s\",\"connected\":%s",
                      replication.role, replication.connected ? "true" : "false");
        write_double_member(call->out, "lag_ms", replication.lag_ms);
        buffer_char(call->out, '}');
    }
    buffer_char(call->out, '}');
    return WD_OK;
}

wd_status rpc_discover(Call *call) {
    write_openrpc(call->out);
    return WD_OK;
}
