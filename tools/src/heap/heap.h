// The objects of a process. Each has a number, in address order, by which the analyses know it.
#ifndef TOOL_HEAP_H
#define TOOL_HEAP_H

#include "heap/layout.h"
#include "heap/types.h"

#define NO_OBJECT UINT32_MAX

enum {
    WORDS_PER_GROUP = 64
};

// Which of 64 words start an object, and the number of the first that does.
typedef struct __attribute__((packed, aligned(4))) start_group {
    uint64_t starts;
    uint32_t first;
} start_group;

// A region of the core that has objects in it.
typedef struct heap_area {
    gcinfo_bytes bytes;
    start_group *groups;
} heap_area;

// Where a run's objects could not be followed.
typedef struct heap_break {
    uint64_t address;
    uint64_t bytes_lost;
    const char *reason;
} heap_break;

typedef struct number_range {
    uint32_t first;
    uint32_t end;
} number_range;

typedef struct heap {
    const process *target;
    heap_layout layout;
    type_table types;
    // Of all objects but free and frozen ones.
    uint64_t count;
    uint64_t bytes;
    uint64_t free_bytes;
    VECTOR(heap_break) breaks;

    // The index, which is empty unless it was asked for.
    address_list addresses;
    VECTOR(number_range) frozen;
    VECTOR(heap_area) areas;
    heap_area recent_area;
} heap;

typedef VECTOR(uint32_t) object_list;

typedef struct heap_object {
    uint64_t address;
    const uint8_t *data; // all of it is there, up to the next object's header
    heap_type *type;
    uint32_t length; // of an array or a string, or zero
} heap_object;

// Finds the collector, and counts the objects of each type. With `wants_index` it numbers them too.
// What cannot be read is reported. If no reader knows the collector, the heap is empty.
void heap_read(heap *objects, const process *target, const runtime_thread_list *threads,
               bool wants_index);
void heap_free(heap *objects);

// Makes `recent_area` the one that holds the address. Returns false if none does.
bool heap_find_area(heap *objects, uint64_t address);

static inline uint32_t heap_object_count(const heap *objects)
{
    return (uint32_t)objects->addresses.count;
}

static inline uint32_t count_bits(uint64_t bits)
{
    // The builtin is a call unless the compiler may assume a recent x64.
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return (uint32_t)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

// The number of the object that starts at an address, or NO_OBJECT.
static inline uint32_t heap_find(heap *objects, uint64_t address)
{
    const heap_area *area = &objects->recent_area;
    if (address == 0 || address % WORD_SIZE != 0 ||
        (!bytes_contain(area->bytes, address) && !heap_find_area(objects, address))) {
        return NO_OBJECT;
    }
    uint64_t word = (address - area->bytes.address) / WORD_SIZE;
    start_group group = area->groups[word / WORDS_PER_GROUP];
    uint64_t bit = (uint64_t)1 << word % WORDS_PER_GROUP;
    return group.starts & bit ? group.first + count_bits(group.starts & (bit - 1)) : NO_OBJECT;
}

// The same for an address anywhere in the object, or just past it.
uint32_t heap_find_containing(heap *objects, uint64_t address);

static inline uint64_t load_word(const uint8_t *data)
{
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return word;
}

static inline heap_object heap_object_at(heap *objects, uint32_t number)
{
    uint64_t address = objects->addresses.items[number];
    if (!bytes_contain(objects->recent_area.bytes, address)) {
        heap_find_area(objects, address);
    }
    const uint8_t *data =
        objects->recent_area.bytes.data + (address - objects->recent_area.bytes.address);
    heap_type *type = type_from_word(&objects->types, load_word(data));
    return (heap_object){address, data, type,
                         type->component_size ? (uint32_t)load_word(data + LENGTH_OFFSET) : 0};
}

static inline const char *heap_type_name(heap *objects, uint32_t number)
{
    return type_name(&objects->types, heap_object_at(objects, number).type);
}

// Whether a value is neither null nor an object, nor in a part of the heap that could not be read.
bool heap_is_bad_reference(heap *objects, uint64_t value);

bool heap_is_frozen(const heap *objects, uint32_t number);

static inline uint64_t heap_object_size(heap_object object)
{
    return object_size(object.type, object.length);
}

// The number of its fields and elements that are references, null or not.
static inline uint64_t reference_count(heap_object object)
{
    return (uint64_t)object.type->reference_count *
           (object.type->component_size ? object.length : 1);
}

static inline uint64_t reference_offset(heap_object object, uint64_t position)
{
    const heap_type *type = object.type;
    if (!type->component_size) {
        return type->references[position];
    }
    if (type->reference_count == 1) { // which saves the division
        return type->references[0] + position * type->component_size;
    }
    return type->references[position % type->reference_count] +
           position / type->reference_count * type->component_size;
}

static inline uint64_t reference_at(heap_object object, uint64_t position)
{
    return load_word(object.data + reference_offset(object, position));
}

// A field of the runtime's own classes. Zero if the object is too small to have it.
static inline uint64_t object_field(heap_object object, uint64_t offset, size_t size)
{
    return bytes_number((gcinfo_bytes){object.data, heap_object_size(object) - WORD_SIZE, 0},
                        offset, size);
}

// A string's first characters in UTF-8, followed by "..." if it has more.
const char *string_text(heap_object string, uint32_t most_characters);

#endif
