// Unwind tables of every format: the method table, the index, and the frame rules that come from
// DWARF CFI, Windows unwind codes, compact encodings and instructions. See tables.h for the input.
#include "tables.h"
#include "fuzz.h"

#include <rigel/stackwalk_rule.h>

enum {
    MOST_FUNCTIONS = 64,
    LOOK_UPS = 6,
    MOST_STOPS = 24,
};

static void check_rule(const stackwalk_image *image, const gcinfo_function *function, uint64_t pc,
                       bool is_interrupted)
{
    stackwalk_rule rule;
    if (!stackwalk_find_rule(image, function, pc, is_interrupted, &rule).status) {
        uint32_t cpu = image->methods->target.cpu;
        REQUIRE(gcinfo_register_name(cpu, rule.cfa_register));
        REQUIRE(!rule.from_base || gcinfo_register_name(cpu, rule.base_register));
    }
}

static void check_function(const gcinfo_image *image, const gcinfo_function *function)
{
    if (function->is_managed) {
        const gcinfo_bytes *blob = &function->blob.bytes;
        uint64_t offset = blob->address - image->records.address;
        REQUIRE(function->body <= GCINFO_BODY_FILTER);
        REQUIRE(function->start - image->code.address < image->code.size);
        REQUIRE(blob->data == image->records.data + offset &&
                offset + blob->size <= image->records.size);
    }
}

static void look_up_addresses(const gcinfo_image *image)
{
    for (uint64_t step = 0; step < LOOK_UPS; step++) {
        uint64_t address = image->code.address + image->code.size * step / (LOOK_UPS - 1);
        gcinfo_function function;
        if (!gcinfo_find_function(image, address, &function).status) {
            REQUIRE(address - function.start < function.size);
            check_function(image, &function);
            check_rule(&(stackwalk_image){image, image->code}, &function, address, step % 2);
        }
        REQUIRE(gcinfo_find_method(image, address, &function).status || function.is_managed);
    }
}

static void exercise_image(gcinfo_image *image)
{
    look_up_addresses(image);
    size_t size = gcinfo_index_size(image);
    void *index = malloc(size);
    REQUIRE(gcinfo_build_index(image, index, size).status == GCINFO_OK);
    look_up_addresses(image);
    for (uint32_t position = 0; position < MOST_FUNCTIONS; position++) {
        gcinfo_function function;
        if (!gcinfo_function_at(image, position, &function).status) {
            check_function(image, &function);
        }
    }
    free(index);
}

static void exercise_function(gcinfo_target target, uint64_t base, const gcinfo_bytes *parts)
{
    gcinfo_image methods = {.target = target, .unwind = parts[PART_UNWIND]};
    gcinfo_function function = {
        .start = parts[PART_CODE].address,
        .method_start = parts[PART_CODE].address,
        .size = parts[PART_CODE].size,
        .unwind_record = methods.unwind.address + (uint8_t)(base >> BASE_RECORD_SHIFT),
        .unwind_word = (uint32_t)base,
        .unwind_kind = base >> BASE_KIND_SHIFT & GCINFO_UNWIND_COMPACT,
        .is_managed = base >> BASE_MANAGED_SHIFT & 1,
    };
    if (function.is_managed) {
        methods.code = parts[PART_CODE];
    }
    stackwalk_image image = {&methods, parts[PART_CODE]};
    uint64_t step = target.cpu == GCINFO_ARM64 ? sizeof(uint32_t) : 1;
    for (uint64_t offset = 0; offset < function.size && offset < MOST_STOPS * step;
         offset += step) {
        check_rule(&image, &function, function.start + offset, true);
        check_rule(&image, &function,
                   function.start + function.size - 1 - offset / step * step - (step - 1), true);
    }
    check_rule(&image, &function, function.start + function.size, false);
}

static gcinfo_error open_image(gcinfo_image *image, uint32_t kind, gcinfo_target target,
                               uint64_t base, const gcinfo_bytes *parts)
{
    gcinfo_bytes code = parts[PART_CODE];
    if (kind == TABLES_ELF) {
        gcinfo_elf_tables tables = {code, parts[PART_RECORDS], parts[PART_UNWIND],
                                    parts[PART_SEARCH]};
        return gcinfo_open_elf(image, target, &tables);
    }
    if (kind == TABLES_PE) {
        gcinfo_pe_tables tables = {base, code, parts[PART_SEARCH], parts[PART_UNWIND]};
        gcinfo_error error = gcinfo_open_pe(image, target, &tables);
        if (!error.status) {
            gcinfo_find_pe_code(image);
        }
        return error;
    }
    gcinfo_macho_tables tables = {
        .base = base, .code = code, .records = parts[PART_RECORDS], .eh_frame = parts[PART_UNWIND]};
    *(kind == TABLES_MACHO_IMAGE ? &tables.unwind_info : &tables.compact_unwind) =
        parts[PART_SEARCH];
    return gcinfo_open_macho(image, target, &tables);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_input input = {data, size};
    uint32_t kind = next_byte(&input) % TABLES_KINDS;
    gcinfo_target target = next_target(&input);
    uint64_t base = next_number(&input, sizeof base);
    gcinfo_bytes parts[PART_COUNT];
    for (gcinfo_bytes *part = parts; part < parts + PART_COUNT; part++) {
        part->address = next_number(&input, sizeof(uint64_t));
        part->size = next_number(&input, sizeof(uint16_t));
    }
    uint64_t code_size = parts[PART_CODE].size;
    for (gcinfo_bytes *part = parts; part < parts + PART_COUNT; part++) {
        // An image's code would be most of the input, and its tables do not read it.
        bool is_absent = part == &parts[PART_CODE] && kind != TABLES_FUNCTION;
        gcinfo_bytes bytes = next_bytes(&input, is_absent ? 0 : part->size);
        bytes.address = part->address;
        *part = is_absent ? (gcinfo_bytes){calloc(code_size, 1), code_size, part->address}
                          : exact_copy(bytes);
    }

    gcinfo_module module;
    gcinfo_find_module(parts[PART_RECORDS], &module);
    gcinfo_image image;
    if (kind == TABLES_FUNCTION) {
        exercise_function(target, base, parts);
    } else if (!open_image(&image, kind, target, base, parts).status) {
        exercise_image(&image);
    }
    for (gcinfo_bytes *part = parts; part < parts + PART_COUNT; part++) {
        free((void *)part->data);
    }
    return 0;
}
