// A Lua state that reaches nothing outside itself, and cannot outlast its budgets.
//
// Passing a budget *halts* the state: from then on every instruction and call raises an error, so
// no `pcall` can carry on, and all that is left to do is destroy it.
#pragma once

#include <lua.h>
#include <setjmp.h>
#include <signal.h>
#include <worldd/world.h>

typedef struct Block {
    struct Block *previous, *next;
} Block;

typedef struct Sandbox {
    lua_State *lua;
    const char *name;
    size_t budget_ms, budget_bytes;
    Block blocks; // Every allocation, so that a state can be freed without running it.
    size_t bytes;
    wd_error halt; // WD_OK until it halts.
    sigjmp_buf escape;
    volatile sig_atomic_t overdue;
    // Set while the daemon's own code works for the script, which must never be cut short. Such
    // code runs no Lua functions, and so no metamethods.
    volatile sig_atomic_t in_daemon;
} Sandbox;

// `name` is for messages, and must last. Lua's extra space points to the sandbox.
void sandbox_init(Sandbox *sandbox, const char *name, size_t budget_ms, size_t budget_bytes);
void sandbox_free(Sandbox *sandbox);

static inline Sandbox *sandbox_of(lua_State *lua) {
    return *(Sandbox **)lua_getextraspace(lua);
}

// Opens the libraries that a script may have. Call it inside sandbox_call.
void sandbox_open_libraries(lua_State *lua);

// Runs `body`, with `argument` as a light userdata, within the budgets.
// Any thread may, but a sandbox runs on one at a time.
bool sandbox_call(Sandbox *sandbox, lua_CFunction body, void *argument, wd_error *error);

// The message handler of that call, for a lua_pcall inside it. It makes an error text that starts
// with the script's name, and its line if it has one; but userdata with this metatable stays.
#define REFUSAL "worldd.refusal"
int sandbox_place_error(lua_State *lua);
// Of the error at the top of the stack.
const char *sandbox_error_text(lua_State *lua);

static inline bool sandbox_has_halted(const Sandbox *sandbox) {
    return sandbox->halt.status != WD_OK;
}

// For want of time if it is overdue, and otherwise of memory.
_Noreturn void sandbox_halt(Sandbox *sandbox);
