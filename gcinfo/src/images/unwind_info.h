// Mach-O's __unwind_info: an index of pages, each a sorted list of functions and their encodings.
#ifndef GCINFO_IMAGES_UNWIND_INFO_H
#define GCINFO_IMAGES_UNWIND_INFO_H

#include "../../../base/byte_reader.h"

enum {
    UNWIND_INFO_VERSION = 1,
    UNWIND_HEADER_ENCODINGS = 4, // an offset, then a count
    UNWIND_HEADER_INDEX = 20,    // the same. The last row only marks the end of the code
    UNWIND_INDEX_ROW_SIZE = 12,  // function, page, first LSDA row
    UNWIND_INDEX_PAGE = 4,
    UNWIND_INDEX_LSDAS = 8,
    UNWIND_LSDA_ROW_SIZE = 8, // function, LSDA
    UNWIND_PAGE_REGULAR = 2,  // entries are a function and an encoding
    UNWIND_PAGE_COMPRESSED = 3,
    UNWIND_COMPRESSED_FUNCTION_BITS = 24, // above them, the number of an encoding
};

// An array in the section, known to lie inside it. Each item starts with a function's offset.
typedef struct unwind_list {
    const uint8_t *data;
    uint32_t count;
    uint32_t stride;
    uint32_t mask;
    uint32_t base;
} unwind_list;

typedef struct unwind_page {
    unwind_list entries;
    unwind_list encodings;
    unwind_list lsdas;
    uint32_t end; // of its last function
} unwind_page;

typedef struct unwind_entry {
    uint64_t address; // of the entry itself
    uint32_t start;   // these two count from the image's base
    uint32_t end;
    uint32_t encoding;
    bool is_damaged;
} unwind_entry;

static inline uint32_t unwind_field(const unwind_list *list, uint32_t position, uint32_t field)
{
    RIGEL_ASSERT(position < list->count && field + sizeof(uint32_t) <= list->stride);
    return load_u32(list->data + (size_t)position * list->stride + field);
}

static inline uint32_t unwind_function(const unwind_list *list, uint32_t position)
{
    return list->base + (unwind_field(list, position, 0) & list->mask);
}

#pragma GCC visibility push(hidden)

// Has no rows if it is damaged.
unwind_list gcinfo_open_unwind_index(const gcinfo_bytes *section);

// The last of `count` items that starts at or before `offset`, or else the first.
uint32_t gcinfo_search_unwind_list(const unwind_list *list, uint32_t count, uint32_t offset);

// `number` is not the index's last row. A damaged page has no entries.
unwind_page gcinfo_open_unwind_page(const gcinfo_bytes *section, const unwind_list *index,
                                    uint32_t number);

unwind_entry gcinfo_read_unwind_entry(const gcinfo_bytes *section, const unwind_page *page,
                                      uint32_t position);

// The offset of a function's LSDA, or zero.
uint32_t gcinfo_find_unwind_lsda(const unwind_page *page, uint32_t function);

#pragma GCC visibility pop

#endif
