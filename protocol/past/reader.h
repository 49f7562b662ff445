// A world's past has one reader: the actor in whose turns calls about it run, one at a time. It
// keeps the world of the last such call for a while, since the next is likely to be near. That
// gives way when the memory is wanted.
#pragma once

#include "protocol/past/replay.h"

typedef struct PastReader PastReader;

// From any thread.

PastReader *past_reader_create(Past *past);
PastReader *past_reader_retain(PastReader *reader);
// NULL is fine.
void past_reader_release(PastReader *reader);
Actor *past_reader_actor(PastReader *reader);
Past *past_reader_past(const PastReader *reader);

// In its turn. Gives the world of a tick that the policy may ask for, until that turn ends or this
// is called again. It adds the work to `*visits`.
wd_status past_reader_visit(PastReader *reader, Moment moment, const Policy *policy,
                            Failure *failure, int64_t *visits, wd_world **world);
