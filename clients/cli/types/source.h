// What every printer needs in order to write source code. All that these write is printable ASCII,
// so users' text stays text in any compiler, terminal and encoding.
#pragma once

#include "clients/cli/types/model.h"

// How a language spells a character by its number.
typedef enum Escapes {
    ESCAPES_UTF16,  // \ud83d\ude00: JSON, TypeScript and C#.
    ESCAPES_PYTHON, // \U0001f600
    ESCAPES_LUA,    // \u{1f600}
} Escapes;

// A string literal in double quotes.
const char *source_quote(Pool *pool, const char *text, Escapes escapes);

// Such as `f32[3], default [1,1,1]`. It is safe in a line comment, in /* */, and in XML.
const char *source_describe(Pool *pool, const Member *member);

// The comment that opens a file, with `prefix`, such as "// ", before each line. It says what wrote
// the file, and what a world file could not tell.
void source_write_banner(Text *out, const Model *model, const char *language, const char *prefix);

// The identifiers of one scope. Start one as `{pool, reserved}`.
typedef struct Scope {
    Pool *pool;
    const char *const *reserved; // Keywords and the printer's own names. Ends with NULL.
    struct Taken *taken;
} Scope;

// An identifier that is neither reserved nor given out before: `name`, with _ for any character
// that cannot stand there or before a first digit, and then as many _ as it takes. So take the
// names that the user chose before those that you derive from them.
const char *scope_take(Scope *scope, const char *name);

// "ShopBuyItem" for "shop.buy_item", to pass to `scope_take`.
const char *pascal_case(Pool *pool, const char *name);

// Takes "BuyItemArgs" for "buy_item" and "Args".
const char *scope_take_joined(Scope *scope, const char *first, const char *second);
