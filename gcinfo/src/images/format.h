// What the method table needs from a container's unwind tables.
#ifndef GCINFO_IMAGES_FORMAT_H
#define GCINFO_IMAGES_FORMAT_H

#include "../../../base/byte_reader.h"
#include "../../../base/errors.h"
#include "../../../base/tables/rows.h"
#include "../../../base/target.h"

// A row of an index that we build. It has the shape of a row of .eh_frame_hdr.
typedef struct index_row {
    int32_t start;
    int32_t unwind_record;
} index_row;

struct gcinfo_format {
    gcinfo_error (*read_row)(const gcinfo_image *image, const uint8_t *row,
                             gcinfo_function *function);
    // Only for a format whose images may lack sorted rows: reads the functions one by one, in any
    // order. It sets `function->unwind_record` to zero when there is no more to read. `*cursor`
    // starts at zero.
    gcinfo_error (*read_next)(const gcinfo_image *image, uint64_t *cursor,
                              gcinfo_function *function);
    // Only for a format with a search table of another shape: reads the last function that starts
    // at or before the address.
    gcinfo_error (*search)(const gcinfo_image *image, uint64_t address, gcinfo_function *function);
};

// Mach-O has FDEs too, and reads them as ELF does.
#pragma GCC visibility push(hidden)
gcinfo_error gcinfo_read_dwarf_function(const gcinfo_image *image, uint64_t fde_address,
                                        gcinfo_function *function);
gcinfo_error gcinfo_check_dwarf_link(gcinfo_image *image);
#pragma GCC visibility pop

#endif
