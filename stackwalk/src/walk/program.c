// Sets up a walker for the running program.
#include "../../../base/errors.h"
#include "../cpu/registers.h"

#include <rigel/stackwalk_entry.h>
#include <rigel/stackwalk_program.h>

// Clang 14 leaves __ELF__ undefined for a bare x64 target.
#if (defined(__x86_64__) || defined(__aarch64__)) && !defined(_WIN32) && !defined(__APPLE__)

#ifdef __x86_64__
static const gcinfo_cpu program_cpu = GCINFO_X64;
#else
static const gcinfo_cpu program_cpu = GCINFO_ARM64;
#endif

static gcinfo_bytes bytes_of_range(stackwalk_range range)
{
    uintptr_t start = (uintptr_t)range.start;
    uintptr_t end = (uintptr_t)range.end;
    return (gcinfo_bytes){range.start, end > start ? end - start : 0, start};
}

static gcinfo_error open_own_tables(gcinfo_image *methods, const stackwalk_sections *sections)
{
    gcinfo_module module;
    gcinfo_error error = gcinfo_read_loaded_module(sections->module_header, &module);
    if (error.status) {
        return error;
    }
    gcinfo_elf_tables tables = {.code = bytes_of_range(sections->managed_code),
                                .records = bytes_of_range(sections->eh_table),
                                .eh_frame = bytes_of_range(sections->eh_frame)};
    // With either one empty, every walk would be conservative and nothing would say why.
    if (tables.code.size == 0 || tables.eh_frame.size == 0) {
        return error_at(GCINFO_NO_MANAGED_CODE, tables.eh_frame.address);
    }
    gcinfo_target target = {program_cpu, GCINFO_SYSTEM_V, module.gcinfo_version};
    return gcinfo_open_elf(methods, target, &tables);
}

static size_t aligned_index_size(const gcinfo_image *methods)
{
    return (gcinfo_index_size(methods) + STACK_WORD - 1) & -(size_t)STACK_WORD;
}

size_t stackwalk_program_index_size(const stackwalk_sections *sections)
{
    gcinfo_image methods;
    return open_own_tables(&methods, sections).status ? 0 : aligned_index_size(&methods);
}

stackwalk_stub stackwalk_unsafe_method(const stackwalk_sections *sections, const void *entry)
{
    stackwalk_stub stub = {.start = (uintptr_t)entry, .kind = STACKWALK_STUB_UNSAFE};
    gcinfo_image methods;
    gcinfo_function function;
    gcinfo_header header;
    if (!open_own_tables(&methods, sections).status &&
        !gcinfo_find_method(&methods, stub.start, &function).status &&
        !gcinfo_read_header(&function.blob, &header).status) {
        stub.start = function.method_start;
        stub.end = function.method_start + header.code_length;
    }
    return stub;
}

gcinfo_error stackwalk_open_program(stackwalk_program *program, const stackwalk_sections *sections,
                                    const stackwalk_config *config, void *memory, size_t size)
{
    *program = (stackwalk_program){.walker.target = {program_cpu, GCINFO_SYSTEM_V, GCINFO_NET10},
                                   .image = {&program->methods, bytes_of_range(sections->text)}};
    gcinfo_error error = open_own_tables(&program->methods, sections);
    if (!error.status && memory) {
        size_t index_size = aligned_index_size(&program->methods);
        if (size < index_size) {
            return error_at(GCINFO_SMALL_BUFFER, (uintptr_t)memory);
        }
        error = gcinfo_build_index(&program->methods, memory, index_size);
        memory = (uint8_t *)memory + index_size;
        size -= index_size;
    }
    if (error.status) {
        return error;
    }
    stackwalk_config completed = *config;
    completed.images = &program->image;
    completed.image_count = 1;
    return stackwalk_init(&program->walker, &completed, memory, memory ? size : 0);
}

STACKWALK_HANDLER void stackwalk_copy_caller(const stackwalk_registers *caller,
                                             stackwalk_registers *registers);

void stackwalk_copy_caller(const stackwalk_registers *caller, stackwalk_registers *registers)
{
    *registers = *caller;
}

STACKWALK_DEFINE_ENTRY(stackwalk_capture, stackwalk_copy_caller);

#endif
