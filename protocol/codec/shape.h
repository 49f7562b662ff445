// Checking the shape of JSON: types, members and whole numbers.
#pragma once

#include "core/storage/world.h"
#include "protocol/codec/failure.h"
#include "protocol/json/number.h"

enum { MAX_NESTING = 64 };

// Sets of JSON types.
enum {
    IS_NULL = 1 << JSON_NULL,
    IS_BOOL = 1 << JSON_FALSE | 1 << JSON_TRUE,
    IS_NUMBER = 1 << JSON_NUMBER,
    IS_STRING = 1 << JSON_STRING,
    IS_LIST = 1 << JSON_ARRAY,
    IS_OBJECT = 1 << JSON_OBJECT,
    IS_ENTITY = IS_NUMBER | IS_STRING,
    IS_MOMENT = IS_NULL | IS_NUMBER | IS_STRING,
    IS_ANY = IS_NULL | IS_BOOL | IS_NUMBER | IS_STRING | IS_LIST | IS_OBJECT,
};

// These fail with `status` where they take one.

wd_status fail_type(Failure *failure, const Json *value, wd_status status, unsigned types);

static inline wd_status expect_type(Failure *failure, const Json *value, wd_status status,
                                    unsigned types) {
    return types >> value->type & 1 ? WD_OK : fail_type(failure, value, status, types);
}

// One member that an object may have.
typedef struct Member {
    const char *name;
    unsigned types;
    const Json **value; // Left alone if the object lacks it.
    bool required;
} Member;

// Refuses what is not an object, has another key, or has a member of the wrong type. `members`
// ends with a zero item.
wd_status read_members(Failure *failure, const Json *object, wd_status status,
                       const Member *members);

// A whole number in range. If `value` is NULL, `*number` keeps its default.
wd_status read_natural(Failure *failure, const Json *value, uint64_t least, uint64_t most,
                       uint64_t *number);

// The id that a value is; zero if it is none.
uint64_t json_id(const Json *value);
// The entry whose key is this id, or NULL.
MapEntry *find_by_id(const Map *map, const Json *id);
