// The format's constants. A *_BASE is the group size of a variable-length number.
#ifndef GCINFO_BLOB_ENCODING_H
#define GCINFO_BLOB_ENCODING_H

#include "../../../base/target.h"

enum {
    HEADER_FLAG_BITS = 10,
    SLIM_RETURN_KIND_BITS = 2,
    FAT_RETURN_KIND_BITS = 4,
    CODE_LENGTH_BASE = 8,
    PROLOG_SIZE_BASE = 5,
    EPILOG_SIZE_BASE = 3,
    HEADER_SLOT_BASE = 6,
    EDIT_AND_CONTINUE_BASE = 4,
    OUTGOING_AREA_BASE = 3,
    X64_FRAME_REGISTER_BASE = 3,
    ARM64_FRAME_REGISTER_BASE = 2,
    X64_COUNT_BASE = 2, // of safepoints and of registers
    ARM64_COUNT_BASE = 3,
    RANGE_COUNT_BASE = 1,
    RANGE_BASE = 6,

    STACK_SLOT_COUNT_BASE = 2,
    UNTRACKED_COUNT_BASE = 1,
    REGISTER_BASE = 3,
    REGISTER_DELTA_BASE = 2,
    STACK_SLOT_BASE = 6,
    STACK_SLOT_DELTA_BASE = 4,
    SLOT_KIND_BITS = 2,
    SLOT_FLAG_BITS = 2,

    POINTER_WIDTH_BASE = 3,
    DEAD_RUN_BASE = 4,
    LIVE_RUN_BASE = 2,
    CHUNK_OFFSET_BITS = 6,
    CHUNK_LENGTH = 1 << CHUNK_OFFSET_BITS,

    STACK_UNIT = 8,
    ARM64_INSTRUCTION_SHIFT = 2,
};

// .NET 8 and 9 share one bit layout, 10 and 11 another.
static inline bool has_old_layout(gcinfo_target target)
{
    return target.version < GCINFO_NET10;
}

// Stored code offsets count units of 1 << code_unit_shift() bytes.
static inline uint32_t code_unit_shift(gcinfo_target target)
{
    return is_arm64(target) && !has_old_layout(target) ? ARM64_INSTRUCTION_SHIFT : 0;
}

// The old layout records a call at its last byte, not at its return address.
static inline uint32_t call_bias(gcinfo_target target)
{
    return has_old_layout(target) ? 1 : 0;
}

#endif
