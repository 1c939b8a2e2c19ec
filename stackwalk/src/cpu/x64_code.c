// Frame rules from x64 instructions.
//
// The instructions from the PC to the function's exit are run symbolically, following only rsp, rbp
// and the registers that are pushed or popped. What they pop is what the frame holds. A call or an
// unknown instruction ends the search, which shows that the PC is in no epilog.
#include "exit_path.h"
#include "x64_instruction.h"

// A stack probe, like a C function with a frame pointer, moves rsp by an unknown amount and then
// takes it back from rbp. So the path follows both.
typedef struct x64_path {
    exit_path common;
    bool sp_is_lost;
    bool fp_is_known; // rbp holds the address at offset `fp`
    int32_t fp;
} x64_path;

static path_step pop_register(x64_path *path, uint32_t number)
{
    if (path->sp_is_lost || number == GCINFO_X64_RSP) {
        return PATH_ENDS;
    }
    path->fp_is_known &= number != GCINFO_X64_RBP;
    path_load(&path->common, number, path->common.sp);
    return path_move_sp(&path->common, STACK_WORD);
}

static path_step push_register(x64_path *path, uint32_t number)
{
    if (path->sp_is_lost) {
        return PATH_ENDS;
    }
    path_store(&path->common, number, path->common.sp - STACK_WORD);
    return path_move_sp(&path->common, -STACK_WORD);
}

static path_step set_sp_from_fp(x64_path *path, int32_t distance)
{
    exit_path *common = &path->common;
    if (!path->fp_is_known) {
        // Offsets can count from the starting rbp instead, if none has been recorded yet.
        if (common->rule->saved || common->stored ||
            (common->clobbered & register_bit(GCINFO_X64_RBP))) {
            return PATH_ENDS;
        }
        common->rule->cfa_register = GCINFO_X64_RBP;
        path->fp_is_known = true;
        path->fp = 0;
    }
    path->sp_is_lost = false;
    common->sp = path->fp;
    return path_move_sp(common, distance);
}

// Whether the instruction sets its one destination to `*source` + `*distance`.
static bool copies_address(const x64_instruction *instruction, uint32_t *source, int32_t *distance)
{
    *source = instruction->rm;
    *distance = instruction->displacement;
    switch (instruction->opcode) {
    case X64_LOAD_ADDRESS:
        return true;
    case X64_MOVE_TO_RM:
        *source = instruction->reg;
        return true;
    case X64_MOVE_TO_REG:
        return !instruction->rm_is_memory;
    case X64_ARITHMETIC_IMM8:
    case X64_ARITHMETIC_IMM32:
        *distance = instruction->immediate;
        if (instruction->operation == X64_OPERATION_SUBTRACT && *distance != INT32_MIN) {
            *distance = -*distance;
            return true;
        }
        return instruction->operation == X64_OPERATION_ADD;
    default:
        return false;
    }
}

static path_step follow_writes(x64_path *path, const x64_instruction *instruction)
{
    exit_path *common = &path->common;
    uint32_t source;
    int32_t distance;
    bool is_copy = copies_address(instruction, &source, &distance) && instruction->is_wide;
    bool is_from_sp = is_copy && source == GCINFO_X64_RSP && !path->sp_is_lost;

    // Adding to a register restores nothing. Windows' by-reference barrier does so to rsi and rdi.
    bool is_step = instruction->opcode == X64_ARITHMETIC_IMM8;
    common->clobbered |=
        instruction->written & (is_step ? register_bit(GCINFO_X64_RBP) : UINT32_MAX);
    if (instruction->written & register_bit(GCINFO_X64_RBP)) {
        path->fp_is_known = is_from_sp && distance >= 0 && distance <= LARGEST_STACK_STEP;
        path->fp = path->fp_is_known ? common->sp + distance : 0;
    }
    if (!(instruction->written & register_bit(GCINFO_X64_RSP))) {
        return PATH_CONTINUES;
    }
    if (is_copy && source == GCINFO_X64_RBP) {
        return set_sp_from_fp(path, distance);
    }
    path->sp_is_lost = !is_from_sp;
    return is_from_sp ? path_move_sp(common, distance) : PATH_CONTINUES;
}

