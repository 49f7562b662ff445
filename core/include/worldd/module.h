// Modules: components and systems for `worldd --module FILE.so`.
//
//     static wd_status set_up(wd_world *world) { ... }
//     WD_MODULE(set_up);
//
// The daemon calls that function for each world that it makes or opens. It supplies the library
// too, so a module links with nothing:
//
//     cc -O2 -shared -fPIC $(pkg-config --cflags worldd) flock.c -o flock.so
#ifndef WORLDD_MODULE_H
#define WORLDD_MODULE_H

#include <worldd/worldd.h>

typedef struct wd_module {
    const char *version; // A daemon of an earlier version refuses the module. Always first.
    wd_status (*set_up)(wd_world *world);
} wd_module;

#define WD_MODULE(set_up) WD_API const wd_module wd_this_module = {WD_VERSION, set_up}

// Worlds run on several threads, but a module's code runs on one at a time, so it may keep state in
// globals. A module that keeps none, or guards it, can say this, and then its worlds do not wait
// for each other. Either way, one world's calls never overlap, and any of them may come on any
// thread.
#define WD_MODULE_THREAD_SAFE WD_API const bool wd_this_module_is_thread_safe = true

#endif
