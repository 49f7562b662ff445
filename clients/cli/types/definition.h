// Reads definitions in each of the forms that the daemon takes. Their names and types go into
// source code, so nothing is taken on trust.
#pragma once

#include "clients/cli/types/model.h"

typedef struct Reader {
    Session *session;
    const char *origin; // What a complaint calls the file or the daemon.
} Reader;

// Prints "error: ORIGIN: PLACE: …" and returns false.
PRINTF_LIKE(3) bool reader_fail(const Reader *reader, const char *place, const char *format, ...);

// Refuses anything but an object with no other keys than `known`, which ends with NULL.
bool read_keys(const Reader *reader, const char *place, const cJSON *object,
               const char *const *known);

// From an object of types by name, or NULL.
bool read_members(const Reader *reader, const char *place, const cJSON *types, Members *members);
bool read_component(const Reader *reader, const cJSON *definition, Component *component);
bool read_procedure(const Reader *reader, const cJSON *listed, Procedure *procedure);
