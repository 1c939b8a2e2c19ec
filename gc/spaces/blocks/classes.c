#include "classes.h"

typedef struct span_shape {
    uint8_t blocks;
    uint8_t slots;
} span_shape;

// By rising size of slot. Each is at most 8/7 of the one before, in as short a span as allows that.
// The last is for an array of 256 KiB with its header, which is common. Past it, a span for one
// object wastes less than an eighth.
static const span_shape span_shapes[] = {
    {2, 15}, {1, 7},  {2, 13}, {1, 6},  {2, 11}, {1, 5},  {2, 9}, {1, 4}, {3, 11}, {2, 7},
    {3, 10}, {1, 3},  {3, 8},  {2, 5},  {4, 9},  {1, 2},  {5, 9}, {3, 5}, {2, 3},  {3, 4},
    {4, 5},  {7, 8},  {1, 1},  {8, 7},  {5, 4},  {4, 3},  {3, 2}, {5, 3}, {7, 4},  {2, 1},
    {9, 4},  {5, 2},  {8, 3},  {3, 1},  {10, 3}, {7, 2},  {4, 1}, {9, 2}, {5, 1},  {11, 2},
    {6, 1},  {13, 2}, {7, 1},  {15, 2}, {8, 1},  {17, 2},
};
_Static_assert(sizeof span_shapes == RGC_SPAN_CLASS_COUNT * sizeof(span_shape),
               "each shape has a class");

static size_t slot_that_fills(uint32_t blocks, uint32_t slots)
{
    uint32_t size = blocks * RGC_BLOCK_SIZE / slots;
    return size - size % RGC_GRANULE;
}

rgc_size_class rgc_class_of(size_t slot_size)
{
    if (slot_size <= RGC_LARGEST_INLINE_SLOT) {
        return (rgc_size_class){rgc_buffered_class(slot_size), slot_size, 1};
    }
    if (slot_size <= RGC_LARGEST_BUFFERED_SLOT) {
        uint32_t count = RGC_BLOCK_SIZE / (uint32_t)slot_size;
        unsigned halvings = rgc_log2(count) - RGC_COUNT_PRECISION;
        size_t size = slot_that_fills(1, count >> halvings << halvings);
        return (rgc_size_class){rgc_buffered_class(slot_size), size, 1};
    }
    for (size_t index = 0; index < RGC_SPAN_CLASS_COUNT; index++) {
        span_shape shape = span_shapes[index];
        size_t size = slot_that_fills(shape.blocks, shape.slots);
        if (slot_size <= size) {
            return (rgc_size_class){RGC_BUFFERED_CLASS_COUNT + index, size, shape.blocks};
        }
    }
    return rgc_class_of_one(slot_size);
}
