// What a ranking or a set of groups is made from: the matches of its query, with the components
// that it reads. They are followed as a stream follows its rows.
#pragma once

#include "core/sync/view.h"

typedef struct Inputs {
    wd_query *query;
    View *view;
    Stamp cursor; // What its owner has been told of. Zero to have it start again.
} Inputs;

void inputs_init(Inputs *inputs, const wd_query *query);
void inputs_free(Inputs *inputs);
size_t inputs_bytes(const Inputs *inputs);

typedef struct InputChanges {
    bool is_reset; // Anything may have changed, and the lists are empty.
    Entities lost;
    Entities fresh; // Matches that are new, or of which an input was written, gained or lost.
} InputChanges;

// Fills changes that are all zeros, and leaves the query prepared. Free them whatever it returns.
wd_status inputs_refresh(Inputs *inputs, Budget *budget, InputChanges *changes);
void input_changes_free(InputChanges *changes);
