// Brings what a look-up will read into the processor's cache, while other work goes on. Each step
// reads what the one before has fetched, so some work should lie between them. They need an index.
#ifndef RIGEL_BASE_TABLES_LOOK_AHEAD_H
#define RIGEL_BASE_TABLES_LOOK_AHEAD_H

#include "../byte_reader.h"
#include "rows.h"

// Where the bucket of an address lies, or null. That is the first thing to fetch.
HOT_INLINE const uint32_t *find_bucket(const gcinfo_image *image, uint64_t address)
{
    if (!image->buckets || image->rows.count == 0 || !bytes_contain(&image->code, address)) {
        return NULL;
    }
    return &image->buckets[(address - image->code.address) >> image->bucket_shift];
}

HOT_INLINE void fetch_rows(const gcinfo_image *image, const uint32_t *bucket)
{
    if (bucket) {
        __builtin_prefetch(row_at(&image->rows, bucket[0]));
        __builtin_prefetch(row_at(&image->rows, bucket[1]));
    }
}

// In every format, a row's last word leads to its record. A bucket's records lie side by side.
HOT_INLINE void fetch_records(const gcinfo_image *image, const uint32_t *bucket)
{
    enum {
        LINE = 64
    };
    if (bucket) {
        const uint8_t *word = row_at(&image->rows, bucket[0] + 1) - sizeof(int32_t);
        uint64_t record = image->rows.base + (uint64_t)(int32_t)load_u32(word);
        uintptr_t place = (uintptr_t)image->unwind.data + (record - image->unwind.address);
        __builtin_prefetch((const void *)place);
        __builtin_prefetch((const void *)(place + LINE));
        __builtin_prefetch((const void *)(place + 2 * (uintptr_t)LINE));
    }
}

#endif
