# A host like a small kernel's. Only the exception stubs have unwind information.
        .intel_syntax noprefix
        .macro function name
        .globl \name
\name:
        .endm

        .data
function RhpTrapThreads
        .long 0
function __security_cookie
        .quad 0x1234

        .text
# The emulator does the work of these, and then lets them return.
function RhpNewFast
        ret
function RhpNewArray
function RhpNewArrayFast
function RhpNewPtrArrayFast
        ret
function collect
        ret
function collect_without
        ret
function trampoline
        ret
function interrupt_stub
        call rax
function interrupt_stub_end
function thread_start
        call rax
function thread_start_end
        nop
function RhpFallbackFailFast
        ud2

function RhBulkMoveWithWriteBarrier
        mov rax, [rsi + rdx - 8]
        mov [rdi + rdx - 8], rax
        sub rdx, 8
        jg RhBulkMoveWithWriteBarrier
        ret

function memset
        mov [rdi + rdx - 1], sil
        dec rdx
        jg memset
        ret

function RhpPInvoke
function RhpPInvokeReturn
function RhpReversePInvoke
function RhpReversePInvokeReturn
function RhpGcPoll
        ret

function barriers
function RhpAssignRef
function RhpCheckedAssignRef
        mov [rdi], rsi
        shr rdi, 11
        cmp rsi, [rip + __security_cookie]
        jae 1f
        test dil, 1
1:      ret

function RhpByRefAssignRef
        mov rcx, [rsi]
        mov [rdi], rcx
        add rdi, 8
        add rsi, 8
        ret
function barriers_end

function RhpStackProbe
        push rbp
        mov rbp, rsp
        and rsp, -4096
1:      sub rsp, 4096
        test [rsp], eax
        cmp rsp, r11
        jg 1b
        mov rsp, rbp
        pop rbp
        ret

function dispatch
        sub rsp, 56
        mov [rsp + 8], rdi
        mov [rsp + 16], rsi
        mov [rsp + 24], rdx
        mov [rsp + 32], rcx
        mov [rsp + 40], r8
        mov [rsp + 48], r9
        call resolve
        mov rdi, [rsp + 8]
        mov rsi, [rsp + 16]
        mov rdx, [rsp + 24]
        mov rcx, [rsp + 32]
        mov r8, [rsp + 40]
        mov r9, [rsp + 48]
        add rsp, 56
        jmp rax
function dispatch_end

function mystery_stub
        push r15
        xor r15d, r15d
        call collect_and_count
        pop r15
        ret
function mystery_stub_end

function RhpThrowEx
        .cfi_startproc
        push rdi
        .cfi_adjust_cfa_offset 8
        call dispatch_exception
        ud2
        .cfi_endproc

        .macro each_preserved operation, registers:vararg
        .irp register, \registers
        \operation \register
        .endr
        .endm
        .macro save register
        push \register
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset \register, 0
        .endm

# At each *_ready label the emulator, as the dispatcher's unwinder, loads the parent's registers,
# the funclet's address into rax and the parent's SP into the lowest word of the frame.
function call_filter
        .cfi_startproc
        each_preserved save, rbp, rbx, r12, r13, r14, r15
        push rax
        .cfi_adjust_cfa_offset 8
        mov rsi, rdi
function filter_ready
        test rax, rax
        jz 1f
        call rax
1:      add rsp, 8
        each_preserved pop, r15, r14, r13, r12, rbx, rbp
        ret
        .cfi_endproc

function call_catch
        .cfi_startproc
        each_preserved save, rbp, rbx, r12, r13, r14, r15
        push rax
        .cfi_adjust_cfa_offset 8
        mov rsi, rdi
function catch_ready
        nop
        call rax
        mov rsp, [rsp]
function stack_cut
        jmp rax
function stack_cut_end
        .cfi_endproc
