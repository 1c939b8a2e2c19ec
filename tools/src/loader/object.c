#include "loader/object.h"

#include "support/text.h"

#include <inttypes.h>

enum {
    SECTION_ALIGNMENT = 64,
    IMPORT_SIZE = 16,
    ARM64_PAGE_BITS = 12,
    ARM64_INSTRUCTION_SIZE = 4,
    ARM64_BRANCH_BITS = 26,
    ARM64_PAGE_FIELD_BITS = 21,
};

#define ARM64_BRANCH_FIELD 0x03ffffffU
#define ARM64_PAGE_LOW_FIELD 0x60000000U
#define ARM64_PAGE_HIGH_FIELD 0x00ffffe0U
#define ARM64_IMMEDIATE_FIELD 0x003ffc00U
#define ARM64_OPCODE_FIELD 0xffc00000U
#define ARM64_ADD_IMMEDIATE 0x91000000U

// Leaves a gap, so that the end of one section is not the start of the next.
static uint64_t aligned_after(uint64_t address)
{
    return (address | (SECTION_ALIGNMENT - 1)) + 1;
}

static bool is_gathered(const section *candidate, const char *together)
{
    return together && has_prefix(candidate->name, together);
}

static uint64_t padded_size(const section *part)
{
    return (part->bytes.size + sizeof(uint32_t) - 1) & ~(sizeof(uint32_t) - 1);
}

// Moves the sections into one region at `address`.
static void gather_sections(binary *file, const char *together, uint64_t address)
{
    uint64_t size = 0;
    for (size_t i = 0; i < file->sections.count; i++) {
        const section *part = &file->sections.items[i];
        size += is_gathered(part, together) ? padded_size(part) : 0;
    }
    if (size > file->file.size) {
        report_fatal("damaged file: its %s sections overlap", together);
    }
    gcinfo_bytes region = {keep_zeroed(size), size, address};
    uint64_t offset = 0;
    for (size_t i = 0; i < file->sections.count; i++) {
        section *part = &file->sections.items[i];
        if (is_gathered(part, together) && part->bytes.size > 0) {
            memcpy((uint8_t *)region.data + offset, part->bytes.data, part->bytes.size);
            part->bytes = bytes_slice(region, offset, part->bytes.size);
            offset += padded_size(part);
        }
    }
    VECTOR_PUSH(&file->regions, region);
}

void place_sections(binary *file, const char *together)
{
    const section *code = binary_code_section(file);
    uint64_t next = aligned_after(code ? code->bytes.size : 0);
    for (size_t i = 0; i < file->sections.count; i++) {
        section *placed = &file->sections.items[i];
        if (placed->bytes.size == 0) {
            continue;
        }
        if (!is_gathered(placed, together)) {
            placed->bytes.address = placed == code ? 0 : next;
            next = placed == code ? next : aligned_after(next + placed->bytes.size);
            VECTOR_PUSH(&file->regions, placed->bytes);
        }
    }
    if (together) {
        gather_sections(file, together, next);
    }
}

void place_imports(binary *file)
{
    for (size_t i = 0; i < file->sections.count; i++) {
        const section *placed = &file->sections.items[i];
        file->imports = larger(file->imports, aligned_after(placed->bytes.address + placed->size));
    }
    for (size_t i = 0; i < file->regions.count; i++) {
        const gcinfo_bytes *region = &file->regions.items[i];
        file->imports = larger(file->imports, aligned_after(region->address + region->size));
    }
}

uint64_t new_import(binary *file)
{
    return file->imports += IMPORT_SIZE;
}

uint64_t place_symbol(binary *file, uint64_t section_position, uint64_t offset)
{
    const section *home =
        section_position < file->sections.count ? &file->sections.items[section_position] : NULL;
    return home && home->bytes.size > 0 ? home->bytes.address + offset : new_import(file);
}

uint64_t symbol_address(const binary *file, uint64_t position)
{
    if (position >= file->symbols.count) {
        report_fatal("damaged file: a relocation names a symbol that is not there");
    }
    return file->symbols.items[position].address;
}

gcinfo_bytes take_relocations(binary *file, uint64_t offset, uint64_t size)
{
    gcinfo_bytes table = require_bytes(file, size ? offset : 0, size, "a list of relocations");
    file->relocation_bytes += size;
    if (file->relocation_bytes > file->file.size) {
        report_fatal("damaged file: its lists of relocations overlap");
    }
    return table;
}

static size_t field_size(fixup_kind kind)
{
    bool is_wide = kind == FIXUP_ABSOLUTE_64 || kind == FIXUP_RELATIVE_64;
    return is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
}

static uint32_t extract(uint64_t word, uint32_t field)
{
    return (uint32_t)(word & field) >> __builtin_ctz(field);
}

static uint64_t insert(uint64_t word, uint32_t field, uint64_t value)
{
    return (word & ~field) | (value << __builtin_ctz(field) & field);
}

int64_t stored_addend(const section *target, uint64_t offset, fixup_kind kind)
{
    uint64_t stored = bytes_number(target->bytes, offset, field_size(kind));
    switch (kind) {
    case FIXUP_ARM64_BRANCH:
        return sign_extend(stored, ARM64_BRANCH_BITS) * ARM64_INSTRUCTION_SIZE;
    case FIXUP_ARM64_PAGE:
        return sign_extend(extract(stored, ARM64_PAGE_HIGH_FIELD) << 2 |
                               extract(stored, ARM64_PAGE_LOW_FIELD),
                           ARM64_PAGE_FIELD_BITS);
    case FIXUP_ARM64_PAGE_OFFSET:
        return extract(stored, ARM64_IMMEDIATE_FIELD);
    default:
        return sign_extend(stored, (unsigned)field_size(kind) * 8);
    }
}

static uint64_t fixed_field(uint64_t stored, uint64_t place, fixup_kind kind, uint64_t value)
{
    uint64_t pages = (value >> ARM64_PAGE_BITS) - (place >> ARM64_PAGE_BITS);
    switch (kind) {
    case FIXUP_RELATIVE_32:
    case FIXUP_RELATIVE_64:
        return value - place;
    case FIXUP_RELATIVE_32_FROM_END:
        return value - place - sizeof(int32_t);
    case FIXUP_ARM64_BRANCH:
        return insert(stored, ARM64_BRANCH_FIELD, (value - place) / ARM64_INSTRUCTION_SIZE);
    case FIXUP_ARM64_PAGE:
        return insert(insert(stored, ARM64_PAGE_LOW_FIELD, pages), ARM64_PAGE_HIGH_FIELD,
                      pages >> 2);
    case FIXUP_ARM64_PAGE_OFFSET:
        // A load would scale the offset, but ILC only adds it.
        return (stored & ARM64_OPCODE_FIELD) == ARM64_ADD_IMMEDIATE
                   ? insert(stored, ARM64_IMMEDIATE_FIELD, value)
                   : stored;
    default:
        return value;
    }
}

void apply_fixup(const section *target, uint64_t offset, fixup_kind kind, uint64_t value)
{
    if (kind == FIXUP_NONE) {
        return;
    }
    gcinfo_bytes field = bytes_slice(target->bytes, offset, field_size(kind));
    if (!field.data) {
        report_fatal("damaged file: a relocation at 0x%" PRIx64 " lies outside %s", offset,
                     target->name);
    }
    uint64_t fixed = fixed_field(bytes_number(field, 0, field.size), field.address, kind, value);
    memcpy((uint8_t *)field.data, &fixed, field.size);
}
