// Runs DWARF call frame instructions (DWARF 5, section 6.4) up to an address.
//
// They describe a table with a row for each stretch of code and a column for each register. Some
// instructions change the current row, and others advance the address at which it applies. The
// CIE's instructions run first, and then the FDE's until an advance would pass the address that is
// wanted. Only that one row is kept, as a stackwalk_rule. What a rule cannot express is refused.
#include "dwarf.h"
#include "../../../base/tables/usual_fde.h"
#include "../cpu/rule_builder.h"
#include "dwarf_codes.h"

enum {
    // Compilers nest DW_CFA_remember_state one deep.
    REMEMBERED_RULES = 1,
};

typedef struct cfi_machine {
    gcinfo_target target;
    const gcinfo_cie *cie;
    stackwalk_rule *rule;
    uint64_t distance_left; // from the current row to the address that we want
    bool has_advanced;
    bool has_passed;
    uint32_t initial_columns;      // those to which the CIE gives a rule
    int32_t initial_return_offset; // zero unless that rule saves the return address below the CFA
    uint32_t depth;
    stackwalk_rule remembered[REMEMBERED_RULES];
} cfi_machine;

// Drops what the rule says about a column. Returns its bit, or zero if it cannot matter.
HOT_INLINE uint32_t forget_column(cfi_machine *machine, uint64_t column)
{
    uint32_t number = register_of_column(machine->target, column);
    uint32_t bit = number == GCINFO_NO_REGISTER ? 0 : register_bit(number);
    machine->rule->saved &= ~bit;
    machine->rule->lost &= ~bit;
    machine->rule->from_base &= ~bit;
    return bit;
}

static inline bool fits_offset(uint64_t offset)
{
    return (int64_t)offset == (int32_t)offset;
}

// All of the functions that return bool return false for an operation that a rule cannot express.
HOT_INLINE bool save_column(cfi_machine *machine, uint64_t column, uint64_t offset)
{
    uint32_t bit = forget_column(machine, column);
    if (bit) {
        rule_save(machine->rule, lowest_bit(bit), (int32_t)offset);
    }
    return fits_offset(offset);
}

static inline uint64_t unfactor(const cfi_machine *machine, uint64_t factored)
{
    return factored * (uint64_t)machine->cie->data_alignment;
}

HOT_INLINE bool define_cfa(cfi_machine *machine, uint32_t number, uint64_t offset)
{
    machine->rule->cfa_register = (uint8_t)number;
    machine->rule->cfa_offset = (int32_t)offset;
    machine->rule->flags &= ~STACKWALK_RULE_CFA_IN_MEMORY;
    return number < register_count(machine->target) && fits_offset(offset);
}

HOT_INLINE bool advance_row(cfi_machine *machine, uint64_t factored)
{
    uint64_t distance = factored * machine->cie->code_alignment;
    machine->has_passed = distance > machine->distance_left;
    machine->has_advanced |= !machine->has_passed && distance > 0;
    machine->distance_left -= distance;
    return true;
}

// Expressions are supported in the one shape that compilers and signal frames use: a register plus
// a constant, which for the CFA may then be loaded from.
typedef struct simple_expression {
    uint32_t base;
    uint64_t offset;
    bool loads;
} simple_expression;

static bool read_expression(gcinfo_target target, byte_reader *reader, simple_expression *result)
{
    byte_reader block = {take_bytes(reader, take_uleb128(reader)), false};
    result->base = register_of_column(target, (uint8_t)(take_u8(&block) - DW_OP_BREG0));
    result->offset = (uint64_t)take_sleb128(&block);
    result->loads = block.rest.size > 0;
    bool is_simple = !result->loads || (take_u8(&block) == DW_OP_DEREF && block.rest.size == 0);
    return is_simple && !block.failed && result->base < register_count(target);
}

static bool define_cfa_by_expression(cfi_machine *machine, byte_reader *reader)
{
    simple_expression cfa;
    if (!read_expression(machine->target, reader, &cfa) ||
        !define_cfa(machine, cfa.base, cfa.offset)) {
        return false;
    }
    machine->rule->flags |= cfa.loads ? STACKWALK_RULE_CFA_IN_MEMORY : 0;
    return true;
}

