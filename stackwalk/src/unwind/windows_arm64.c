// Windows arm64 unwind codes and packed records ("ARM64 exception handling" in Microsoft's
// documentation).
//
// There is one code for each instruction of the prolog, from its last to its first. They are read
// while counting the distance up from the SP that the prolog leaves.
#include "../../../base/errors.h"
#include "../../../base/tables/xdata.h"
#include "../cpu/rule_builder.h"
#include "windows.h"

enum {
    CODE_ALLOC_S = 0x00,
    CODE_SAVE_R19R20_X = 0x20,
    CODE_SAVE_FPLR = 0x40,
    CODE_SAVE_FPLR_X = 0x80,
    CODE_ALLOC_M = 0xc0,
    CODE_SAVE_REGP = 0xc8,
    CODE_SAVE_REGP_X = 0xcc,
    CODE_SAVE_REG = 0xd0,
    CODE_SAVE_REG_X = 0xd4,
    CODE_SAVE_LRPAIR = 0xd6,
    CODE_SAVE_FREGP = 0xd8,
    CODE_SAVE_FREGP_X = 0xda,
    CODE_SAVE_FREG = 0xdc,
    CODE_SAVE_FREG_X = 0xde,
    CODE_ALLOC_Z = 0xdf,
    CODE_ALLOC_L = 0xe0,
    CODE_SET_FP = 0xe1,
    CODE_ADD_FP = 0xe2,
    CODE_NOP = 0xe3,
    CODE_END = 0xe4,
    CODE_END_CHAINED = 0xe5,
    CODE_SAVE_NEXT = 0xe6,
    CODE_SAVE_ANY = 0xe7,
    CODE_SIGN_RETURN = 0xfc,

    FIRST_SAVED_REGISTER = 19,
    LAST_SAVED_REGISTER = 28,
    ALLOCATION_UNIT = 16,
};

// Of a code's bytes, the first highest. Offsets count words, and sizes ALLOCATION_UNITs.
static const bit_field CODE_SHORT_OFFSET = {0, 5}; // and the size of a small allocation
static const bit_field CODE_OFFSET = {0, 6};
static const bit_field CODE_REGISTER = {6, 4}; // from x19
static const bit_field CODE_PUSHED_REGISTER = {5, 4};
static const bit_field CODE_PARTNER_OF_LR = {6, 3}; // in pairs from x19
static const bit_field CODE_MEDIUM_SIZE = {0, 11};
static const bit_field CODE_LARGE_SIZE = {0, 24};
static const bit_field CODE_FP_OFFSET = {0, 8};
static const bit_field ANY_KIND = {6, 2};
static const bit_field ANY_REGISTER = {8, 5};
static const bit_field ANY_MOVES_SP = {13, 1};
static const bit_field ANY_IS_PAIR = {14, 1};
static const bit_field ANY_RESERVED = {15, 1};

static const bit_field PACKED_VECTORS = {13, 3}; // less one, unless there is none
static const bit_field PACKED_REGISTERS = {16, 4};
static const bit_field PACKED_HOMES_ARGUMENTS = {20, 1};
static const bit_field PACKED_CHAINING = {21, 2};
static const bit_field PACKED_FRAME_SIZE = {23, 9};

typedef struct arm64_unwinding {
    stackwalk_rule *rule;
    uint64_t height;
    uint64_t fp_height;
    uint32_t extra_pairs; // from save_next codes, which extend the pair that is listed after them
} arm64_unwinding;

typedef struct arm64_code {
    uint8_t first;
    uint32_t bits; // all of its bytes, the first highest
} arm64_code;

static uint32_t operand_bytes(uint8_t first)
{
    switch (first) {
    case CODE_ALLOC_M ... CODE_ALLOC_Z:
    case CODE_ADD_FP:
        return 1;
    case CODE_SAVE_ANY:
        return 2;
    case CODE_ALLOC_L:
        return 3;
    default:
        return 0;
    }
}

static arm64_code take_arm64_code(byte_reader *codes)
{
    arm64_code code = {.first = take_u8(codes)};
    code.bits = code.first;
    for (uint32_t more = operand_bytes(code.first); more > 0; more--) {
        code.bits = code.bits << 8 | take_u8(codes);
    }
    return code;
}

// The others have an unknown length, or stand for no instruction.
static bool is_one_instruction(arm64_code code)
{
    return code.first <= CODE_SAVE_ANY || code.first == CODE_SIGN_RETURN;
}

