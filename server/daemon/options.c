#include "server/daemon/options.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "core/base/text.h"
#include "core/storage/world.h"
#include "server/base/cpus.h"
#include "server/base/log.h"

enum { EXIT_USAGE = 2, MAX_THREADS = 1024 };

typedef enum FlagKind { TEXT, SWITCH, RATE, SECONDS, ORIGIN, PATHS, COUNT, SIZE } FlagKind;

typedef struct Flag {
    const char *name, *argument;
    FlagKind kind;
    size_t offset;
    const char *help;
    size_t most;         // Of a count or a size; zero for no bound of its own.
    const char *heading; // In the help, of the flags from this one on.
} Flag;

#define AT(member) offsetof(Options, member)

static const Flag FLAGS[] = {
    {"listen", "HOST:PORT", TEXT, AT(listen), "for TCP, WebSocket and HTTP; port 0 picks one"},
    {"socket", "PATH", TEXT, AT(socket), "also listen on this Unix socket"},
    {"rate", "HZ", RATE, AT(rate), "ticks a second of a new world; at 0, only world.step"},
    {"retain", "DURATION", SECONDS, AT(retain), "for which a new world keeps its past"},
    {"threads", "N", COUNT, AT(threads), "workers, which is how many worlds may run at once",
     MAX_THREADS},
    {"load", "FILE", TEXT, AT(load), "a world file to seed \"main\" with, if that is new"},
    {"data", "DIR", TEXT, AT(data), "store every world in this folder"},
    {"module", "FILE.so", PATHS, AT(modules), "C systems for every world; may be repeated"},
    {"script", "FILE.lua", PATHS, AT(scripts), "a Lua system for \"main\"; may be repeated"},
    {"template", "FILE.lua", PATHS, AT(templates), "a script to make worlds from; may be repeated"},
    {"allow-origin", "ORIGIN", ORIGIN, AT(origins), "let this site's pages call; may be repeated"},
    {"token", "SECRET", TEXT, AT(token), "an admin's token"},
    {"tokens", "FILE", TEXT, AT(tokens), "a JSON file of tokens; SIGHUP reads it again"},
    {"no-auth", "", SWITCH, AT(no_auth), "ask for no token, even beyond loopback or a proxy"},
    {"log-level", "LEVEL", TEXT, AT(log_level), "error, warn, info or debug"},
    {"log-format", "FORMAT", TEXT, AT(log_format), "text or json"},
    {"jwt-keys", "FILE", TEXT, AT(jwt_keys), "PEM or JWKS, for players; SIGHUP reads it again",
     .heading = "Joining"},
    {"jwt-issuer", "TEXT", TEXT, AT(jwt_issuer), "the \"iss\" that a player's token must have"},
    {"jwt-audience", "TEXT", TEXT, AT(jwt_audience), "the \"aud\" that it must have"},
    {"behind-proxy", "", SWITCH, AT(behind_proxy), "take clients' addresses from X-Forwarded-For"},
    {"publish", "URLS", TEXT, AT(bus.publish), "be the writer, and publish to this NATS",
     .heading = "Replication"},
    {"replica-of", "URLS", TEXT, AT(bus.replica_of), "be a replica of the writer on this NATS"},
    {"cluster", "URLS", TEXT, AT(bus.cluster), "be a node of the cluster on this NATS"},
    {"node", "NAME", TEXT, AT(bus.node), "its name there; by default its host's, and its port"},
    {"feed", "NAME", TEXT, AT(bus.feed), "tells the writers or clusters on one NATS apart"},
    {"feed-history", "SIZE", SIZE, AT(bus.history_bytes), "of updates between two snapshots"},
    {"nats-credentials", "FILE", TEXT, AT(bus.credentials), "a NATS user's .creds file"},
    {"nats-ca", "FILE", TEXT, AT(bus.ca), "the certificates to trust, for TLS"},
    {"nats-cert", "FILE", TEXT, AT(bus.certificate), "this daemon's certificate, for mutual TLS"},
    {"nats-key", "FILE", TEXT, AT(bus.key), "its private key"},
    {"history", "N", COUNT, AT(limits.world.history), "structural changes kept for resuming",
     INT32_MAX, "Limits"},
    {"max-connections", "N", COUNT, AT(max_connections), "of the daemon"},
    {"max-worlds", "N", COUNT, AT(limits.worlds), "of the daemon"},
    {"max-joins", "N", COUNT, AT(limits.joins), "a second, from one address", 1000000},
    {"max-unsent", "SIZE", SIZE, AT(limits.unsent_bytes), "of all unsent frames"},
    {"max-file", "SIZE", SIZE, AT(limits.file_bytes), "of all dumps and loads in parts",
     UINT32_MAX},
    {"max-message", "SIZE", SIZE, AT(limits.message_bytes), "of one message", 1 << 30},
    {"max-reply", "SIZE", SIZE, AT(limits.reply_bytes), "of one reply", 1 << 30},
    {"max-streams", "N", COUNT, AT(limits.streams), "of a connection"},
    {"max-queries", "N", COUNT, AT(limits.queries), "of a connection"},
    {"max-visits", "N", COUNT, AT(limits.visits), "rows, for one request or frame"},
    {"max-player-visits", "N", COUNT, AT(limits.player_visits), "rows a second, for one player"},
    {"max-once", "SIZE", SIZE, AT(limits.once_bytes), "of one caller's \"once\" keys in a world",
     UINT32_MAX},
    {"max-past", "SIZE", SIZE, AT(limits.past_bytes), "of the pasts of all worlds"},
    {"max-replay-memory", "SIZE", SIZE, AT(limits.replay_bytes),
     "of all worlds rebuilt from a past"},
    {"max-world-memory", "SIZE", SIZE, AT(limits.world.max_bytes), "of one world"},
    {"max-entities", "N", COUNT, AT(limits.world.max_entities), "of a world", MAX_ENTITIES},
    {"max-components", "N", COUNT, AT(limits.world.max_components), "of a world", MAX_COMPONENTS},
    {"max-tables", "N", COUNT, AT(limits.world.max_tables), "of a world", MAX_TABLES},
    {"max-text", "SIZE", SIZE, AT(limits.world.max_text_bytes), "of one string or json value",
     1 << 30},
    {"max-script-memory", "SIZE", SIZE, AT(limits.script_bytes), "of one script's memory"},
    {"max-script-ms", "N", COUNT, AT(limits.script_ms), "of CPU time, for a script's tick",
     3600000},
};

