// The scripts that worlds are made from, by name. Any thread may use the registry.
#pragma once

#include "core/base/names.h"
#include "protocol/codec/failure.h"
#include "protocol/world/worlds.h"

Templates *templates_create(void);
void templates_destroy(Templates *templates);

// Adds one, or replaces it and reloads it in every world that was made from it.
void templates_set(Templates *templates, Worlds *worlds, const char *name, const char *source);
// Appends their names, in the order added.
void templates_list(Templates *templates, Names *names);
// Moves whenever one is set.
uint64_t templates_version(const Templates *templates);
void templates_each(Templates *templates,
                    void (*visit)(void *user, const char *name, const char *source), void *user);
wd_status templates_check(Templates *templates, Failure *failure, const Json *name);

// The rest is for the world's turn, and does nothing unless it was made from one.

// For a new world.
wd_status template_load(HostedWorld *hosted, wd_error *error);
// For one that was read back. If the template fails, or has gone, the world stays without it and
// system.list says why.
void template_resume(HostedWorld *hosted);
