// The sorted rows of a method table, whether the image has them or an index.
#ifndef RIGEL_BASE_TABLES_ROWS_H
#define RIGEL_BASE_TABLES_ROWS_H

#include "../bits.h"

#include <rigel/gcinfo_image.h>

static inline const uint8_t *row_at(const gcinfo_rows *rows, uint32_t position)
{
    RIGEL_ASSERT(position <= rows->count);
    return rows->data + (size_t)position * rows->stride;
}

static inline uint64_t row_start(const gcinfo_rows *rows, uint32_t position)
{
    RIGEL_ASSERT(position < rows->count);
    return rows->base + (uint64_t)(int32_t)load_u32(row_at(rows, position));
}

#endif
