#include "server/jwt/verifier.h"

#include <cjose/header.h>
#include <cjose/jws.h>
#include <openssl/err.h>

#include "protocol/codec/shape.h"
#include "protocol/json/write.h"

enum { MAX_TOKEN_BYTES = 16 << 10, MAX_SUBJECT_BYTES = 1024, CLOCK_SLACK_SECONDS = 60 };

bool jwt_use_keys(JwtVerifier *self, Buffer *text, Buffer *problem) {
    JwtKeys keys = {0};
    if (!jwt_keys_read(&keys, text, problem)) return false;
    pthread_rwlock_wrlock(&self->lock);
    jwt_keys_free(&self->keys);
    self->keys = keys;
    pthread_rwlock_unlock(&self->lock);
    return true;
}

// cjose does not check a signature's size first. It reads past the end of a short HMAC, and takes
// an ECDSA one with bytes added.
static bool fits(const JwtKey *key, cjose_header_t *header, const char *signature) {
    const char *algorithm = cjose_header_get(header, CJOSE_HDR_ALG, NULL);
    const char *wanted = cjose_header_get(header, CJOSE_HDR_KID, NULL);
    const char *id = cjose_jwk_get_kid(key->key, NULL);
    return algorithm && strcmp(algorithm, key->algorithm) == 0 &&
           (!wanted || !id || strcmp(wanted, id) == 0) &&
           strcspn(signature, "=") * 3 / 4 == key->signature_bytes;
}

// RFC 7515 has a token refused if it needs an extension that is not known. cjose does not look.
static bool needs_extension(cjose_header_t *header) {
    char *names = cjose_header_get_raw(header, "crit", NULL);
    bool has_names = names != NULL;
    free(names);
    return has_names;
}

// A signature that was tried with one key is not to be tried again, so each reads the token anew.
static bool has_signed(const JwtKey *key, const char *token, Buffer *payload) {
    cjose_jws_t *jws = cjose_jws_import(token, strlen(token), NULL);
    uint8_t *bytes = NULL;
    size_t size = 0;
    bool is_signed = jws && cjose_jws_verify(jws, key->key, NULL) &&
                     cjose_jws_get_plaintext(jws, &bytes, &size, NULL);
    if (is_signed) buffer_append(payload, bytes, size);
    cjose_jws_release(jws);
    return is_signed;
}

static const char *check_signature(const JwtKeys *keys, const char *token, Buffer *payload) {
    if (!keys->count) return "the daemon has no --jwt-keys";
    if (strlen(token) > MAX_TOKEN_BYTES) return "its jwt is longer than 16 KiB";
    cjose_jws_t *jws =
        jwt_is_well_padded(token) ? cjose_jws_import(token, strlen(token), NULL) : NULL;
    if (!jws) return "its jwt is not a signed token";
    cjose_header_t *header = cjose_jws_get_protected(jws);
    const char *signature = strchr(strchr(token, '.') + 1, '.') + 1;
    bool is_signed = false, is_extended = needs_extension(header);
    vector_each (key, keys) {
        if (!is_signed && fits(key, header, signature)) is_signed = has_signed(key, token, payload);
    }
    cjose_jws_release(jws);
    if (!is_signed) return "no key of --jwt-keys has signed its jwt with that key's algorithm";
    return is_extended ? "its jwt has \"crit\", and this daemon knows no extension" : NULL;
}

static const char *check_claims(const JwtVerifier *self, const Json *claims, double now) {
    const Json *expiry = json_member(claims, "exp"), *start = json_member(claims, "nbf");
    const Json *issuer = json_member(claims, "iss"), *audience = json_member(claims, "aud");
    const Json *subject = json_member(claims, "sub");
    if (!expiry || expiry->type != JSON_NUMBER) return "its jwt has no number as \"exp\"";
    if (json_double(expiry) <= now) return "its jwt has expired";
    if (start && (start->type != JSON_NUMBER || json_double(start) > now + CLOCK_SLACK_SECONDS))
        return "its jwt is not valid yet";
    if (self->issuer && !(issuer && json_is(issuer, self->issuer)))
        return "its jwt is not from --jwt-issuer";
    if (self->audience && !(audience && jwt_lists(audience, self->audience)))
        return "its jwt is not for --jwt-audience";
    if (!self->audience && audience) return "its jwt has an audience, so give --jwt-audience";
    if (!subject || subject->type != JSON_STRING || !subject->size || subject->has_nul ||
        subject->size > MAX_SUBJECT_BYTES)
        return "its jwt has no text of 1 to 1024 bytes as \"sub\"";
    return NULL;
}

const char *jwt_verify(JwtVerifier *self, const char *token, double now, Buffer *subject,
                       Buffer *claims) {
    Buffer payload = {0};
    pthread_rwlock_rdlock(&self->lock);
    const char *problem = check_signature(&self->keys, token, &payload);
    pthread_rwlock_unlock(&self->lock);
    ERR_clear_error();
    if (problem) {
        buffer_free(&payload);
        return problem;
    }

    JsonDocument document = {0};
    const Json *root = json_parse(&document, buffer_string(&payload), payload.size);
    bool is_sound = root && !document.has_repeats && document.depth < MAX_NESTING;
    problem = is_sound ? check_claims(self, root, now) : "its jwt's claims are not sound JSON";
    if (!problem) {
        buffer_text(subject, json_member(root, "sub")->text);
        write_json(claims, root);
    }
    json_free(&document);
    buffer_free(&payload);
    return problem;
}
