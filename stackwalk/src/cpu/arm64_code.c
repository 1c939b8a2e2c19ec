// Frame rules from arm64 instructions, and the calls and branches among them for the tools.
// Encodings are from the Arm Architecture Reference Manual, chapter C4. x64_encoding.c says why no
// library does this.
//
// Both searches run instructions symbolically, following only SP and the registers that are moved
// to or from the stack. One runs forward from the PC to the function's exit: what it pops is what
// the frame holds. The other runs from the function's start to the PC: what it has pushed is.
#include "exit_path.h"

#include <rigel/stackwalk_instruction.h>

typedef struct arm64_pattern {
    uint32_t mask;
    uint32_t bits;
} arm64_pattern;

static const arm64_pattern ARM64_RETURN = {0xfffffc1f, 0xd65f0000};
static const arm64_pattern ARM64_RETURN_AUTHENTICATED = {0xfffffbff, 0xd65f0bff};
static const arm64_pattern ARM64_JUMP = {0xfc000000, 0x14000000};
static const arm64_pattern ARM64_JUMP_TO_REGISTER = {0xfffffc1f, 0xd61f0000};
static const arm64_pattern ARM64_CALL = {0xfc000000, 0x94000000};
static const arm64_pattern ARM64_CALL_REGISTER = {0xfffffc1f, 0xd63f0000};
static const arm64_pattern ARM64_JUMP_AUTHENTICATED = {0xfefff800, 0xd61f0800};
static const arm64_pattern ARM64_CALL_AUTHENTICATED = {0xfefff800, 0xd63f0800};
static const arm64_pattern ARM64_JUMP_IF = {0xff000000, 0x54000000};
static const arm64_pattern ARM64_TEST_AND_JUMP = {0x7c000000, 0x34000000}; // cbz and tbz
static const arm64_pattern ARM64_TEST_BIT_AND_JUMP = {0x7e000000, 0x36000000};
static const arm64_pattern ARM64_SYSTEM = {0xffc00000, 0xd5000000}; // hints and barriers too
static const arm64_pattern ARM64_SIGN_RETURN = {0xffffff9f, 0xd503231f};
static const arm64_pattern ARM64_AUTHENTICATE_RETURN = {0xffffff9f, 0xd503239f};
static const arm64_pattern ARM64_CONTROL = {0x1c000000, 0x14000000}; // the class of all the above
static const arm64_pattern ARM64_MEMORY = {0x0a000000, 0x08000000};
static const arm64_pattern ARM64_LOAD_LITERAL = {0x3b000000, 0x18000000};
static const arm64_pattern ARM64_RELATIVE_ADDRESS = {0x1f000000, 0x10000000}; // adr and adrp
static const arm64_pattern ARM64_PAIR = {0x3a000000, 0x28000000};
static const arm64_pattern ARM64_SINGLE_SCALED = {0x3b000000, 0x39000000};
static const arm64_pattern ARM64_SINGLE_UNSCALED = {0x3b200000, 0x38000000};
static const arm64_pattern ARM64_ADD_IMMEDIATE = {0x3f800000, 0x11000000}; // or sub; no flags
static const arm64_pattern ARM64_ADD_EXTENDED = {0x3fe00000, 0x0b200000};
static const arm64_pattern ARM64_ADD_REGISTER_TO_SP = {0xbfe0ffff, 0x8b2063ff};
static const arm64_pattern ARM64_LOGICAL_IMMEDIATE = {0x1f800000, 0x12000000};
static const arm64_pattern ARM64_MOVE_BITMASK = {0xffc003e0, 0xb24003e0};
static const arm64_pattern ARM64_MOVE_ZEROING = {0x7f800000, 0x52800000};
static const arm64_pattern ARM64_MOVE_KEEPING = {0x7f800000, 0x72800000};
static const arm64_pattern ARM64_VECTOR_ARITHMETIC = {0x0e000000, 0x0e000000};
static const arm64_pattern ARM64_LOAD_VIRTUAL_SLOT = {0xffc003ff, 0xf9400210};
static const arm64_pattern ARM64_SET_FRAME = {0xffc003ff, 0x910003fd};    // add x29, sp, #…
static const arm64_pattern ARM64_RELOAD_FRAME = {0xfe407fff, 0xa8407bfd}; // ldp x29, x30, [sp…]

