// From QEMU's PVH entry, or the second CPU's real mode, to start_cpu; and the interrupt stubs.

#define CODE_32 0x08
#define CODE_64 0x10
#define DATA 0x18
#define BOOT_STACK_SIZE 65536

        .section .note.Xen, "a", @note
        .balign 4
        .long 4, 8, 18                  // XEN_ELFNOTE_PHYS32_ENTRY
        .asciz "Xen"
        .quad boot

        .text
        .code32
        .globl boot
boot:   xor %edi, %edi                  // the CPU's number
long_mode:
        lgdt descriptor_table_pointer
        mov $page_table, %eax
        mov %eax, %cr3
        mov $0x620, %eax                // PAE and SSE
        mov %eax, %cr4
        mov $0xc0000080, %ecx           // EFER: long mode
        rdmsr
        or $0x100, %eax
        wrmsr
        mov $0x80000023, %eax           // paging, and a floating-point unit
        mov %eax, %cr0
        ljmp $CODE_64, $1f
        .code64
1:      mov $DATA, %eax
        mov %eax, %ss
        lea 1(%edi), %eax
        imul $BOOT_STACK_SIZE, %eax
        lea boot_stacks(%rax), %rsp
        call start_cpu

// x64.c copies this below 1 MiB.
        .code16
        .globl second_cpu_start, second_cpu_end
second_cpu_start:
        lgdtl %cs:(descriptor_table_pointer - second_cpu_start)
        mov $1, %eax
        mov %eax, %cr0
        ljmpl $CODE_32, $1f
descriptor_table_pointer:
        .word 4 * 8 - 1
        .long descriptor_table
second_cpu_end:
        .code32
1:      mov $DATA, %eax
        mov %eax, %ds
        mov $1, %edi
        jmp long_mode

        .code64
        .globl fault_stub
fault_stub:
        mov %rsp, %rdi
        and $-16, %rsp
        call machine_fault

.macro INTERRUPT name, cause
        .globl \name
\name:  push $\cause
        jmp interrupt
.endm
        INTERRUPT timer_stub, 0
        INTERRUPT other_cpu_stub, 1
        INTERRUPT yield_stub, 2

// Builds x64.c's `context`.
interrupt:
        .irp name, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rsp, rbx, rdx, rcx, rax
        push %\name
        .endr
        sub $256, %rsp
        .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movaps %xmm\number, \number * 16(%rsp)
        .endr
        mov %rsp, %rdi
        call machine_interrupt
        mov %rax, %rsp
        .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movaps \number * 16(%rsp), %xmm\number
        .endr
        add $256, %rsp
        // rbp is popped twice: first from the unused place of rsp.
        .irp name, rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        pop %\name
        .endr
        add $8, %rsp
        iretq

// int call_funclet(exception, funclet, frame, resumes): runs a funclet with its method's registers.
// With `resumes` it is a catch, which returns the place where the method goes on.
        .globl call_funclet, funclet_returned, call_funclet_end
call_funclet:
        .irp name, r15, r14, r13, r12, rbp, rbx
        push %\name
        .endr
        imul 4 * 8(%rdx), %rcx          // the method's rsp, or zero
        push %rcx
        mov 3 * 8(%rdx), %rbx
        mov 5 * 8(%rdx), %rbp
        .irp number, 12, 13, 14, 15
        mov \number * 8(%rdx), %r\number
        .endr
        call *%rsi
funclet_returned:
        pop %rcx
        jrcxz 1f
        mov %rcx, %rsp
        jmp *%rax
1:      .irp name, rbx, rbp, r12, r13, r14, r15
        pop %\name
        .endr
        ret
call_funclet_end:

// ILC's code calls this before it makes a large frame. These stacks have no guard pages to touch.
        .globl RhpStackProbe
RhpStackProbe:
        ret

        .data
        .balign 4096
page_table:                             // the first 4 GiB, each address mapped to itself
        .quad 1f + 3
        .balign 4096
1:      .quad 0x00000083, 0x40000083, 0x80000083, 0xc000009b
        .balign 4096
descriptor_table:
        .quad 0, 0x00cf9a000000ffff, 0x00af9a000000ffff, 0x00cf92000000ffff
