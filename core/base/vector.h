// Growable arrays of any type. All zeros is an empty vector. Growing moves the items.
#pragma once

#include "core/base/memory.h"

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

static inline void *vector_room(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    if (items && wanted <= *capacity) return items;
    *capacity = MAX(MAX(wanted, *capacity * 2), 4);
    return memory_resize(items, *capacity * item_size);
}

#define vector_reserve(vector, wanted)                                                             \
    ((vector)->items =                                                                             \
         vector_room((vector)->items, &(vector)->capacity, (wanted), sizeof *(vector)->items))

#define vector_push(vector, ...)                                                                   \
    (vector_reserve(vector, (vector)->count + 1),                                                  \
     (vector)->items[(vector)->count] = (__VA_ARGS__), (void)(vector)->count++)

#define vector_last(vector) ((vector)->items[(vector)->count - 1])
#define vector_pop(vector) ((vector)->items[--(vector)->count])

// Removes `length` items from `index` on, and keeps the order of the rest.
#define vector_erase(vector, index, length)                                                        \
    (memmove((vector)->items + (index), (vector)->items + (index) + (length),                      \
             ((vector)->count - (index) - (length)) * sizeof *(vector)->items),                    \
     (void)((vector)->count -= (length)))

// Removes the last item that equals `value`, if there is one.
#define vector_remove(vector, value)                                                               \
    do {                                                                                           \
        size_t after_ = (vector)->count;                                                           \
        while (after_ && (vector)->items[after_ - 1] != (value)) after_--;                         \
        if (after_) vector_erase(vector, after_ - 1, 1);                                           \
    } while (0)

// Gives a vector that was copied as a struct an array of its own.
#define vector_detach(vector)                                                                      \
    ((vector)->capacity = (vector)->count,                                                         \
     (vector)->items =                                                                             \
         memory_duplicate((vector)->items, (vector)->count * sizeof *(vector)->items))

#define vector_sort(vector, compare)                                                               \
    ((vector)->count > 1                                                                           \
         ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare)               \
         : (void)0)

#define vector_free(vector) (free((vector)->items), (void)memset((vector), 0, sizeof *(vector)))

// `item` points to each in turn. The vector must not grow meanwhile.
#define vector_each(item, vector)                                                                  \
    for (__typeof__(*(vector)->items) *item = (vector)->items;                                     \
         item && item < (vector)->items + (vector)->count; item++)
