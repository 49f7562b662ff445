// The list of NATS servers that a flag gives.
//
// libnats gets the addresses and the secrets apart. From 3.9 on it decodes a `%` in a URL, which
// earlier releases took as it stands, and it quotes what it cannot parse.
#pragma once

#include <stdbool.h>

#include "core/base/vector.h"

typedef struct NatsUrl {
    char *address;
    char *user, *password; // NULL for none. A user without a password is a token.
} NatsUrl;

typedef VECTOR(NatsUrl) NatsUrls;

// False if there is none, or one has no valid port. A URL without a user takes the list's first.
bool nats_urls_read(NatsUrls *urls, const char *list);
void nats_urls_free(NatsUrls *urls);

// Decodes each %XX in its user and password. False if there was none.
bool nats_url_decode(NatsUrl *url);
