// Allocation that cannot fail: when the system has no memory left, the process says so and aborts.
// A crash leaves nothing half applied, and limits keep requests from getting this far.
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h> // MIN and MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
// The struct of this type in which `pointer` is that member.
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define NEVER_NULL __attribute__((returns_nonnull))
#define ALWAYS_INLINE static inline __attribute__((always_inline))

_Noreturn void memory_exhausted(size_t size);

NEVER_NULL void *memory_allocate(size_t size);
NEVER_NULL void *memory_zeroed(size_t count, size_t size);
NEVER_NULL void *memory_resize(void *block, size_t size);

// From what size on the program has blocks mapped apart from the heap, if it has raised that. Set
// it before there are threads.
extern size_t memory_mapped_bytes;
// A column that gets large is given that much at once, so that it leaves no holes in the heap as it
// grows. Pages that it does not use take no memory.
NEVER_NULL void *memory_resize_column(void *block, size_t size);

// Returns the free pages of the whole process to the system. It takes milliseconds.
void memory_give_back(void);

NEVER_NULL void *memory_duplicate(const void *bytes, size_t size);
NEVER_NULL char *memory_duplicate_text(const char *text);
NEVER_NULL char *memory_text(const void *bytes, size_t size); // A copy, with a zero byte after it.

// memcpy for one component's value, without a call for the sizes that most have.
static inline void copy_value(void *to, const void *from, size_t size) {
    if (size >= 8 && size <= 16) {
        memcpy(to, from, 8);
        memcpy((char *)to + size - 8, (const char *)from + size - 8, 8);
    } else if (size == 4) {
        memcpy(to, from, 4);
    } else {
        memcpy(to, from, size);
    }
}

static inline size_t round_up(size_t size, size_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
}
