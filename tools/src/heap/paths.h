// Shortest paths from the roots, by a breadth-first search.
#ifndef TOOL_PATHS_H
#define TOOL_PATHS_H

#include "heap/snapshot.h"

typedef struct path_tree {
    // By object: the one before it, itself if a root holds it, and NO_OBJECT if it was not reached.
    uint32_t *previous;
    uint32_t *reached; // the objects, nearest first
    uint32_t reached_count;
    address_map roots; // by object: the position, from 1, of the first root that holds it
} path_tree;

typedef struct root_path {
    const heap_root *root;
    object_list objects; // from the root's own
} root_path;

// How a path starts: at the object of a root, and for a static field with the field's value.
typedef struct path_start {
    uint32_t object;
    uint32_t value; // or NO_OBJECT
} path_start;

typedef VECTOR(path_start) path_start_list;

// Finds no path with one of the few starts in `avoided`, which may be null. The search ends at
// `goal`, unless that is NO_OBJECT.
void find_paths(snapshot *shot, const path_start_list *avoided, uint32_t goal, path_tree *tree);
void path_tree_free(path_tree *tree);

// Replaces `found` with the path to an object that was reached.
void path_to(const snapshot *shot, const path_tree *tree, uint32_t object, root_path *found);

// Objects whose paths are alike: from the same static field, method or kind of handle, and through
// the same types, however often those repeat.
typedef struct path_group {
    uint32_t nearest;
    uint64_t count;
    uint64_t bytes;
} path_group;

typedef VECTOR(path_group) path_group_list;

// Groups the reached objects for whose type's number `is_wanted` holds, most bytes first.
void group_paths(snapshot *shot, const path_tree *tree, const bool *is_wanted,
                 path_group_list *groups);

#endif
