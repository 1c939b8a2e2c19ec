# Call frame operations that the system's libraries seldom have.
        .text
long_and_signed:
        .cfi_startproc
        .skip 100, 0x90
        .cfi_def_cfa_offset 64
        .skip 1000, 0x90
        .cfi_offset %rbx, 8             # offset_extended_sf
        .skip 70000, 0x90
        .cfi_escape 0x12, 6, 0x7e       # def_cfa_sf rbp, 16
        nop
        .cfi_escape 0x13, 0x7c          # def_cfa_offset_sf 32
        .cfi_escape 0x05, 12, 3         # offset_extended r12
        .cfi_escape 0x2e, 16            # GNU_args_size
        .cfi_offset %xmm6, -48
        nop
        .cfi_remember_state
        .cfi_same_value %rbx
        nop
        .cfi_escape 0x06, 12            # restore_extended r12
        .cfi_offset %rip, -16
        nop
        .cfi_restore %rip
        nop
        .cfi_restore_state
        .cfi_undefined %r12
        nop
        .cfi_endproc

realigned:
        .cfi_startproc
        nop
        .cfi_escape 0x0f, 3, 0x76, 0x78, 0x06   # the CFA is loaded from rbp - 8
        .cfi_escape 0x10, 3, 2, 0x76, 0x70      # rbx lies at rbp - 16
        nop
        .cfi_endproc

# What a rule cannot express must be refused, not skipped.
        .cfi_startproc
        nop
        .cfi_register %rbx, %rax
refused_register:
        nop
        .cfi_endproc

        .cfi_startproc
        nop
        .cfi_val_offset %rbx, -16
refused_value:
        nop
        .cfi_endproc

        .cfi_startproc
        nop
        .cfi_escape 0x0f, 4, 0x77, 8, 0x31, 0x22        # rsp + 8 + 1
refused_arithmetic:
        nop
        .cfi_endproc

        .cfi_startproc
        nop
        .cfi_escape 0x10, 3, 2, 0x76, 0x70
        .cfi_escape 0x10, 12, 2, 0x77, 8
refused_two_bases:
        nop
        .cfi_endproc

        .cfi_startproc
        nop
        .cfi_remember_state
        .cfi_remember_state
refused_nesting:
        nop
        .cfi_endproc

        .cfi_startproc
        nop
        .cfi_offset %rsp, -16           # the caller's rsp is not the CFA
refused_other_stack:
        nop
        .cfi_endproc

        .cfi_startproc
        nop
        .cfi_escape 0x0f, 3, 0x76, 0x78, 0x06
        .cfi_def_cfa_offset 16          # valid only for a register and an offset
refused_offset_of_expression:
        nop
        .cfi_endproc

# With `simple`, the assembler moves the first operations to a CIE of their own. The standard then
# restores rbx to that rule, and libgcc to no rule at all.
        .cfi_startproc simple
        .cfi_def_cfa %rsp, 16
        .cfi_offset %rip, -8
        .cfi_offset %rbx, -16
        nop
        .cfi_restore %rbx
refused_restore_to_a_rule:
        nop
        .cfi_endproc

return_address_elsewhere:
        .cfi_startproc simple
        .cfi_def_cfa %rsp, 32
        .cfi_offset %rip, -24
        nop
        .cfi_offset %rip, -16
        nop
        .cfi_restore %rip
        nop
        .cfi_endproc

        .section .note.GNU-stack, "", @progbits
