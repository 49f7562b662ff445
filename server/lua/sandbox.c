// A hook that counts instructions would halve Lua's speed, so there is none until a budget is
// passed. A timer of the thread's CPU time then sets it from a signal handler, as Lua allows. No
// hook reaches into a library function, and `string.find` can take years over a pattern; if the
// timer fires again, the handler jumps out. By then the allocator has long refused everything, so
// what is cut short is a loop that neither allocates nor collects.
//
// A collection that starts inside the daemon's own code runs to its end. That is brief, except over
// a long chain of weak keys, where it takes quadratic time.
#include "server/lua/sandbox.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

#include "core/base/memory.h"
#include "protocol/access/limits.h"

enum { GRACE_NS = 50000000, SLACK_NS = 500000 };
enum { EVERY_EVENT = LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT };

// ThreadSanitizer holds most signals back until the thread next calls into libc, which a loop in
// Lua never does. It delivers this one at once.
#ifdef __SANITIZE_THREAD__
#define TIMER_SIGNAL SIGSYS
#else
#define TIMER_SIGNAL SIGVTALRM
#endif

static _Thread_local Sandbox *volatile running;

// The line of the innermost Lua function, as "rules:12"; the name alone if there is none.
static void describe_place(const Sandbox *sandbox, char *place, size_t size) {
    lua_Debug frame;
    snprintf(place, size, "%s", sandbox->name);
    for (int level = 0; lua_getstack(sandbox->lua, level, &frame); level++) {
        if (!lua_getinfo(sandbox->lua, "l", &frame) || frame.currentline <= 0) continue;
        snprintf(place, size, "%s:%d", sandbox->name, frame.currentline);
        return;
    }
}

static void on_hook(lua_State *lua, lua_Debug *event);

static void halt(Sandbox *sandbox, bool stack_is_readable) {
    if (sandbox->halt.status != WD_OK) return;
    wd_error *error = &sandbox->halt;
    char place[96];
    snprintf(place, sizeof place, "%s", sandbox->name);
    if (stack_is_readable) describe_place(sandbox, place, sizeof place);
    error->status = WD_LIMIT_EXCEEDED;
    if (sandbox->overdue) {
        snprintf(error->message, sizeof error->message,
                 "%s: it ran for more than %zu ms (--max-script-ms)", place, sandbox->budget_ms);
    } else {
        snprintf(error->message, sizeof error->message,
                 "%s: it needs more than %zu bytes of memory (--max-script-memory)", place,
                 sandbox->budget_bytes);
    }
    lua_sethook(sandbox->lua, on_hook, EVERY_EVENT, 1);
}

_Noreturn void sandbox_halt(Sandbox *sandbox) {
    halt(sandbox, true);
    lua_pushnil(sandbox->lua);
    lua_error(sandbox->lua);
    abort();
}

static void on_hook(lua_State *lua, lua_Debug *event) {
    (void)event;
    Sandbox *sandbox = sandbox_of(lua);
    if (!sandbox->overdue && sandbox->halt.status == WD_OK) {
        sandbox->in_daemon = true;
        lua_gc(lua, LUA_GCCOLLECT); // Garbage does not count.
        lua_sethook(lua, NULL, 0, 0);
    }
    sandbox->in_daemon = false;
    if (sandbox->overdue || sandbox->halt.status || sandbox->bytes > sandbox->budget_bytes) {
        sandbox_halt(sandbox);
    }
}

// Setting the timer takes longer than a short procedure does. So it is left running after a call,
// and those that begin within SLACK_NS go by the same one: the thread cannot have used more of the
// CPU than that since.
static _Thread_local struct {
    timer_t id;
    bool is_made;
    uint64_t set_ns; // By the monotonic clock. Zero if it must be set anew.
    size_t budget_ms;
} timer;

static void set_timer(uint64_t after_ns) {
    struct itimerspec when = {
        .it_value = {(time_t)(after_ns / SECOND_NS), (long)(after_ns % SECOND_NS)}};
    timer_settime(timer.id, 0, &when, NULL);
}

