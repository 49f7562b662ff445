// Deadlines, and the pauses between attempts.
#pragma once

#include <stdint.h>

#define NEVER INT64_MAX

enum { MIN_BACKOFF_MS = 50, MAX_BACKOFF_MS = 2000 };

// It goes on while the machine sleeps, as the lives of tokens and of `once` keys do.
int64_t now_ms(void);

// Doubles `*backoff_ms`, which is zero after a success, and returns when to try again.
int64_t next_attempt_ms(int *backoff_ms);
