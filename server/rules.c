#include "server/rules.h"

#include <dlfcn.h>

#include "protocol/systems/systems.h"
#include "server/log.h"
#include "server/text_file.h"

// Polling follows the path, so it also sees an editor's rename and a container's mounted file.
enum { POLL_MS = 200 };

struct ScriptFile {
    uv_fs_poll_t poll;
    Rules *rules;
    const char *path;
    char name[65];
};

static bool open_module(Rules *rules, const char *path) {
    Buffer local = {0}; // Without a slash, dlopen would search the system's libraries.
    buffer_format(&local, "%s%s", strchr(path, '/') ? "" : "./", path);
    // Lazily, so that another version is refused as that, and not for a function that it calls.
    void *library = dlopen(buffer_string(&local), RTLD_LAZY | RTLD_LOCAL);
    const wd_module *entry = library ? dlsym(library, "wd_this_module") : NULL;
    bool fits = entry && strcmp(entry->version, WD_VERSION) == 0;
    if (fits) {
        dlclose(library);
        library = dlopen(local.bytes, RTLD_NOW | RTLD_LOCAL);
    }
    buffer_free(&local);
    if (!library) {
        log_line(LOG_ERROR, "cannot use the module %s: %s", path, dlerror());
    } else if (!entry) {
        log_line(LOG_ERROR, "cannot use the module %s: it has no WD_MODULE(...)", path);
    } else if (!fits) {
        log_line(LOG_ERROR, "the module %s was built for worldd %.32s, and this is %s; rebuild it",
                 path, entry->version, WD_VERSION);
    } else {
        vector_push(&rules->modules, (Module){path, dlsym(library, "wd_this_module")});
    }
    return library && fits;
}

bool rules_add_modules(Rules *rules, Hosted *hosted, wd_error *error) {
    wd_world *world = hosted->world;
    vector_each (module, &rules->modules) {
        uint64_t failures = world->failure_count;
        wd_status status = module->entry->set_up(world);
        if (status == WD_OK) continue;
        error->status = status;
        snprintf(error->message, sizeof error->message,
                 "the module %.100s failed in world \"%s\": %.300s", module->path, hosted->name,
                 world->failure_count > failures ? world->error.message : wd_status_name(status));
        return false;
    }
    systems_adopt_native(hosted);
    return true;
}

static bool load_script(const ScriptFile *file, Hosted *hosted, wd_error *error) {
    Buffer text = {0}, problem = {0};
    wd_error failure = {WD_INVALID_PARAMS};
    bool read = text_file_read(file->path, &text, &problem);
    if (read && strlen(buffer_string(&text)) != text.size) {
        buffer_text(&problem, "it is not text");
    } else if (read && systems_load(hosted, ORIGIN_SCRIPT, file->name, text.bytes, &failure)) {
        buffer_text(&problem, failure.message);
    }
    bool loaded = !problem.size;
    error->status = failure.status;
    snprintf(error->message, sizeof error->message, "cannot use %s: %s", file->path,
             buffer_string(&problem));
    buffer_free(&text);
    buffer_free(&problem);
    return loaded;
}

bool rules_add_scripts(Rules *rules, Hosted *hosted, wd_error *error) {
    if (strcmp(hosted->name, "main") != 0) return true;
    vector_each (file, &rules->scripts) {
        if (!load_script(*file, hosted, error)) return false;
    }
    return true;
}

static void on_change(uv_fs_poll_t *poll, int status, const uv_stat_t *before,
                      const uv_stat_t *after) {
    (void)before;
    const ScriptFile *file = poll->data;
    Hosted *hosted = hub_find_world(file->rules->hub, "main");
    // An editor that is saving leaves the file missing, or empty, for a moment.
    if (status < 0 || !after->st_size || !hosted) return;
    wd_error error;
    if (load_script(file, hosted, &error)) {
        log_line(LOG_INFO, "reloaded %s", file->path);
    } else {
        log_line(LOG_WARN, "%s", error.message);
        systems_show_error(systems_find(hosted, file->name), error.message);
    }
}

static bool watch_script(Rules *rules, uv_loop_t *loop, const char *path) {
    ScriptFile *file = memory_allocate(sizeof *file);
    *file = (ScriptFile){.poll.data = file, .rules = rules, .path = path};
    const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
               *dot = strrchr(base, '.');
    snprintf(file->name, sizeof file->name, "%.*s", dot ? (int)(dot - base) : 64, base);
    for (char *at = file->name; *at; at++) {
        if (!world_name_valid((char[]){*at, '\0'})) *at = '_';
    }
    vector_each (other, &rules->scripts) {
        if (strcmp((*other)->name, file->name) != 0) continue;
        log_line(LOG_ERROR, "%s and %s would both be the system \"%s\"; rename one", (*other)->path,
                 path, file->name);
        free(file);
        return false;
    }
    vector_push(&rules->scripts, file);
    uv_fs_poll_init(loop, &file->poll);
    uv_fs_poll_start(&file->poll, on_change, path, POLL_MS);
    return true;
}

bool rules_open(Rules *rules, uv_loop_t *loop, const Names *modules, const Names *scripts) {
    vector_each (path, modules) {
        if (!open_module(rules, *path)) return false;
    }
    vector_each (path, scripts) {
        if (!watch_script(rules, loop, *path)) return false;
    }
    return true;
}

void rules_free(Rules *rules) {
    vector_each (file, &rules->scripts) free(*file);
    vector_free(&rules->scripts);
    vector_free(&rules->modules);
}