// Consecutive registers, at `words` above SP. A run of save_next codes goes on from x28 into the
// frame record, as in ILC's prologs. If another code has saved that, the pair is d8 and d9.
static void undo_store(arm64_unwinding *state, uint32_t first, uint32_t count, uint32_t words)
{
    bool has_frame_record = state->rule->saved & register_bit(GCINFO_ARM64_LR);
    uint32_t last =
        state->extra_pairs > 0 && has_frame_record ? LAST_SAVED_REGISTER : GCINFO_ARM64_LR;
    count += 2 * state->extra_pairs;
    state->extra_pairs = 0;
    for (uint32_t index = 0; index < count && first + index <= last; index++) {
        uint64_t height = state->height + (uint64_t)(words + index) * STACK_WORD;
        rule_save(state->rule, first + index, (int32_t)height);
    }
}

// The same, by a store that first moved SP down by `words`.
static void undo_push(arm64_unwinding *state, uint32_t first, uint32_t count, uint32_t words)
{
    undo_store(state, first, count, 0);
    state->height += (uint64_t)words * STACK_WORD;
}

static void undo_save_code(arm64_unwinding *state, arm64_code code)
{
    uint32_t short_words = field_of(code.bits, CODE_SHORT_OFFSET);
    uint32_t words = field_of(code.bits, CODE_OFFSET);
    uint32_t number = FIRST_SAVED_REGISTER + field_of(code.bits, CODE_REGISTER);
    switch (code.first) {
    case CODE_SAVE_R19R20_X ... CODE_SAVE_FPLR - 1:
        undo_push(state, FIRST_SAVED_REGISTER, 2, short_words);
        break;
    case CODE_SAVE_FPLR ... CODE_SAVE_FPLR_X - 1:
        undo_store(state, GCINFO_ARM64_FP, 2, words);
        break;
    case CODE_SAVE_FPLR_X ... CODE_ALLOC_M - 1:
        undo_push(state, GCINFO_ARM64_FP, 2, words + 1);
        break;
    case CODE_SAVE_REGP ... CODE_SAVE_REGP_X - 1:
        undo_store(state, number, 2, words);
        break;
    case CODE_SAVE_REGP_X ... CODE_SAVE_REG - 1:
        undo_push(state, number, 2, words + 1);
        break;
    case CODE_SAVE_REG ... CODE_SAVE_REG_X - 1:
        undo_store(state, number, 1, words);
        break;
    case CODE_SAVE_REG_X ... CODE_SAVE_LRPAIR - 1:
        undo_push(state, FIRST_SAVED_REGISTER + field_of(code.bits, CODE_PUSHED_REGISTER), 1,
                  short_words + 1);
        break;
    case CODE_SAVE_LRPAIR ... CODE_SAVE_FREGP - 1:
        undo_store(state, FIRST_SAVED_REGISTER + 2 * field_of(code.bits, CODE_PARTNER_OF_LR), 1,
                   words);
        undo_store(state, GCINFO_ARM64_LR, 1, words + 1);
        break;
    case CODE_SAVE_FREGP_X ... CODE_SAVE_FREG - 1:
        undo_push(state, STACKWALK_REGISTERS, 0, words + 1);
        break;
    case CODE_SAVE_FREG_X:
        undo_push(state, STACKWALK_REGISTERS, 0, short_words + 1);
        break;
    default: // other stores of SIMD registers
        state->extra_pairs = 0;
    }
}

static bool undo_save_of_any(arm64_unwinding *state, arm64_code code)
{
    enum {
        KIND_GENERAL,
        KIND_DOUBLE,
        KIND_VECTOR,
    };
    uint32_t units = field_of(code.bits, CODE_OFFSET);
    uint32_t kind = field_of(code.bits, ANY_KIND);
    uint32_t first = kind == KIND_GENERAL ? field_of(code.bits, ANY_REGISTER) : STACKWALK_REGISTERS;
    bool moves_sp = field_of(code.bits, ANY_MOVES_SP);
    uint32_t count = 1 + field_of(code.bits, ANY_IS_PAIR);
    if (moves_sp) {
        undo_push(state, first, count, 2 * (units + 1));
    } else {
        undo_store(state, first, count, count * units);
    }
    return kind <= KIND_VECTOR && !field_of(code.bits, ANY_RESERVED);
}