static Options default_options(void) {
    return (Options){.listen = "127.0.0.1:7373",
                     .rate = 30,
                     .threads = MIN(MAX(usable_cpu_count(), 2), MAX_THREADS),
                     .log_level = "info",
                     .log_format = "text",
                     .max_connections = 16384,
                     .bus = {.feed = "main", .history_bytes = 64 << 20},
                     .limits = DEFAULT_LIMITS};
}

static void print_default(const Flag *flag, const void *value) {
    if (flag->kind == TEXT && *(const char *const *)value) {
        printf(" (%s)", *(const char *const *)value);
    } else if (flag->kind == RATE || flag->kind == SECONDS) {
        printf(" (%g)", *(const double *)value);
    } else if (flag->kind == COUNT) {
        printf(" (%zu)", *(const size_t *)value);
    } else if (flag->kind == SIZE) {
        size_t size = *(const size_t *)value;
        printf(size >> 30 ? " (%zuG)" : " (%zuM)", size >> 30 ? size >> 30 : size >> 20);
    }
}

static void print_help(void) {
    Options usual = default_options();
    puts("Usage: worldd [FLAG]...\n\nHosts ECS worlds, and streams what changes in them.\n");
    for (const Flag *flag = FLAGS; flag < FLAGS + COUNT_OF(FLAGS); flag++) {
        if (flag->heading) printf("\n%s:\n", flag->heading);
        printf("  --%s %-*s %s", flag->name, 23 - (int)strlen(flag->name), flag->argument,
               flag->help);
        print_default(flag, (const char *)&usual + flag->offset);
        putchar('\n');
    }
    puts("\n  --help, --version\n\n"
         "Each flag is also a variable, such as WORLDD_ALLOW_ORIGIN; the flag wins.\n"
         "A SIZE is in bytes, or ends in K, M or G. A DURATION is in seconds, or ends in m, h or "
         "d.");
}

