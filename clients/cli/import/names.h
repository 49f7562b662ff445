// A set of strings, numbered from 0 in the order in which they were added.
#pragma once

#include "clients/c/text.h"

#define NO_NAME SIZE_MAX

// All zeros is an empty set.
typedef struct Names {
    size_t count;
    Text texts;
    size_t *offsets;
    size_t *slots;     // A hash table of numbers plus one, at most half full.
    size_t slot_count; // A power of two.
} Names;

size_t names_find(const Names *names, const char *name);
// The name's number, which is the old count if it is new.
size_t names_add(Names *names, const char *name);
// Valid until the next name is added.
const char *names_get(const Names *names, size_t number);
void names_free(Names *names);
