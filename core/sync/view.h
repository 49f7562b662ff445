// A view is a query's membership over time: what a difference needs to know of the past.
//
// If tables alone decide the query, the world's history says it all and the view keeps nothing.
// Otherwise the view keeps its members, and a bounded log of who entered, who left, whose join
// was touched and whose guarded component came into sight or went out of it. It does no work
// between refreshes, so a view that nobody reads costs only memory.
#pragma once

#include "core/sync/lead.h"
#include "core/sync/members.h"

enum { EVENTS_KEPT = 4096, VISITS_A_REFRESH = 200 }; // Of groups too.

typedef enum ViewEventKind {
    VIEW_ENTERED,
    VIEW_LEFT,
    VIEW_JOIN_TOUCHED, // Its `detail` is the join's place.
    VIEW_FLIPPED,      // Its `detail` is twice a guard's place, plus one if that was shown before.
} ViewEventKind;

typedef struct ViewEvent {
    uint64_t entity : 50, kind : 2, detail : 12;
    Stamp cursor; // Of the refresh that saw it.
} ViewEvent;

typedef struct View View;
typedef struct Ranking Ranking;

typedef struct ViewJoin {
    const QuerySlot *slot;
    View *view;    // Of the joined query.
    Stamp touched; // Of a cross join, which is the same for every member.
} ViewJoin;

struct View {
    wd_query *query;    // Outlives the view.
    Stamp refreshed;    // The cursor of the last refresh.
    Stamp oldest;       // The oldest cursor that it can answer for.
    Stamp last_changed; // No member was written, came or went after this cursor.
    bool is_joined;     // It is of a join's query.
    Members members;
    Map shown; // From a member to the GuardSet of the components that it shows, unless that is
               // none.
    VECTOR(ViewEvent) events;
    VECTOR(ViewJoin) joins;
    Ranking *ranking; // Chooses the members, if the query has an order.
    Lead lead;
    size_t passed_over;    // The lead's candidates that did not match, at the last search.
    size_t search_visits;  // That searching again would cost, if nothing has changed.
    uint64_t change_count; // The lead's, at the last refresh.
    bool is_small;         // Its members are a list, which is made anew at each refresh.
    bool sees_few;         // Its reader's `sees` had few candidates at the last search.
    bool is_searched; // That one went over all members, which was cheaper than looking for changes.
    Buffer anchors;   // Where the entities that the query names were at the last refresh.
};

View *view_create(wd_query *query);
void view_destroy(View *view);

// Brings the view up to the world's current cursor, which is then view->refreshed.
wd_status view_refresh(View *view, Budget *budget);

// Whether a difference since this cursor, an earlier view->refreshed, can still be told.
bool view_reaches(const View *view, Stamp cursor);

// The place of the first event after the cursor.
size_t view_events_after(const View *view, Stamp cursor);

static inline bool view_keeps_members(const View *view) {
    return view->ranking || query_tests_rows(view->query);
}

// How many members it had at the last refresh.
static inline size_t view_count(const View *view) {
    return view_keeps_members(view) ? members_count(&view->members) : query_count_rows(view->query);
}

size_t view_bytes(const View *view);