static bool save_column_by_expression(cfi_machine *machine, byte_reader *reader)
{
    stackwalk_rule *rule = machine->rule;
    uint64_t column = take_uleb128(reader);
    simple_expression place;
    bool is_simple = read_expression(machine->target, reader, &place) && !place.loads;
    uint32_t bit = forget_column(machine, column);
    if (!bit) {
        return true;
    }
    if (!is_simple || (rule->from_base && rule->base_register != place.base)) {
        return false;
    }
    bool fits = save_column(machine, column, place.offset);
    rule->base_register = (uint8_t)place.base;
    rule->from_base |= bit;
    return fits;
}

// DW_CFA_restore goes back to the CIE's rule, though libgcc takes it to mean no rule. So it is
// refused where the two differ, but for the return address, which cannot do without one.
static bool restore_column(cfi_machine *machine, uint64_t column)
{
    if (column == machine->cie->return_column && machine->initial_return_offset != 0) {
        return save_column(machine, column, (uint64_t)machine->initial_return_offset);
    }
    return !(forget_column(machine, column) & machine->initial_columns);
}

static void note_initial_rules(cfi_machine *machine)
{
    const stackwalk_rule *rule = machine->rule;
    uint32_t number = return_register(machine->target);
    bool is_saved = rule->saved & ~rule->from_base & register_bit(number);
    machine->initial_columns = rule->saved | rule->lost;
    machine->initial_return_offset = is_saved ? rule->offsets[number] : 0;
}

static bool remember_rule(cfi_machine *machine)
{
    if (machine->depth == REMEMBERED_RULES) {
        return false;
    }
    machine->remembered[machine->depth++] = *machine->rule;
    return true;
}

static bool recall_rule(cfi_machine *machine)
{
    if (machine->depth == 0) {
        return false;
    }
    *machine->rule = machine->remembered[--machine->depth];
    return true;
}

static bool run_cfa_operation(cfi_machine *machine, byte_reader *reader, uint8_t operation)
{
    const stackwalk_rule *rule = machine->rule;
    uint32_t number = rule->cfa_register;
    uint64_t offset = (uint64_t)rule->cfa_offset;
    // Half of a rule can be changed only if it is a register and an offset.
    bool is_whole = operation == DW_CFA_DEF_CFA || operation == DW_CFA_DEF_CFA_SF;
    if (!is_whole && (rule->flags & STACKWALK_RULE_CFA_IN_MEMORY)) {
        return false;
    }
    if (operation != DW_CFA_DEF_CFA_OFFSET_SF) {
        number = register_of_column(machine->target, take_uleb128(reader));
    }
    if (operation == DW_CFA_DEF_CFA) {
        offset = take_uleb128(reader);
    } else if (operation != DW_CFA_DEF_CFA_REGISTER) {
        offset = unfactor(machine, (uint64_t)take_sleb128(reader));
    }
    return define_cfa(machine, number, offset);
}

__attribute__((noinline)) static bool run_rare_operation(cfi_machine *machine, byte_reader *reader,
                                                         uint8_t operation)
{
    if ((operation & ~DW_CFA_OPERAND_MASK) == DW_CFA_RESTORE) {
        return restore_column(machine, operation & DW_CFA_OPERAND_MASK);
    }
    switch (operation) {
    case DW_CFA_ADVANCE_LOC1:
        return advance_row(machine, take_u8(reader));
    case DW_CFA_ADVANCE_LOC2:
        return advance_row(machine, take_u16(reader));
    case DW_CFA_ADVANCE_LOC4:
        return advance_row(machine, take_u32(reader));
    case DW_CFA_OFFSET_EXTENDED:
    case DW_CFA_OFFSET_EXTENDED_SF: {
        uint64_t column = take_uleb128(reader);
        uint64_t factored = take_leb128(reader, operation == DW_CFA_OFFSET_EXTENDED_SF);
        return save_column(machine, column, unfactor(machine, factored));
    }
    case DW_CFA_RESTORE_EXTENDED:
        return restore_column(machine, take_uleb128(reader));
    case DW_CFA_UNDEFINED:
    case DW_CFA_SAME_VALUE: {
        uint32_t bit = forget_column(machine, take_uleb128(reader));
        machine->rule->lost |= operation == DW_CFA_UNDEFINED ? bit : 0;
        return true;
    }
    case DW_CFA_REMEMBER_STATE:
        return remember_rule(machine);
    case DW_CFA_RESTORE_STATE:
        return recall_rule(machine);
    case DW_CFA_DEF_CFA:
    case DW_CFA_DEF_CFA_SF:
    case DW_CFA_DEF_CFA_REGISTER:
    case DW_CFA_DEF_CFA_OFFSET_SF:
        return run_cfa_operation(machine, reader, operation);
    case DW_CFA_DEF_CFA_EXPRESSION:
        return define_cfa_by_expression(machine, reader);
    case DW_CFA_EXPRESSION:
        return save_column_by_expression(machine, reader);
    case DW_CFA_AARCH64_NEGATE_RA_STATE:
        machine->rule->flags ^= STACKWALK_RULE_SIGNED_RETURN;
        return is_arm64(machine->target);
    case DW_CFA_GNU_ARGS_SIZE: // matters only to landing pads
        take_uleb128(reader);
        return true;
    default:
        return false;
    }
}

