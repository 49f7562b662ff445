// Dumps, loads and backups. What is too large for one message is held whole, and travels in
// numbered pieces; so a dump is of one moment, and a load all or nothing.
#include <inttypes.h>
#include <openssl/evp.h>

#include "protocol/codec/world_file.h"
#include "protocol/methods/methods.h"

enum { PIECE_BYTES = 768 << 10 };

static void end_transfer(const Call *call, Transfer *transfer) {
    transfer_end(call->services->transfers, transfer);
}

// Checks the call's `part` against the transfer, which part 0 starts anew. If it fits, the transfer
// is the call's until it is paused or ended.
static wd_status follow(Call *call, Transfer *transfer, uint64_t epoch, uint64_t *part) {
    const Json *given = call->args[PARAM_PART];
    if (!call_is_lasting(call)) {
        return fail(call->failure, given, WD_INVALID_REQUEST,
                    "parts need a lasting connection: use TCP or WebSocket");
    }
    TRY(read_natural(call->failure, given, 0, UINT64_MAX, part));
    transfer_resume(call->services->transfers, transfer);
    if (*part == 0) {
        end_transfer(call, transfer);
        transfer->epoch = epoch;
    }
    if (transfer->was_given_up) {
        return fail(call->failure, given, WD_LIMIT_EXCEEDED,
                    "this transfer stood still for %d seconds, and made way for another; start "
                    "again with part 0",
                    TRANSFER_PATIENCE_SECONDS);
    }
    uint64_t next = transfer->epoch == epoch ? transfer->next_part : 0;
    if (*part == next) return WD_OK;
    transfer_pause(call->services->transfers, transfer, 0);
    if (!next && call->services->cluster) {
        return fail(call->failure, given, WD_UNAVAILABLE,
                    "no transfer was begun, or its world has moved since; start with part 0");
    }
    return fail(call->failure, given, WD_INVALID_PARAMS, "the next part is %" PRIu64, next);
}

// `room` is what the other transfers left for this one.
static wd_status fail_for_room(Call *call, const Json *at, const char *what, size_t room) {
    size_t most = call->services->limits->file_bytes;
    if (room >= most) {
        return fail(call->failure, at, WD_LIMIT_EXCEEDED,
                    "the %s would pass %zu bytes, which is all that files in transit may take "
                    "(--max-file)",
                    what, most);
    }
    return fail(call->failure, at, WD_LIMIT_EXCEEDED,
                "the %s does not fit now: other dumps and loads hold %zu of the %zu bytes that "
                "files in transit may take (--max-file); try again when they are done",
                what, most - room, most);
}

static size_t most_piece_bytes(const Call *call) {
    // An escape can make two bytes of one, and the reply must hold them.
    return MAX(MIN(PIECE_BYTES, call->quota.reply_bytes / 3), 4);
}

static void close_piece(Call *call, Transfer *download, size_t size, size_t whole_size) {
    download->offset += size;
    download->next_part++;
    bool more = download->offset < whole_size;
    buffer_format(call->out, ",\"more\":%s,\"size\":%zu}", more ? "true" : "false", whole_size);
    more ? transfer_pause(call->services->transfers, download, size) : end_transfer(call, download);
}

// False if it would pass the limit.
static bool dump(Call *call, Buffer *out, bool in_parts, size_t limit_bytes) {
    budget_note(&call->decoder.budget, wd_world_entity_count(call->world));
    return write_world_file(out, call->world, call->decoder.visibility, in_parts, limit_bytes);
}

static wd_status dump_whole(Call *call) {
    buffer_text(call->out, "{\"data\":");
    if (!dump(call, call->out, false, call->quota.reply_bytes)) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED,
                    "the dump would pass %zu bytes; ask for it in parts, as worldctl dump does",
                    call->quota.reply_bytes);
    }
    buffer_char(call->out, '}');
    return WD_OK;
}

static wd_status start_dump(Call *call, Transfer *download) {
    size_t room = transfers_room(call->services->transfers, download);
    if (!dump(call, &download->bytes, true, room)) {
        end_transfer(call, download);
        return fail_for_room(call, NULL, "dump", room);
    }
    transfer_count(call->services->transfers, download);
    return WD_OK;
}