static bool undo_arm64_code(arm64_unwinding *state, arm64_code code)
{
    switch (code.first) {
    case CODE_ALLOC_S ... CODE_SAVE_R19R20_X - 1:
        state->height += (uint64_t)field_of(code.bits, CODE_SHORT_OFFSET) * ALLOCATION_UNIT;
        return true;
    case CODE_ALLOC_M ... CODE_SAVE_REGP - 1:
        state->height += (uint64_t)field_of(code.bits, CODE_MEDIUM_SIZE) * ALLOCATION_UNIT;
        return true;
    case CODE_ALLOC_L:
        state->height += (uint64_t)field_of(code.bits, CODE_LARGE_SIZE) * ALLOCATION_UNIT;
        return true;
    case CODE_SAVE_R19R20_X ... CODE_ALLOC_M - 1:
    case CODE_SAVE_REGP ... CODE_SAVE_FREG_X:
        undo_save_code(state, code);
        return true;
    case CODE_SET_FP:
    case CODE_ADD_FP:
        state->rule->cfa_register = GCINFO_ARM64_FP;
        state->fp_height = state->height;
        state->fp_height +=
            code.first == CODE_ADD_FP ? field_of(code.bits, CODE_FP_OFFSET) * STACK_WORD : 0;
        return true;
    case CODE_SAVE_ANY:
        return undo_save_of_any(state, code);
    case CODE_SAVE_NEXT:
        state->extra_pairs++;
        return true;
    case CODE_SIGN_RETURN:
        state->rule->flags |= STACKWALK_RULE_SIGNED_RETURN;
        return true;
    default:
        return code.first == CODE_NOP || code.first == CODE_END_CHAINED;
    }
}

static byte_reader open_arm64_codes(const gcinfo_image *image, uint64_t record)
{
    byte_reader reader = bytes_from(&image->unwind, record);
    xdata_record xdata = take_xdata(&reader);
    return (byte_reader){xdata.codes, reader.failed || xdata.version != 0};
}

// Zero if they cannot be counted. Then none is skipped, so the one at fault is refused.
static uint64_t count_prolog_codes(byte_reader codes)
{
    for (uint64_t count = 0;; count++) {
        arm64_code code = take_arm64_code(&codes);
        if (!is_one_instruction(code)) {
            return 0;
        }
        if (codes.failed || code.first == CODE_END || code.first == CODE_END_CHAINED) {
            return count;
        }
    }
}

gcinfo_error stackwalk_windows_arm64_rule(const gcinfo_image *image,
                                          const gcinfo_function *function, uint64_t pc,
                                          stackwalk_rule *rule)
{
    arm64_unwinding state = {.rule = rule};
    clear_rule(rule, image->target);
    byte_reader codes = open_arm64_codes(image, function->unwind_record);
    uint64_t executed = (pc - function->start) / ARM64_INSTRUCTION;
    for (uint64_t pending = count_prolog_codes(codes); pending > executed; pending--) {
        take_arm64_code(&codes);
    }
    for (;;) {
        uint64_t address = codes.rest.address;
        arm64_code code = take_arm64_code(&codes);
        if (codes.failed || state.height > LARGEST_FRAME) {
            return error_at(GCINFO_BAD_UNWIND_RECORD, function->unwind_record);
        }
        if (code.first == CODE_END) {
            set_cfa_by_height(rule, (int32_t)state.height, (int32_t)state.fp_height);
            return no_error();
        }
        if (!undo_arm64_code(&state, code)) {
            return error_at(STACKWALK_UNSUPPORTED_UNWIND, address);
        }
    }
}

// A packed record stands for a prolog of one standard shape: saved registers at the top, then
// locals, and at the bottom the frame record if there is one.
void stackwalk_packed_arm64_rule(gcinfo_target target, uint32_t word, stackwalk_rule *rule)
{
    enum {
        SAVES_LR = 1,
        CHAINS_AND_SIGNS = 2,
        HOMED_ARGUMENTS = 8
    };
    uint32_t vector_count = field_of(word, PACKED_VECTORS);
    uint32_t general_count = field_of(word, PACKED_REGISTERS);
    uint32_t chaining = field_of(word, PACKED_CHAINING);
    uint32_t frame_words = field_of(word, PACKED_FRAME_SIZE) * (ALLOCATION_UNIT / STACK_WORD);
    uint32_t save_words = general_count + (chaining == SAVES_LR) + vector_count +
                          (vector_count > 0) +
                          field_of(word, PACKED_HOMES_ARGUMENTS) * HOMED_ARGUMENTS;
    save_words += save_words % 2;
    uint32_t first_save = frame_words > save_words ? frame_words - save_words : 0;

    arm64_unwinding state = {.rule = rule};
    clear_rule(rule, target);
    undo_store(&state, FIRST_SAVED_REGISTER, general_count, first_save);
    if (chaining == SAVES_LR) {
        undo_store(&state, GCINFO_ARM64_LR, 1, first_save + general_count);
    } else if (chaining != 0) {
        undo_store(&state, GCINFO_ARM64_FP, 2, 0);
        rule->cfa_register = GCINFO_ARM64_FP;
        rule->flags = chaining == CHAINS_AND_SIGNS ? STACKWALK_RULE_SIGNED_RETURN : 0;
    }
    set_cfa_by_height(rule, (int32_t)frame_words * STACK_WORD, 0);
}
