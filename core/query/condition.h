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

bool condition_holds(const wd_query *query, const Condition *condition, Scalar given,
                     Budget *budget);