static const bit_field ARM64_RD = {0, 5};   // the destination, or a register that is stored
static const bit_field ARM64_RN = {5, 5};   // the source, or the base of an address
static const bit_field ARM64_RT2 = {10, 5}; // a pair's second register
static const bit_field ARM64_RM = {16, 5};
static const bit_field ARM64_IMM12 = {10, 12};
static const bit_field ARM64_IMM12_IS_SHIFTED = {22, 1};
static const bit_field ARM64_SUBTRACTS = {30, 1};
static const bit_field ARM64_LOGICAL_OPERATION = {29, 2};
static const bit_field ARM64_BITMASK_ONES = {10, 6}; // less one
static const bit_field ARM64_BITMASK_ROTATION = {16, 6};
static const bit_field ARM64_IMM16 = {5, 16};
static const bit_field ARM64_IMM16_PLACE = {21, 2};
static const bit_field ARM64_JUMP_DISTANCE = {0, 26};
static const bit_field ARM64_NEAR_DISTANCE = {5, 19};
static const bit_field ARM64_TEST_DISTANCE = {5, 14};
static const bit_field ARM64_MAJOR_GROUP = {27, 2};
static const bit_field ARM64_ACCESS_SIZE = {30, 2};
static const bit_field ARM64_ACCESS_IS_VECTOR = {26, 1};
static const bit_field ARM64_PAIR_OFFSET = {15, 7};
static const bit_field ARM64_PAIR_MODE = {23, 2};
static const bit_field ARM64_PAIR_LOADS = {22, 1};
static const bit_field ARM64_SINGLE_OFFSET = {12, 9};
static const bit_field ARM64_SINGLE_MODE = {10, 2};
static const bit_field ARM64_SINGLE_OPERATION = {22, 2}; // zero for a store

enum {
    // The values of ARM64_ACCESS_SIZE that move whole general registers.
    PAIR_OF_WORDS = 2,
    SINGLE_WORD = 3,
    // Ten pairs of registers, their adjustments and the loading of a tail call's target.
    LONGEST_EPILOG = 24,
};

static inline bool matches(uint32_t word, arm64_pattern pattern)
{
    return (word & pattern.mask) == pattern.bits;
}

static inline bool is_far_branch(uint32_t word)
{
    return matches(word, ARM64_JUMP) || matches(word, ARM64_CALL);
}

// A direct branch holds a signed count of instructions.
static uint64_t branch_target(uint32_t word, uint64_t address)
{
    bit_field near =
        matches(word, ARM64_TEST_BIT_AND_JUMP) ? ARM64_TEST_DISTANCE : ARM64_NEAR_DISTANCE;
    int64_t count = signed_field_of(word, is_far_branch(word) ? ARM64_JUMP_DISTANCE : near);
    return address + (uint64_t)(count * ARM64_INSTRUCTION);
}

// Zero, which is no instruction, outside the code.
static uint32_t word_at(const code_scope *scope, uint64_t address)
{
    byte_reader code = bytes_from(&scope->bytes, address);
    return scope->bytes.data ? take_u32(&code) : 0;
}

// The constant that the moves just before `address` have put in a register, or -1.
static int64_t constant_before(const code_scope *scope, uint64_t address, uint32_t number)
{
    uint64_t value = 0;
    for (uint32_t count = 1; count <= 2; count++) {
        uint32_t word = word_at(scope, address - (uint64_t)count * ARM64_INSTRUCTION);
        if (field_of(word, ARM64_RD) != number) {
            break;
        }
        if (matches(word, ARM64_MOVE_BITMASK) && count == 1) {
            uint64_t ones = low_bits(field_of(word, ARM64_BITMASK_ONES)) << 1 | 1;
            uint32_t rotation = field_of(word, ARM64_BITMASK_ROTATION);
            return (int64_t)(ones >> rotation | ones << (-rotation % 64));
        }
        value |= (uint64_t)field_of(word, ARM64_IMM16)
                 << ARM64_IMM16.width * field_of(word, ARM64_IMM16_PLACE);
        if (!matches(word, ARM64_MOVE_KEEPING)) {
            return matches(word, ARM64_MOVE_ZEROING) ? (int64_t)value : -1;
        }
    }
    return -1;
}

typedef struct stack_access {
    int32_t offset;
    int32_t adjustment; // of SP, afterwards
    bool is_load;
    bool moves_words; // whole general registers, not parts of them or SIMD ones
} stack_access;

