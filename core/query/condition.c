#include "core/query/condition.h"

#include <math.h>

#include "core/query/query.h"

wd_status condition_init(wd_world *world, Condition *condition, const wd_where *where) {
    const Field *field = comparable_field(world, where->component, where->field);
    if (!field) return world->error.status;
    size_t count = where->comparison == WD_IN ? where->count : 1;
    if ((unsigned)where->comparison > WD_IN || (count && !where->value)) {
        return world_fail(world, WD_INVALID_QUERY, "a where term needs a comparison and a value");
    }
    *condition = (Condition){where->component, field->offset, field->type, where->comparison};
    size_t longest = 0;
    for (size_t index = 0; index < count; index++) {
        Scalar operand = scalar_read(field->type, (const char *)where->value + index * field->size);
        if (field->type == WD_ENTITY && operand.natural && !world_find(world, operand.natural)) {
            condition_free(condition);
            return world_fail_missing(world, operand.natural);
        }
        if (field->type == WD_STRING) {
            const char *text = operand.text ? operand.text : "";
            operand.text = shared_text(text, strlen(text));
            longest = MAX(longest, strlen(text));
        }
        vector_push(&condition->operands, operand);
    }
    vector_sort(&condition->operands, scalar_order(field->type));
    for (size_t left = count; left; left /= 2) condition->cost += 1 + longest / 128;
    return WD_OK;
}

void condition_detach(Condition *condition) {
    vector_detach(&condition->operands);
    if (condition->type != WD_STRING) return;
    vector_each (operand, &condition->operands) shared_retain(operand->text);
}

void condition_free(Condition *condition) {
    if (condition->type == WD_STRING) {
        vector_each (operand, &condition->operands) shared_release(operand->text);
    }
    vector_free(&condition->operands);
}

bool condition_holds(const wd_query *query, const Condition *condition, const void *value) {
    if (!condition->operands.count) return false;
    ScalarOrder compare = scalar_order(condition->type);
    Scalar given = scalar_read(condition->type, (const char *)value + condition->offset);
    const Scalar *operand = condition->operands.items;
    if (condition->comparison == WD_IN) {
        operand = bsearch(&given, operand, condition->operands.count, sizeof given, compare);
        if (!operand) return false;
    }
    if (type_is_real(condition->type) && (isnan(given.real) || isnan(operand->real))) {
        return condition->comparison == WD_NOT_EQUAL;
    }
    if (condition->type == WD_ENTITY && operand->natural && !query_knows(query, operand->natural)) {
        return false;
    }
    int order = compare(&given, operand);
    switch (condition->comparison) {
    case WD_NOT_EQUAL: return order != 0;
    case WD_LESS: return order < 0;
    case WD_LESS_OR_EQUAL: return order <= 0;
    case WD_GREATER: return order > 0;
    case WD_GREATER_OR_EQUAL: return order >= 0;
    default: return order == 0;
    }
}
