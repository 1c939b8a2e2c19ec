// The objects of the workloads, as .NET would lay them out, and what each collector must provide.
//
//   start_collector(markers)   with that many marking threads in all
//   new_object(kind, length)   zeroed, with its type and length set
//   store(place, value)        a reference into any object
//   initialize(place, value)   the same, into the object that was allocated last
//   enter_frame(count), leave_frame(frame, count)
//   hold(frame, index, object) makes the object a root of that frame, and returns it
#ifndef RIGEL_BENCH_OBJECTS_H
#define RIGEL_BENCH_OBJECTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#ifdef BENCH_TYPE_IDS
typedef uint32_t type_word;
#else
typedef const void *type_word;
#endif

typedef enum kind {
    TREE,
    WIDE_TREE,
    ENTRY,
    STRING,
    DOUBLES,
    ENTRIES,
    KIND_COUNT,
} kind;

typedef struct tree {
    type_word type;
    struct tree *left;
    struct tree *right;
} tree;

typedef struct wide_tree {
    tree links;
    int32_t numbers[2];
} wide_tree;

typedef struct string {
    type_word type;
    uint32_t length;
    uint16_t characters[];
} string;

typedef struct entry {
    type_word type;
    string *name;
    struct entry *other;
    uint64_t key;
} entry;

typedef struct doubles {
    type_word type;
    uint32_t length;
    double values[];
} doubles;

typedef struct entries {
    type_word type;
    uint32_t length;
    entry *items[];
} entries;

// Without the word before the object, which only Rigel's objects have.
ALWAYS_INLINE size_t size_of(kind of, size_t length)
{
    switch (of) {
    case TREE:
        return sizeof(tree);
    case WIDE_TREE:
        return sizeof(wide_tree);
    case ENTRY:
        return sizeof(entry);
    case STRING:
        return offsetof(string, characters) + (length + 1) * sizeof(uint16_t);
    case DOUBLES:
        return sizeof(doubles) + length * sizeof(double);
    default:
        return sizeof(entries) + length * sizeof(void *);
    }
}

ALWAYS_INLINE bool has_references(kind of)
{
    return of != STRING && of != DOUBLES;
}

// The collector calls these around each pause.
void pause_starts(void);
void pause_ends(void);

#endif
