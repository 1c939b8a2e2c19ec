// Checks that every reference in the heap and its roots is to an object.
#ifndef TOOL_DAMAGE_H
#define TOOL_DAMAGE_H

#include "heap/snapshot.h"

typedef struct heap_damage {
    const char *check; // "walk", "reference", "root" or "handle"
    uint64_t address;  // of the object, the handle or the place in the heap; for a root, its value
    uint64_t value;    // the bad reference
    uint64_t offset;   // of that in the object
    uint32_t object;   // or NO_OBJECT
    const heap_root *root;
    const char *reason;
} heap_damage;

typedef void (*damage_visitor)(void *context, const heap_damage *found);

// Returns the number of references that it has checked.
uint64_t find_damage(snapshot *shot, damage_visitor visit, void *context);

// Why an address is no object: "points inside an object", for one.
const char *why_no_object(heap *objects, uint64_t address);

#endif
