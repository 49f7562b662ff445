#include "server/jwt/keys.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include "protocol/codec/json_file.h"
#include "protocol/json/write.h"
#include "server/base/log.h"

enum { MAX_KEYS = 64, MAX_NUMBER_BYTES = 1024 };

// The first that fits a key is the one that it has, unless it names another.
static const struct {
    const char *name;
    cjose_jwk_kty_t type;
    size_t least_bits, most_bits;
    size_t signature_bytes; // Zero for as many as the key has.
} ALGORITHMS[] = {
    {"RS256", CJOSE_JWK_KTY_RSA, 2048, 8192},
    {"RS384", CJOSE_JWK_KTY_RSA, 2048, 8192},
    {"RS512", CJOSE_JWK_KTY_RSA, 2048, 8192},
    {"PS256", CJOSE_JWK_KTY_RSA, 2048, 8192},
    {"PS384", CJOSE_JWK_KTY_RSA, 2048, 8192},
    {"PS512", CJOSE_JWK_KTY_RSA, 2048, 8192},
    {"ES256", CJOSE_JWK_KTY_EC, 256, 256, 64},
    {"ES384", CJOSE_JWK_KTY_EC, 384, 384, 96},
    {"ES512", CJOSE_JWK_KTY_EC, 521, 521, 132},
    {"HS256", CJOSE_JWK_KTY_OCT, 256, SIZE_MAX, 32},
    {"HS384", CJOSE_JWK_KTY_OCT, 384, SIZE_MAX, 48},
    {"HS512", CJOSE_JWK_KTY_OCT, 512, SIZE_MAX, 64},
};

// Takes over the key. It and `named` may be NULL.
static void add_key(JwtKeys *keys, cjose_jwk_t *key, const Json *named) {
    if (!key) return;
    size_t bits = cjose_jwk_get_keysize(key, NULL);
    for (size_t index = 0; index < COUNT_OF(ALGORITHMS); index++) {
        if (ALGORITHMS[index].type == cjose_jwk_get_kty(key, NULL) &&
            bits >= ALGORITHMS[index].least_bits && bits <= ALGORITHMS[index].most_bits &&
            (!named || json_is(named, ALGORITHMS[index].name))) {
            size_t size = ALGORITHMS[index].signature_bytes;
            vector_push(keys, (JwtKey){key, ALGORITHMS[index].name, size ? size : bits / 8});
            return;
        }
    }
    log_line(LOG_WARN, "--jwt-keys: passing over a key of %zu bits, which fits no algorithm", bits);
    cjose_jwk_release(key);
}

bool jwt_is_well_padded(const char *text) {
    for (;; text++) {
        size_t digits = strcspn(text, "=."), padding = strspn(text + digits, "=");
        if (padding && (padding > 2 || (digits + padding) % 4)) return false;
        text += digits + padding;
        if (*text != '.') return !*text;
    }
}

bool jwt_lists(const Json *list, const char *wanted) {
    if (list->type != JSON_ARRAY) return json_is(list, wanted);
    json_each (item, list) {
        if (json_is(item, wanted)) return true;
    }
    return false;
}

// JSON.

typedef struct JwksReading {
    JwtKeys *keys;
    Failure failure;
} JwksReading;

// The member that makes a key of no use for verifying here, or NULL.
static const char *unsupported_member(const Json *jwk) {
    const Json *use = json_member(jwk, "use"), *type = json_member(jwk, "kty");
    const Json *curve = json_member(jwk, "crv"), *operations = json_member(jwk, "key_ops");
    if (use && !json_is(use, "sig")) return "use";
    if (operations && !jwt_lists(operations, "verify")) return "key_ops";
    if (json_is(type, "EC") && curve && !json_is(curve, "P-256") && !json_is(curve, "P-384") &&
        !json_is(curve, "P-521"))
        return "crv";
    return json_is(type, "EC") || json_is(type, "RSA") || json_is(type, "oct") ? NULL : "kty";
}

static void pass_over(const Json *jwk, const char *member) {
    Buffer value = {0};
    write_json(&value, json_member(jwk, member));
    log_line(LOG_WARN, "--jwt-keys: passing over a key whose \"%s\" is %s", member,
             buffer_string(&value));
    buffer_free(&value);
}

static bool has_well_padded_numbers(const Json *jwk) {
    static const char *const NAMES[] = {"k", "n", "e", "x", "y", "d", "p", "q", "dp", "dq", "qi"};
    for (size_t index = 0; index < COUNT_OF(NAMES); index++) {
        const Json *number = json_member(jwk, NAMES[index]);
        if (number && number->type == JSON_STRING && !jwt_is_well_padded(number->text))
            return false;
    }
    return true;
}

static wd_status add_jwk(JwksReading *reading, const Json *jwk) {
    if (!json_member(jwk, "kty")) {
        return fail(&reading->failure, jwk, WD_INVALID_PARAMS,
                    "this is no JWKS or JWK, since it has no \"kty\"; save what your provider's "
                    "jwks_uri gives");
    }
    const char *unsupported = unsupported_member(jwk);
    if (unsupported) {
        pass_over(jwk, unsupported);
        return WD_OK;
    }
    Buffer text = {0};
    write_json(&text, jwk);
    cjose_jwk_t *key = has_well_padded_numbers(jwk)
                           ? cjose_jwk_import(buffer_string(&text), text.size, NULL)
                           : NULL;
    buffer_free(&text);
    if (!key) {
        return fail(&reading->failure, jwk, WD_INVALID_PARAMS,
                    "this key is damaged, or lacks its numbers (\"x5c\" is not read)");
    }
    add_key(reading->keys, key, json_member(jwk, "alg"));
    return WD_OK;
}