static bool read_rate(const char *text, double *rate) {
    char *end = NULL;
    *rate = strtod(text, &end) + 0.0;
    return end != text && !*end && *rate >= 0 && *rate <= MAX_RATE &&
           (!*rate || isfinite(1 / *rate));
}

static bool read_duration(const char *text, double *seconds) {
    static const char units[] = "smhd";
    static const double factors[] = {1, 60, 3600, 86400};
    char *end = NULL;
    *seconds = strtod(text, &end) + 0.0;
    const char *unit = *end ? strchr(units, *end) : NULL;
    if (unit) *seconds *= factors[unit - units];
    return end != text && !end[unit != NULL] && *seconds >= 0 && *seconds <= DBL_MAX;
}

// These return what was expected, or NULL if the text was fine.

static const char *read_amount(const Flag *flag, const char *text, size_t *amount) {
    char *end = NULL;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 10);
    const char *units = "KMG", *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    int shift = unit && flag->kind == SIZE ? 10 * (int)(unit - units + 1) : 0;
    if (!isdigit((unsigned char)*text) || end[shift != 0] || !number) {
        return flag->kind == SIZE ? "a size above 0, such as 64M" : "a whole number above 0";
    }
    if (errno || number > (flag->most ? flag->most : (size_t)1 << 50) >> shift) {
        return "a value within its bound";
    }
    *amount = (size_t)number << shift;
    return NULL;
}

// A variable lists several between commas.
static const char *read_origins(const char *text, Names *origins) {
    while (*(text += strspn(text, ", "))) {
        size_t length = strcspn(text, ", ");
        char *origin = memory_text(text, length);
        if (origin[length - 1] == '/') origin[length - 1] = '\0';
        vector_push(origins, origin);
        const char *host = strstr(origin, "://");
        bool special = strcmp(origin, "*") == 0 || strcmp(origin, "null") == 0;
        if (!special && (!host || !host[3] || strchr(host + 3, '/'))) {
            return "an origin without a path, such as http://localhost:5173";
        }
        text += length;
    }
    return NULL;
}

static const char *read_value(const Flag *flag, const char *text, void *value) {
    switch (flag->kind) {
    case TEXT: *(const char **)value = text; return *text ? NULL : "a value";
    case SWITCH:
        *(bool *)value = strcmp(text, "1") == 0 || strcasecmp(text, "true") == 0;
        bool off = strcmp(text, "0") == 0 || strcasecmp(text, "false") == 0;
        return *(bool *)value || off ? NULL : "true or false";
    case RATE: return read_rate(text, value) ? NULL : "a number from 0 to 1000";
    case SECONDS: return read_duration(text, value) ? NULL : "seconds, or such as 10m, 2h or 7d";
    case ORIGIN: return read_origins(text, value);
    case PATHS: names_add(value, text); return *text ? NULL : "a file";
    default: return read_amount(flag, text, value);
    }
}

static bool apply(Options *options, const Flag *flag, const char *source, const char *text) {
    const char *expected = read_value(flag, text, (char *)options + flag->offset);
    if (!expected) return true;
    char bound[48] = "";
    if (flag->most) snprintf(bound, sizeof bound, " (at most %zu)", flag->most);
    log_line(LOG_ERROR, "%s takes %s%s, not \"%s\"", source, expected, bound, text);
    return false;
}

// Between colons, as in PATH.
static void read_paths(const char *text, Names *paths) {
    for (size_t length = 0; *(text += strspn(text, ":")); text += length) {
        length = strcspn(text, ":");
        vector_push(paths, memory_text(text, length));
    }
}

static bool read_variables(Options *options, const bool *given) {
    for (const Flag *flag = FLAGS; flag < FLAGS + COUNT_OF(FLAGS); flag++) {
        char name[48];
        snprintf(name, sizeof name, "WORLDD_%s", flag->name);
        for (char *at = name; *at; at++) *at = (char)(*at == '-' ? '_' : toupper(*at));
        const char *text = given[flag - FLAGS] ? NULL : getenv(name);
        if (text && flag->kind == PATHS) {
            read_paths(text, (Names *)((char *)options + flag->offset));
        } else if (text && *text && !apply(options, flag, name, text)) {
            return false;
        }
    }
    return true;
}

