#include "protocol/codec/shape.h"

#include <inttypes.h>

wd_status fail_type(Failure *failure, const Json *value, wd_status status, unsigned types) {
    Buffer wanted = {0};
    for (JsonType type = JSON_NULL; type <= JSON_OBJECT; type++) {
        if (!(types >> type & 1)) continue;
        const char *joint = !wanted.size ? "" : types >> (type + 1) ? ", " : " or ";
        buffer_format(&wanted, "%s%s", joint, json_type_name(type));
    }
    fail(failure, value, status, "expected %s, not %s", buffer_string(&wanted),
         json_type_name(value->type));
    buffer_free(&wanted);
    return status;
}

wd_status read_members(Failure *failure, const Json *object, wd_status status,
                       const Member *members) {
    TRY(expect_type(failure, object, status, IS_OBJECT));
    json_each_key (key, object) {
        const Member *member = members;
        while (member->name && !json_is(key, member->name)) member++;
        if (!member->name) {
            Suggestion nearest = {.typed = key->text};
            for (member = members; member->name; member++) suggestion_offer(&nearest, member->name);
            return fail(failure, key, status, "unknown key \"%.80s\"%s", key->text,
                        suggestion_text(&nearest));
        }
        TRY(expect_type(failure, key + 1, status, member->types));
        *member->value = key + 1;
    }
    for (const Member *member = members; member->name; member++) {
        if (member->required && !*member->value) {
            return fail_missing(failure, object, status, member->name);
        }
    }
    return WD_OK;
}

wd_status read_natural(Failure *failure, const Json *value, uint64_t least, uint64_t most,
                       uint64_t *number) {
    int64_t given = 0;
    if (!value) return WD_OK;
    if (json_integer(value, &given) && given >= (int64_t)least && (uint64_t)given <= most) {
        *number = (uint64_t)given;
        return WD_OK;
    }
    if (most == UINT64_MAX) {
        return fail(failure, value, WD_INVALID_PARAMS,
                    "expected a whole number of at least %" PRIu64, least);
    }
    return fail(failure, value, WD_INVALID_PARAMS,
                "expected a whole number from %" PRIu64 " to %" PRIu64, least, most);
}

uint64_t json_id(const Json *value) {
    int64_t number = 0;
    return json_integer(value, &number) && number > 0 ? (uint64_t)number : 0;
}

MapEntry *find_by_id(const Map *map, const Json *id) {
    return map_find(map, json_id(id));
}
