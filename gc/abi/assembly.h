// What the assembly of both CPUs shares.
#ifndef RIGEL_GC_ASSEMBLY_H
#define RIGEL_GC_ASSEMBLY_H

#include <rigel/gc_abi.h>

#if RGC_OBJECTS != RGC_OBJECTS_METHOD_TABLE
#error "ILC's code needs MethodTable objects"
#endif

#define RGC_QUOTE(text) #text
#define RGC_TEXT(macro) RGC_QUOTE(macro)

// clang-format off
#define RGC_ASM_LABEL(name) ".globl " name "\n" name ":\n"
#define RGC_ASM_HIDDEN_LABEL(name) ".hidden " name "\n" RGC_ASM_LABEL(name)

// With an unwind record, for debuggers and for walkers that have not been told of this code.
#define RGC_ASM_FUNCTION(name, body)                                                               \
    ".balign 16\n"                                                                                 \
    ".type " name ", %function\n"                                                                  \
    RGC_ASM_LABEL(name)                                                                            \
    RGC_ASM_CFI(".cfi_startproc\n")                                                                \
    body                                                                                           \
    RGC_ASM_CFI(".cfi_endproc\n")                                                                  \
    ".size " name ", . - " name "\n"

#define RGC_ASM_CODE(name, functions)                                                              \
    __asm__(".pushsection .text\n"                                                                 \
            ".balign 64\n"                                                                         \
            RGC_ASM_HIDDEN_LABEL(name "_start")                                                    \
            functions                                                                              \
            RGC_ASM_HIDDEN_LABEL(name "_end")                                                      \
            ".popsection\n")
// clang-format on

// A kernel built with no unwind tables for C may have nowhere to put one.
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define RGC_ASM_CFI(directive) directive
#else
#define RGC_ASM_CFI(directive)
#endif

#endif
