// Dumps, loads and backups. What is too large for one message is held by the session, whole, and
// travels in numbered pieces; so a dump is of one moment, and a load all or nothing.
#include <inttypes.h>
#include <openssl/evp.h>

#include "protocol/codec/world_file.h"
#include "protocol/methods/methods.h"

enum { PIECE_BYTES = 768 << 10 };

// Checks the call's `part` against the transfer, which part 0 starts anew.
static wd_status follow(Call *call, Transfer *transfer, uint64_t epoch, uint64_t *part) {
    const Json *given = call->args[PARAM_PART];
    if (!call->session->link.lasting) {
        return fail(call->failure, given, WD_INVALID_REQUEST,
                    "parts need a lasting connection: use TCP or WebSocket");
    }
    TRY(read_natural(call->failure, given, 0, UINT64_MAX, part));
    if (*part == 0) {
        transfer_end(call->hub, transfer);
        transfer->epoch = epoch;
    }
    if (*part != transfer->next_part || transfer->epoch != epoch) {
        return fail(call->failure, given, WD_INVALID_PARAMS, "the next part is %" PRIu64,
                    transfer->epoch == epoch ? transfer->next_part : 0);
    }
    return WD_OK;
}

// What transfers may still take, all sessions' together.
static size_t spare_bytes(const Hub *hub) {
    return hub->limits.file_bytes - MIN(hub->limits.file_bytes, hub->transfer_bytes);
}

static void close_piece(Call *call, Transfer *download, size_t size) {
    download->offset += size;
    download->next_part++;
    bool more = download->offset < download->bytes.size;
    buffer_format(call->out, ",\"more\":%s,\"size\":%zu}", more ? "true" : "false",
                  download->bytes.size);
    if (!more) transfer_end(call->hub, download);
}

static size_t piece_size(const Call *call, const Transfer *download) {
    // An escape can make two bytes of one, and the reply must hold them.
    size_t most = MAX(MIN(PIECE_BYTES, call_reply_limit(call) / 3), 4);
    return MIN(most, download->bytes.size - download->offset);
}

static wd_status dump(Call *call, Buffer *out, bool in_parts, size_t limit_bytes) {
    Budget *budget = &call->decoder.budget;
    budget_spend(budget, MIN(wd_world_entity_count(call->world), (size_t)budget->visits));
    if (write_world_file(out, call->world, call->decoder.visibility, in_parts, limit_bytes))
        return WD_OK;
    return fail(call->failure, NULL, WD_LIMIT_EXCEEDED, "the dump would pass %zu bytes%s",
                limit_bytes, in_parts ? "" : "; ask for it in parts, as worldctl dump does");
}

wd_status world_dump(Call *call) {
    if (!call->args[PARAM_PART]) {
        buffer_text(call->out, "{\"data\":");
        TRY(dump(call, call->out, false, call_reply_limit(call)));
        buffer_char(call->out, '}');
        return WD_OK;
    }
    Transfer *download = &call->session->download;
    uint64_t part = 0;
    TRY(follow(call, download, call->hosted->epoch, &part));
    if (part == 0) {
        wd_status status = dump(call, &download->bytes, true, spare_bytes(call->hub));
        call->hub->transfer_bytes += download->bytes.size;
        if (status != WD_OK) transfer_end(call->hub, download);
        TRY(status);
    }
    const char *text = buffer_string(&download->bytes) + download->offset;
    size_t size = piece_size(call, download);
    while ((text[size] & 0xc0) == 0x80) size--;
    buffer_text(call->out, "{\"text\":");
    write_sized_string(call->out, text, size);
    close_piece(call, download, size);
    return WD_OK;
}

// `data` is the file, or else `text` holds it.
static wd_status load(Call *call, const Json *data, Buffer *text) {
    size_t before = wd_world_entity_count(call->world);
    TRY(data ? load_world_file(&call->decoder, data) : load_world_text(&call->decoder, text));
    buffer_format(call->out, "{\"entities\":%zu}", wd_world_entity_count(call->world) - before);
    return WD_OK;
}

static wd_status load_part(Call *call, Transfer *upload, const Json *text) {
    if (text->size > spare_bytes(call->hub)) {
        return fail(call->failure, text, WD_LIMIT_EXCEEDED,
                    "files in transit take at most %zu bytes", call->hub->limits.file_bytes);
    }
    buffer_append(&upload->bytes, text->text, text->size);
    call->hub->transfer_bytes += text->size;
    upload->next_part++;
    if (json_is_true(call->args[PARAM_MORE])) return WD_OK;
    return load(call, NULL, &upload->bytes);
}

wd_status world_load(Call *call) {
    const Json *data = call->args[PARAM_DATA], *text = call->args[PARAM_TEXT];
    const Json *given_part = call->args[PARAM_PART], *more = call->args[PARAM_MORE];
    if (data && !text && !given_part && !more) return load(call, data, NULL);
    if (data || !text || !given_part) {
        return fail(call->failure, NULL, WD_INVALID_PARAMS,
                    "give \"data\", or \"part\" and \"text\"");
    }
    Transfer *upload = &call->session->upload;
    uint64_t part = 0;
    TRY(follow(call, upload, call->hosted->epoch, &part));
    wd_status status = load_part(call, upload, text);
    if (status != WD_OK || !json_is_true(more)) transfer_end(call->hub, upload);
    return status;
}

wd_status server_backup(Call *call) {
    Hub *hub = call->hub;
    if (call->grant->worlds || call->grant->sees.components) {
        return fail(call->failure, NULL, WD_FORBIDDEN, "a backup needs a token without lists");
    }
    if (!hub->persistence) {
        return fail(call->failure, NULL, WD_UNAVAILABLE,
                    "this daemon stores nothing: start it with --data, or take a dump");
    }
    Transfer *download = &call->session->download;
    uint64_t part = 0;
    TRY(follow(call, download, 0, &part));
    if (part == 0) {
        wd_error error;
        bool copied = hub->host.back_up(hub->host.self, &download->bytes, &error);
        hub->transfer_bytes += download->bytes.size;
        if (!copied) transfer_end(hub, download);
        if (!copied) return fail(call->failure, NULL, error.status, "%s", error.message);
    }
    size_t size = piece_size(call, download);
    buffer_text(call->out, "{\"data\":\"");
    call->out->size += (size_t)EVP_EncodeBlock(
        (unsigned char *)buffer_reserve(call->out, size / 3 * 4 + 8),
        (const unsigned char *)download->bytes.bytes + download->offset, (int)size);
    buffer_char(call->out, '"');
    close_piece(call, download, size);
    return WD_OK;
}
