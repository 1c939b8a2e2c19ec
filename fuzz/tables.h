// The input of the `tables` target: a kind, a target, a base address, the address and size of each
// part, and then the parts' bytes.
#ifndef RIGEL_FUZZ_TABLES_H
#define RIGEL_FUZZ_TABLES_H

enum tables_kind {
    TABLES_ELF,
    TABLES_PE,
    TABLES_MACHO_IMAGE,
    TABLES_MACHO_OBJECT,
    // One function, whose code and unwind record are all there is. The base is its unwind word, and
    // above that its unwind kind, whether it is managed, and where in the part its record starts.
    TABLES_FUNCTION,
    TABLES_KINDS,
};

enum tables_part {
    PART_SEARCH, // .eh_frame_hdr, .pdata, __unwind_info or __compact_unwind
    PART_RECORDS,
    PART_CODE,
    PART_UNWIND,
    PART_COUNT,
};

enum {
    BASE_KIND_SHIFT = 32,
    BASE_MANAGED_SHIFT = 34,
    BASE_RECORD_SHIFT = 40,
};

#endif