wd_status world_dump(Call *call) {
    if (!call->args[PARAM_PART]) return dump_whole(call);
    Transfer *download = &call_owned(call)->download;
    uint64_t part = 0;
    TRY(follow(call, download, call->epoch, &part));
    if (part == 0) TRY(start_dump(call, download));
    const char *text = buffer_string(&download->bytes) + download->offset;
    size_t size = MIN(most_piece_bytes(call), download->bytes.size - download->offset);
    while ((text[size] & 0xc0) == 0x80) size--;
    buffer_text(call->out, "{\"text\":");
    write_sized_string(call->out, text, size);
    close_piece(call, download, size, download->bytes.size);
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
    size_t room = transfers_room(call->services->transfers, upload);
    if (upload->bytes.size + text->size > room) return fail_for_room(call, text, "file", room);
    buffer_append(&upload->bytes, text->text, text->size);
    transfer_count(call->services->transfers, upload);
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
    TRY(follow(call, upload, call->hosted->epoch + call->hosted->term, &part));
    wd_status status = load_part(call, upload, text);
    if (status == WD_OK && json_is_true(more)) {
        transfer_pause(call->services->transfers, upload, text->size);
    } else {
        end_transfer(call, upload);
    }
    return status;
}

static wd_status send_backup_piece(Call *call) {
    Transfer *download = &call_owned(call)->download;
    Backup *backup = download->backup;
    if (!backup->is_finished) return call_wait(call, send_backup_piece);
    if (backup->error.status != WD_OK) {
        wd_status status = fail_with(call->failure, NULL, &backup->error);
        end_transfer(call, download);
        return status;
    }
    size_t size = backup->piece.size;
    buffer_text(call->out, "{\"data\":\"");
    call->out->size +=
        (size_t)EVP_EncodeBlock((unsigned char *)buffer_reserve(call->out, size / 3 * 4 + 8),
                                (const unsigned char *)backup->piece.bytes, (int)size);
    buffer_char(call->out, '"');
    buffer_free(&backup->piece);
    close_piece(call, download, size, backup->size);
    return WD_OK;
}

static wd_status fetch_backup_piece(Call *call) {
    const Transfer *download = &call_owned(call)->download;
    Backup *backup = download->backup;
    backup->offset = download->offset;
    backup->most_bytes = most_piece_bytes(call);
    backup->is_finished = false;
    session_retain(call->session);
    call->services->host.back_up(call->services->host.self, backup);
    return send_backup_piece(call);
}

// One world at a time, so that their snapshots are not all in memory together.
static wd_status compact_worlds(Call *call) {
    WorldList *left = &call_owned(call)->download.backup->uncompacted;
    while (outbox_await(call_outbox(call), OUTBOX_HOLDS_NOTHING, call_waiter(call))) {
        if (!left->count) return fetch_backup_piece(call);
        HostedWorld *hosted = vector_pop(left);
        Confirmation *compacted = world_store_compact(hosted);
        outbox_hold(call_outbox(call), compacted);
        confirmation_release(compacted);
        hosted_release(hosted);
    }
    return call_wait(call, compact_worlds);
}

wd_status server_backup(Call *call) {
    const Services *services = call->services;
    Owned *owned = call_owned(call);
    TRY(policy_check_everything(call->policy, call->failure, "a backup"));
    if (services->cluster) {
        return fail(
            call->failure, NULL, WD_UNAVAILABLE,
            "a cluster's worlds are in JetStream: stop the nodes and back its stream up, or "
            "take a dump");
    }
    if (!services->storage) {
        return fail(call->failure, NULL, WD_UNAVAILABLE,
                    "this daemon stores nothing: start it with --data, or take a dump");
    }
    uint64_t part = 0;
    TRY(follow(call, &owned->download, 0, &part));
    if (part > 0) return fetch_backup_piece(call);
    transfers_give_up_backups(services->transfers);
    owned->download.backup =
        memory_duplicate(&(Backup){.session = call->session,
                                   .waiter = call_waiter(call),
                                   .uncompacted = worlds_list(services->worlds)},
                         sizeof(Backup));
    // The copy is of the disk, so the connection's earlier writes must be there first.
    vector_each (write, &owned->writes) outbox_hold(call_outbox(call), *write);
    return compact_worlds(call);
}
