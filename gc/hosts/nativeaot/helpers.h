// How gc/abi is set up for the stock runtime. The link wraps the runtime's allocation helpers.
#ifndef RIGEL_GC_NATIVEAOT_HELPERS_H
#define RIGEL_GC_NATIVEAOT_HELPERS_H

#define RGC_ABI_PREFIX __wrap_

// Through a TLS descriptor, which works in a library that is loaded late, and which the linker
// turns into a constant in an executable. The allocators keep nothing in the extra registers.
#ifdef __x86_64__
#define RGC_ABI_LOAD_THREAD                        \
    "lea rgc_current_thread@tlsdesc(%rip), %rax\n" \
    "call *rgc_current_thread@tlscall(%rax)\n"     \
    "mov %fs:0, %r11\n"                            \
    "add %rax, %r11\n"
#else
#define RGC_ABI_LOAD_THREAD                            \
    "mov x13, x0\n"                                    \
    "mov x14, x1\n"                                    \
    "mov x15, x30\n"                                   \
    "adrp x0, :tlsdesc:rgc_current_thread\n"           \
    "ldr x1, [x0, :tlsdesc_lo12:rgc_current_thread]\n" \
    "add x0, x0, :tlsdesc_lo12:rgc_current_thread\n"   \
    ".tlsdesccall rgc_current_thread\n"                \
    "blr x1\n"                                         \
    "mrs x9, tpidr_el0\n"                              \
    "add x9, x9, x0\n"                                 \
    "mov x0, x13\n"                                    \
    "mov x1, x14\n"                                    \
    "mov x30, x15\n"
#endif

#endif
