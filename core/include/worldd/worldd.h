// libworldd: an entity component system that knows what changed. Read the headers in this order.
#ifndef WORLDD_WORLDD_H
#define WORLDD_WORLDD_H

#include <worldd/world.h>

#include <worldd/component.h>

#include <worldd/entity.h>

#include <worldd/query.h>

#include <worldd/search.h>

#include <worldd/event.h>

#include <worldd/timer.h>

#include <worldd/system.h>

#include <worldd/procedure.h>

#endif
