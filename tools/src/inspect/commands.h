// The commands of rigel-heap, and the parts of them that the summary shows too.
#ifndef TOOL_COMMANDS_H
#define TOOL_COMMANDS_H

#include "heap/dominators.h"
#include "heap/locks.h"
#include "inspect/inspector.h"

void show_summary(inspector *view);
void show_types(inspector *view);
void show_paths(inspector *view);
void show_object(inspector *view);
void show_locks(inspector *view);
void show_async(inspector *view);
void show_handles(inspector *view);
void verify_heap(inspector *view);
void export_heap(inspector *view);

// With a null tree, only counts and bytes. Returns the name of the largest type, or null.
const char *show_type_table(inspector *view, const dominator_tree *tree);
void show_deadlocks(inspector *view, const lock_table *table);

// Returns the number of findings, and sets `*checked` to that of references.
uint64_t show_damage_in_heap(inspector *view, uint64_t *checked);

// The object at or round the address that the user gave. Anything else ends the program.
uint32_t object_argument(inspector *view);

#endif
