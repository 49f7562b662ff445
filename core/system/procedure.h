// Procedures, for a host that also has some of its own.
#pragma once

#include <worldd/procedure.h>

#include "core/storage/world.h"

// What a procedure is called, and what it takes.
typedef struct Signature {
    char *name;
    Schema *args; // A record, or a marker if there are none.
    bool is_optional[WD_MAX_FIELDS];
} Signature;

// Of the desc it reads `name`, `args` and `size`. NULL if they are refused, with the world's error.
Signature *signature_create(wd_world *world, const wd_procedure_desc *desc);
void signature_destroy(Signature *signature);

struct Procedure {
    Signature *signature;
    wd_status (*run)(wd_procedure_context *context);
    wd_procedure_context context;
    bool is_running;
    Buffer answer;
    bool is_hosted; // For the host, to note that it knows of it.
};

// In the order added; NULL past the last.
static inline Procedure *world_procedure(const wd_world *world, size_t place) {
    return place < world->procedures.count ? world->procedures.items[place] : NULL;
}

// wd_procedure_call, with arguments that have been checked.
wd_status procedure_run(Procedure *procedure, const void *args, wd_entity from,
                        const char **answer);
