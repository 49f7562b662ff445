// Methods about the daemon and the connection.
#include "protocol/methods/methods.h"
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
    buffer_char(call->out, '}');
    return WD_OK;
}

wd_status rpc_discover(Call *call) {
    write_openrpc(call->out);
    return WD_OK;
}
