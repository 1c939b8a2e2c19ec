// A short cut for ILC's FDEs, whose fields all have fixed sizes.
#ifndef RIGEL_BASE_TABLES_USUAL_FDE_H
#define RIGEL_BASE_TABLES_USUAL_FDE_H

#include "../errors.h"
#include "eh_pointer.h"

#include <rigel/gcinfo_image.h>

typedef struct __attribute__((packed)) usual_fde {
    uint32_t length;
    uint32_t cie_distance;
    int32_t code_start;
    int32_t code_size;
    uint8_t augmentation_size;
    int32_t lsda;
} usual_fde;

// Returns false unless the FDE is sound, has that layout and names this CIE.
HOT_INLINE bool read_usual_fde(const gcinfo_bytes *eh_frame, uint64_t address,
                               const gcinfo_cie *cie, gcinfo_fde *fde)
{
    const uint8_t encoding = DW_EH_PE_PCREL | DW_EH_PE_SDATA4;
    gcinfo_bytes rest = bytes_from(eh_frame, address).rest;
    if (rest.size < sizeof(usual_fde) || !cie->is_valid || !cie->has_augmentation_data ||
        cie->code_encoding != encoding || cie->lsda_encoding != encoding) {
        return false;
    }
    usual_fde fields;
    __builtin_memcpy(&fields, rest.data, sizeof fields);
    uint64_t size = sizeof fields.length + (uint64_t)fields.length;
    *fde = (gcinfo_fde){
        .address = address,
        .code_start = address + offsetof(usual_fde, code_start) + (uint64_t)fields.code_start,
        .code_size = (uint64_t)fields.code_size,
        .lsda = address + offsetof(usual_fde, lsda) + (uint64_t)fields.lsda,
        .instructions = {rest.data + sizeof fields, size - sizeof fields, address + sizeof fields},
    };
    return size >= sizeof fields && size <= rest.size && fields.length != UINT32_MAX &&
           address + offsetof(usual_fde, cie_distance) - fields.cie_distance == cie->address &&
           fields.augmentation_size == sizeof fields.lsda && fields.code_start != 0 &&
           fields.lsda != 0 && fde->code_size <= UINT64_MAX - fde->code_start;
}

// gcinfo_read_fde for one of an image's FDEs. `*cie` receives its CIE only if that is not the usual
// one, and `*used` points at whichever it is.
HOT_INLINE gcinfo_error read_image_fde(const gcinfo_image *image, uint64_t address, gcinfo_cie *cie,
                                       const gcinfo_cie **used, gcinfo_fde *fde)
{
    *used = &image->managed_cie;
    if (LIKELY(read_usual_fde(&image->unwind, address, *used, fde))) {
        return no_error();
    }
    *cie = image->managed_cie;
    *used = cie;
    return gcinfo_read_fde(&image->unwind, address, cie, fde);
}

#endif