// The name is the argument up to any `=`. What follows may be a secret, and is never printed.
static const Flag *find_flag(const char *name) {
    if (name[0] != '-') {
        log_line(LOG_ERROR, "worldd takes only flags, each with one value at most; see --help");
        return NULL;
    }
    Suggestion nearest = {.typed = name + strspn(name, "-")};
    for (const Flag *flag = FLAGS; flag < FLAGS + COUNT_OF(FLAGS); flag++) {
        if (name[1] == '-' && strcmp(flag->name, name + 2) == 0) return flag;
        suggestion_offer(&nearest, flag->name);
    }
    if (nearest.best) {
        log_line(LOG_ERROR, "unknown flag %s; did you mean --%s?", name, nearest.best);
    } else {
        log_line(LOG_ERROR, "unknown flag %s; see --help", name);
    }
    return NULL;
}

static bool configure_log(const Options *options) {
    LogLevel level = LOG_ERROR;
    while (level <= LOG_DEBUG && strcmp(LOG_LEVEL_NAMES[level], options->log_level) != 0) level++;
    bool json = strcmp(options->log_format, "json") == 0;
    if (level > LOG_DEBUG) {
        log_line(LOG_ERROR, "--log-level takes error, warn, info or debug");
    } else if (!json && strcmp(options->log_format, "text") != 0) {
        log_line(LOG_ERROR, "--log-format takes text or json");
    } else {
        log_configure(level, json);
        return true;
    }
    return false;
}

static const char *find_conflict(const Options *options) {
    const BusOptions *bus = &options->bus;
    if (options->no_auth && (options->token || options->tokens)) {
        return "--no-auth cannot go with --token or --tokens";
    }
    if (bus->replica_of && (bus->publish || options->data || options->load || options->retain ||
                            options->modules.count || options->scripts.count ||
                            options->templates.count || options->jwt_keys)) {
        return "a replica has only what its writer sends, so --replica-of cannot go with "
               "--publish, --data, --load, --retain, --module, --script, --template or --jwt-keys";
    }
    if (bus->cluster && (bus->publish || bus->replica_of || options->data)) {
        return "a cluster keeps its worlds in JetStream, so --cluster cannot go with --data, "
               "--publish or --replica-of";
    }
    if (bus->node && !bus->cluster) return "--node needs --cluster";
    if (bus->node && !node_name_valid(bus->node))
        return "--node takes 1 to 64 letters, digits, _ . : and -";
    if (!options->jwt_keys && (options->jwt_issuer || options->jwt_audience))
        return "--jwt-issuer and --jwt-audience need --jwt-keys";
    if (!bus->certificate != !bus->key) return "--nats-cert and --nats-key go together";
    return world_name_valid(bus->feed) ? NULL : "--feed takes 1 to 64 letters, digits, _ and -";
}

int options_read(Options *options, int count, char **arguments) {
    bool given[COUNT_OF(FLAGS)] = {0};
    *options = default_options();
    for (int index = 1; index < count; index++) {
        const char *argument = arguments[index], *equals = strchr(argument, '=');
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(argument, "="), argument);
        if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
            print_help();
            return EXIT_SUCCESS;
        }
        if (strcmp(name, "--version") == 0) {
            puts("worldd " WD_VERSION);
            return EXIT_SUCCESS;
        }
        const Flag *flag = find_flag(name);
        if (!flag) return EXIT_USAGE;
        const char *text = equals ? equals + 1 : flag->kind == SWITCH ? "true" : arguments[++index];
        if (!text || (!equals && strncmp(text, "--", 2) == 0)) {
            log_line(LOG_ERROR, "%s needs a value: %s %s", name, name, flag->argument);
            return EXIT_USAGE;
        }
        if (!apply(options, flag, name, text)) return EXIT_USAGE;
        given[flag - FLAGS] = true;
    }
    if (!read_variables(options, given) || !configure_log(options)) return EXIT_USAGE;
    const char *conflict = find_conflict(options);
    if (conflict) log_line(LOG_ERROR, "%s", conflict);
    return conflict ? EXIT_USAGE : -1;
}

void options_free(Options *options) {
    names_free(&options->origins);
    names_free(&options->modules);
    names_free(&options->scripts);
    names_free(&options->templates);
}