static void on_timer(int number) {
    (void)number;
    Sandbox *sandbox = running;
    if (!sandbox) return;
    if (sandbox->overdue && !sandbox->in_daemon) siglongjmp(sandbox->escape, 1);
    sandbox->overdue = true;
    lua_sethook(sandbox->lua, on_hook, EVERY_EVENT, 1);
    set_timer(GRACE_NS);
}

static void start_timer(size_t budget_ms) {
    if (!timer.is_made) {
        struct sigaction action = {.sa_handler = on_timer, .sa_flags = SA_RESTART | SA_NODEFER};
        struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
        event._sigev_un._tid = gettid();
        timer.is_made = sigaction(TIMER_SIGNAL, &action, NULL) == 0 &&
                        timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer.id) == 0;
        if (!timer.is_made) memory_exhausted(sizeof timer);
    }
    uint64_t now_ns = uv_hrtime();
    if (timer.set_ns && timer.budget_ms == budget_ms && now_ns - timer.set_ns < SLACK_NS) return;
    timer.set_ns = now_ns;
    timer.budget_ms = budget_ms;
    set_timer(budget_ms * (SECOND_NS / 1000) + SLACK_NS);
}

static void enlist(Block *list, Block *block) {
    *block = (Block){list, list->next};
    list->next = list->next->previous = block;
}

static void *resize(Sandbox *sandbox, Block *old, size_t size) {
    if (old) {
        old->previous->next = old->next;
        old->next->previous = old->previous;
    }
    if (!size) {
        free(old);
        return NULL;
    }
    Block *block = memory_resize(old, sizeof *block + size);
    enlist(&sandbox->blocks, block);
    return block + 1;
}

// Past the budget it asks the hook to collect and look again. Past twice that, it refuses.
static void *allocate(void *self, void *bytes, size_t old_size, size_t size) {
    Sandbox *sandbox = self;
    if (!bytes) old_size = 0;
    if (size > old_size && sandbox->lua) {
        size_t most = 2 * sandbox->budget_bytes;
        if (sandbox->overdue || size > most || sandbox->bytes - old_size + size > most) {
            halt(sandbox, !bytes); // What is being resized may be Lua's own stack.
            return NULL;
        }
        if (sandbox->bytes + size - old_size > sandbox->budget_bytes) {
            lua_sethook(sandbox->lua, on_hook, EVERY_EVENT, 1);
        }
    }
    sig_atomic_t was_in_daemon = sandbox->in_daemon;
    sandbox->in_daemon = true;
    sandbox->bytes += size - old_size;
    bytes = resize(sandbox, bytes ? (Block *)bytes - 1 : NULL, size);
    sandbox->in_daemon = was_in_daemon;
    return bytes;
}

void sandbox_init(Sandbox *sandbox, const char *name, size_t budget_ms, size_t budget_bytes) {
    *sandbox = (Sandbox){.name = name,
                         .budget_ms = budget_ms,
                         .budget_bytes = budget_bytes,
                         .blocks = {&sandbox->blocks, &sandbox->blocks}};
    sandbox->lua = lua_newstate(allocate, sandbox);
    *(Sandbox **)lua_getextraspace(sandbox->lua) = sandbox;
}

void sandbox_free(Sandbox *sandbox) {
    for (Block *block = sandbox->blocks.next, *next = NULL; block != &sandbox->blocks;
         block = next) {
        next = block->next;
        free(block);
    }
}

// A finalizer could run in the middle of any of the daemon's functions, where no hook stops it.
static int set_metatable(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 2);
    lua_pushliteral(lua, "__gc");
    if (lua_istable(lua, 2) && lua_rawget(lua, 2) != LUA_TNIL) {
        return luaL_error(lua, "a script cannot use __gc");
    }
    lua_settop(lua, 2);
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

