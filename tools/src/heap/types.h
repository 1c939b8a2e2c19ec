// The types of objects, from their method tables: sizes, references and names.
#ifndef TOOL_TYPES_H
#define TOOL_TYPES_H

#include "process/process.h"

enum {
    TYPE_CACHE_BITS = 12,
    LENGTH_OFFSET = 8, // in an array or a string
    STRING_TEXT_OFFSET = 12,
};

// The runtime's numbers for what a type is. Those between these are the other primitive types.
typedef enum element_type {
    ELEMENT_BOOLEAN = 0x02,
    ELEMENT_CHAR = 0x03,
    ELEMENT_SBYTE = 0x04,
    ELEMENT_UINTPTR = 0x0d,
    ELEMENT_SINGLE = 0x0e,
    ELEMENT_DOUBLE = 0x0f,
    ELEMENT_ARRAY = 0x17, // of any rank
    ELEMENT_VECTOR = 0x18,
    ELEMENT_POINTER = 0x1a,
} element_type;

typedef struct heap_type {
    uint64_t address;
    uint32_t base_size;      // with the header, which lies in the word before the object
    uint32_t component_size; // of an array's element or a string's character, or zero
    // Where its references lie in it. For an array, those of its first element.
    uint32_t reference_count;
    const uint32_t *references;
    uint32_t number;  // its position in the table
    uint8_t element;  // an element_type
    bool is_free;     // it is the collector's, for filling holes
    uint64_t related; // the method table of its base type, or of an array's element
    const char *name; // null until it is asked for
    // Of the objects in the heap, without frozen ones.
    uint64_t count;
    uint64_t bytes;
} heap_type;

// Starts zeroed, but for the process.
typedef struct type_table {
    const process *target;
    VECTOR(heap_type *) all;
    address_map numbers;
    uint64_t references_read;
    heap_type *cache[1 << TYPE_CACHE_BITS];
} type_table;

heap_type *read_type(type_table *types, uint64_t address);

// The type of an object with this first word, or null if that is no method table.
static inline heap_type *type_from_word(type_table *types, uint64_t word)
{
    uint64_t address = word & ~(uint64_t)(WORD_SIZE - 1); // the collector marks in the low bits
    heap_type *cached = types->cache[hash_bits(address, TYPE_CACHE_BITS)];
    return cached && cached->address == address ? cached : read_type(types, address);
}

static inline uint64_t object_size(const heap_type *type, uint32_t length)
{
    uint64_t size = type->base_size + (uint64_t)type->component_size * length;
    return (size + WORD_SIZE - 1) & ~(uint64_t)(WORD_SIZE - 1);
}

static inline bool is_array(const heap_type *type)
{
    return type->element == ELEMENT_ARRAY || type->element == ELEMENT_VECTOR;
}

static inline bool is_string(const heap_type *type)
{
    return type->component_size > 0 && !is_array(type);
}

// An array's elements start where an empty one would end.
static inline uint32_t first_element_offset(const heap_type *type)
{
    return type->base_size - WORD_SIZE;
}

// The element_type of any method table, such as that of an array's element.
uint8_t element_type_at(const process *target, uint64_t address);

// As in C#, with its namespace: System.Collections.Generic.List<System.String>.
const char *type_name(type_table *types, heap_type *type);

// What its symbol and the DWARF call it, or null.
const char *type_symbol_name(const type_table *types, const heap_type *type);

void type_table_free(type_table *types);

#endif
