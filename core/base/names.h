// Short lists of names, such as the components that a reader may see.
#pragma once

#include <stdbool.h>

#include "core/base/vector.h"

typedef VECTOR(char *) Names;

static inline bool names_contain(const Names *names, const char *name) {
    vector_each (each, names) {
        if (strcmp(*each, name) == 0) return true;
    }
    return false;
}

// For a list that owns its names. A name that it has already is left out.
static inline void names_add(Names *names, const char *name) {
    if (!names_contain(names, name)) vector_push(names, memory_duplicate_text(name));
}

static inline int names_compare(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static inline void names_free(Names *names) {
    vector_each (name, names) free(*name);
    vector_free(names);
}

// These two are for a list on the heap, which may be NULL.

static inline Names *names_copy(const Names *names) {
    if (!names) return NULL;
    Names *copy = memory_zeroed(1, sizeof *copy);
    vector_each (name, names) vector_push(copy, memory_duplicate_text(*name));
    return copy;
}

static inline void names_destroy(Names *names) {
    if (names) names_free(names);
    free(names);
}