static stack_access indexed_access(int32_t offset, uint32_t mode)
{
    enum {
        POST_INDEX = 1,
        PRE_INDEX = 3
    };
    return (stack_access){
        .offset = mode == POST_INDEX ? 0 : offset,
        .adjustment = mode == POST_INDEX || mode == PRE_INDEX ? offset : 0,
    };
}

static stack_access decode_access(uint32_t word)
{
    uint32_t size = field_of(word, ARM64_ACCESS_SIZE);
    bool is_vector = field_of(word, ARM64_ACCESS_IS_VECTOR);
    stack_access access = {0};
    if (matches(word, ARM64_PAIR)) {
        int32_t scale = (int32_t)sizeof(uint32_t) << (is_vector ? size : size / 2);
        access = indexed_access(signed_field_of(word, ARM64_PAIR_OFFSET) * scale,
                                field_of(word, ARM64_PAIR_MODE));
        access.moves_words = !is_vector && size == PAIR_OF_WORDS;
        access.is_load = field_of(word, ARM64_PAIR_LOADS);
        return access;
    }
    if (matches(word, ARM64_SINGLE_UNSCALED)) {
        access = indexed_access(signed_field_of(word, ARM64_SINGLE_OFFSET),
                                field_of(word, ARM64_SINGLE_MODE));
    } else if (matches(word, ARM64_SINGLE_SCALED)) {
        access.offset = (int32_t)field_of(word, ARM64_IMM12) * STACK_WORD;
    } else {
        access.is_load = true; // atomics and the like: assume that they change the register
        return access;
    }
    access.moves_words = !is_vector && size == SINGLE_WORD;
    access.is_load = field_of(word, ARM64_SINGLE_OPERATION) != 0;
    return access;
}

static void transfer_register(exit_path *path, const stack_access *access, bool is_on_stack,
                              uint32_t number, int32_t offset)
{
    if (number == GCINFO_ARM64_SP) { // here, the zero register
        return;
    }
    if (!is_on_stack || !access->moves_words) {
        path->clobbered |= access->is_load ? register_bit(number) : 0;
    } else if (access->is_load) {
        path_load(path, number, path->sp + offset);
    } else {
        path_store(path, number, path->sp + offset);
    }
}

static path_step follow_memory_access(exit_path *path, uint32_t word)
{
    stack_access access = decode_access(word);
    bool is_on_stack = field_of(word, ARM64_RN) == GCINFO_ARM64_SP;
    if (!field_of(word, ARM64_ACCESS_IS_VECTOR)) {
        transfer_register(path, &access, is_on_stack, field_of(word, ARM64_RD), access.offset);
        if (matches(word, ARM64_PAIR)) {
            transfer_register(path, &access, is_on_stack, field_of(word, ARM64_RT2),
                              access.offset + STACK_WORD);
        }
    }
    return is_on_stack ? path_move_sp(path, access.adjustment) : PATH_CONTINUES;
}

static path_step follow_arithmetic(exit_path *path, uint32_t word, uint64_t address)
{
    enum {
        LOGICAL_SETS_FLAGS = 3
    };
    int64_t sign = field_of(word, ARM64_SUBTRACTS) ? -1 : 1;
    if (field_of(word, ARM64_RD) != GCINFO_ARM64_SP || matches(word, ARM64_VECTOR_ARITHMETIC)) {
        // A SIMD instruction's destination is seldom a general register, but may be.
        path->clobbered |= register_bit(field_of(word, ARM64_RD));
        return PATH_CONTINUES;
    }
    if (matches(word, ARM64_ADD_IMMEDIATE) && field_of(word, ARM64_RN) == GCINFO_ARM64_SP) {
        uint32_t shift = field_of(word, ARM64_IMM12_IS_SHIFTED) ? ARM64_IMM12.width : 0;
        return path_move_sp(path, sign * (field_of(word, ARM64_IMM12) << shift));
    }
    if (matches(word, ARM64_ADD_REGISTER_TO_SP)) {
        int64_t distance = constant_before(path->scope, address, field_of(word, ARM64_RM));
        if (distance < 0) { // no epilog subtracts, so that is a stackalloc
            return sign < 0 ? PATH_ENDS : PATH_UNREADABLE;
        }
        return path_move_sp(path, sign * distance);
    }
    bool writes_sp = matches(word, ARM64_ADD_IMMEDIATE) || matches(word, ARM64_ADD_EXTENDED) ||
                     (matches(word, ARM64_LOGICAL_IMMEDIATE) &&
                      field_of(word, ARM64_LOGICAL_OPERATION) != LOGICAL_SETS_FLAGS);
    return writes_sp ? PATH_ENDS : PATH_CONTINUES;
}

