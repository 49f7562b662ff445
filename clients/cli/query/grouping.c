#include "clients/cli/query/grouping.h"

#include "clients/cli/query/ranking.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

// The protocol's function that an option asks for, or NULL.
static const char *function_of(const char *option_name) {
    static const char *const functions[] = {"count", "sum", "avg", "min", "max"};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (equal(option_name, functions[i])) return functions[i];
    return equal(option_name, "count-of") ? "count" : NULL;
}

bool grouping_is_given(const Session *session) {
    for (size_t i = 0; i < session->option_count; i++)
        if (function_of(session->options[i].name)) return true;
    return option(session, "by");
}

static size_t find_column(const Grouping *grouping, const char *name) {
    size_t i = 0;
    while (i < grouping->column_count && !equal(grouping->columns[i].name, name)) i++;
    return i;
}

static bool add_column(Session *session, Grouping *grouping, GroupColumn column) {
    if (!*column.name) return fail(session, BAD_USAGE, "a column of groups needs a name");
    if (find_column(grouping, column.name) < grouping->column_count)
        return fail(session, BAD_USAGE, "%s is given twice", column.name);
    grouping->columns[grouping->column_count++] = column;
    return true;
}

// "FIELD" is named after its function, as in "max(FIELD)", and "NAME=FIELD" as it says.
static GroupColumn value_column(Pool *pool, GivenOption given) {
    const char *function = function_of(given.name), *sign = strchr(given.value, '=');
    if (equal(given.name, "count")) return (GroupColumn){function, function};
    if (!sign)
        return (GroupColumn){pool_format(pool, "%s(%s)", function, given.value), function,
                             given.value};
    return (GroupColumn){pool_format(pool, "%.*s", (int)(sign - given.value), given.value),
                         function, sign + 1};
}

static bool read_columns(Session *session, Grouping *grouping) {
    const GivenOption *options = session->options, *end = options + session->option_count;
    for (const GivenOption *given = options; given < end; given++)
        if (equal(given->name, "by") &&
            !add_column(session, grouping, (GroupColumn){given->value, .path = given->value}))
            return false;
    grouping->key_count = grouping->column_count;
    for (const GivenOption *given = options; given < end; given++)
        if (function_of(given->name) &&
            !add_column(session, grouping, value_column(&session->pool, *given)))
            return false;
    return grouping->column_count > grouping->key_count ||
           add_column(session, grouping, (GroupColumn){"count", "count"});
}

static bool fail_order(Session *session, const Grouping *grouping, const char *name) {
    Text *names = pool_text(&session->pool);
    for (size_t i = 0; i < grouping->column_count; i++)
        text_format(names, "%s%s", i ? ", " : "", grouping->columns[i].name);
    return fail(session, BAD_USAGE, "groups have no column \"%s\" to order by, only %s", name,
                names->bytes);
}

static bool read_order(Session *session, Grouping *grouping) {
    if (option(session, "nearest") || option(session, "nearest-geo") || option(session, "axes"))
        return fail(session, BAD_USAGE, "groups have no place to be near; sort them with --order");
    for (size_t i = 0; i < session->option_count; i++) {
        SortKey key;
        if (!equal(session->options[i].name, "order")) continue;
        if (!sort_key_read(session, session->options[i].value, &key)) return false;
        size_t column = find_column(grouping, key.name);
        if (column == grouping->column_count) return fail_order(session, grouping, key.name);
        grouping->order[grouping->order_count++] = (GroupSortKey){column, key.is_descending};
    }
    for (size_t i = 0; i < grouping->key_count; i++)
        grouping->order[grouping->order_count++] = (GroupSortKey){i};
    return read_whole(session, "--offset", option(session, "offset"), &grouping->offset) &&
           read_whole(session, "--limit", option(session, "limit"), &grouping->limit);
}

static bool read_types(Session *session, Grouping *grouping) {
    Schema schema;
    if (!schema_fetch(session, &schema)) return false;
    for (size_t i = 0; i < grouping->column_count; i++) {
        GroupColumn *column = &grouping->columns[i];
        const char *function = column->function;
        bool keeps_type = !function || equal(function, "min") || equal(function, "max");
        column->type =
            keeps_type ? schema_find(session, &schema, column->path) : (Field){.type = "f64"};
    }
    return true;
}

bool grouping_read(Session *session, Grouping *grouping) {
    *grouping = (Grouping){
        .columns = pool_zeroed(&session->pool, session->option_count + 1, sizeof(GroupColumn)),
        .order = pool_zeroed(&session->pool, session->option_count, sizeof(GroupSortKey)),
        .limit = UINT64_MAX,
    };
    return read_columns(session, grouping) && read_order(session, grouping) &&
           read_types(session, grouping);
}

void grouping_write(const Grouping *grouping, Text *params) {
    json_write_key(params, "by");
    text_add(params, "[");
    for (size_t i = 0; i < grouping->key_count; i++) {
        json_write_comma(params);
        json_write_string(params, grouping->columns[i].path);
    }
    text_add(params, "],\"values\":{");
    for (size_t i = grouping->key_count; i < grouping->column_count; i++) {
        const GroupColumn *column = &grouping->columns[i];
        json_write_key(params, column->name);
        text_format(params, "[\"%s\"%s", column->function, column->path ? "," : "");
        if (column->path) json_write_string(params, column->path);
        text_add(params, "]");
    }
    text_add(params, "}");
}

