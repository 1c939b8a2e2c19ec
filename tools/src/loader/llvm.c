// Everything that goes through llvm-c's object file reader.
#include "loader/container.h"

#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>

static int first_line_length(const char *text)
{
    return (int)strcspn(text, "\n");
}

// LLVM's accessors have no way to return an error, and abort if this returns.
static void report_llvm_error(const char *reason)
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
        report_fatal("truncated or damaged file: %.*s", first_line_length(message), message);
    }
    return opened;
}

static section read_section(const binary *file, LLVMSectionIteratorRef iterator)
{
    const char *name = LLVMGetSectionName(iterator);
    section found = {.name = name ? name : "", .size = LLVMGetSectionSize(iterator)};
    // For a section without contents, LLVM gives the start of the file.
    uint64_t offset = (uintptr_t)LLVMGetSectionContents(iterator) - (uintptr_t)file->file.data;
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

void llvm_list_symbols(binary *file)
{
    LLVMSymbolIteratorRef iterator = LLVMObjectFileCopySymbolIterator(file->llvm);
    LLVMSectionIteratorRef home = LLVMObjectFileCopySectionIterator(file->llvm);
    for (; iterator && home && !LLVMObjectFileIsSymbolIteratorAtEnd(file->llvm, iterator);
         LLVMMoveToNextSymbol(iterator)) {
        LLVMMoveToContainingSection(home, iterator);
        if (LLVMObjectFileIsSectionIteratorAtEnd(file->llvm, home)) {
            continue;
        }
        const char *name = LLVMGetSymbolName(iterator);
        if (name) {
            VECTOR_PUSH(&file->symbols, (symbol){LLVMGetSymbolAddress(iterator), name});
        }
    }
    LLVMDisposeSectionIterator(home);
    LLVMDisposeSymbolIterator(iterator);
}