void sandbox_open_libraries(lua_State *lua) {
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_UTF8LIBNAME, luaopen_utf8},
                                         {LUA_STRLIBNAME, luaopen_string}};
    // The handler of an xpcall, like a finalizer, runs with the hook off.
    static const char *const withheld[] = {"collectgarbage", "dofile", "load",
                                           "loadfile",       "warn",   "xpcall"};
    for (size_t index = 0; index < COUNT_OF(libraries); index++) {
        luaL_requiref(lua, libraries[index].name, libraries[index].func, true);
    }
    lua_pushnil(lua);
    lua_setfield(lua, -2, "dump");
    lua_pop(lua, (int)COUNT_OF(libraries));
    for (size_t index = 0; index < COUNT_OF(withheld); index++) {
        lua_pushnil(lua);
        lua_setglobal(lua, withheld[index]);
    }
    lua_getglobal(lua, "setmetatable");
    lua_pushcclosure(lua, set_metatable, 1);
    lua_setglobal(lua, "setmetatable");
}

// Lua's own words for a reference where a number or text should be. Every other userdata has a
// name.
static bool is_about_reference(const char *message) {
    return strstr(message, "userdata") &&
           (strstr(message, ": attempt to ") || strstr(message, "got "));
}

int sandbox_place_error(lua_State *lua) {
    const Sandbox *sandbox = sandbox_of(lua);
    if (sandbox->halt.status != WD_OK || luaL_testudata(lua, 1, REFUSAL)) return 1;
    const char *message = lua_isstring(lua, 1)
                              ? lua_tostring(lua, 1)
                              : lua_pushfstring(lua, "an error of type %s", luaL_typename(lua, 1));
    if (is_about_reference(message))
        message =
            lua_pushfstring(lua, "%s; this is a component: use its .value, or a field", message);
    size_t length = strlen(sandbox->name);
    if (strncmp(message, sandbox->name, length) == 0 && message[length] == ':') return 1;
    char place[96];
    describe_place(sandbox, place, sizeof place);
    lua_pushfstring(lua, "%s: %s", place, message);
    return 1;
}

const char *sandbox_error_text(lua_State *lua) {
    return lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : sandbox_of(lua)->name;
}

// A script that makes a world runs that one's template within its own time.
static void return_to(Sandbox *outer, const Sandbox *inner) {
    running = outer;
    if (!outer || !inner->overdue) return;
    outer->overdue = true;
    lua_sethook(outer->lua, on_hook, EVERY_EVENT, 1);
}

// LUA_OK, or else the message is on the stack, or the state has halted.
static int call_timed(Sandbox *sandbox) {
    Sandbox *outer = running;
    if (sigsetjmp(sandbox->escape, false)) {
        return_to(outer, sandbox);
        // A sanitizer's handler blocks every signal, and the jump does not undo that.
        sigset_t none;
        sigemptyset(&none);
        pthread_sigmask(SIG_SETMASK, &none, NULL);
        if (outer) set_timer(GRACE_NS);
        halt(sandbox, true);
        return LUA_ERRRUN;
    }
    if (!outer) start_timer(sandbox->budget_ms);
    running = sandbox;
    int status = lua_pcall(sandbox->lua, 1, 0, 1);
    return_to(outer, sandbox);
    return status;
}

bool sandbox_call(Sandbox *sandbox, lua_CFunction body, void *argument, wd_error *error) {
    lua_State *lua = sandbox->lua;
    lua_settop(lua, 0);
    lua_pushcfunction(lua, sandbox_place_error);
    lua_pushcfunction(lua, body);
    lua_pushlightuserdata(lua, argument);
    int status = call_timed(sandbox);
    if (sandbox->overdue) halt(sandbox, false);
    if (sandbox->overdue && running) running->halt = sandbox->halt; // Its maker names this place.
    if (sandbox->halt.status != WD_OK) {
        *error = sandbox->halt;
    } else if (status != LUA_OK) {
        error->status = WD_INVALID_PARAMS;
        snprintf(error->message, sizeof error->message, "%s", sandbox_error_text(lua));
    }
    return status == LUA_OK && sandbox->halt.status == WD_OK;
}
