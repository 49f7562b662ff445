// The languages of `worldctl types`. Each has a printer in a file of its name.
#pragma once

#include "clients/cli/types/source.h"

// Adds a whole source file to `out`.
typedef void Printer(Pool *pool, const Model *model, Text *out);

typedef struct Language {
    const char *name;
    Printer *write;
} Language;

extern const Language languages[]; // Ends with a zero item.

Printer write_typescript;
Printer write_python;
Printer write_csharp;
Printer write_lua;
