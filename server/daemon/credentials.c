#include "server/daemon/credentials.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "server/base/log.h"
#include "server/base/text_file.h"

void credentials_init(Credentials *self, const Options *options, Hub *hub) {
    *self = (Credentials){options, hub, JWT_VERIFIER(options->jwt_issuer, options->jwt_audience)};
}

void credentials_free(Credentials *self) {
    jwt_keys_free(&self->verifier.keys);
}

static bool use_tokens(void *credentials, Buffer *text, Buffer *problem) {
    Hub *hub = ((Credentials *)credentials)->hub;
    if (!tokens_use_file(hub_services(hub)->tokens, text, problem)) return false;
    sessions_cut_revoked(hub_sessions(hub));
    return true;
}

static bool use_jwt_keys(void *credentials, Buffer *text, Buffer *problem) {
    return jwt_use_keys(&((Credentials *)credentials)->verifier, text, problem);
}

bool credentials_read(Credentials *self) {
    const Options *options = self->options;
    if (options->token) tokens_add(hub_services(self->hub)->tokens, options->token, FULL_POLICY);
    return (!options->tokens || text_file_use(options->tokens, use_tokens, self)) &&
           (!options->jwt_keys || text_file_use(options->jwt_keys, use_jwt_keys, self));
}

static void read_again(Credentials *self, const char *path, const char *what, TextUse use) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        // Opening a pipe would hold up the loop.
        log_line(LOG_WARN, "SIGHUP: %s is not a regular file, so the %s stay as they were", path,
                 what);
    } else if (text_file_use(path, use, self)) {
        log_line(LOG_INFO, "SIGHUP: read the %s in %s again", what, path);
    } else {
        log_line(LOG_WARN, "SIGHUP: the %s stay as they were", what);
    }
}

void credentials_read_again(Credentials *self) {
    const Options *options = self->options;
    if (options->tokens) read_again(self, options->tokens, "tokens", use_tokens);
    if (options->jwt_keys) read_again(self, options->jwt_keys, "keys", use_jwt_keys);
    if (!options->tokens && !options->jwt_keys)
        log_line(LOG_INFO, "SIGHUP: without --tokens or --jwt-keys there is nothing to read again");
}

static void make_admin_token(const Services *services) {
    char token[33], notice[128];
    snprintf(token, sizeof token, "%016" PRIx64 "%016" PRIx64, platform_random(services->platform),
             platform_random(services->platform));
    tokens_add(services->tokens, token, FULL_POLICY);
    snprintf(notice, sizeof notice, "no --token was given, so for this run the admin token is %s",
             token);
    log_notice(notice);
}

bool credentials_guard(Credentials *self, bool is_on_loopback) {
    const Services *services = hub_services(self->hub);
    if (!tokens_is_open(services->tokens)) return false;
    if (is_on_loopback) return !self->options->no_auth;
    if (self->options->no_auth) {
        log_line(LOG_WARN, "with --no-auth, anyone who can reach this port is an admin");
    } else {
        make_admin_token(services);
    }
    return false;
}

const char *credentials_check_jwt(Credentials *self, const char *jwt, Buffer *subject,
                                  Buffer *claims) {
    double now = platform_wall_time(hub_services(self->hub)->platform);
    return jwt_verify(&self->verifier, jwt, now, subject, claims);
}
