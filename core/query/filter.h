// A query's filters: logic over components and tests.
//
// They are trees, kept in postfix order, so that a parser can add operands before it knows what
// joins them. A row must pass every tree.
#pragma once

#include "core/query/test.h"

enum { MAX_FILTER_DEPTH = 64, MAX_FILTER_NODES = 2 * WD_MAX_TERMS };

typedef enum NodeKind {
    NODE_HAS = WD_HAS,
    NODE_ALL = WD_ALL,
    NODE_ANY = WD_ANY,
    NODE_NONE = WD_NONE,
    NODE_XOR = WD_XOR,
    NODE_TEST,
} NodeKind;

typedef struct FilterNode {
    NodeKind kind;
    uint32_t argument; // A component, or a place in the query's tests.
    uint32_t span;     // Nodes in its tree, which ends with it.
} FilterNode;

// Each root among `count` nodes that end before `end`, last first.
#define filter_each(node, end, count)                                                              \
    for (const FilterNode *after_ = (end), *first_ = after_ - (count), *node;                      \
         after_ > first_ && (node = after_ - 1); after_ -= node->span)

#define filter_each_operand(operand, node) filter_each (operand, node, (node)->span - 1)

// Adds a tree of one node, for a predicate without logic.
wd_status filter_push(wd_query *query, const wd_predicate *leaf);
// Makes the last `count` trees the operands of one.
wd_status filter_combine(wd_query *query, wd_logic logic, size_t count);
// If the last tree is a test alone, takes it out of the filters and makes it a term of the query.
void filter_lift(wd_query *query);
wd_status filter_check_room(wd_query *query, size_t nodes);
// These two add a whole tree.
wd_status filter_add(wd_query *query, const wd_filter *filter);
wd_status filter_add_predicate(wd_query *query, const wd_predicate *predicate);

// False only if no row of the trial's table can pass.
bool filters_allow_table(Trial trial);
bool filters_hold(Trial *trial);
