// The page of a ranked query, kept up to date.
//
// It holds the *leaders*: the matches up to the page's end, and some more in reserve. Every other
// match comes after the last of them. So a match that changes is taken out, and put back only if it
// comes before the last that did not change; no old value is needed for that. When the reserve runs
// out all matches are looked at, and if that was for few changes, the next reserve is larger.
#pragma once

#include "core/sync/inputs.h"

// The page's sequence was another until this cursor.
typedef struct Reordering {
    Stamp cursor;
    uint64_t digest; // Of that sequence.
} Reordering;

struct Ranking {
    wd_query *query; // Outlives it, and has an order.
    Inputs inputs;
    Entities leaders;
    bool has_all; // There are no other matches.
    size_t reserve;
    Buffer anchors; // Where the entities were that distances are from.
    uint64_t digest;
    VECTOR(Reordering) log;
    Stamp forgotten; // The log tells nothing of cursors before this.
};

Ranking *ranking_create(wd_query *query);
void ranking_destroy(Ranking *ranking);
size_t ranking_bytes(const Ranking *ranking);

// For a prepared query. `now` is the current cursor. If the budget is overdrawn afterwards, the
// page is wrong until the next call.
void ranking_refresh(Ranking *ranking, Stamp now, Budget *budget);

// It points into the ranking.
wd_targets ranking_page(const Ranking *ranking);
// Whether the page's sequence may differ from that of `before` at an earlier refresh.
bool ranking_differs(const Ranking *ranking, const Ranking *before, Stamp cursor);