static const cJSON *cell_of(const Grouping *grouping, const wd_stream_group *group, size_t column) {
    return column < grouping->key_count ? cJSON_GetArrayItem(group->key, (int)column)
                                        : json_get(group->values, grouping->columns[column].name);
}

static bool is_numeric(const Field *type) {
    return field_is_integer(type) || field_is_float(type);
}

// What a cell sorts by, or NaN if it is missing. All texts get the same.
static long double magnitude(const Field *type, const cJSON *cell) {
    if (!cell || cJSON_IsNull(cell)) return NAN;
    if (!cJSON_IsString(cell)) return cJSON_IsNumber(cell) ? cell->valuedouble : cJSON_IsTrue(cell);
    if (is_numeric(type)) return strtold(cell->valuestring, NULL);
    const cJSON *names = json_get(type->spec, "values"), *name;
    int earlier = 0;
    cJSON_ArrayForEach(name, names) {
        if (json_equal(name, cell)) break;
        earlier++;
    }
    return earlier;
}

// As the daemon sorts: enums as declared, and what is missing last in either direction.
static int compare_groups(const void *a, const void *b, void *context) {
    const Grouping *grouping = context;
    for (size_t i = 0; i < grouping->order_count; i++) {
        GroupSortKey key = grouping->order[i];
        const Field *type = &grouping->columns[key.column].type;
        const cJSON *first = cell_of(grouping, a, key.column),
                    *second = cell_of(grouping, b, key.column);
        long double x = magnitude(type, first), y = magnitude(type, second);
        if (!isnan(x) != !isnan(y)) return isnan(x) ? 1 : -1;
        int order = isnan(x) ? 0 : x == y ? json_compare(first, second) : x < y ? -1 : 1;
        if (order) return key.is_descending ? -order : order;
    }
    return 0;
}

size_t grouping_rank(const Grouping *grouping, wd_stream_group *groups, size_t count) {
    if (count <= grouping->offset) return 0;
    qsort_r(groups, count, sizeof *groups, compare_groups, (void *)grouping);
    count = MIN(count - grouping->offset, grouping->limit);
    memmove(groups, groups + grouping->offset, count * sizeof *groups);
    return count;
}

// A sum loses the noise of binary fractions. A mean keeps six digits, and at least two decimals.
static void set_rounded(Table *table, size_t line, size_t column, double number, bool is_mean) {
    char digits[32];
    if (is_mean && fabs(number) >= 1e4)
        snprintf(digits, sizeof digits, "%.2f", number);
    else
        snprintf(digits, sizeof digits, "%.*g", is_mean ? 6 : DBL_DIG, number);
    table_set_number(table, line, column, CYAN, digits);
}

void grouping_fill(const Grouping *grouping, Table *table, const wd_stream_group *groups,
                   size_t count, bool is_for_people) {
    size_t first = table_columns(table);
    for (size_t i = 0; i < grouping->column_count; i++)
        table_add_column(table, grouping->columns[i].name);
    for (size_t line = 0; line < count; line++) {
        for (size_t i = 0; i < grouping->column_count; i++) {
            const GroupColumn *column = &grouping->columns[i];
            const cJSON *cell = cell_of(grouping, &groups[line], i);
            bool is_mean = column->function && equal(column->function, "avg");
            bool is_sum = column->function && equal(column->function, "sum");
            if (is_for_people && !column->function && cJSON_IsNull(cell))
                table_set_note(table, line, first + i, "(none)");
            else if (is_for_people && (is_mean || is_sum) &&
                     fabs(cJSON_GetNumberValue(cell)) < 1e15)
                set_rounded(table, line, first + i, cell->valuedouble, is_mean);
            else if (is_for_people && is_numeric(&column->type) && cJSON_IsString(cell))
                table_set_number(table, line, first + i, CYAN, cell->valuestring);
            else
                table_set_value(table, line, first + i, cell);
        }
    }
}

void grouping_write_lines(const Grouping *grouping, Text *out, const wd_stream_group *groups,
                          size_t count) {
    for (size_t line = 0; line < count; line++) {
        text_add(out, "{");
        for (size_t i = 0; i < grouping->column_count; i++) {
            json_write_key(out, grouping->columns[i].name);
            json_write(out, cell_of(grouping, &groups[line], i));
        }
        text_add(out, "}\n");
    }
}

wd_stream_group *groups_list(Pool *pool, const cJSON *list, size_t *count) {
    wd_stream_group *groups = pool_zeroed(pool, (size_t)cJSON_GetArraySize(list), sizeof *groups);
    const cJSON *group;
    *count = 0;
    cJSON_ArrayForEach(group, list) {
        groups[(*count)++] = (wd_stream_group){json_get(group, "key"), json_get(group, "values")};
    }
    return groups;
}

void groups_write(Text *out, const wd_stream_group *groups, size_t count) {
    text_add(out, "[");
    for (size_t i = 0; i < count; i++) {
        json_write_comma(out);
        text_add(out, "{\"key\":");
        json_write(out, groups[i].key);
        json_write_key(out, "values");
        json_write(out, groups[i].values);
        text_add(out, "}");
    }
    text_add(out, "]");
}
