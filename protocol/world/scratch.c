#include "protocol/world/scratch.h"

_Thread_local Scratch scratch;

void scratch_free(void) {
    arena_free(&scratch.arena);
    buffer_free(&scratch.result);
    vector_each (list, &scratch.lists) buffer_free(list);
    vector_free(&scratch.lists);
    buffer_free(&scratch.lines);
    json_free(&scratch.document);
    buffer_free(&scratch.framed);
}
