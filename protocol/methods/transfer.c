// Dumps, loads and backups. What is too large for one message is held by the session, whole, and
// travels in numbered pieces; so a dump is of one moment, and a load all or nothing.
#include <inttypes.h>
#include <openssl/evp.h>

#include "protocol/codec/world_file.h"
#include "protocol/methods/methods.h"

enum { PIECE_BYTES = 768 << 10 };

static void end_transfer(const Call *call, Transfer *transfer) {
    transfer_end(transfer, call->services->usage);
}

// Checks the call's `part` against the transfer, which part 0 starts anew.
static wd_status follow(Call *call, Transfer *transfer, uint64_t epoch, uint64_t *part) {
    const Json *given = call->args[PARAM_PART];
    if (!call_is_lasting(call)) {
        return fail(call->failure, given, WD_INVALID_REQUEST,
                    "parts need a lasting connection: use TCP or WebSocket");
    }
    TRY(read_natural(call->failure, given, 0, UINT64_MAX, part));
    if (*part == 0) {
        end_transfer(call, transfer);
        transfer->epoch = epoch;
    }
    if (*part != transfer->next_part || transfer->epoch != epoch) {
        return fail(call->failure, given, WD_INVALID_PARAMS, "the next part is %" PRIu64,
                    transfer->epoch == epoch ? transfer->next_part : 0);
    }
    return WD_OK;
}

// What transfers may still take, all sessions' together.
static size_t spare_bytes(const Call *call) {
    size_t most = call->services->limits->file_bytes, used = call->services->usage->transfer_bytes;
    return most - MIN(most, used);
}

static void close_piece(Call *call, Transfer *download, size_t size) {
    download->offset += size;
    download->next_part++;
    bool more = download->offset < download->bytes.size;
    buffer_format(call->out, ",\"more\":%s,\"size\":%zu}", more ? "true" : "false",
                  download->bytes.size);
    if (!more) end_transfer(call, download);
}

static size_t piece_size(const Call *call, const Transfer *download) {
    // An escape can make two bytes of one, and the reply must hold them.
    size_t most = MAX(MIN(PIECE_BYTES, call->quota.reply_bytes / 3), 4);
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
        TRY(dump(call, call->out, false, call->quota.reply_bytes));
        buffer_char(call->out, '}');
        return WD_OK;
    }
    Transfer *download = &call_owned(call)->download;
    uint64_t part = 0;
    TRY(follow(call, download, call->hosted->epoch, &part));
    if (part == 0) {
        wd_status status = dump(call, &download->bytes, true, spare_bytes(call));
        call->services->usage->transfer_bytes += download->bytes.size;
        if (status != WD_OK) end_transfer(call, download);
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
    if (text->size > spare_bytes(call)) {
        return fail(call->failure, text, WD_LIMIT_EXCEEDED,
                    "files in transit take at most %zu bytes", call->services->limits->file_bytes);
    }
    buffer_append(&upload->bytes, text->text, text->size);
    call->services->usage->transfer_bytes += text->size;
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
    Transfer *upload = &call_owned(call)->upload;
    uint64_t part = 0;
    TRY(follow(call, upload, call->hosted->epoch, &part));
    wd_status status = load_part(call, upload, text);
    if (status != WD_OK || !json_is_true(more)) end_transfer(call, upload);
    return status;
}

static wd_status send_backup_piece(Call *call) {
    Transfer *download = &call_owned(call)->download;
    size_t size = piece_size(call, download);
    buffer_text(call->out, "{\"data\":\"");
    call->out->size += (size_t)EVP_EncodeBlock(
        (unsigned char *)buffer_reserve(call->out, size / 3 * 4 + 8),
        (const unsigned char *)download->bytes.bytes + download->offset, (int)size);
    buffer_char(call->out, '"');
    close_piece(call, download, size);
    return WD_OK;
}

static wd_status await_backup(Call *call) {
    Owned *owned = call_owned(call);
    Backup *backup = owned->backup;
    if (!backup->is_finished) return call_wait(call, await_backup);
    wd_error error = backup->error;
    owned->download.bytes = backup->copy;
    call->services->usage->transfer_bytes += backup->copy.size;
    owned->backup = NULL;
    free(backup);
    if (error.status == WD_OK) return send_backup_piece(call);
    end_transfer(call, &owned->download);
    return fail_with(call->failure, NULL, &error);
}

static wd_status start_backup(Call *call) {
    if (!outbox_await(call_outbox(call), OUTBOX_HOLDS_NOTHING, call_waiter(call)))
        return call_wait(call, start_backup);
    Backup *backup = memory_duplicate(
        &(Backup){.session = call->session, .waiter = call_waiter(call)}, sizeof(Backup));
    call_owned(call)->backup = backup;
    session_retain(call->session);
    call->services->host.back_up(call->services->host.self, backup);
    return await_backup(call);
}

wd_status server_backup(Call *call) {
    const Services *services = call->services;
    Owned *owned = call_owned(call);
    if (call->policy->worlds || !policy_sees_all(call->policy)) {
        return fail(call->failure, NULL, WD_FORBIDDEN, "a backup needs a token without lists");
    }
    if (!services->storage) {
        return fail(call->failure, NULL, WD_UNAVAILABLE,
                    "this daemon stores nothing: start it with --data, or take a dump");
    }
    uint64_t part = 0;
    TRY(follow(call, &owned->download, 0, &part));
    if (part > 0) return send_backup_piece(call);
    // The copy is of the disk, so the connection's earlier writes must be there first.
    vector_each (write, &owned->writes) outbox_hold(call_outbox(call), *write);
    return start_backup(call);
}
