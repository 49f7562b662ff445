// Numbers go from Lua to a column without becoming JSON.
#pragma once

#include <float.h>
#include <lua.h>
#include <math.h>

#include "core/query/scalar.h"

// These two tell whether the type takes the number; if so, `bits` starts with it.

static inline bool real_fits(double real, wd_type type, void *bits) {
    if (type == WD_F64) return memcpy(bits, &real, sizeof real);
    return fabs(real) <= FLT_MAX && memcpy(bits, &(float){(float)real}, sizeof(float));
}

static inline bool whole_fits(int64_t whole, wd_type type, void *bits) {
    int width = 8 * (int)type_size(type) - (type < WD_U8);
    memcpy(bits, &whole, sizeof whole);
    if (whole < 0 && type >= WD_U8) return false;
    return width >= 63 || !((whole < 0 ? ~whole : whole) >> width);
}

// Likewise for the value at the top of the stack, of any kind.
static inline bool number_fits(lua_State *lua, wd_type type, void *bits) {
    if (!type_is_number(type) || lua_type(lua, -1) != LUA_TNUMBER) return false;
    if (type_is_real(type)) return real_fits(lua_tonumber(lua, -1), type, bits);
    int exact = 0;
    int64_t whole = lua_tointegerx(lua, -1, &exact);
    return exact && whole_fits(whole, type, bits);
}
