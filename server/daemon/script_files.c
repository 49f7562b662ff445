#include "server/daemon/script_files.h"

#include <sys/stat.h>

#include "protocol/cluster/cluster.h"
#include "protocol/world/systems.h"
#include "protocol/world/templates.h"
#include "server/base/log.h"
#include "server/base/text_file.h"
#include "server/lua/engine.h"

// Polling follows the path, so it also sees an editor's rename and a container's mounted file. It
// is not uv_fs_poll, whose first look is on another thread, and may come after the first edit.
enum { POLL_MS = 200 };

// All zeros for a file that is missing.
typedef struct FileVersion {
    uint64_t inode, size;
    struct timespec modified, changed;
} FileVersion;

struct ScriptFile {
    uv_timer_t poll;
    FileVersion version; // As of before it was last read.
    Worlds *worlds;
    Templates *templates; // NULL unless it is one.
    const char *path;
    char name[WORLD_NAME_SIZE];
    bool has_compiled; // Of a template: some version has.
    // The rest is for a script in a cluster, where "main" may have to load it anew at any time.
    void (*on_new)(void *user); // NULL elsewhere.
    void *user;
    Mutex mutex;        // Guards the next two, which only the loop writes.
    char *sound_source; // The last that compiled...
    bool is_sound;      // ...and whether that is the last that was read.
    uint64_t digest;    // Of that source.
};

static bool read_source(const ScriptFile *file, Buffer *text, Buffer *problem) {
    if (text_file_read(file->path, text, problem) && strlen(buffer_string(text)) != text->size)
        buffer_text(problem, "it is not text");
    return !problem->size;
}

typedef struct FailedTemplate {
    const char *name;
    wd_error error;
} FailedTemplate;

static void show_failure(HostedWorld *hosted, const void *data) {
    const FailedTemplate *failed = data;
    if (hosted->kind == WORLD_OWN && strcmp(hosted->setup.template, failed->name) == 0)
        systems_show_failed_load(hosted, failed->name, failed->error.message);
}

static void tell_its_worlds(const ScriptFile *file, const char *problem) {
    FailedTemplate failed = {file->name};
    snprintf(failed.error.message, sizeof failed.error.message, "cannot use %s: %s", file->path,
             problem);
    WorldList worlds = worlds_list(file->worlds);
    vector_each (hosted, &worlds) {
        if (strcmp(hosted_status(*hosted).template, file->name) == 0)
            worlds_post(file->worlds, (*hosted)->name, show_failure, &failed, sizeof failed);
    }
    world_list_free(&worlds);
}

// A version that does not compile never replaces one that did. Until there is such, it is set all
// the same, so that whoever makes a world from it is told why that fails.
static bool read_template(ScriptFile *file, bool is_reload) {
    Buffer text = {0}, problem = {0};
    bool is_read = read_source(file, &text, &problem);
    bool compiles = is_read && source_compiles(file->name, text.bytes, &problem);
    if (compiles || (is_read && !file->has_compiled)) {
        templates_set(file->templates, file->worlds, file->name, text.bytes);
    } else {
        tell_its_worlds(file, buffer_string(&problem));
    }
    file->has_compiled |= compiles;
    if (!compiles) {
        log_line(is_read || is_reload ? LOG_WARN : LOG_ERROR, "cannot use %s: %s", file->path,
                 buffer_string(&problem));
    } else if (is_reload) {
        log_line(LOG_INFO, "reloaded %s", file->path);
    }
    buffer_free(&text);
    buffer_free(&problem);
    return is_read;
}

static void keep_if_sound(ScriptFile *file) {
    Buffer text = {0}, problem = {0};
    bool is_sound =
        read_source(file, &text, &problem) && source_compiles(file->name, text.bytes, &problem);
    mutex_lock(&file->mutex);
    file->is_sound = is_sound;
    if (is_sound) {
        free(file->sound_source);
        file->sound_source = memory_duplicate_text(text.bytes);
        file->digest = code_digest(0, text.bytes, text.size);
    }
    mutex_unlock(&file->mutex);
    buffer_free(&text);
    buffer_free(&problem);
}

void script_files_keep_sound(const ScriptFiles *files, void (*on_new)(void *user), void *user) {
    vector_each (file, files) {
        (*file)->on_new = on_new;
        (*file)->user = user;
        keep_if_sound(*file);
    }
}

