// Size classes: the sizes of slot to which requests are rounded up. Rounding, with what is left
// over at the end of a span, wastes at most an eighth of the memory.
//
// Up to RGC_LARGEST_INLINE_SLOT every multiple of a granule is a class. Above that, a class is the
// largest slot of which a whole number fill a span, so nothing is left over but a few granules.
#ifndef RIGEL_GC_CLASSES_H
#define RIGEL_GC_CLASSES_H

#include "block.h"

#pragma GCC visibility push(hidden)

enum {
    // Threads have buffers for these. Larger objects are taken one by one, under the lock.
    RGC_LARGEST_BUFFERED_SLOT = RGC_BLOCK_SIZE / 8,
    RGC_SPAN_CLASS_COUNT = 46,
    // The last class is for any object that has a span to itself.
    RGC_CLASS_COUNT = RGC_BUFFERED_CLASS_COUNT + RGC_SPAN_CLASS_COUNT + 1,
    // A block's count of slots keeps this many bits after its highest: eight classes to a doubling.
    RGC_COUNT_PRECISION = 3,
};

typedef struct rgc_size_class {
    size_t number;
    size_t slot_size;
    size_t blocks; // in a span
} rgc_size_class;

// The number of the class for a slot of at most RGC_LARGEST_BUFFERED_SLOT.
HOT_INLINE size_t rgc_buffered_class(size_t slot_size)
{
    if (slot_size <= RGC_LARGEST_INLINE_SLOT) {
        return slot_size / RGC_GRANULE;
    }
    uint32_t count = RGC_BLOCK_SIZE / (uint32_t)slot_size;
    unsigned halvings = rgc_log2(count) - RGC_COUNT_PRECISION;
    size_t steps = (count >> halvings) - (1 << RGC_COUNT_PRECISION);
    return RGC_BUFFERED_CLASS_COUNT - 1 - (halvings << RGC_COUNT_PRECISION) - steps;
}

rgc_size_class rgc_class_of(size_t slot_size);

// The class of an object that shares its span with no other.
HOT_INLINE rgc_size_class rgc_class_of_one(size_t slot_size)
{
    size_t size = rgc_round_up(slot_size, RGC_BLOCK_SIZE);
    return (rgc_size_class){RGC_CLASS_COUNT - 1, size, size / RGC_BLOCK_SIZE};
}

#pragma GCC visibility pop

#endif