// ILC's stub for a virtual call loads the method table from `this` and jumps through it.
static bool is_virtual_call(const code_scope *scope, const x64_instruction *jump, uint64_t address)
{
    enum {
        LOAD_SIZE = 3,
        MOV_RAX_AT_RDI = 0x078b48,
        MOV_RAX_AT_RCX = 0x018b48
    };
    byte_reader code = bytes_from(&scope->bytes, address - LOAD_SIZE);
    uint64_t load = scope->target.abi == GCINFO_WINDOWS ? MOV_RAX_AT_RCX : MOV_RAX_AT_RDI;
    return jump->rm == 0 && take_unsigned(&code, LOAD_SIZE) == load;
}

// ILC's switches jump through a register with no REX.W, and its tail calls in any other way. In
// native code a switch can take any form but a jump through the GOT.
static bool is_tail_jump(const code_scope *scope, const x64_instruction *jump, uint64_t address)
{
    if (scope->managed_body) {
        return jump->is_wide || jump->rm_is_memory;
    }
    return scope->is_dispatch_stub ||
           (jump->rm_is_memory &&
            (jump->rm == X64_BASE_RIP || is_virtual_call(scope, jump, address)));
}

static path_step follow_group_5(x64_path *path, const x64_instruction *instruction,
                                uint64_t address)
{
    enum {
        OPERATION_DECREMENT = 1
    };
    if (instruction->operation <= OPERATION_DECREMENT) {
        return follow_writes(path, instruction);
    }
    const code_scope *scope = path->common.scope;
    if (instruction->operation == X64_OPERATION_CALL && scope->is_dispatch_stub) {
        return PATH_CONTINUES;
    }
    bool leaves =
        instruction->operation == X64_OPERATION_JUMP && is_tail_jump(scope, instruction, address);
    return leaves ? PATH_EXITS : PATH_ENDS;
}

static path_step follow_x64_instruction(x64_path *path)
{
    exit_path *common = &path->common;
    byte_reader code = bytes_from(&common->scope->bytes, common->pc);
    x64_instruction instruction;
    if (!stackwalk_x64_decode(&code, &instruction)) {
        return PATH_ENDS;
    }
    uint64_t address = common->pc;
    common->pc = code.rest.address;
    switch (instruction.opcode) {
    case X64_APX:
        return PATH_UNREADABLE;
    case X64_RETURN:
        return PATH_EXITS;
    case X64_CALL:
        return common->scope->is_dispatch_stub ? PATH_CONTINUES : PATH_ENDS;
    case X64_JUMP_SHORT:
    case X64_JUMP_NEAR:
        return path_jump(common, common->pc + (uint64_t)instruction.immediate);
    case X64_GROUP_5:
        return follow_group_5(path, &instruction, address);
    case X64_LEAVE:
        return set_sp_from_fp(path, 0) == PATH_CONTINUES ? pop_register(path, GCINFO_X64_RBP)
                                                         : PATH_ENDS;
    case X64_PUSH_FIRST ... X64_POP_FIRST - 1:
        return push_register(path, instruction.reg);
    case X64_POP_FIRST ... X64_POP_FIRST + 7:
        return pop_register(path, instruction.reg);
    default:
        return follow_writes(path, &instruction);
    }
}

exit_search stackwalk_x64_exit_rule(const code_scope *scope, uint64_t pc, stackwalk_rule *rule)
{
    x64_path path = {.common = start_path(scope, pc, rule)};
    path_step step = PATH_CONTINUES;
    for (uint32_t count = 0; count < EXIT_PATH_LIMIT && step == PATH_CONTINUES; count++) {
        step = follow_x64_instruction(&path);
    }
    if (step == PATH_EXITS) {
        // An exit below the starting point is a jump through a pushed address.
        bool is_return = !path.sp_is_lost && path.common.sp >= 0;
        step = is_return ? step : PATH_ENDS;
        pop_register(&path, STACKWALK_X64_RETURN_ADDRESS);
    }
    return finish_path(&path.common, step);
}
