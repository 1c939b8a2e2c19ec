// Entry points that capture the calling thread's registers before any C code changes them. With
// these, the C code between C# and the walker needs no unwind information or transition frame.
//
// The macros go at file scope, in a build for x64 (System V) or arm64 with an ELF assembler. A
// handler is an ordinary C function with external linkage; mark it STACKWALK_HANDLER.
//
//     STACKWALK_DEFINE_ENTRY(name, handler)
//         Defines `name`, which takes up to four integer or pointer arguments, and calls
//             RESULT handler(stackwalk_registers *caller, ARGUMENTS...)
//         `caller` is a STACKWALK_AT_CALL context. The preserved registers are reloaded from it.
//
//     STACKWALK_DEFINE_TRAMPOLINE(name, handler)
//         Defines `name`, the address to give stackwalk_hijack. It calls
//             void handler(stackwalk_registers *registers)
//         which must call stackwalk_hijack_arrived. Then it reloads the preserved registers and
//         every return register, and resumes the thread.
#ifndef RIGEL_STACKWALK_ENTRY_H
#define RIGEL_STACKWALK_ENTRY_H

#include <rigel/stackwalk.h>

#define STACKWALK_HANDLER __attribute__((used, visibility("hidden")))

// clang-format off
// Private.
#define STACKWALK_ASM_FUNCTION(name, body)                                                         \
    __asm__(".pushsection .text\n"                                                                 \
            ".balign 16\n"                                                                         \
            ".globl " #name "\n"                                                                   \
            ".type " #name ", %function\n"                                                         \
            #name ":\n"                                                                            \
            body                                                                                   \
            ".size " #name ", . - " #name "\n"                                                     \
            ".popsection\n")

// In both, the frame starts with a stackwalk_registers: 32 registers, then the PC at offset 256.
#if defined(__x86_64__)

// Private.
#define STACKWALK_ASM_SAVE(size)                                                                   \
    "sub $" size ", %rsp\n"                                                                        \
    "mov %rbx, 3*8(%rsp)\n"                                                                        \
    "mov %rbp, 5*8(%rsp)\n"                                                                        \
    "mov %r12, 12*8(%rsp)\n"                                                                       \
    "mov %r13, 13*8(%rsp)\n"                                                                       \
    "mov %r14, 14*8(%rsp)\n"                                                                       \
    "mov %r15, 15*8(%rsp)\n"

// Private.
#define STACKWALK_ASM_RELOAD                                                                       \
    "mov 3*8(%rsp), %rbx\n"                                                                        \
    "mov 5*8(%rsp), %rbp\n"                                                                        \
    "mov 12*8(%rsp), %r12\n"                                                                       \
    "mov 13*8(%rsp), %r13\n"                                                                       \
    "mov 14*8(%rsp), %r14\n"                                                                       \
    "mov 15*8(%rsp), %r15\n"

#define STACKWALK_DEFINE_ENTRY(name, handler) STACKWALK_ASM_FUNCTION(name,                         \
    STACKWALK_ASM_SAVE("264")                                                                      \
    "lea 272(%rsp), %rax\n"                                                                        \
    "mov %rax, 4*8(%rsp)\n"                                                                        \
    "mov 264(%rsp), %rax\n"                                                                        \
    "mov %rax, 256(%rsp)\n"                                                                        \
    "mov %rcx, %r8\n"                                                                              \
    "mov %rdx, %rcx\n"                                                                             \
    "mov %rsi, %rdx\n"                                                                             \
    "mov %rdi, %rsi\n"                                                                             \
    "mov %rsp, %rdi\n"                                                                             \
    "call " #handler "\n"                                                                          \
    STACKWALK_ASM_RELOAD                                                                           \
    "add $264, %rsp\n"                                                                             \
    "ret\n")

