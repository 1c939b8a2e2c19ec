// A host like a small kernel's. Only the exception stubs have unwind information.
        .macro function name
        .globl \name
\name:
        .endm

        .data
function RhpTrapThreads
        .quad 0
function __security_cookie
        .quad 0x1234

        .text
// The emulator does the work of these, and then lets them return.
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
        blr x9
function interrupt_stub_end
function thread_start
        blr x9
function thread_start_end
        nop
function RhpFallbackFailFast
        udf 0

function RhBulkMoveWithWriteBarrier
        ldr x3, [x1], 8
        str x3, [x0], 8
        subs x2, x2, 8
        b.gt RhBulkMoveWithWriteBarrier
        ret

function memset
        subs x2, x2, 1
        strb w1, [x0, x2]
        b.gt memset
        ret

function RhpPInvoke
function RhpPInvokeReturn
function RhpReversePInvoke
function RhpReversePInvokeReturn
function RhpGcPoll
        ret

function juggle
        fmov d5, x0
        mov x0, 0
        stur d5, [sp, -120]
        fmov d5, xzr
        ldur x0, [sp, -120]
        ret
function juggle_end

function barriers
function RhpByRefAssignRefArm64
        ldr x15, [x13], 8
function RhpAssignRefArm64
function RhpCheckedAssignRefArm64
        stlr x15, [x14]
        lsr x12, x14, 11
        cbz x15, 1f
        tst x12, 1
1:      .if RELEASE < 11
        add x14, x14, 8
        .endif
        ret
function barriers_end

function dispatch
        stp x29, x30, [sp, -80]!
        stp x0, x1, [sp, 16]
        stp x2, x3, [sp, 32]
        stp x4, x5, [sp, 48]
        stp x6, x7, [sp, 64]
        bl resolve
        mov x12, x0
        ldp x0, x1, [sp, 16]
        ldp x2, x3, [sp, 32]
        ldp x4, x5, [sp, 48]
        ldp x6, x7, [sp, 64]
        ldp x29, x30, [sp], 80
        br x12
function dispatch_end

function mystery_stub
        stp x28, x30, [sp, -16]!
        mov x28, 0
        bl collect_and_count
        ldp x28, x30, [sp], 16
        ret
function mystery_stub_end

function RhpThrowEx
        .cfi_startproc
        stp x0, x30, [sp, -16]!
        .cfi_def_cfa_offset 16
        .cfi_offset x30, -8
        bl dispatch_exception
        udf 0
        .cfi_endproc

        .macro save first, second, offset
        stp \first, \second, [sp, \offset]
        .cfi_rel_offset \first, \offset
        .cfi_rel_offset \second, \offset + 8
        .endm
        .macro reload first, second, offset
        ldp \first, \second, [sp, \offset]
        .endm
        .macro each_preserved operation
        \operation x29, x30, 16
        \operation x19, x20, 32
        \operation x21, x22, 48
        \operation x23, x24, 64
        \operation x25, x26, 80
        \operation x27, x28, 96
        .endm

// At each *_ready label the emulator, as the dispatcher's unwinder, loads the parent's registers,
// the funclet's address into x9 and the parent's SP into the lowest word of the frame.
function call_filter
        .cfi_startproc
        sub sp, sp, 112
        .cfi_def_cfa_offset 112
        each_preserved save
function filter_ready
        cbz x9, 1f
        blr x9
1:      each_preserved reload
        add sp, sp, 112
        ret
        .cfi_endproc

function call_catch
        .cfi_startproc
        sub sp, sp, 112
        .cfi_def_cfa_offset 112
        each_preserved save
function catch_ready
        nop
        blr x9
        ldr x9, [sp]
        mov sp, x9
function stack_cut
        br x0
function stack_cut_end
        .cfi_endproc
