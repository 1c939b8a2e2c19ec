// From QEMU's entry, or PSCI's for the second CPU, to start_cpu; and the interrupt stub.

#define BOOT_STACK_SIZE 65536
#define GENERAL 512
#define CONTEXT_SIZE 784
#define ENTRY_FRAME_SIZE 272

        .text
        .globl boot
boot:   mov x0, 3 << 20                 // floating point and SIMD
        msr cpacr_el1, x0
        adr x0, vector_table
        msr vbar_el1, x0
        mov x0, 0xff00                  // attribute 0 is for devices, and 1 for memory
        msr mair_el1, x0
        ldr x0, =0x803520               // 4 GiB of addresses, 4 KiB pages, cached tables
        msr tcr_el1, x0
        ldr x0, =page_table
        msr ttbr0_el1, x0
        isb
        ldr x0, =0x30d01805             // the MMU and the caches
        msr sctlr_el1, x0
        isb
        mrs x0, mpidr_el1
        and x0, x0, 0xff                // the CPU's number
        ldr x1, =boot_stacks + BOOT_STACK_SIZE
        mov x2, BOOT_STACK_SIZE
        madd x1, x0, x2, x1
        mov sp, x1
        bl start_cpu
        .ltorg

        .globl call_psci
call_psci:
        hvc 0
        ret

        .globl call_semihosting
call_semihosting:
        hlt 0xf000
        ret

.macro REGISTERS operation
        \operation q0, q1, [sp]
        \operation q2, q3, [sp, 32]
        \operation q4, q5, [sp, 64]
        \operation q6, q7, [sp, 96]
        \operation q8, q9, [sp, 128]
        \operation q10, q11, [sp, 160]
        \operation q12, q13, [sp, 192]
        \operation q14, q15, [sp, 224]
        \operation q16, q17, [sp, 256]
        \operation q18, q19, [sp, 288]
        \operation q20, q21, [sp, 320]
        \operation q22, q23, [sp, 352]
        \operation q24, q25, [sp, 384]
        \operation q26, q27, [sp, 416]
        \operation q28, q29, [sp, 448]
        \operation q30, q31, [sp, 480]
.endm

.macro GENERAL_REGISTERS operation
        .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        \operation x\number, [sp, GENERAL + \number * 8]
        .endr
        .irp number, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
        \operation x\number, [sp, GENERAL + \number * 8]
        .endr
.endm

// Builds arm64.c's `context`, and calls `handler`.
.macro STUB handler
        sub sp, sp, CONTEXT_SIZE
        GENERAL_REGISTERS str
        adr x2, \handler
        b interrupt
.endm

trap:   STUB machine_trap
irq:    STUB machine_interrupt

interrupt:
        REGISTERS stp
        mrs x0, elr_el1
        mrs x1, spsr_el1
        str x0, [sp, GENERAL + 31 * 8]
        str x1, [sp, GENERAL + 32 * 8]
        mov x0, sp
        blr x2
        mov sp, x0
        ldr x0, [sp, GENERAL + 31 * 8]
        ldr x1, [sp, GENERAL + 32 * 8]
        msr elr_el1, x0
        msr spsr_el1, x1
        REGISTERS ldp
        GENERAL_REGISTERS ldr
        add sp, sp, CONTEXT_SIZE
        eret

// x19 to x29, each at its place in a stackwalk_registers.
.macro PRESERVED_REGISTERS operation, base
        .irp number, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
        \operation x\number, [\base, \number * 8]
        .endr
.endm

// int call_funclet(exception, funclet, frame, resumes): runs a funclet with its method's registers.
// With `resumes` it is a catch, which returns the place where the method goes on.
        .globl call_funclet, funclet_returned, call_funclet_end
call_funclet:
        sub sp, sp, ENTRY_FRAME_SIZE
        PRESERVED_REGISTERS str, sp
        ldr x9, [x2, 31 * 8]
        mul x9, x9, x3                  // the method's SP, or zero
        stp x9, x30, [sp, 31 * 8]
        PRESERVED_REGISTERS ldr, x2
        blr x1
funclet_returned:
        ldp x9, x30, [sp, 31 * 8]
        cbz x9, 1f
        mov sp, x9
        br x0
1:      PRESERVED_REGISTERS ldr, sp
        add sp, sp, ENTRY_FRAME_SIZE
        ret
call_funclet_end:

        .balign 2048
vector_table:                           // only the entries for EL1 on its own stack are used
        .skip 0x200
        b trap
        .balign 0x80
        b irq

        .data
        .balign 4096
page_table:                             // 1 GiB of devices and 1 of memory, mapped to themselves
        .quad 0x0060000000000401, 0x40000705, 0, 0
