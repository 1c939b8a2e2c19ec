// Everything that goes through llvm-c's object file reader.
#include "loader/object.h"

#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>

static int first_line_length(const char *text)
{
    return (int)strcspn(text, "\n");
}

// LLVM's accessors have no way to return an error, and abort if this returns.
static _Noreturn void report_llvm_error(const char *reason)
{
    report_fatal("damaged file: %.*s", first_line_length(reason), reason);
}

LLVMBinaryRef llvm_open(gcinfo_bytes contents)
{
    // The buffer owns only its name, which the binary refers to for as long as it lives.
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange((const char *)contents.data, contents.size, "", 0);
    LLVMMemoryBufferRef *kept = keep_zeroed(sizeof(LLVMMemoryBufferRef));
    *kept = buffer;
    LLVMResetFatalErrorHandler();
    LLVMInstallFatalErrorHandler(report_llvm_error);
    char *message = NULL;
    LLVMBinaryRef opened = LLVMCreateBinary(buffer, NULL, &message);
    if (!opened) {
        const char *reason = keep_string(message, (size_t)first_line_length(message));
        LLVMDisposeMessage(message);
        report_fatal("truncated or damaged file: %s", reason);
    }
    // It starts as a big object does, and llvm-c would take it for one unchecked.
    if (LLVMBinaryGetType(opened) == LLVMBinaryTypeCOFFImportFile) {
        report_fatal("a member of an import library, which holds no code");
    }
    return opened;
}

gcinfo_bytes llvm_slice(LLVMBinaryRef universal, const char *architecture)
{
    char *message = NULL;
    LLVMBinaryRef slice = LLVMMachOUniversalBinaryCopyObjectForArch(universal, architecture,
                                                                    strlen(architecture), &message);
    if (!slice) {
        if (!strstr(message, "does not contain")) {
            report_llvm_error(message);
        }
        LLVMDisposeMessage(message);
        return (gcinfo_bytes){0};
    }
    LLVMMemoryBufferRef buffer = LLVMBinaryCopyMemoryBuffer(slice);
    gcinfo_bytes bytes = {(const uint8_t *)LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer),
                          0};
    LLVMDisposeMemoryBuffer(buffer);
    LLVMDisposeBinary(slice);
    return bytes;
}

static uint64_t offset_in_file(const binary *file, const void *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)file->file.data;
}

static const char *terminated(const binary *file, const char *name)
{
    if (name && offset_in_file(file, name) < smaller(file->long_names, file->file.size)) {
        return keep_string(name, strnlen(name, file->name_field_size));
    }
    return name ? name : "";
}

static section read_section(const binary *file, LLVMSectionIteratorRef iterator)
{
    section found = {.name = terminated(file, LLVMGetSectionName(iterator)),
                     .size = LLVMGetSectionSize(iterator)};
    // For a section without contents, LLVM gives the start of the file.
    uint64_t offset = offset_in_file(file, LLVMGetSectionContents(iterator));
    if (offset != 0) {
        found.bytes = bytes_slice(file->file, offset, found.size);
    }
    found.bytes.address = LLVMGetSectionAddress(iterator);
    return found;
}

void llvm_list_sections(binary *file)
{
    LLVMSectionIteratorRef iterator = LLVMObjectFileCopySectionIterator(file->llvm);
    while (iterator && !LLVMObjectFileIsSectionIteratorAtEnd(file->llvm, iterator)) {
        VECTOR_PUSH(&file->sections, read_section(file, iterator));
        LLVMMoveToNextSection(iterator);
    }
    LLVMDisposeSectionIterator(iterator);
}

// Returns false for a symbol that an image does not define. `home` is only room to work in.
static bool find_symbol_address(binary *file, LLVMSymbolIteratorRef iterator,
                                LLVMSectionIteratorRef home, uint64_t *address)
{
    LLVMMoveToContainingSection(home, iterator);
    if (!LLVMObjectFileIsSectionIteratorAtEnd(file->llvm, home)) {
        *address = LLVMGetSymbolAddress(iterator);
        return true;
    }
    *address = file->is_object ? new_import(file) : 0;
    return file->is_object;
}

void llvm_list_symbols(binary *file, gcinfo_bytes wanted, symbol_list *list)
{
    LLVMSymbolIteratorRef iterator = LLVMObjectFileCopySymbolIterator(file->llvm);
    LLVMSectionIteratorRef home = LLVMObjectFileCopySectionIterator(file->llvm);
    for (; iterator && home && !LLVMObjectFileIsSymbolIteratorAtEnd(file->llvm, iterator);
         LLVMMoveToNextSymbol(iterator)) {
        uint64_t address;
        if (find_symbol_address(file, iterator, home, &address) &&
            (file->is_object || bytes_contain(wanted, address))) {
            VECTOR_PUSH(list, (symbol){address, terminated(file, LLVMGetSymbolName(iterator))});
        }
    }
    LLVMDisposeSectionIterator(home);
    LLVMDisposeSymbolIterator(iterator);
}