static wd_status add_jwks(void *reading, const Json *root) {
    const Json *list = json_member(root, "keys");
    if (!list || list->type != JSON_ARRAY) return add_jwk(reading, root);
    json_each (jwk, list) TRY(add_jwk(reading, jwk));
    return WD_OK;
}

static void read_json(JwtKeys *keys, Buffer *text, Buffer *problem) {
    JwksReading reading = {keys};
    Arena arena = {0};
    if (read_json_file(text, &reading.failure, &arena, add_jwks, &reading) != WD_OK)
        describe_file_failure(problem, &reading.failure);
    arena_free(&arena);
}

// PEM.

// Gives the size that it has written, which is `size` unless that is zero.
static size_t read_number(const EVP_PKEY *key, const char *name, uint8_t *bytes, int size) {
    BIGNUM *number = NULL;
    bool fits =
        EVP_PKEY_get_bn_param(key, name, &number) && BN_num_bytes(number) <= MAX_NUMBER_BYTES;
    size = fits ? BN_bn2binpad(number, bytes, size ? size : BN_num_bytes(number)) : 0;
    BN_free(number);
    return (size_t)MAX(size, 0);
}

static cjose_jwk_t *convert(const EVP_PKEY *key) {
    uint8_t first[MAX_NUMBER_BYTES], second[MAX_NUMBER_BYTES];
    char curve[64];
    if (EVP_PKEY_is_a(key, "RSA")) {
        cjose_jwk_rsa_keyspec spec = {first, read_number(key, OSSL_PKEY_PARAM_RSA_E, first, 0),
                                      second, read_number(key, OSSL_PKEY_PARAM_RSA_N, second, 0)};
        return cjose_jwk_create_RSA_spec(&spec, NULL);
    }
    if (!EVP_PKEY_is_a(key, "EC") || !EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL))
        return NULL;
    int size = (EVP_PKEY_get_bits(key) + 7) / 8;
    cjose_jwk_ec_keyspec spec = {(cjose_jwk_ec_curve)OBJ_sn2nid(curve), .x = first,
                                 .xlen = read_number(key, OSSL_PKEY_PARAM_EC_PUB_X, first, size),
                                 .y = second,
                                 .ylen = read_number(key, OSSL_PKEY_PARAM_EC_PUB_Y, second, size)};
    return cjose_jwk_create_EC_spec(&spec, NULL);
}

static EVP_PKEY *decode_block(const char *label, const unsigned char *bytes, long size) {
    if (strcmp(label, PEM_STRING_PUBLIC) == 0) return d2i_PUBKEY(NULL, &bytes, size);
    if (strcmp(label, PEM_STRING_RSA_PUBLIC) == 0)
        return d2i_PublicKey(EVP_PKEY_RSA, NULL, &bytes, size);
    X509 *certificate = d2i_X509(NULL, &bytes, size);
    EVP_PKEY *key = certificate ? X509_get_pubkey(certificate) : NULL;
    X509_free(certificate);
    return key;
}

static size_t count_blocks(const char *text) {
    size_t count = 0;
    for (; (text = strstr(text, "-----BEGIN")); text++) count++;
    return count;
}

static void read_pem(JwtKeys *keys, Buffer *text, Buffer *problem) {
    BIO *in = BIO_new_mem_buf(buffer_string(text), -1);
    char *label = NULL, *header = NULL;
    unsigned char *bytes = NULL;
    size_t sound_count = 0, count = count_blocks(text->bytes);
    for (long size = 0; !problem->size && PEM_read_bio(in, &label, &header, &bytes, &size);) {
        EVP_PKEY *key = decode_block(label, bytes, size);
        if (key) add_key(keys, convert(key), NULL);
        sound_count += key || strstr(label, "PARAMETERS");
        if (strstr(label, "PRIVATE"))
            buffer_text(problem, "it holds a private key; give only the public one");
        EVP_PKEY_free(key);
        OPENSSL_free(label);
        OPENSSL_free(header);
        OPENSSL_free(bytes);
    }
    ERR_clear_error();
    BIO_free(in);
    if (problem->size || (count && sound_count == count)) return;
    if (!count) buffer_text(problem, "it has no key: it is no JSON, and has no -----BEGIN line");
    if (count) {
        buffer_format(problem,
                      "only %zu of its %zu PEM blocks can be read; each needs a -----BEGIN and an "
                      "-----END line of its own, with no indent and real line breaks",
                      sound_count, count);
    }
}

bool jwt_keys_read(JwtKeys *keys, Buffer *text, Buffer *problem) {
    const char *start = buffer_string(text);
    (start[strspn(start, " \t\r\n")] == '{' ? read_json : read_pem)(keys, text, problem);
    if (!problem->size && !keys->count) {
        buffer_text(problem,
                    "it has no key to verify with: a JWKS or PEM of RSA from 2048 bits, of "
                    "P-256, P-384 or P-521, or a JWKS with a secret from 32 bytes");
    }
    if (keys->count > MAX_KEYS) buffer_format(problem, "it has more than %d keys", MAX_KEYS);
    if (problem->size) jwt_keys_free(keys);
    return !problem->size;
}

void jwt_keys_free(JwtKeys *keys) {
    vector_each (each, keys) cjose_jwk_release(each->key);
    vector_free(keys);
}
