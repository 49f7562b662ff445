// A playback hosts a replay for one stream, and ticks it at that stream's speed. So the stream's
// frames are made as a live world's are. It closes once it has no stream.
#pragma once

#include "protocol/past/replay.h"

// In the turn of the world that its stream will come from. A reference to one that is closed.
HostedWorld *playback_create(Past *past, const HostedWorld *from);
// From any thread.
Past *playback_past(const HostedWorld *playback);

// In its turn. Opens it at a tick that the policy may ask for, and adds that work to `*visits`. It
// then waits for a stream, until playback_release.
wd_status playback_open(HostedWorld *playback, Moment moment, const Policy *policy,
                        Failure *failure, int64_t *visits);
// From any thread, for the reference that playback_create gave. NULL is fine.
void playback_release(HostedWorld *playback);
