#include "clients/cli/import/names.h"

// The slot that has the name, or the empty one that it belongs in.
static size_t *find_slot(const Names *names, const char *name) {
    uint64_t hash = 0xCBF29CE484222325; // FNV-1a
    for (const char *at = name; *at; at++) hash = (hash ^ (unsigned char)*at) * 0x100000001B3;
    for (hash ^= hash >> 32;; hash++) {
        size_t *slot = &names->slots[hash & (names->slot_count - 1)];
        if (!*slot || equal(names_get(names, *slot - 1), name)) return slot;
    }
}

static void grow(Names *names) {
    free(names->slots);
    names->slot_count = names->slot_count ? 2 * names->slot_count : 16;
    names->slots = allocated(calloc(names->slot_count, sizeof *names->slots));
    for (size_t i = 0; i < names->count; i++) *find_slot(names, names_get(names, i)) = i + 1;
}

size_t names_find(const Names *names, const char *name) {
    size_t found = names->count ? *find_slot(names, name) : 0;
    return found ? found - 1 : NO_NAME;
}

size_t names_add(Names *names, const char *name) {
    if (2 * names->count == names->slot_count) grow(names);
    size_t *slot = find_slot(names, name);
    if (!*slot) {
        ARRAY_PUSH(names->offsets, names->count, names->texts.size);
        text_append(&names->texts, name, strlen(name) + 1);
        *slot = names->count;
    }
    return *slot - 1;
}

const char *names_get(const Names *names, size_t number) {
    return names->texts.bytes + names->offsets[number];
}

void names_free(Names *names) {
    text_free(&names->texts);
    free(names->offsets);
    free(names->slots);
    *names = (Names){0};
}
