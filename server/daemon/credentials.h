// Who may log in: the tokens of --token and --tokens, and the keys of --jwt-keys.
#pragma once

#include "server/daemon/options.h"
#include "server/jwt/verifier.h"

// The loop's, but any thread may check a jwt.
typedef struct Credentials {
    const Options *options;
    Hub *hub;
    JwtVerifier verifier;
} Credentials;

void credentials_init(Credentials *credentials, const Options *options, Hub *hub);
void credentials_free(Credentials *credentials);

// Logs a failure.
bool credentials_read(Credentials *credentials);
// For SIGHUP. A file that is wrong changes nothing.
void credentials_read_again(Credentials *credentials);

// Once it is known where the daemon listens. One that would be open beyond loopback gets a token,
// which is logged. True if it stays open, and so is to answer only this machine.
bool credentials_guard(Credentials *credentials, bool is_on_loopback);

// As jwt_verify, at this moment.
const char *credentials_check_jwt(Credentials *credentials, const char *jwt, Buffer *subject,
                                  Buffer *claims);
