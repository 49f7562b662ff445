// The pages and scripts that are built into the daemon, by embed.sh.
#pragma once

typedef struct WebFile {
    const char *url, *type;
    const char *start, *end;
} WebFile;

// Ends with a zero item. Of two with one URL, the later counts.
extern const WebFile WEB_FILES[];