// Any instruction that is not a branch or a system instruction.
static path_step follow_data(exit_path *path, uint32_t word, uint64_t address)
{
    if (field_of(word, ARM64_MAJOR_GROUP) ==
        0) { // undefined, or SVE, which can move SP by unknown amounts
        return PATH_ENDS;
    }
    return matches(word, ARM64_MEMORY) ? follow_memory_access(path, word)
                                       : follow_arithmetic(path, word, address);
}

// A switch and a tail call both end in `br`. Only the tail call has just reloaded the frame record.
static bool follows_epilog(const code_scope *scope, uint64_t address)
{
    for (uint32_t count = 1; count <= LONGEST_EPILOG; count++) {
        uint32_t word = word_at(scope, address - (uint64_t)count * ARM64_INSTRUCTION);
        if (matches(word, ARM64_RELOAD_FRAME)) {
            return true;
        }
        if (matches(word, ARM64_CONTROL) && !matches(word, ARM64_SYSTEM)) {
            break;
        }
    }
    return false;
}

// ILC's stub for a virtual call ends with `ldr x16, [x16, #slot]` and `br x16`.
static bool is_tail_branch(const code_scope *scope, uint32_t word, uint64_t address)
{
    enum {
        STUB_REGISTER = 16
    };
    if (scope->managed_body) {
        return follows_epilog(scope, address);
    }
    return scope->is_dispatch_stub ||
           (field_of(word, ARM64_RN) == STUB_REGISTER &&
            matches(word_at(scope, address - ARM64_INSTRUCTION), ARM64_LOAD_VIRTUAL_SLOT));
}

static path_step follow_arm64_control(exit_path *path, uint32_t word, uint64_t address)
{
    if (matches(word, ARM64_RETURN)) {
        return field_of(word, ARM64_RN) == GCINFO_ARM64_LR ? PATH_EXITS : PATH_ENDS;
    }
    if (matches(word, ARM64_JUMP)) {
        return path_jump(path, branch_target(word, address));
    }
    if (matches(word, ARM64_JUMP_TO_REGISTER)) {
        return is_tail_branch(path->scope, word, address) ? PATH_EXITS : PATH_ENDS;
    }
    if (matches(word, ARM64_CALL) || matches(word, ARM64_CALL_REGISTER)) {
        path->clobbered |= register_bit(GCINFO_ARM64_LR);
        return path->scope->is_dispatch_stub ? PATH_CONTINUES : PATH_ENDS;
    }
    if (matches(word, ARM64_RETURN_AUTHENTICATED) || matches(word, ARM64_AUTHENTICATE_RETURN)) {
        path->rule->flags |= STACKWALK_RULE_SIGNED_RETURN;
        return matches(word, ARM64_SYSTEM) ? PATH_CONTINUES : PATH_EXITS;
    }
    bool falls_through = matches(word, ARM64_JUMP_IF) || matches(word, ARM64_TEST_AND_JUMP) ||
                         matches(word, ARM64_SYSTEM);
    return falls_through ? PATH_CONTINUES : PATH_ENDS;
}

exit_search stackwalk_arm64_exit_rule(const code_scope *scope, uint64_t pc, stackwalk_rule *rule)
{
    exit_path path = start_path(scope, pc, rule);
    path_step step = PATH_CONTINUES;
    for (uint32_t count = 0; count < EXIT_PATH_LIMIT && step == PATH_CONTINUES; count++) {
        uint64_t address = path.pc;
        uint32_t word = word_at(scope, address);
        path.pc += ARM64_INSTRUCTION;
        step = matches(word, ARM64_CONTROL) ? follow_arm64_control(&path, word, address)
                                            : follow_data(&path, word, address);
    }
    return finish_path(&path, step);
}

// For a path from a function's start: whether it has built the frame that `body` describes.
static bool has_built(const exit_path *path, bool has_set_fp, const stackwalk_rule *body)
{
    bool is_from_sp = body && body->cfa_register == GCINFO_ARM64_SP;
    return body && !(body->saved & ~path->stored) &&
           (is_from_sp ? -path->sp >= body->cfa_offset : has_set_fp);
}

