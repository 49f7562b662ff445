// A view that takes over the terminal and is redrawn in place, until the user presses q.
#pragma once

#include <stdbool.h>

// Whether a person is there to see it, and to press the key.
bool screen_is_possible(void);

// The alternate screen, without a cursor or wrapped lines, and keys as they are pressed.
void screen_enter(void);
void screen_leave(void);

void screen_clear(void);
// Says on the last line how to quit, and `warning` unless it is NULL.
void screen_footer(const char *warning);

// Waits for a key for up to `wait_ms`, or until a signal comes. Returns whether the user quit.
bool screen_reads_quit(int wait_ms);

// On a steady clock, to pace the redrawing.
double now_seconds(void);
