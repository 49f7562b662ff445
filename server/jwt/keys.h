// The keys that JSON Web Tokens are signed with.
#pragma once

#include <cjose/jwk.h>

#include "protocol/json/json.h"

typedef struct JwtKey {
    cjose_jwk_t *key;
    const char *algorithm; // The only one that it verifies, whatever a token says. A literal.
    size_t signature_bytes;
} JwtKey;

typedef VECTOR(JwtKey) JwtKeys;

// From the text of a JWKS, of one JWK, or of any number of public keys and certificates in PEM.
// Those of other kinds and uses are passed over. If none is left, it appends why to `problem`.
bool jwt_keys_read(JwtKeys *keys, Buffer *text, Buffer *problem);
void jwt_keys_free(JwtKeys *keys);

// Of base64 in parts that dots divide. cjose aborts on an = that is out of place.
bool jwt_is_well_padded(const char *text);
// Whether it is that text, or a list that holds it.
bool jwt_lists(const Json *list, const char *wanted);