// Such a path's offsets count from the CFA already.
static prolog_search finish_prolog(const exit_path *path, int32_t base)
{
    path->rule->saved = path->stored & needed_registers(path->scope->target);
    path->rule->cfa_offset = -base;
    return PROLOG_RUNNING;
}

// Branches are passed over: in a prolog they belong to a stack probe's loop, which leaves SP alone.
// A prolog that realigns SP has set the frame pointer and saved its registers before it does.
prolog_search stackwalk_arm64_prolog_rule(const code_scope *scope, uint64_t start, uint64_t pc,
                                          const stackwalk_rule *body, stackwalk_rule *rule)
{
    exit_path path = start_path(scope, start, rule);
    int32_t fp = 0; // below zero once it is set
    for (; !has_built(&path, fp < 0, body); path.pc += ARM64_INSTRUCTION) {
        if (path.pc >= pc) {
            return finish_prolog(&path, path.sp);
        }
        uint32_t word = word_at(scope, path.pc);
        rule->flags |= matches(word, ARM64_SIGN_RETURN) ? STACKWALK_RULE_SIGNED_RETURN : 0;
        fp = matches(word, ARM64_SET_FRAME) ? path.sp + (int32_t)field_of(word, ARM64_IMM12) : fp;
        if (!matches(word, ARM64_CONTROL) && follow_data(&path, word, path.pc) != PATH_CONTINUES) {
            rule->cfa_register = GCINFO_ARM64_FP;
            return fp < 0 ? finish_prolog(&path, fp) : PROLOG_UNREADABLE;
        }
        if (path.sp > 0 || path.sp < -LARGEST_STACK_STEP) {
            return PROLOG_UNREADABLE;
        }
    }
    return PROLOG_FINISHED;
}

// --- For tools

static stackwalk_instruction_kind arm64_kind_of(uint32_t word)
{
    if (matches(word, ARM64_CALL) || matches(word, ARM64_CALL_REGISTER) ||
        matches(word, ARM64_CALL_AUTHENTICATED)) {
        return STACKWALK_INSTRUCTION_CALL;
    }
    bool is_jump = matches(word, ARM64_JUMP) || matches(word, ARM64_JUMP_TO_REGISTER) ||
                   matches(word, ARM64_JUMP_AUTHENTICATED);
    return is_jump ? STACKWALK_INSTRUCTION_JUMP : STACKWALK_INSTRUCTION_OTHER;
}

stackwalk_instruction stackwalk_arm64_instruction(const gcinfo_bytes *code)
{
    if (code->size < ARM64_INSTRUCTION) {
        return (stackwalk_instruction){.length = (uint8_t)code->size,
                                       .kind = STACKWALK_INSTRUCTION_INVALID};
    }
    uint32_t word = load_u32(code->data);
    bool is_direct =
        is_far_branch(word) || matches(word, ARM64_JUMP_IF) || matches(word, ARM64_TEST_AND_JUMP);
    return (stackwalk_instruction){
        .length = ARM64_INSTRUCTION,
        .kind = arm64_kind_of(word),
        .is_relative =
            is_direct || matches(word, ARM64_RELATIVE_ADDRESS) || matches(word, ARM64_LOAD_LITERAL),
        .has_target = is_direct,
        .target = is_direct ? branch_target(word, code->address) : 0,
    };
}

uint32_t stackwalk_arm64_frame_size(const gcinfo_bytes *code)
{
    code_scope scope = {.target.cpu = GCINFO_ARM64, .bytes = *code};
    stackwalk_rule rule;
    exit_path path = start_path(&scope, code->address, &rule);
    int32_t lowest = 0;
    for (; bytes_contain(code, path.pc); path.pc += ARM64_INSTRUCTION) {
        uint32_t word = word_at(&scope, path.pc);
        if (matches(word, ARM64_SYSTEM)) {
            continue;
        }
        if (matches(word, ARM64_CONTROL)) {
            // A loop may be probing the stack before it is lowered.
            bool is_conditional =
                matches(word, ARM64_JUMP_IF) || matches(word, ARM64_TEST_AND_JUMP);
            return is_conditional && branch_target(word, path.pc) <= path.pc ? 0
                                                                             : (uint32_t)-lowest;
        }
        if (follow_data(&path, word, path.pc) != PATH_CONTINUES || path.sp > 0 ||
            path.sp < -LARGEST_STACK_STEP) {
            return 0;
        }
        lowest = path.sp < lowest ? path.sp : lowest;
    }
    return (uint32_t)-lowest;
}
