// Worlds, errors and transactions.
//
// A world holds entities, their components and the systems that run on them. The library has no
// global state and does no I/O: worlds are independent, and each belongs to one thread at a time.
//
// A call that fails changes nothing. It returns a status other than WD_OK (or zero, or NULL), and
// wd_world_error says why. When the system refuses an allocation the process aborts; the limits
// below turn a world that grows too large into an ordinary error well before that.
//
// In every `_desc` struct, zero means the default, and a list ends at its first zero item.
#ifndef WORLDD_WORLD_H
#define WORLDD_WORLD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WD_VERSION "0.2.0"

#ifdef __cplusplus
#define WD_API extern "C" __attribute__((visibility("default")))
#else
#define WD_API __attribute__((visibility("default")))
#endif

typedef struct wd_world wd_world;

// An entity's id: positive, below 10^15, and never given out twice by a world. Zero is none.
typedef uint64_t wd_entity;

// A component's id in its world. Zero is none.
typedef uint32_t wd_component;

// The protocol's error kinds.
typedef enum wd_status {
    WD_OK,
    WD_PARSE_ERROR,
    WD_INVALID_REQUEST,
    WD_METHOD_NOT_FOUND,
    WD_INVALID_PARAMS,
    WD_INVALID_VALUE,
    WD_INVALID_QUERY,
    WD_UNKNOWN_WORLD,
    WD_WORLD_EXISTS,
    WD_UNKNOWN_COMPONENT,
    WD_SCHEMA_CONFLICT,
    WD_UNKNOWN_QUERY,
    WD_UNKNOWN_STREAM,
    WD_MISSING_ENTITY,
    WD_MISSING_RESOURCE,
    WD_QUERY_MISMATCH,
    WD_NO_ENTITIES,
    WD_MULTIPLE_ENTITIES,
    WD_INDEX_OUT_OF_RANGE,
    WD_READ_ONLY_SLOT,
    WD_NAME_TAKEN,
    WD_RELATION_CYCLE,
    WD_LIMIT_EXCEEDED,
    WD_UNAUTHORIZED,
    WD_FORBIDDEN,
    WD_STORAGE_FAILED,
    WD_UNAVAILABLE,
    WD_WORLD_LOCKED, // A structural change while an iterator is open.
    WD_UNKNOWN_PROCEDURE,
    WD_REFUSED,
    WD_SCRIPT_FAILED,
    WD_NOT_RETAINED,
    WD_UNKNOWN_TEMPLATE,
} wd_status;

// The kind's name on the wire, such as "MissingEntity".
WD_API const char *wd_status_name(wd_status status);

typedef struct wd_error {
    wd_status status;
    char message[512];
} wd_error;

typedef struct wd_world_desc {
    // Tells this world's handles from those of any other. By default it comes from the time.
    uint64_t identity;
    size_t max_entities;   // 16,000,000, which is also the most
    size_t max_components; // 1,024, which is also the most
    size_t max_tables;     // 65,536, which is also the most
    size_t max_bytes;      // 4 GiB
    size_t max_text_bytes; // Of one string or JSON value: 4 MiB
    // How many spawns, despawns, adds and removes are remembered beyond the last tick: 262,144.
    // The most is 2^29.
    size_t history;
} wd_world_desc;

// `desc` may be NULL.
WD_API wd_world *wd_world_create(const wd_world_desc *desc);
WD_API void wd_world_destroy(wd_world *world);

// The most recent failure. Calls that succeed leave it as it is.
WD_API const wd_error *wd_world_error(const wd_world *world);

// Runs the systems in order, then passes the lifecycle boundary, which shows the writes since the
// boundary before to `added`, `changed` and `removed` terms. If a call failed inside a system, the
// tick still completes, and returns the status of the first system that had a failure.
WD_API wd_status wd_world_tick(wd_world *world, double delta_seconds);

WD_API uint64_t wd_world_tick_count(const wd_world *world);
WD_API size_t wd_world_entity_count(const wd_world *world);

// Calls `body`. Unless that returns WD_OK, all it did to entities, resources, definitions, timers
// and events is undone: values, row order, links, ids and change marks. Transactions nest. Ticking,
// altering a component and dropping one are refused inside.
WD_API wd_status wd_world_transact(wd_world *world, wd_status (*body)(wd_world *, void *user),
                                   void *user);

// Checks every internal structure against the others, for tests. Slow.
WD_API bool wd_world_validate(wd_world *world);

#endif
