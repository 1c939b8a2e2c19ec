// An object dominates another if every path from the roots to that one goes through it. It retains
// what it dominates: all of that would be collected if it were.
#ifndef TOOL_DOMINATORS_H
#define TOOL_DOMINATORS_H

#include "heap/snapshot.h"

// Reachable objects are vertices, numbered from 1 so that each comes after its dominator. Vertex 0
// stands for all the roots.
typedef struct dominator_tree {
    uint32_t count;
    uint32_t *vertex_of; // by object; zero for one that is not reachable
    // By vertex.
    uint32_t *object_of;
    uint32_t *dominator;        // the nearest
    uint64_t *retained;         // bytes, with its own unless it is frozen
    uint64_t reachable_objects; // without frozen ones
} dominator_tree;

void find_dominators(snapshot *shot, dominator_tree *tree);
void dominator_tree_free(dominator_tree *tree);

typedef struct type_totals {
    uint64_t reachable_count;
    uint64_t retained_bytes; // what lies under several of the objects counts once
} type_totals;

// Adds each object to the row that `row_of` gives for its type's number.
void total_by_type(snapshot *shot, const dominator_tree *tree, const uint32_t *row_of,
                   type_totals *rows);

#endif
