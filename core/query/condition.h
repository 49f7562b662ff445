// A compiled `where` term.
#pragma once

#include "core/query/path.h"

// A field's type may not hold the number of another field. The operand is then the next that it
// does hold.
typedef enum Rounding { ROUNDED_DOWN = -1, ROUNDED_NOT, ROUNDED_UP, ROUNDED_NAN } Rounding;

typedef struct Condition {
    Path path;
    wd_comparison comparison;
    wd_entity of; // Whose value at `of_path` is the operand, as of condition_prepare; or zero.
    Path of_path;
    uint64_t version; // Moves when that operand changes.
    // Sorted, and of the field's type. Text is in shared blocks; if it was given, and case is
    // ignored, it is folded.
    VECTOR(Scalar) operands;
    Rounding rounding;
    bool has_lost_operand; // An entity in the list of WD_NOT_IN has gone, so nothing matches.
    bool has_text;         // The field is a string.
    size_t cost;           // Of one test, in comparisons of numbers.
} Condition;

// Two checks of condition_init, for a caller to make before it reads the operands.
wd_status condition_check_path(wd_world *world, Path path, wd_comparison comparison);
wd_status condition_check_count(wd_world *world, size_t count);

// For a predicate with `where`. Free it only if that succeeds.
wd_status condition_init(wd_world *world, Condition *condition, const wd_predicate *desc);
// For one that was copied as a struct.
void condition_detach(Condition *condition);
void condition_free(Condition *condition);
size_t condition_bytes(const Condition *condition);
void condition_write_key(const Condition *condition, Buffer *key);

// Looks at the entities that it names as they are now.
void condition_prepare(const wd_query *query, Condition *condition);
// Appends a fixed number of bytes, which differ whenever an entity that it names may have changed
// what it matches.
void condition_write_state(const wd_query *query, const Condition *condition, Buffer *state);

// Whether it holds only for values that equal an operand.
static inline bool condition_is_equality(const Condition *condition) {
    return condition->comparison == WD_EQUAL || condition->comparison == WD_IN;
}

// Of the first six. With NaN, none of the three is true.
static inline bool comparison_holds(wd_comparison comparison, bool less, bool equal, bool greater) {
    switch (comparison) {
    case WD_NOT_EQUAL: return !equal;
    case WD_LESS: return less;
    case WD_LESS_OR_EQUAL: return less || equal;
    case WD_GREATER: return greater;
    case WD_GREATER_OR_EQUAL: return greater || equal;
    default: return equal;
    }
}

// Whether it compares with one number, which the field's type holds.
static inline bool condition_is_numeric(const Condition *condition) {
    wd_type type = condition->path.field->type;
    return condition->comparison < WD_IN && condition->operands.count && !condition->rounding &&
           type_is_number(type) && type != WD_U64;
}

// For one that is not.
bool condition_holds_slowly(const wd_query *query, const Condition *condition, Scalar given,
                            Budget *budget);

static inline bool condition_holds(const wd_query *query, const Condition *condition, Scalar given,
                                   Budget *budget) {
    if (!condition_is_numeric(condition))
        return condition_holds_slowly(query, condition, given, budget);
    Scalar operand = condition->operands.items[0];
    if (type_is_real(condition->path.field->type))
        return comparison_holds(
            condition->comparison,
            given.real<operand.real, given.real == operand.real, given.real> operand.real);
    return comparison_holds(
        condition->comparison,
        given.whole<operand.whole, given.whole == operand.whole, given.whole> operand.whole);
}
