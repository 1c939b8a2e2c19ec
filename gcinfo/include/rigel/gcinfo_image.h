// The method table: from an address in an image to its method, funclet, blob and unwind record.
//
// An image is set up once and only read afterwards, so threads may share it. It keeps pointers to
// the bytes and the index memory that it was given.
#ifndef RIGEL_GCINFO_IMAGE_H
#define RIGEL_GCINFO_IMAGE_H

#include <rigel/gcinfo.h>
#include <rigel/gcinfo_eh_frame.h>

#ifdef __cplusplus
extern "C" {
#endif

// --- The module header, which says which GCInfo version an image has

typedef struct gcinfo_module {
    uint64_t address;
    uint16_t major; // the ReadyToRun version
    uint16_t minor;
    uint16_t section_count;
    uint8_t section_size;
    uint8_t gcinfo_version;
} gcinfo_module;

enum {
    GCINFO_MODULE_HEADER_SIZE = 16
};

// Reads the ReadyToRun header (the symbol __ReadyToRunHeader) at the start of `bytes`. On
// GCINFO_UNKNOWN_VERSION, `major` and `minor` are still set.
gcinfo_error gcinfo_read_module(gcinfo_bytes bytes, gcinfo_module *module);

// The same for the first such header anywhere in `bytes`.
gcinfo_error gcinfo_find_module(gcinfo_bytes bytes, gcinfo_module *module);

// The same for a header in this process. A null `header` is GCINFO_NO_MODULE_HEADER.
gcinfo_error gcinfo_read_loaded_module(const void *header, gcinfo_module *module);

// The header lists the module's sections by number. A collector needs these two.
enum {
    GCINFO_SECTION_GC_STATICS = 201,
    GCINFO_SECTION_FROZEN_OBJECTS = 206,
};

typedef struct gcinfo_section {
    uint64_t address;
    uint64_t size;
} gcinfo_section;

// Returns the pointer that lies at `address`, as it is after relocation.
typedef uint64_t (*gcinfo_pointer_reader)(void *context, uint64_t address);

// Finds a section of the module whose header starts `bytes`, or sets `*section` to zeros if it has
// none with that number. `read_pointer` may be null if the bytes have been relocated.
gcinfo_error gcinfo_find_section(gcinfo_bytes bytes, uint32_t id,
                                 gcinfo_pointer_reader read_pointer, void *context,
                                 gcinfo_section *section);

// The same for a header in this process, where the section's address is a pointer.
gcinfo_error gcinfo_find_loaded_section(const void *header, uint32_t id, gcinfo_section *section);

// --- Functions

enum {
    GCINFO_METHOD_HAS_EH_INFO = 0x04,
    GCINFO_METHOD_REVERSE_PINVOKE = 0x08,
    GCINFO_METHOD_HAS_ASSOCIATED_DATA = 0x10,
};

// What describes a function's frame, and so what `unwind_record` is the address of.
typedef enum gcinfo_unwind_kind {
    GCINFO_UNWIND_FDE,     // a DWARF FDE in `image->unwind`
    GCINFO_UNWIND_WINDOWS, // x64 UNWIND_INFO or an arm64 .xdata record in `image->unwind`
    GCINFO_UNWIND_PACKED,  // a row of arm64 .pdata, whose packed unwind data is `unwind_word`
    GCINFO_UNWIND_COMPACT, // a Mach-O table entry, whose compact encoding is `unwind_word`
} gcinfo_unwind_kind;

// A stretch of code with one unwind record: a method's main body, a funclet or a native function.
typedef struct gcinfo_function {
    uint64_t start;
    uint64_t size;
    uint64_t unwind_record;
    uint32_t unwind_word;
    uint8_t unwind_kind;   // a gcinfo_unwind_kind
    uint8_t is_managed;    // the fields below are set only if this is
    uint8_t body;          // a gcinfo_body_kind
    uint8_t flags;         // GCINFO_METHOD_*, from this body's own record
    uint64_t method_start; // of the main body; code offsets count from here
    uint64_t record;       // this body's record. Methods share records, so it identifies none
    uint64_t main_record;
    uint64_t eh_info; // the address of the method's exception clauses, or zero
    gcinfo_blob blob;
} gcinfo_function;

// --- Images

// Private: rows in the order of the functions' addresses. Each starts with a 32-bit offset from
// `base`.
typedef struct gcinfo_rows {
    const uint8_t *data;
    uint64_t base;
    uint32_t count;
    uint32_t stride;
} gcinfo_rows;

typedef struct gcinfo_image {
    gcinfo_target target;
    gcinfo_bytes code;    // all managed code
    gcinfo_bytes records; // method records and their blobs
    gcinfo_bytes unwind;  // unwind records
    uint64_t base;        // PE and Mach-O: the address that offsets in their tables count from
    // The first unwind record that gcinfo_build_index had to leave out, if any.
    gcinfo_error damage;

    // Private.
    const struct gcinfo_format *format;
    gcinfo_rows rows;
    const uint32_t *buckets;
    uint32_t bucket_shift;
    uint8_t rows_are_in_index;
    uint8_t table_is_linked;
    gcinfo_cie managed_cie;
    gcinfo_bytes table;
} gcinfo_image;

// Where an ELF image keeps its tables. Section names are not needed: linker symbols will do.
typedef struct gcinfo_elf_tables {
    gcinfo_bytes code;         // __managedcode. Only the walker reads its bytes
    gcinfo_bytes records;      // .dotnet_eh_table, or any range that contains it
    gcinfo_bytes eh_frame;     // ends at its size or at a zero terminator
    gcinfo_bytes eh_frame_hdr; // may be empty
} gcinfo_elf_tables;

// Sets up an image. It checks a sample of methods against their GCInfo, and so returns
// GCINFO_MISLINKED for tables that a linker has corrupted. Look-ups take logarithmic time with
// .eh_frame_hdr, about constant time after gcinfo_build_index, and linear time with neither.
gcinfo_error gcinfo_open_elf(gcinfo_image *image, gcinfo_target target,
                             const gcinfo_elf_tables *tables);

// An executable or shared library in this process, by the linker's symbols.
typedef struct gcinfo_loaded_elf {
    const void *elf_header;    // __ehdr_start
    const void *code_start;    // __start___managedcode
    const void *code_end;      // __stop___managedcode
    const void *module_header; // the pointer that lies at __start___modules
} gcinfo_loaded_elf;

// Sets up such an image from its program headers, for its own CPU and version. It must have been
// linked with --eh-frame-hdr. `*text` receives the segment that holds its code, for the walker.
gcinfo_error gcinfo_open_loaded_elf(gcinfo_image *image, const gcinfo_loaded_elf *loaded,
                                    gcinfo_bytes *text);

// Where a PE image, or a COFF object that has been relocated, keeps its tables.
typedef struct gcinfo_pe_tables {
    uint64_t base;      // the address of the image's first byte
    gcinfo_bytes code;  // from __managedcode_a to __managedcode_z; see gcinfo_find_pe_code
    gcinfo_bytes pdata; // the exception directory, sorted by address
    gcinfo_bytes xdata; // any range that contains the unwind records, such as the whole image
} gcinfo_pe_tables;

// Sets up an image. Look-ups take logarithmic time, and about constant time with an index.
gcinfo_error gcinfo_open_pe(gcinfo_image *image, gcinfo_target target,
                            const gcinfo_pe_tables *tables);

// From .NET 9 the stock link merges managed code into .text, and no table says where it lies. Open
// such an image with any range that contains it. This then narrows `image->code` to the stretch
// from the first method to the last, and drops any index. A damaged method at either end cannot
// be told from native code.
gcinfo_error gcinfo_find_pe_code(gcinfo_image *image);

// Where a Mach-O image, or an object that has been relocated, keeps its tables.
typedef struct gcinfo_macho_tables {
    uint64_t base;               // the address of an image's header
    gcinfo_bytes code;           // __managedcode
    gcinfo_bytes records;        // .dotnet_eh_table, or any range that contains it
    gcinfo_bytes eh_frame;       // __eh_frame; may be empty
    gcinfo_bytes unwind_info;    // __unwind_info, in an image
    gcinfo_bytes compact_unwind; // __compact_unwind, in an object
} gcinfo_macho_tables;

// Sets up an image. Look-ups take logarithmic time in an image and linear time in an object.
// Listing the functions takes an index in either.
gcinfo_error gcinfo_open_macho(gcinfo_image *image, gcinfo_target target,
                               const gcinfo_macho_tables *tables);

// The bytes that gcinfo_build_index needs: about 4 a function where the image has a search table
// of its own, and 12 otherwise.
size_t gcinfo_index_size(const gcinfo_image *image);

// Builds an index in `memory`, which is aligned to 4 bytes. No other thread may use the image
// meanwhile. On failure the image works as before.
gcinfo_error gcinfo_build_index(gcinfo_image *image, void *memory, size_t size);

// Finds the managed body that contains `address`. For a return address, pass it less one: a call
// may be a body's last instruction. Returns GCINFO_NOT_MANAGED outside `image->code`.
gcinfo_error gcinfo_find_method(const gcinfo_image *image, uint64_t address,
                                gcinfo_function *function);

// The same for any function with an unwind record, native ones included.
gcinfo_error gcinfo_find_function(const gcinfo_image *image, uint64_t address,
                                  gcinfo_function *function);

// Functions in address order, native ones included; a method's funclets follow its main body.
// Without a search table or an index the count is zero. When a function's record is damaged,
// `function->start` is still set.
uint32_t gcinfo_function_count(const gcinfo_image *image);
gcinfo_error gcinfo_function_at(const gcinfo_image *image, uint32_t position,
                                gcinfo_function *function);

#ifdef __cplusplus
}
#endif

#endif
