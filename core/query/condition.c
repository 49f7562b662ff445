#include "core/query/condition.h"

#include "core/base/fold.h"
#include "core/query/query.h"

enum { FOLDED_BYTES_A_VISIT = 8, TEXT_BYTES_A_TERM = 128 };
enum { SHORT_TEXT_BYTES = 256, KEEP_FOLDED_BYTES = 64 << 10 };

static bool ignores_case(wd_comparison comparison) {
    return comparison == WD_CONTAINS || comparison == WD_STARTS_WITH;
}

static bool takes_list(const Condition *condition) {
    return condition->comparison == WD_IN || condition->comparison == WD_NOT_IN;
}

static Buffer *fold(Buffer *folded, const char *text, size_t size) {
    buffer_reset(folded, KEEP_FOLDED_BYTES);
    fold_case(folded, text, size);
    buffer_string(folded);
    return folded;
}

static const char *text_operand(wd_world *world, const Condition *condition, const char *text) {
    if (ignores_case(condition->comparison)) text = fold(world->folded, text, strlen(text))->bytes;
    return shared_text(text, strlen(text));
}

static void clear_operands(Condition *condition) {
    if (condition->has_text) {
        vector_each (operand, &condition->operands) shared_release(operand->text);
    }
    condition->operands.count = 0;
}

static wd_status init_operands(wd_world *world, Condition *condition, const wd_where *where) {
    const Field *field = condition->path.field;
    size_t count = takes_list(condition) ? where->count : 1, longest = 0;
    if (count && !where->value)
        return world_fail(world, WD_INVALID_QUERY, "a where term needs a comparison and a value");
    TRY(condition_check_count(world, count));
    for (size_t index = 0; index < count; index++) {
        Scalar operand = scalar_read(field->type, (const char *)where->value + index * field->size);
        if (field->type == WD_ENTITY && operand.natural &&
            world_check_named(world, operand.natural)) {
            condition_free(condition);
            return WD_MISSING_ENTITY;
        }
        if (condition->has_text) {
            operand.text = text_operand(world, condition, operand.text ? operand.text : "");
            longest = MAX(longest, shared_size(operand.text));
        }
        vector_push(&condition->operands, operand);
    }
    vector_sort(&condition->operands, scalar_order(field->type));
    for (size_t left = count; left; left /= 2) condition->cost += 1 + longest / TEXT_BYTES_A_TERM;
    return WD_OK;
}

static wd_status init_reference(wd_world *world, Condition *condition, const wd_predicate *desc) {
    TRY(path_init(world, &condition->of_path, desc->path));
    const Field *own = condition->path.field, *other = condition->of_path.field;
    if (takes_list(condition)) {
        return world_fail(world, WD_INVALID_QUERY,
                          "\"in\" takes a list, and not another entity's value");
    }
    if (!(type_is_number(own->type) && type_is_number(other->type)) &&
        !field_same_type(own, other)) {
        return world_fail(
            world, WD_INVALID_QUERY, "%s cannot be compared with %s, which has another type",
            path_name(world, condition->path).text, path_name(world, condition->of_path).text);
    }
    condition->of = desc->of;
    condition->cost = 1;
    return world_check_named(world, desc->of);
}

wd_status condition_check_count(wd_world *world, size_t count) {
    if (count <= WD_MAX_LIST_ITEMS) return WD_OK;
    return world_fail(world, WD_LIMIT_EXCEEDED, "an \"in\" list has at most %d values, not %zu",
                      WD_MAX_LIST_ITEMS, count);
}

wd_status condition_init(wd_world *world, Condition *condition, const wd_predicate *desc) {
    const wd_where *where = desc->where;
    *condition = (Condition){.comparison = where->comparison};
    TRY(path_init(world, &condition->path, (wd_path){where->component, where->field}));
    condition->has_text = condition->path.field->type == WD_STRING;
    if ((unsigned)where->comparison > WD_STARTS_WITH)
        return world_fail(world, WD_INVALID_QUERY, "a where term needs a comparison and a value");
    TRY(condition_check_path(world, condition->path, where->comparison));
    return desc->of ? init_reference(world, condition, desc)
                    : init_operands(world, condition, where);
}

wd_status condition_check_path(wd_world *world, Path path, wd_comparison comparison) {
    if (!ignores_case(comparison) || path.field->type == WD_STRING) return WD_OK;
    return world_fail(world, WD_INVALID_QUERY, "\"%s\" is for strings, and %s is not one",
                      comparison == WD_CONTAINS ? "contains" : "starts_with",
                      path_name(world, path).text);
}

void condition_detach(Condition *condition) {
    vector_detach(&condition->operands);
    if (!condition->has_text) return;
    vector_each (operand, &condition->operands) shared_retain(operand->text);
}

void condition_free(Condition *condition) {
    clear_operands(condition);
    vector_free(&condition->operands);
}

size_t condition_bytes(const Condition *condition) {
    size_t bytes = condition->operands.count * sizeof(Scalar);
    if (!condition->has_text) return bytes;
    vector_each (operand, &condition->operands) bytes += shared_size(operand->text);
    return bytes;
}

void condition_write_key(const Condition *condition, Buffer *key) {
    path_write_key(condition->path, key);
    path_write_key(condition->of_path, key);
    put_u32(key, condition->comparison);
    put_u64(key, condition->of);
    if (condition->of) return;
    put_u32(key, condition->operands.count);
    vector_each (operand, &condition->operands)
        condition->has_text ? put_text(key, operand->text) : put_u64(key, operand->natural);
}

