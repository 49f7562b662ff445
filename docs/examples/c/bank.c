// A module for `worldd --module bank.so`: a procedure that moves gold between two entities.
#include <stdio.h>
#include <worldd/module.h>
#include <worldd/procedure.h>

typedef struct {
    wd_entity payer, payee;
    uint16_t amount;
} Transfer;

static wd_status add_gold(wd_procedure_context *context, wd_entity entity, int64_t amount) {
    wd_component gold = wd_component_find(context->world, "Gold");
    const int32_t *before = wd_entity_get(context->world, entity, gold, sizeof *before);
    int64_t after = before ? *before + amount : -1;
    if (after < 0 || after > INT32_MAX)
        return wd_procedure_refuse(context, before ? "out of range" : "no account", NULL);
    return wd_entity_set(context->world, entity, gold, &(int32_t){(int32_t)after}, sizeof *before);
}

// If the second write is refused, the first is undone.
static wd_status transfer(wd_procedure_context *context) {
    const Transfer *args = context->args;
    wd_status status = add_gold(context, args->payee, args->amount);
    if (status == WD_OK) status = add_gold(context, args->payer, -args->amount);
    char answer[32];
    snprintf(answer, sizeof answer, "{\"moved\":%d}", args->amount);
    return status == WD_OK ? wd_procedure_return(context, answer) : status;
}

static wd_status set_up(wd_world *world) {
    if (!wd_component_define(world, &(wd_component_desc){"Gold", .value.type = WD_I32}))
        return wd_world_error(world)->status;
    wd_procedure_desc desc = {
        "transfer", transfer,
        .args = {{"payer", WD_ENTITY}, {"payee", WD_ENTITY}, {"amount", WD_U16}},
        .size = sizeof(Transfer)};
    return wd_procedure_add(world, &desc);
}

WD_MODULE(set_up);
WD_MODULE_THREAD_SAFE;
