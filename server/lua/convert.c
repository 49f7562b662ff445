// Lua values to JSON and back.
#include <inttypes.h>

#include "core/base/text.h"
#include "server/lua/script.h"

typedef struct Key {
    const char *text;
    size_t size;
} Key;

static void write_value(Script *script, int index, int depth, bool is_list);

static void check_size(Script *script, size_t more) {
    size_t most = script->services->limits->message_bytes;
    if (script->text.size + more > most)
        operation_raise(script, "this value is over %zu bytes", most);
}

static void write_text(Script *script, const char *text, size_t size) {
    check_size(script, size);
    if (!utf8_valid(text, size)) operation_raise(script, "this string is not UTF-8");
    write_sized_string(&script->text, text, size);
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const Key *)a)->text, ((const Key *)b)->text);
}

static void count_key_bytes(Script *script, size_t bytes) {
    script->key_bytes += bytes;
    if (script->key_bytes > script->sandbox.budget_bytes) sandbox_halt(&script->sandbox);
}

// Lua's own order differs from run to run, and a definition's fields must not.
static void write_object(Script *script, int index, size_t count, int depth) {
    lua_State *lua = script->sandbox.lua;
    count_key_bytes(script, count * sizeof(Key));
    Key *keys = arena_allocate(&script->arena, count * sizeof *keys), *key = keys;
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1), key++) {
        if (lua_type(lua, -2) != LUA_TSTRING) {
            operation_raise(script,
                            "a table must be a list without gaps, or have only string keys");
        }
        // A copy, since a weak table may lose the key while the ones before it are written.
        const char *text = lua_tolstring(lua, -2, &key->size);
        check_size(script, key->size);
        count_key_bytes(script, key->size);
        key->text = arena_duplicate(&script->arena, text, key->size + 1);
    }
    qsort(keys, count, sizeof *keys, compare_keys);
    buffer_char(&script->text, '{');
    for (key = keys; key < keys + count; key++) {
        write_separator(&script->text);
        write_text(script, key->text, key->size);
        buffer_char(&script->text, ':');
        lua_pushlstring(lua, key->text, key->size);
        lua_rawget(lua, index);
        write_value(script, lua_gettop(lua), depth + 1, false);
        lua_pop(lua, 1);
    }
    buffer_char(&script->text, '}');
}

static void write_table(Script *script, int index, int depth, bool is_list) {
    lua_State *lua = script->sandbox.lua;
    if (depth >= MAX_NESTING || !lua_checkstack(lua, LUA_MINSTACK)) {
        operation_raise(script, "this table holds itself, or nests over %d deep", MAX_NESTING);
    }
    size_t count = 0, numbered = 0, length = lua_rawlen(lua, index);
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1), count++) {
        numbered += lua_isinteger(lua, -2) && (size_t)lua_tointeger(lua, -2) - 1 < length;
    }
    if (!count && lua_getmetatable(lua, index)) {
        luaL_getmetatable(lua, LIST);
        is_list |= lua_rawequal(lua, -1, -2);
        lua_pop(lua, 2);
    }
    if (numbered != count || length != count || (!count && !is_list)) {
        write_object(script, index, count, depth);
        return;
    }
    buffer_char(&script->text, '[');
    for (size_t place = 1; place <= count; place++) {
        write_separator(&script->text);
        lua_rawgeti(lua, index, (lua_Integer)place);
        write_value(script, lua_gettop(lua), depth + 1, false);
        lua_pop(lua, 1);
    }
    buffer_char(&script->text, ']');
}

static void write_integer(Buffer *out, int64_t number) {
    const char *quote = number > -(INT64_C(1) << 53) && number < INT64_C(1) << 53 ? "" : "\"";
    buffer_text(out, quote);
    buffer_end(out, put_integer(buffer_reserve(out, NUMBER_ROOM), number));
    buffer_text(out, quote);
}

static void write_value(Script *script, int index, int depth, bool is_list) {
    lua_State *lua = script->sandbox.lua;
    Buffer *out = &script->text;
    size_t size = 0;
    if (script->sandbox.overdue) operation_raise(script, "out of time");
    if (lua_isinteger(lua, index)) {
        write_integer(out, lua_tointeger(lua, index));
    } else if (lua_type(lua, index) == LUA_TNUMBER) {
        write_double(out, lua_tonumber(lua, index));
    } else if (lua_type(lua, index) == LUA_TSTRING) {
        const char *text = lua_tolstring(lua, index, &size);
        write_text(script, text, size);
    } else if (lua_isboolean(lua, index)) {
        buffer_text(out, lua_toboolean(lua, index) ? "true" : "false");
    } else if (lua_isnoneornil(lua, index)) {
        buffer_text(out, "null");
    } else if (lua_istable(lua, index)) {
        write_table(script, index, depth, is_list);
    } else if (!reference_write_json(script, index)) {
        operation_raise(script, "a %s is not data", luaL_typename(lua, index));
    }
    check_size(script, 0);
}

void convert_to_json(Script *script, int index, bool is_list) {
    write_value(script, lua_absindex(script->sandbox.lua, index), 0, is_list);
}

static void push_string(lua_State *lua, const Json *string) {
    if (!string->has_nul) {
        lua_pushlstring(lua, string->text, string->size);
        return;
    }
    luaL_Buffer text;
    luaL_buffinit(lua, &text);
    for (const char *at = string->text; *at; at++) {
        bool nul = *at == '\xc0';
        luaL_addchar(&text, nul ? '\0' : *at);
        at += nul;
    }
    luaL_pushresult(&text);
}

static void push_node(Script *script, const Json *node) {
    lua_State *lua = script->sandbox.lua;
    int64_t integer = 0;
    if (!lua_checkstack(lua, LUA_MINSTACK)) operation_raise(script, "stack overflow");
    if (json_integer(node, &integer)) {
        lua_pushinteger(lua, integer);
    } else if (node->type == JSON_NUMBER) {
        lua_pushnumber(lua, json_double(node));
    } else if (node->type == JSON_STRING) {
        push_string(lua, node);
    } else if (node->type == JSON_ARRAY) {
        lua_createtable(lua, (int)node->size, 0);
        luaL_setmetatable(lua, LIST);
        json_each (item, node) {
            push_node(script, item);
            lua_rawseti(lua, -2, ++integer);
        }
    } else if (node->type == JSON_OBJECT) {
        lua_createtable(lua, 0, (int)node->size);
        json_each_key (key, node) {
            push_string(lua, key);
            push_node(script, key + 1);
            lua_rawset(lua, -3);
        }
    } else if (node->type == JSON_NULL) {
        lua_pushnil(lua);
    } else {
        lua_pushboolean(lua, node->type == JSON_TRUE);
    }
}

void convert_push_json(Script *script, const char *json) {
    script->text.size = 0;
    buffer_text(&script->text, json);
    push_node(script, operation_parse(script));
}
