// Ctrl-C and the other signals that end a program.
#pragma once

#include <stdbool.h>

void interrupt_start(void);

// While this is on, a first Ctrl-C only sets `interrupted`, for the command to end in its own
// time. A second one, or any other such signal, still ends the program. Returns the old setting.
bool interrupt_catch(bool is_on);
bool interrupted(void);

// Names a file to delete, or a function that is safe in a signal handler to call, if a signal
// ends the program. NULL takes it back.
void interrupt_deletes(const char *path);
void interrupt_calls(void (*cleanup)(void));
