// The %XX of URLs.
#pragma once

#include <ctype.h>
#include <stdlib.h>

// In place; returns the new size. As in browsers, a % without two digits stands for itself.
static inline size_t percent_decode(char *text) {
    char *to = text;
    for (const char *at = text; *at; at++, to++) {
        *to = *at;
        if (*at != '%' || !isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
            continue;
        *to = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
        at += 2;
    }
    *to = '\0';
    return (size_t)(to - text);
}
