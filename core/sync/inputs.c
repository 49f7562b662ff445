#include "core/sync/inputs.h"

#include "core/query/scan.h"
#include "core/sync/diff.h"

void inputs_init(Inputs *inputs, const wd_query *query) {
    *inputs = (Inputs){query_copy_for_inputs(query)};
    inputs->view = view_create(inputs->query);
}

void inputs_free(Inputs *inputs) {
    view_destroy(inputs->view);
    wd_query_destroy(inputs->query);
}

size_t inputs_bytes(const Inputs *inputs) {
    return view_bytes(inputs->view) + query_bytes(inputs->query);
}

wd_status inputs_refresh(Inputs *inputs, Budget *budget, InputChanges *changes) {
    Stamp since = inputs->cursor;
    inputs->cursor = 0;
    TRY(view_refresh(inputs->view, budget));
    inputs->cursor = inputs->view->refreshed;
    changes->is_reset = !view_reaches(inputs->view, since);
    if (changes->is_reset) return WD_OK;
    Diff diff = {0};
    diff_since(&diff, inputs->view, inputs->view, since);
    budget_note(budget, diff.visits);
    budget_note_roughly(budget, diff.slot_looks);
    vector_each (group, &diff.groups) {
        vector_each (run, &group->runs)
            entities_append(&changes->fresh, run_entities(*run), run->count);
    }
    // Where a budget runs out must not depend on hidden tables.
    if (inputs->query->is_restricted) entities_sort(&changes->fresh, budget);
    changes->lost = diff.removed;
    diff.removed = (Entities){0};
    diff_free(&diff);
    return WD_OK;
}

void input_changes_free(InputChanges *changes) {
    vector_free(&changes->lost);
    vector_free(&changes->fresh);
}
