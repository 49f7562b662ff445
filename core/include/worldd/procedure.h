// Procedures: rules that a client calls by name, and that answer. Each call is one transaction.
//
//     typedef struct { int32_t amount; } Payment;
//
//     static wd_status pay(wd_procedure_context *context) {
//         const Payment *payment = context->args;
//         if (payment->amount < 0) return wd_procedure_refuse(context, "no refunds", NULL);
//         ...
//         return wd_procedure_return(context, "{\"paid\": true}");
//     }
//
//     wd_procedure_add(world, &(wd_procedure_desc){
//         .name = "pay", .run = pay, .args = {{"amount", WD_I32}}, .size = sizeof(Payment)});
#ifndef WORLDD_PROCEDURE_H
#define WORLDD_PROCEDURE_H

#include <worldd/component.h>
#include <worldd/system.h>

typedef struct wd_procedure_context {
    wd_world *world;
    const void *args; // Laid out as a record with those fields would be.
    wd_entity from;   // The player that calls, or zero.
    wd_query *queries[WD_MAX_SYSTEM_QUERIES];
    wd_commands *commands; // Applied when it returns WD_OK.
    void *user;
} wd_procedure_context;

typedef struct wd_procedure_desc {
    const char *name; // As an event's, and not starting with `_`. Unique in a world.
    // Unless it returns WD_OK, all that it did is undone.
    wd_status (*run)(wd_procedure_context *context);
    wd_field_desc args[WD_MAX_FIELDS]; // One without a `default_value` is required.
    size_t size;                       // Of your struct for them. Give it, and it is checked.
    const wd_query_desc *queries[WD_MAX_SYSTEM_QUERIES];
    void *user;
} wd_procedure_desc;

WD_API wd_status wd_procedure_add(wd_world *world, const wd_procedure_desc *desc);

// These two are for `run` to return. Each copies its text. `value` and `detail` are JSON, or NULL
// for none.
WD_API wd_status wd_procedure_return(wd_procedure_context *context, const char *value);
WD_API wd_status wd_procedure_refuse(wd_procedure_context *context, const char *message,
                                     const char *detail);

// Calls one as the daemon would, for a test. `answer` may be NULL; else it is set to the value or
// the refusal's detail, which lasts until the procedure's next call, or to NULL if there is none.
WD_API wd_status wd_procedure_call(wd_world *world, const char *name, const void *args, size_t size,
                                   wd_entity from, const char **answer);

#endif