// A long double holds every value of every number type.
static long double widen(wd_type type, Scalar number) {
    return type_is_real(type) ? (long double)number.real
           : type == WD_U64   ? (long double)number.natural
                              : (long double)number.whole;
}

static Scalar narrow(wd_type type, long double number) {
    if (type_is_real(type)) return (Scalar){.real = (double)number};
    if (type == WD_U64) return (Scalar){.natural = (uint64_t)fminl(fmaxl(number, 0), UINT64_MAX)};
    return (Scalar){.whole = (int64_t)fminl(fmaxl(number, INT64_MIN), INT64_MAX)};
}

// Long texts that are not the same block are taken to differ.
static bool is_bound_to(const Condition *condition, Scalar operand) {
    const Scalar *old = condition->operands.items;
    if (!condition->operands.count) return false;
    return old->natural == operand.natural ||
           (condition->has_text && shared_size(old->text) <= SHORT_TEXT_BYTES &&
            !strcmp(old->text, operand.text));
}

static void bind(const wd_query *query, Condition *condition) {
    const wd_world *world = query->world;
    wd_type type = condition->path.field->type;
    const Location *location = query_knows_value(query, condition->of, condition->of_path.component)
                                   ? world_location(world, condition->of)
                                   : NULL;
    Scalar operand = {0};
    Rounding rounding = ROUNDED_NOT;
    if (!location ||
        !path_read(condition->of_path, world_table(world, location), location->row, &operand)) {
        condition->version += condition->operands.count;
        clear_operands(condition);
        return;
    }
    if (type_is_number(type)) {
        long double number = widen(condition->of_path.field->type, operand);
        operand = narrow(type, number);
        rounding = isnan(number)
                       ? ROUNDED_NAN
                       : (widen(type, operand) > number) - (widen(type, operand) < number);
    }
    if (rounding == condition->rounding && is_bound_to(condition, operand)) return;
    clear_operands(condition);
    if (condition->has_text) {
        shared_retain(operand.text);
        condition->cost = 1 + shared_size(operand.text) / TEXT_BYTES_A_TERM;
    }
    vector_push(&condition->operands, operand);
    condition->rounding = rounding;
    condition->version++;
}

// An entity that a query names equals nothing once it has gone.
static bool has_gone(const wd_query *query, const Condition *condition, const Scalar *operand) {
    return condition->path.field->type == WD_ENTITY && !condition->of && operand->natural &&
           !query_knows(query, operand->natural);
}

void condition_prepare(const wd_query *query, Condition *condition) {
    if (condition->of) bind(query, condition);
    if (condition->comparison != WD_NOT_IN || condition->path.field->type != WD_ENTITY) return;
    condition->has_lost_operand = false;
    vector_each (operand, &condition->operands)
        condition->has_lost_operand |= has_gone(query, condition, operand);
}

void condition_write_state(const wd_query *query, const Condition *condition, Buffer *state) {
    if (condition->of) {
        put_u64(state, condition->version);
    } else if (condition->path.field->type == WD_ENTITY) {
        vector_each (operand, &condition->operands)
            buffer_char(state, (char)query_knows(query, operand->natural));
    }
}

static bool has_part(wd_world *world, const Condition *condition, const char *text,
                     Budget *budget) {
    const char *part = condition->operands.items[0].text;
    size_t size = shared_size(text) - 1, part_size = shared_size(part) - 1;
    if (condition->of) {
        if (!budget_spend(budget, part_size / FOLDED_BYTES_A_VISIT)) return false;
        part = fold(&world->folded[1], part, part_size)->bytes;
        part_size = world->folded[1].size;
    }
    // No character folds to less than a third of its bytes, and the last may be cut short.
    if (condition->comparison == WD_STARTS_WITH) size = MIN(size, 3 * part_size + 4);
    if (!budget_spend(budget, size / FOLDED_BYTES_A_VISIT)) return false;
    const Buffer *folded = fold(world->folded, text, size);
    if (condition->comparison == WD_STARTS_WITH) return !strncmp(folded->bytes, part, part_size);
    return memmem(folded->bytes, folded->size, part, part_size) != NULL;
}

static bool is_listed(const wd_query *query, const Condition *condition, Scalar given) {
    wd_type type = condition->path.field->type;
    if (!condition->operands.count || (type_is_real(type) && isnan(given.real))) return false;
    const Scalar *found = bsearch(&given, condition->operands.items, condition->operands.count,
                                  sizeof given, scalar_order(type));
    return found && !has_gone(query, condition, found);
}

bool condition_holds_slowly(const wd_query *query, const Condition *condition, Scalar given,
                            Budget *budget) {
    if (takes_list(condition)) {
        return !condition->has_lost_operand &&
               is_listed(query, condition, given) == (condition->comparison == WD_IN);
    }
    const Scalar *operand = condition->operands.items;
    if (!condition->operands.count || has_gone(query, condition, operand)) return false;
    if (ignores_case(condition->comparison))
        return has_part(query->world, condition, given.text, budget);
    if (condition->rounding == ROUNDED_NAN ||
        (type_is_real(condition->path.field->type) && isnan(given.real)))
        return condition->comparison == WD_NOT_EQUAL;
    int order = scalar_order(condition->path.field->type)(&given, operand);
    if (!order) order = condition->rounding;
    return comparison_holds(condition->comparison, order<0, order == 0, order> 0);
}
