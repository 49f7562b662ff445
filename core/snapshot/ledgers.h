// A world's clock and ledgers (core/storage/ledger.h) as bytes, in the forms of core/base/bytes.h.
// They are part of the store's format, and the clock of the feed's too.
//
//   the clock  f64 time, u64 id of the last timer
//   ledgers    a list of: u32 LedgerId, a u32 whether these entries replace all that it held, and a
//              list of: u64 key, a u32 whether it has an entry, and if so u64 owner, f64 due, and a
//              list of bytes
#pragma once

#include "core/base/bytes.h"
#include "core/storage/world.h"

enum { CLOCK_BYTES = sizeof(double) + sizeof(uint64_t) };

void clock_write(Buffer *out, const wd_world *world);
void clock_read(Reader *in, wd_world *world);
// For a world that was stored before it had a clock.
void clock_assume(wd_world *world, double time);

// The past's reader has only the timers and the ttls.
bool ledgers_have_changes(const wd_world *world, LedgerReader reader);
// Appends what has changed since ledgers_forget_changes, or all of it.
void ledgers_write(Buffer *out, const wd_world *world, LedgerReader reader, bool whole);
void ledgers_forget_changes(wd_world *world, LedgerReader reader);
// With no world, it passes over them.
void ledgers_read(Reader *in, wd_world *world);
