#include "core/sync/ranking.h"

// The index in which a reverse join's links are watched, if its relation still exists.
static Links *watched_links(const wd_query *query, const QuerySlot *slot) {
    vector_each (known, &query->schemas) {
        if (!slot->reverse || known->component != slot->component) continue;
        Component *relation = &query->world->components.items[slot->component];
        return relation->schema == known->schema ? &relation->links : NULL;
    }
    return NULL;
}

View *view_create(wd_query *query) {
    View *view = memory_zeroed(1, sizeof *view);
    view->query = query;
    query->streamed = true;
    vector_each (slot, &query->slots) {
        if (!slot->joined) continue;
        vector_push(&view->joins, (ViewJoin){slot, view_create(slot->joined)});
        vector_last(&view->joins).view->is_joined = true;
        Links *links = watched_links(query, slot);
        if (links) links->watchers++;
    }
    if (query->order) view->ranking = ranking_create(query);
    return view;
}

void view_destroy(View *view) {
    vector_each (join, &view->joins) {
        Links *links = watched_links(view->query, join->slot);
        if (links) links->watchers--;
        view_destroy(join->view);
    }
    ranking_destroy(view->ranking);
    vector_free(&view->joins);
    vector_free(&view->events);
    members_free(&view->members);
    map_free(&view->shown);
    buffer_free(&view->anchors);
    free(view);
}

bool view_reaches(const View *view, Stamp cursor) {
    const wd_query *query = view->query;
    const wd_world *world = query->world;
    if (!history_reaches(&world->history, cursor) || cursor < view->oldest) return false;
    // A dropped component is gone from the history's tables too, and these two would miss it.
    if ((query->star || query->exclusive) && cursor < world->migrated) return false;
    vector_each (known, &query->schemas) {
        if (cursor < world->components.items[known->component].defined) return false;
    }
    return true;
}

size_t view_events_after(const View *view, Stamp cursor) {
    size_t first = view->events.count;
    while (first && view->events.items[first - 1].cursor > cursor) first--;
    return first;
}

size_t view_bytes(const View *view) {
    size_t bytes = sizeof *view + members_bytes(&view->members) +
                   view->events.capacity * sizeof(ViewEvent) +
                   view->shown.capacity * sizeof(MapEntry);
    if (view->ranking) bytes += ranking_bytes(view->ranking);
    vector_each (join, &view->joins) bytes += view_bytes(join->view);
    return bytes;
}
