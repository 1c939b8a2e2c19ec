// The reader of .eh_frame records, which the method table and the DWARF unwinder share.
#ifndef RIGEL_GCINFO_EH_FRAME_H
#define RIGEL_GCINFO_EH_FRAME_H

#include <rigel/gcinfo_base.h>

#ifdef __cplusplus
extern "C" {
#endif

// A Common Information Entry: what a group of functions shares.
typedef struct gcinfo_cie {
    uint64_t address;
    gcinfo_bytes instructions;
    uint32_t code_alignment;
    int32_t data_alignment;
    uint32_t return_column;
    uint8_t code_encoding; // DW_EH_PE_*
    uint8_t lsda_encoding;
    uint8_t has_augmentation_data;
    uint8_t has_personality; // C++ has one and ILC does not
    uint8_t is_signal_frame;
    uint8_t is_valid;
} gcinfo_cie;

// A Frame Description Entry: one function.
typedef struct gcinfo_fde {
    uint64_t address;
    uint64_t code_start;
    uint64_t code_size;
    uint64_t lsda; // ILC's method record, or zero
    gcinfo_bytes instructions;
} gcinfo_fde;

// Reads the FDE at `address` and its CIE. `*cie` is also an input: start with it zeroed, and it is
// parsed again only when an FDE names another.
gcinfo_error gcinfo_read_fde(const gcinfo_bytes *eh_frame, uint64_t address, gcinfo_cie *cie,
                             gcinfo_fde *fde);

// Sets `*address` to that of the first FDE at or after `*cursor`, or to zero at the end of the
// table, and moves `*cursor` past it. The cursor is an offset, and starts at zero.
gcinfo_error gcinfo_next_fde(const gcinfo_bytes *eh_frame, uint64_t *cursor, uint64_t *address);

#ifdef __cplusplus
}
#endif

#endif