static bool load_script(ScriptFile *file, HostedWorld *hosted, bool is_reload, wd_error *error) {
    Buffer text = {0}, problem = {0};
    wd_error failure = {WD_INVALID_PARAMS};
    mutex_lock(&file->mutex);
    if (file->sound_source && (file->is_sound || !is_reload))
        buffer_text(&text, file->sound_source);
    mutex_unlock(&file->mutex);
    if ((text.size || read_source(file, &text, &problem)) &&
        systems_load(hosted, ORIGIN_SCRIPT, file->name, buffer_string(&text), NULL, &failure))
        buffer_text(&problem, failure.message);
    bool loaded = !problem.size;
    error->status = failure.status;
    snprintf(error->message, sizeof error->message, "cannot use %s: %s", file->path,
             buffer_string(&problem));
    buffer_free(&text);
    buffer_free(&problem);
    return loaded;
}

bool script_files_install(const ScriptFiles *files, HostedWorld *hosted, wd_error *error) {
    if (strcmp(hosted->name, DEFAULT_WORLD) != 0) return true;
    vector_each (file, files) {
        if (!load_script(*file, hosted, false, error)) return false;
    }
    return true;
}

uint64_t script_files_digest(const ScriptFiles *files) {
    uint64_t digest = script_files_digest_names(files);
    vector_each (file, files) digest = code_digest(digest, &(*file)->digest, sizeof(uint64_t));
    return digest;
}

uint64_t script_files_digest_names(const ScriptFiles *files) {
    uint64_t digest = 0;
    vector_each (file, files) digest = code_digest(digest, (*file)->name, strlen((*file)->name));
    return digest;
}

static void reload(HostedWorld *hosted, const void *data) {
    ScriptFile *file = *(ScriptFile *const *)data;
    wd_error error;
    if (hosted->kind != WORLD_OWN) return;
    if (load_script(file, hosted, true, &error)) {
        log_line(LOG_INFO, "reloaded %s", file->path);
    } else {
        systems_show_failed_load(hosted, file->name, error.message);
        log_line(LOG_WARN, "%s", error.message);
    }
}

static FileVersion version_of(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return (FileVersion){0};
    return (FileVersion){status.st_ino, (uint64_t)status.st_size, status.st_mtim, status.st_ctim};
}

static void on_poll(uv_timer_t *poll) {
    ScriptFile *file = poll->data;
    FileVersion before = file->version;
    file->version = version_of(file->path);
    // An editor that is saving leaves the file missing, or empty, for a moment.
    if (!file->version.size || memcmp(&before, &file->version, sizeof before) == 0) return;
    if (file->templates) {
        read_template(file, true);
    } else {
        if (file->on_new) keep_if_sound(file);
        if (file->is_sound) file->on_new(file->user);
        worlds_post(file->worlds, DEFAULT_WORLD, reload, &file, sizeof file);
    }
}

static bool watch_script(ScriptFiles *files, uv_loop_t *loop, Worlds *worlds, Templates *templates,
                         const char *path) {
    ScriptFile *file = memory_allocate(sizeof *file);
    *file = (ScriptFile){.poll.data = file, .worlds = worlds, .templates = templates, .path = path};
    const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
               *dot = strrchr(base, '.');
    snprintf(file->name, sizeof file->name, "%.*s", dot ? (int)(dot - base) : 64, base);
    for (char *at = file->name; *at; at++) {
        if (!world_name_valid((char[]){*at, '\0'})) *at = '_';
    }
    vector_each (other, files) {
        if (strcmp((*other)->name, file->name) != 0) continue;
        log_line(LOG_ERROR, "%s and %s would both be the %s \"%s\"; rename one", (*other)->path,
                 path, templates ? "template" : "system", file->name);
        free(file);
        return false;
    }
    vector_push(files, file);
    file->version = version_of(path);
    uv_timer_init(loop, &file->poll);
    uv_timer_start(&file->poll, on_poll, POLL_MS, POLL_MS);
    return !templates || read_template(file, false);
}

bool script_files_watch(ScriptFiles *files, uv_loop_t *loop, Worlds *worlds, Templates *templates,
                        const Names *paths) {
    vector_each (path, paths) {
        if (!watch_script(files, loop, worlds, templates, *path)) return false;
    }
    return true;
}

void script_files_free(ScriptFiles *files) {
    vector_each (file, files) {
        free((*file)->sound_source);
        free(*file);
    }
    vector_free(files);
}