// The operations that make up most of ILC's tables stay clear of the switch's indirect jump.
HOT_INLINE bool run_operation(cfi_machine *machine, byte_reader *reader)
{
    uint8_t operation = take_u8(reader);
    uint8_t operand = operation & DW_CFA_OPERAND_MASK;
    if (operation - operand == DW_CFA_ADVANCE_LOC) {
        return advance_row(machine, operand);
    }
    if (operation == DW_CFA_DEF_CFA_OFFSET) {
        return !(machine->rule->flags & STACKWALK_RULE_CFA_IN_MEMORY) &&
               define_cfa(machine, machine->rule->cfa_register, take_uleb128(reader));
    }
    if (operation - operand == DW_CFA_OFFSET) {
        return save_column(machine, operand, unfactor(machine, take_uleb128(reader)));
    }
    if (operation == DW_CFA_NOP) {
        return true;
    }
    // A copy, so that the caller's reader can stay in registers.
    byte_reader copy = *reader;
    bool is_supported = run_rare_operation(machine, &copy, operation);
    *reader = copy;
    return is_supported;
}

static gcinfo_error run_instructions(cfi_machine *machine, const gcinfo_bytes *instructions)
{
    byte_reader reader = {*instructions, false};
    while (reader.rest.size > 0 && !machine->has_passed) {
        uint64_t address = reader.rest.address;
        bool is_supported = run_operation(machine, &reader);
        if (UNLIKELY(reader.failed || !is_supported)) {
            return error_at(reader.failed ? GCINFO_BAD_UNWIND_RECORD : STACKWALK_UNSUPPORTED_UNWIND,
                            address);
        }
    }
    return no_error();
}

// Not inlined, so that the machine takes no stack while the records are read.
NOT_INLINE gcinfo_error run_records(gcinfo_target target, const gcinfo_cie *cie,
                                    const gcinfo_fde *fde, uint64_t distance, stackwalk_rule *rule,
                                    bool *in_first_row)
{
    cfi_machine machine; // not an initialiser, which would clear the remembered rules
    machine.target = target;
    machine.cie = cie;
    machine.rule = rule;
    machine.distance_left = distance;
    machine.has_advanced = machine.has_passed = false;
    machine.depth = machine.initial_columns = 0;
    machine.initial_return_offset = 0;
    clear_rule(rule, target);
    rule->flags = cie->is_signal_frame ? STACKWALK_RULE_SIGNAL_FRAME : 0;
    if (register_of_column(target, cie->return_column) != return_register(target)) {
        return error_at(STACKWALK_UNSUPPORTED_UNWIND, cie->address);
    }
    gcinfo_error error = run_instructions(&machine, &cie->instructions);
    note_initial_rules(&machine);
    if (!error.status) {
        error = run_instructions(&machine, &fde->instructions);
    }
    *in_first_row = !machine.has_advanced;
    // A rule takes the caller's SP to be the CFA. A signal frame gives the same value twice.
    bool switches_stacks =
        !cie->is_signal_frame && (rule->saved & register_bit(stack_register(target)));
    return switches_stacks ? error_at(STACKWALK_UNSUPPORTED_UNWIND, fde->address) : error;
}

gcinfo_error stackwalk_dwarf_rule(const gcinfo_image *image, const gcinfo_function *function,
                                  uint64_t pc, stackwalk_rule *rule, bool *in_first_row)
{
    gcinfo_cie other_cie;
    const gcinfo_cie *cie;
    gcinfo_fde fde;
    gcinfo_error error = read_image_fde(image, function->unwind_record, &other_cie, &cie, &fde);
    return error.status
               ? error
               : run_records(image->target, cie, &fde, pc - function->start, rule, in_first_row);
}
