// Safe retries: a write with `once` happens once, however often it is sent.
#pragma once

#include "protocol/session/method.h"

// Runs a method that was given `once`, inside a transaction; or gives its earlier result again.
wd_status once_run(Call *call, const Method *method);
