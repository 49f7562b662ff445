#include "server/daemon/world_code.h"

#include "protocol/world/templates.h"
#include "server/base/log.h"
#include "server/base/text_file.h"

bool world_code_open(WorldCode *self, uv_loop_t *loop) {
    const Options *options = self->options;
    const Services *services = hub_services(self->hub);
    return modules_open(&self->modules, &options->modules) &&
           script_files_watch(&self->scripts, loop, services->worlds, NULL, &options->scripts) &&
           script_files_watch(&self->templates, loop, services->worlds,
                              services->for_worlds->templates, &options->templates);
}

void world_code_free(WorldCode *self) {
    script_files_free(&self->scripts);
    script_files_free(&self->templates);
    vector_free(&self->modules);
}

static bool install_modules(const WorldCode *self, HostedWorld *hosted, wd_error *error) {
    return modules_install(&self->modules, hosted, error);
}

bool world_code_install(const WorldCode *self, HostedWorld *hosted, wd_error *error) {
    return install_modules(self, hosted, error) &&
           script_files_install(&self->scripts, hosted, error);
}

// At the start, --load comes between modules and scripts: it may use the components of the first,
// and the second may use those that it defines.

static bool start_scripts(const WorldCode *self, HostedWorld *hosted, wd_error *error) {
    if (!script_files_install(&self->scripts, hosted, error)) return false;
    template_resume(hosted);
    systems_start_restored(hosted);
    return true;
}

static bool in_each_world(const WorldCode *self,
                          bool (*install)(const WorldCode *, HostedWorld *, wd_error *)) {
    WorldList worlds = worlds_list(hub_services(self->hub)->worlds);
    wd_error error;
    bool installed = true;
    vector_each (hosted, &worlds) installed = installed && install(self, *hosted, &error);
    world_list_free(&worlds);
    if (!installed) log_line(LOG_ERROR, "%s", error.message);
    return installed;
}

static bool use_world_file(void *hub, Buffer *text, Buffer *problem) {
    return hub_load(hub, text, problem);
}

static bool seed_main(const WorldCode *self) {
    return !self->options->load || text_file_use(self->options->load, use_world_file, self->hub);
}

static void note_stored_main(const WorldCode *self) {
    const Options *options = self->options;
    if (options->load)
        log_line(LOG_INFO, "the world \"main\" is stored, so %s is not loaded", options->load);
    HostedWorld *hosted = worlds_find(hub_services(self->hub)->worlds, DEFAULT_WORLD);
    if (hosted->world && options->retain && options->retain != hosted->retain) {
        log_line(
            LOG_INFO,
            "the world \"main\" is stored, so it retains %g seconds and not those of --retain; "
            "change that with worldctl configure",
            hosted->retain);
    }
    hosted_release(hosted);
}

bool world_code_start(WorldCode *self) {
    hub_resume_messages(self->hub);
    bool main_is_new = hub_ensure_main(self->hub);
    if (!in_each_world(self, install_modules) || (main_is_new && !seed_main(self))) return false;
    if (!main_is_new) note_stored_main(self);
    if (!in_each_world(self, start_scripts)) return false;
    hub_resume_players(self->hub);
    return true;
}

static void tell_cluster(void *code) {
    const WorldCode *self = code;
    cluster_set_code(hub_services(self->hub)->cluster, self->modules_digest,
                     script_files_digest_names(&self->scripts),
                     script_files_digest(&self->scripts));
}

// Every node tries "main" out, so that wrong files show at its start.
bool world_code_join_cluster(WorldCode *self) {
    if (!modules_digest(&self->modules, &self->modules_digest)) return false;
    script_files_keep_sound(&self->scripts, tell_cluster, self);
    tell_cluster(self);
    hub_ensure_main(self->hub);
    if (!in_each_world(self, install_modules) || !seed_main(self)) return false;
    hub_capture_main(self->hub);
    if (!in_each_world(self, start_scripts)) return false;
    hub_offer_main(self->hub);
    return true;
}
