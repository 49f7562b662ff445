// Sorts the rows of a difference into groups, by the slots that they bring. diff.c says which rows.
#pragma once

#include "core/sync/diff.h"

// What a view's events since the cursor say of one entity. Joins past the last bit share it.
enum { CROSSED = 1, WAS_MEMBER = 2, FIRST_JOIN_BIT = 2 };
#define ALL_JOINS (UINT64_MAX << FIRST_JOIN_BIT)

static inline uint64_t join_bit(size_t join) {
    return (uint64_t)1 << MIN(join + FIRST_JOIN_BIT, 63);
}

typedef struct Builder {
    Diff *diff;
    wd_query *query;
    const wd_world *world;
    Stamp cursor;                    // Zero for the whole.
    uint64_t joins;                  // Touched for everyone.
    DiffGroup *recent;               // That the last row went to.
    const Map *shown, *shown_before; // Of the view, and of the one that the cursor is from.
    // From an entity to the guards that have flipped since the cursor, and above those the ones of
    // them that it showed then.
    Map flips;
    // The rest is of the row that is being added.
    GuardSet shows, showed, flipped;
    size_t slot_count;
    DiffSlot slots[MAX_COMPONENTS];
} Builder;

void builder_start(Builder *builder, Diff *diff, const View *view, Stamp cursor);

// Tells what there is to tell of an entity that matches now.
void builder_add_entity(Builder *builder, wd_entity entity, bool was_member, uint64_t joins);

// Adds the members whose values were written, but for those that the caller has dealt with: all
// that have moved, if `any_moved`, and all in `told`. `members` is NULL if every row is one.
void builder_add_written_rows(Builder *builder, bool any_moved, const Map *members,
                              const Map *told);

// Every row of a table, as added.
void builder_add_table(Builder *builder, const Table *table);

// Most members of a region have stayed in it, and in their table. Without joins or lifecycle terms
// their marks alone say what they bring, so they are dealt with a block at a time too.
typedef struct Stayers {
    const Table *table;
    uint32_t rows[BLOCK_ROWS];
    size_t count;
} Stayers;

// Adds those that were written, and empties the block.
void builder_add_stayers(Builder *builder, Stayers *stayers);
