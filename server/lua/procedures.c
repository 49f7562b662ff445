// A script's procedures: declaring them, and running one.
#include "protocol/world/procedures.h"
#include "protocol/codec/definition.h"
#include "server/lua/script.h"

enum { MAX_DETAIL_BYTES = 64 << 10 };

// What `worldd.refuse` raises: the message, and then the detail as JSON if there is one.
typedef struct Refusal {
    size_t message_size, detail_size;
    char text[];
} Refusal;

// Lua cannot write `default = nil`, so `optional = true` gives an argument its type's own default.
static void read_argument(Script *script, const Json *key, wd_field_desc *field) {
    const Json *type = key + 1, *optional = json_member(type, "optional");
    if (optional) {
        operation_check(script,
                        expect_type(&script->failure, optional, WD_INVALID_PARAMS, IS_BOOL));
        // The same object without that member, whose key and value are one node each.
        size_t before = (size_t)(optional - 1 - type);
        Json *rest = arena_duplicate(&script->arena, type, type->span * sizeof *type);
        memcpy(rest + before, optional + 1, (type->span - before - 2) * sizeof *type);
        rest->span -= 2;
        rest->size--;
        type = rest;
    }
    field->name = key->text;
    if (read_field(&script->call.decoder, type, field) != WD_OK)
        operation_raise(script, "the argument \"%s\": %s", key->text,
                        script->failure.error.message);
    if (json_is_true(optional) && !field->default_value)
        field->default_value =
            arena_zeroed(&script->arena, MAX(field->length, 1), sizeof(uint64_t));
}

Signature *procedure_read_signature(Script *script, const char *name, int index) {
    convert_to_json(script, index, false);
    const Json *args = operation_parse(script);
    if (args->type != JSON_OBJECT)
        operation_raise(script, "expected types by name, such as { count = \"u32\" }, not a list");
    if (args->size > WD_MAX_FIELDS)
        operation_raise(script, "there may be at most %d types", WD_MAX_FIELDS);
    wd_procedure_desc *desc = arena_zeroed(&script->arena, 1, sizeof *desc);
    wd_field_desc *field = desc->args;
    desc->name = name;
    json_each_key (key, args) read_argument(script, key, field++);
    Signature *signature = signature_create(script->world, desc);
    if (!signature) operation_raise(script, "%s", wd_world_error(script->world)->message);
    return signature;
}

static int declare(lua_State *lua) {
    const char *name = check_text(lua, 1);
    luaL_checktype(lua, 2, LUA_TTABLE);
    luaL_checktype(lua, 3, LUA_TFUNCTION);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, PROCEDURES);
    Script *script = operation_begin_declaring(lua, "worldd.procedure");
    Signatures *declared = &script->load->procedures;
    vector_each (other, declared) {
        if (strcmp((*other)->name, name) == 0)
            operation_raise(script, "the procedure \"%s\" is declared twice", name);
    }
    operation_check_core(script,
                         procedures_check_new(script->hosted, script->name, declared->count, name));
    Signature *signature = procedure_read_signature(script, name, 2);
    vector_push(declared, signature);
    lua_pushvalue(lua, 3);
    lua_rawseti(lua, -2, (lua_Integer)declared->count);
    return operation_end(script, 0);
}

static int refuse(lua_State *lua) {
    size_t size = 0;
    const char *message = luaL_checklstring(lua, 1, &size);
    if (!script_of(lua)->procedure) return luaL_error(lua, "refused: %s", message);
    Script *script = operation_begin(lua);
    if (!lua_isnoneornil(lua, 2)) convert_to_json(script, 2, false);
    if (script->text.size > MAX_DETAIL_BYTES)
        operation_raise(script, "a refusal's detail is at most %d bytes", MAX_DETAIL_BYTES);
    Refusal *refusal = lua_newuserdatauv(lua, sizeof *refusal + size + script->text.size, 0);
    *refusal = (Refusal){size, script->text.size};
    memcpy(refusal->text, message, size);
    memcpy(refusal->text + size, buffer_string(&script->text), script->text.size);
    luaL_setmetatable(lua, REFUSAL);
    operation_end(script, 0);
    return lua_error(lua);
}

static int refusal_to_text(lua_State *lua) {
    const Refusal *refusal = lua_touserdata(lua, 1);
    lua_pushlstring(lua, refusal->text, refusal->message_size);
    return 1;
}

static void call_declared(Script *script, size_t number) {
    lua_State *lua = script->sandbox.lua;
    const ProcedureCall *call = script->procedure;
    lua_getfield(lua, LUA_REGISTRYINDEX, PROCEDURES);
    lua_rawgeti(lua, -1, (lua_Integer)number + 1);
    reference_push_copy(script, call->signature->args, call->args);
    call->from ? lua_pushinteger(lua, (lua_Integer)call->from) : lua_pushnil(lua);
    lua_call(lua, 2, 1);
}

int procedure_body(lua_State *lua) {
    Script *script = script_of(lua);
    const ProcedureCall *call = script->procedure;
    size_t number = *(const size_t *)lua_touserdata(lua, 1);
    script_check_referenced(script);
    number == ADMISSION ? players_call_admit(script, call->args) : call_declared(script, number);
    if (lua_isnil(lua, -1)) return 0;
    convert_to_json(operation_begin(lua), -1, false);
    buffer_append(call->answer, script->text.bytes, script->text.size);
    buffer_reset(&script->text, MAX_DETAIL_BYTES);
    return operation_end(script, 0);
}

void procedure_take_refusal(Script *script, ProcedureCall *call) {
    const Refusal *refusal = luaL_testudata(script->sandbox.lua, -1, REFUSAL);
    if (!refusal) return;
    call->error.status = WD_REFUSED;
    size_t size = MIN(refusal->message_size, sizeof call->error.message - 1);
    while (size && size < refusal->message_size && (refusal->text[size] & 0xc0) == 0x80) size--;
    snprintf(call->error.message, sizeof call->error.message, "%.*s", (int)size, refusal->text);
    buffer_append(call->answer, refusal->text + refusal->message_size, refusal->detail_size);
}

void procedures_open(lua_State *lua) {
    static const luaL_Reg functions[] = {{"procedure", declare}, {"refuse", refuse}, {0}};
    static const luaL_Reg of_refusals[] = {{"__tostring", refusal_to_text}, {"__metatable"}, {0}};
    luaL_setfuncs(lua, functions, 0);
    luaL_newmetatable(lua, REFUSAL);
    luaL_setfuncs(lua, of_refusals, 0);
    lua_pop(lua, 1);
}