// .NET 11 returns an async method's continuation in rcx.
#define STACKWALK_DEFINE_TRAMPOLINE(name, handler) STACKWALK_ASM_FUNCTION(name,                    \
    STACKWALK_ASM_SAVE("304")                                                                      \
    "mov %rax, 0*8(%rsp)\n"                                                                        \
    "mov %rcx, 1*8(%rsp)\n"                                                                        \
    "mov %rdx, 2*8(%rsp)\n"                                                                        \
    "movups %xmm0, 272(%rsp)\n"                                                                    \
    "movups %xmm1, 288(%rsp)\n"                                                                    \
    "lea 304(%rsp), %rax\n"                                                                        \
    "mov %rax, 4*8(%rsp)\n"                                                                        \
    "mov %rsp, %rdi\n"                                                                             \
    "call " #handler "\n"                                                                          \
    STACKWALK_ASM_RELOAD                                                                           \
    "mov 0*8(%rsp), %rax\n"                                                                        \
    "mov 1*8(%rsp), %rcx\n"                                                                        \
    "mov 2*8(%rsp), %rdx\n"                                                                        \
    "movups 272(%rsp), %xmm0\n"                                                                    \
    "movups 288(%rsp), %xmm1\n"                                                                    \
    "mov 256(%rsp), %r11\n"                                                                        \
    "add $304, %rsp\n"                                                                             \
    "jmp *%r11\n")

#elif defined(__aarch64__)

// Private.
#define STACKWALK_ASM_PRESERVED(operation)                                                         \
    operation " x19, x20, [sp, 19*8]\n"                                                            \
    operation " x21, x22, [sp, 21*8]\n"                                                            \
    operation " x23, x24, [sp, 23*8]\n"                                                            \
    operation " x25, x26, [sp, 25*8]\n"                                                            \
    operation " x27, x28, [sp, 27*8]\n"

// Private.
#define STACKWALK_ASM_SAVE(size)                                                                   \
    "sub sp, sp, " size "\n"                                                                       \
    STACKWALK_ASM_PRESERVED("stp")                                                                 \
    "str x29, [sp, 29*8]\n"                                                                        \
    "add x9, sp, " size "\n"                                                                       \
    "stp x9, x30, [sp, 31*8]\n"

// Private.
#define STACKWALK_ASM_RETURN(size)                                                                 \
    STACKWALK_ASM_PRESERVED("ldp")                                                                 \
    "ldr x29, [sp, 29*8]\n"                                                                        \
    "ldr x30, [sp, 256]\n"                                                                         \
    "add sp, sp, " size "\n"                                                                       \
    "ret\n"

#define STACKWALK_DEFINE_ENTRY(name, handler) STACKWALK_ASM_FUNCTION(name,                         \
    STACKWALK_ASM_SAVE("272")                                                                      \
    "mov x4, x3\n"                                                                                 \
    "mov x3, x2\n"                                                                                 \
    "mov x2, x1\n"                                                                                 \
    "mov x1, x0\n"                                                                                 \
    "mov x0, sp\n"                                                                                 \
    "bl " #handler "\n"                                                                            \
    STACKWALK_ASM_RETURN("272"))

// Private. .NET 11 returns an async method's continuation in x2.
#define STACKWALK_ASM_RETURNED(pair, single)                                                       \
    pair " x0, x1, [sp]\n"                                                                         \
    single " x2, [sp, 2*8]\n"                                                                      \
    pair " q0, q1, [sp, 272]\n"                                                                    \
    pair " q2, q3, [sp, 304]\n"

#define STACKWALK_DEFINE_TRAMPOLINE(name, handler) STACKWALK_ASM_FUNCTION(name,                    \
    ".arch_extension fp\n"                                                                         \
    STACKWALK_ASM_SAVE("336")                                                                      \
    STACKWALK_ASM_RETURNED("stp", "str")                                                           \
    "mov x0, sp\n"                                                                                 \
    "bl " #handler "\n"                                                                            \
    STACKWALK_ASM_RETURNED("ldp", "ldr")                                                           \
    STACKWALK_ASM_RETURN("336"))

#endif
// clang-format on

#endif
