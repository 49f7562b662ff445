// An entry of LEDGER_ONCE is due an hour after its write, by the clock. It holds a digest of the
// method and the params, and then the result. Its key and its owner are digests too, so the store
// has neither the caller's key nor its token.
#include "protocol/session/once.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <pthread.h>

#include "protocol/session/internal.h"

enum { MAX_KEY_BYTES = 128, KEPT_SECONDS = 3600, FINGERPRINT_BYTES = 16 };

typedef struct Digest {
    uint64_t words[SHA256_DIGEST_LENGTH / sizeof(uint64_t)];
} Digest;

// SHA256() looks this up at each call, which takes longer than the digest does.
static EVP_MD *sha256;

static void fetch_sha256(void) {
    sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
}

// Empties the buffer.
static Digest digest_of(Buffer *bytes) {
    static pthread_once_t fetched = PTHREAD_ONCE_INIT;
    pthread_once(&fetched, fetch_sha256);
    Digest digest;
    if (!EVP_Digest(bytes->bytes, bytes->size, (unsigned char *)digest.words, NULL, sha256, NULL))
        memory_exhausted(sizeof digest);
    bytes->size = 0;
    return digest;
}

static void put_value(Buffer *out, const Json *value);

static void put_members(Buffer *out, const Json *object, bool is_params) {
    VECTOR(const Json *) keys = {0};
    json_each_key (key, object) {
        if (!is_params || (!json_is(key, "once") && !json_is(key, "world")))
            vector_push(&keys, key);
    }
    vector_sort(&keys, json_compare_keys);
    put_u32(out, keys.count);
    vector_each (key, &keys) {
        put_text(out, (*key)->text);
        put_value(out, *key + 1);
    }
    vector_free(&keys);
}

// The same bytes however a client has ordered its keys, or spelled its numbers.
static void put_value(Buffer *out, const Json *value) {
    buffer_char(out, (char)value->type);
    if (value->type == JSON_NUMBER) put_f64(out, json_double(value));
    if (value->type == JSON_STRING) put_text(out, value->text);
    if (value->type == JSON_OBJECT) put_members(out, value, false);
    if (value->type != JSON_ARRAY) return;
    put_u32(out, value->size);
    json_each (item, value) put_value(out, item);
}

// A player's keys go by its entity, and others' by their token. Without one, the key is 1.
static uint64_t owner_of(const Call *call, Buffer *spare) {
    const Token *token = call->session->token;
    if (call->policy->entity) return call->policy->entity;
    put_u64(spare, world_limits(call->world)->identity);
    put_u64(spare, token ? token_key(token) : 1);
    return digest_of(spare).words[0] | UINT64_C(1) << 63;
}

typedef struct Attempt {
    const Json *given;
    uint64_t owner, key;
    Digest fingerprint;
} Attempt;

static Attempt attempt_of(const Call *call, const Method *method) {
    Buffer bytes = {0};
    Attempt attempt = {call->args[PARAM_ONCE], owner_of(call, &bytes)};
    put_u64(&bytes, world_limits(call->world)->identity);
    put_u64(&bytes, attempt.owner);
    put_text(&bytes, attempt.given->text);
    attempt.key = digest_of(&bytes).words[0] | 1;
    put_text(&bytes, method->name);
    put_members(&bytes, call->params, true);
    attempt.fingerprint = digest_of(&bytes);
    buffer_free(&bytes);
    return attempt;
}

static wd_status replay(Call *call, const Attempt *attempt, const LedgerEntry *entry) {
    if (entry->size < FINGERPRINT_BYTES ||
        memcmp(entry->bytes, &attempt->fingerprint, FINGERPRINT_BYTES) != 0) {
        return fail(call->failure, attempt->given, WD_INVALID_PARAMS,
                    "this key was used within the last hour with another method or other params");
    }
    size_t start = call->out->size;
    buffer_append(call->out, entry->bytes + FINGERPRINT_BYTES, entry->size - FINGERPRINT_BYTES);
    // An op of batch.apply that has an `as` needs the id in what entity.spawn had answered.
    const char *result = buffer_string(call->out) + start, *spawn = "{\"entity\":";
    if (!strncmp(result, spawn, strlen(spawn)))
        call->spawned = strtoull(result + strlen(spawn), NULL, 10);
    return WD_OK;
}

static wd_status remember(Call *call, const Attempt *attempt, size_t start, double now) {
    size_t size = FINGERPRINT_BYTES + call->out->size - start;
    const Ledger *ledger = world_ledger(call->world, LEDGER_ONCE);
    if (map_get(&ledger->bytes_by_owner, attempt->owner) + ledger_entry_bytes(size) >
        call->quota.once_bytes) {
        return fail(call->failure, attempt->given, WD_LIMIT_EXCEEDED,
                    "this caller's keys and results of the last hour would pass %zu bytes "
                    "(--max-once), so nothing was done",
                    call->quota.once_bytes);
    }
    char *bytes = memcpy(memory_allocate(size), &attempt->fingerprint, FINGERPRINT_BYTES);
    memcpy(bytes + FINGERPRINT_BYTES, buffer_string(call->out) + start, size - FINGERPRINT_BYTES);
    LedgerEntry head = {attempt->key, attempt->owner, now + KEPT_SECONDS, (uint32_t)size};
    wd_status status = ledger_try_put(call->world, LEDGER_ONCE, &head, bytes);
    free(bytes);
    return call_check(call, NULL, status);
}

static wd_status fail_ephemeral(Call *call, const Json *given) {
    return fail(call->failure, given, WD_INVALID_PARAMS,
                "an ephemeral entity goes with its connection, so its spawn takes no \"once\"");
}

wd_status once_run(Call *call, const Method *method) {
    const Json *given = call->args[PARAM_ONCE];
    assert(world_in_transaction(call->world));
    if (given->size > MAX_KEY_BYTES) {
        return fail(call->failure, given, WD_INVALID_PARAMS, "a key is at most %d bytes",
                    MAX_KEY_BYTES);
    }
    if (json_is_true(call->args[PARAM_EPHEMERAL])) return fail_ephemeral(call, given);
    Attempt attempt = attempt_of(call, method);
    double now = platform_wall_time(call->services->platform);
    const LedgerEntry *entry = ledger_find(world_ledger(call->world, LEDGER_ONCE), attempt.key);
    if (entry && entry->due > now) return replay(call, &attempt, entry);

    size_t start = call->out->size, ephemeral_count = call->ephemeral.count;
    TRY(method->run(call));
    if (call->ephemeral.count > ephemeral_count) return fail_ephemeral(call, given);
    TRY(call_check_limits(call));
    return remember(call, &attempt, start, now);
}
