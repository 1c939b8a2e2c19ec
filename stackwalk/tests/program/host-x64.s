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

        .macro memory_helpers first, second, second_byte, third
function RhBuffer_BulkMoveWithWriteBarrier
function RhBulkMoveWithWriteBarrier
        mov rax, [\second + \third - 8]
        mov [\first + \third - 8], rax
        sub \third, 8
        jg RhBulkMoveWithWriteBarrier
        ret

function memset
        mov [\first + \third - 1], \second_byte
        dec \third
        jg memset
        ret

function juggle
        movq xmm5, \first
        xor eax, eax
        xor \first, \first
        movq [rsp - 120], xmm5
        pxor xmm5, xmm5
        mov rax, [rsp - 120]
        ret
function juggle_end

function barriers
function RhpAssignRef
function RhpCheckedAssignRef
        mov [\first], \second
        shr \first, 11
        cmp \second, [rip + __security_cookie]
        jae 1f
        test \second_byte, 1
1:      ret
        .endm

function __chkstk
function ___chkstk_ms
function RhpPInvoke
function RhpPInvokeReturn
function RhpReversePInvoke
function RhpReversePInvokeReturn
function RhpGcPoll
        ret

        .if WINDOWS
        memory_helpers rcx, rdx, dl, r8
        .else
        memory_helpers rdi, rsi, sil, rdx
        .endif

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

# Four words are left for a Windows callee, and one keeps the alignment.
function dispatch
        sub rsp, 88
        mov [rsp + 40], rdi
        mov [rsp + 48], rsi
        mov [rsp + 56], rdx
        mov [rsp + 64], rcx
        mov [rsp + 72], r8
        mov [rsp + 80], r9
        call resolve
        mov rdx, [rsp + 56]
        mov rcx, [rsp + 64]
        mov r8, [rsp + 72]
        mov r9, [rsp + 80]
        .if !WINDOWS
        mov rdi, [rsp + 40]
        mov rsi, [rsp + 48]
        .endif
        add rsp, 88
        jmp rax
function dispatch_end

function mystery_stub
        push r15
        xor r15d, r15d
        call collect_and_count
        pop r15
        ret
function mystery_stub_end

        .if WINDOWS
        .macro unwindable name
        .seh_proc \name
function \name
        .endm
        .macro save register
        push \register
        .seh_pushreg \register
        .endm
        .macro end_prolog
        sub rsp, 40
        .seh_stackalloc 40
        .seh_endprologue
        .endm
        .macro end_unwindable
        .seh_endproc
        .endm
        .else
        .macro unwindable name
function \name
        .cfi_startproc
        .endm
        .macro save register
        push \register
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset \register, 0
        .endm
        .macro end_prolog
        sub rsp, 40
        .cfi_adjust_cfa_offset 40
        .endm
        .macro end_unwindable
        .cfi_endproc
        .endm
        .endif

unwindable RhpThrowEx
        end_prolog
        call dispatch_exception
        ud2
        end_unwindable

# Funclets take the exception as their first argument or, before .NET 10, their second.
        .macro funclet_prolog
        .irp register, rbp, rbx, rsi, rdi, r12, r13, r14, r15
        save \register
        .endr
        end_prolog
        .if WINDOWS
        mov rdx, rcx
        .else
        mov rsi, rdi
        .endif
        .endm

# At each *_ready label the emulator, as the dispatcher's unwinder, loads the parent's registers,
# the funclet's address into rax and the parent's SP into the frame's fifth word.
unwindable call_filter
        funclet_prolog
function filter_ready
        test rax, rax
        jz 1f
        call rax
1:      add rsp, 40
        .irp register, r15, r14, r13, r12, rdi, rsi, rbx, rbp
        pop \register
        .endr
        ret
        end_unwindable

unwindable call_catch
        funclet_prolog
function catch_ready
        nop
        call rax
        mov rsp, [rsp + 32]
function stack_cut
        jmp rax
function stack_cut_end
        end_unwindable
