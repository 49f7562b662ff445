#include "protocol/world/templates.h"

#include <stdio.h>

#include "protocol/world/systems.h"

typedef struct Template {
    char *name, *source;
} Template;

struct Templates {
    Mutex mutex;
    VECTOR(Template) list;
    _Atomic uint64_t version;
};

Templates *templates_create(void) {
    return memory_zeroed(1, sizeof(Templates));
}

void templates_destroy(Templates *self) {
    vector_each (template, &self->list) {
        free(template->name);
        free(template->source);
    }
    vector_free(&self->list);
    free(self);
}

static Template *find(const Templates *self, const char *name) {
    vector_each (template, &self->list) {
        if (strcmp(template->name, name) == 0) return template;
    }
    return NULL;
}

void templates_list(Templates *self, Names *names) {
    mutex_lock(&self->mutex);
    vector_each (template, &self->list) names_add(names, template->name);
    mutex_unlock(&self->mutex);
}

uint64_t templates_version(const Templates *self) {
    return self->version;
}

void templates_each(Templates *self,
                    void (*visit)(void *user, const char *name, const char *source), void *user) {
    mutex_lock(&self->mutex);
    vector_each (template, &self->list) visit(user, template->name, template->source);
    mutex_unlock(&self->mutex);
}

wd_status templates_check(Templates *self, Failure *failure, const Json *name) {
    wd_status status = WD_OK;
    mutex_lock(&self->mutex);
    if (!find(self, name->text)) {
        Suggestion nearest = {.typed = name->text};
        vector_each (template, &self->list) suggestion_offer(&nearest, template->name);
        status = fail(failure, name, WD_UNKNOWN_TEMPLATE, "no template \"%.80s\"%s", name->text,
                      self->list.count ? suggestion_text(&nearest) : "; give worldd --template");
    }
    mutex_unlock(&self->mutex);
    return status;
}

wd_status template_load(HostedWorld *hosted, wd_error *error) {
    Templates *self = hosted->services->templates;
    const char *name = hosted->setup.template;
    if (!*name) return WD_OK;
    mutex_lock(&self->mutex);
    const Template *template = find(self, name);
    char *source = template ? memory_duplicate_text(template->source) : NULL;
    mutex_unlock(&self->mutex);
    wd_error cause = {.message = "the daemon has no such --template"};
    bool is_loaded = source && !systems_load(hosted, ORIGIN_SCRIPT, name, source, NULL, &cause);
    free(source);
    if (is_loaded) return WD_OK;
    snprintf(error->message, sizeof error->message, "the template \"%s\" does not load: %.400s",
             name, cause.message);
    return error->status = WD_SCRIPT_FAILED;
}

void template_resume(HostedWorld *hosted) {
    wd_error error;
    if (template_load(hosted, &error) == WD_OK) return;
    systems_show_failed_load(hosted, hosted->setup.template, error.message);
    platform_warn(hosted->services->platform, "in world \"%s\", %s", hosted->name, error.message);
}

static void reload(HostedWorld *hosted, const void *name) {
    if (hosted->kind == WORLD_OWN && strcmp(hosted->setup.template, name) == 0)
        template_resume(hosted);
}

void templates_set(Templates *self, Worlds *worlds, const char *name, const char *source) {
    mutex_lock(&self->mutex);
    self->version++;
    Template *old = find(self, name);
    if (old) free(old->source);
    if (old) old->source = memory_duplicate_text(source);
    if (!old)
        vector_push(&self->list,
                    (Template){memory_duplicate_text(name), memory_duplicate_text(source)});
    mutex_unlock(&self->mutex);

    // One that has no status yet may be loading the old source just now.
    WorldList list = worlds_list(worlds);
    vector_each (hosted, &list) {
        WorldStatus status = hosted_status(*hosted);
        if (!status.epoch || strcmp(status.template, name) == 0)
            worlds_post(worlds, (*hosted)->name, reload, name, strlen(name) + 1);
    }
    world_list_free(&list);
}
