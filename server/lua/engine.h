// Lua systems. docs/systems.md describes what a script sees.
#pragma once

#include "protocol/world/systems.h"

extern const ScriptEngine LUA_ENGINE;
