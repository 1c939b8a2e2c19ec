// All that is read from a core, for either command.
#ifndef TOOL_SNAPSHOT_H
#define TOOL_SNAPSHOT_H

#include "heap/heap.h"
#include "process/threads.h"

typedef enum root_kind {
    ROOT_STATIC,
    ROOT_THREAD_STATIC,
    ROOT_STACK,
    ROOT_HANDLE,
    ROOT_FINALIZER_QUEUE,
} root_kind;

// A class's static references, and a thread's, lie in an object. That object is the root.
typedef struct heap_root {
    root_kind kind;
    uint32_t object; // NO_OBJECT if the value is none, which is damage
    uint64_t value;
    union {
        uint64_t cell; // of a static root: the variable that points to the object, in the file
        const heap_handle *handle;
        const stack_root *on_stack;
    };
    const thread *owner;       // of a thread-static or stack root
    const thread_frame *frame; // of a stack root, unless it is outside any
} heap_root;

// A dependent handle is an edge from one object to another.
typedef struct dependent_edge {
    uint32_t from;
    uint32_t to;
} dependent_edge;

typedef struct snapshot {
    process target;
    thread_list threads;
    heap objects;
    VECTOR(heap_root) roots;           // in the order of their kinds
    VECTOR(dependent_edge) dependents; // sorted
} snapshot;

// With `counts_only`, objects are not numbered, and threads and roots not read.
void snapshot_open(snapshot *shot, program *app, const char *core_path, bool counts_only);
void snapshot_close(snapshot *shot);

// Why the heap is empty, if no reader knows its collector; otherwise null.
const char *snapshot_heap_fault(const snapshot *shot);

// The object that a stack root keeps alive, or NO_OBJECT.
uint32_t object_of_stack_root(heap *objects, const stack_root *root);

// Whether GCInfo says that it holds an object, and it does not.
bool is_bad_stack_root(heap *objects, const stack_root *root);

// The text of an exception's message, or null.
const char *exception_message(heap *objects, uint32_t exception);

// --- Edges: an object's references, and then what dependent handles keep alive for it

typedef struct edge_list {
    heap_object object;
    uint64_t references;
    uint64_t count;
    const dependent_edge *dependents;
} edge_list;

void add_dependent_edges(const snapshot *shot, uint32_t number, edge_list *edges);

static inline edge_list edges_of(snapshot *shot, uint32_t number)
{
    edge_list edges = {.object = heap_object_at(&shot->objects, number)};
    edges.count = edges.references = reference_count(edges.object);
    if (shot->dependents.count > 0) {
        add_dependent_edges(shot, number, &edges);
    }
    return edges;
}

// NO_OBJECT for a null or bad reference.
static inline uint32_t edge_target(snapshot *shot, const edge_list *edges, uint64_t position)
{
    return position < edges->references
               ? heap_find(&shot->objects, reference_at(edges->object, position))
               : edges->dependents[position - edges->references].to;
}

// The position of the first edge to an object, or else their count.
static inline uint64_t find_edge(snapshot *shot, const edge_list *edges, uint32_t target)
{
    uint64_t address = shot->objects.addresses.items[target];
    uint64_t position = 0;
    while (position < edges->references && reference_at(edges->object, position) != address) {
        position++;
    }
    while (position < edges->count && edge_target(shot, edges, position) != target) {
        position++;
    }
    return position;
}

#endif
