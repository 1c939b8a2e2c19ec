// Mach-O compact unwind encodings (mach-o/compact_unwind_encoding.h). One word describes a
// function's body, and says nothing of its prolog or epilogs.
#include "compact.h"
#include "../../../base/byte_reader.h"
#include "../../../base/errors.h"
#include "../cpu/rule_builder.h"

enum {
    X64_MODE_FRAME = 1,
    X64_MODE_SMALL_STACK = 2,
    X64_MODE_LARGE_STACK = 3,
    ARM64_MODE_FRAMELESS = 2,
    ARM64_MODE_FRAME = 4,

    X64_FRAME_FIELDS = 5, // each names the register that is saved in one word, or none
    X64_FRAME_FIELD_BITS = 3,
    X64_COMPACT_REGISTERS = 6,
    ARM64_COMPACT_PAIRS = 5,
    ARM64_FIRST_PAIR = 19,
    ARM64_STACK_UNIT = 16,
};

// rbx, r12 to r15, and rbp.
static const uint8_t x64_compact_registers[X64_COMPACT_REGISTERS] = {3, 12, 13, 14, 15, 5};

static const bit_field COMPACT_MODE = {24, 4};
static const bit_field COMPACT_ARM64_STACK_SIZE = {12, 12};
static const bit_field COMPACT_X64_SIZE = {16, 8}; // in words: of the saves, or of a small frame
static const bit_field COMPACT_X64_EXTRA_WORDS = {13, 3}; // of a large frame
static const bit_field COMPACT_X64_PUSH_COUNT = {10, 3};
static const bit_field COMPACT_X64_PERMUTATION = {0, 10};

// Both CPUs keep the frame pointer and the return address just below the CFA.
static void set_frame_record(stackwalk_rule *rule, gcinfo_target target)
{
    rule->cfa_register = (uint8_t)usual_frame_register(target);
    rule->cfa_offset = 2 * STACK_WORD;
    rule_save(rule, usual_frame_register(target), -2 * STACK_WORD);
    rule_save(rule, return_register(target), -STACK_WORD);
}

static bool read_arm64_encoding(gcinfo_target target, uint32_t encoding, stackwalk_rule *rule)
{
    int32_t offset = 0;
    if (field_of(encoding, COMPACT_MODE) == ARM64_MODE_FRAME) {
        set_frame_record(rule, target);
        offset = -2 * STACK_WORD;
    } else if (field_of(encoding, COMPACT_MODE) == ARM64_MODE_FRAMELESS) {
        rule->cfa_offset = (int32_t)field_of(encoding, COMPACT_ARM64_STACK_SIZE) * ARM64_STACK_UNIT;
    } else {
        return false;
    }
    for (uint32_t index = 0; index < 2 * ARM64_COMPACT_PAIRS; index++) {
        if (encoding >> index / 2 & 1) {
            rule_save(rule, ARM64_FIRST_PAIR + index, offset -= STACK_WORD);
        }
    }
    return true;
}

static bool read_x64_frame(gcinfo_target target, uint32_t encoding, stackwalk_rule *rule)
{
    set_frame_record(rule, target);
    int32_t lowest = -(2 + (int32_t)field_of(encoding, COMPACT_X64_SIZE)) * STACK_WORD;
    for (uint32_t index = 0; index < X64_FRAME_FIELDS; index++) {
        uint32_t code =
            encoding >> index * X64_FRAME_FIELD_BITS & (uint32_t)low_bits(X64_FRAME_FIELD_BITS);
        if (code >= X64_COMPACT_REGISTERS) {
            return false;
        }
        if (code > 0) {
            rule_save(rule, x64_compact_registers[code - 1], lowest + (int32_t)index * STACK_WORD);
        }
    }
    return true;
}

// The order of the pushes is a number in a mixed radix: each digit picks one of the registers
// that the digits before it have left.
static bool read_x64_pushes(uint32_t encoding, stackwalk_rule *rule)
{
    uint32_t count = field_of(encoding, COMPACT_X64_PUSH_COUNT);
    uint32_t permutation = field_of(encoding, COMPACT_X64_PERMUTATION);
    uint32_t left = (uint32_t)low_bits(X64_COMPACT_REGISTERS);
    for (uint32_t index = 0; index < count && count <= X64_COMPACT_REGISTERS; index++) {
        uint32_t weight = 1;
        for (uint32_t later = index + 1; later < count; later++) {
            weight *= X64_COMPACT_REGISTERS - later;
        }
        uint32_t choices = left;
        for (uint32_t digit = permutation / weight; digit > 0 && choices; digit--) {
            choices &= choices - 1;
        }
        if (!choices) {
            return false;
        }
        permutation %= weight;
        left &= ~register_bit(lowest_bit(choices));
        rule_save(rule, x64_compact_registers[lowest_bit(choices)],
                  -(int32_t)(count - index + 1) * STACK_WORD);
    }
    return count <= X64_COMPACT_REGISTERS;
}

static bool read_x64_encoding(const code_scope *scope, const gcinfo_function *function,
                              stackwalk_rule *rule)
{
    uint32_t encoding = function->unwind_word;
    uint64_t size = (uint64_t)field_of(encoding, COMPACT_X64_SIZE) * STACK_WORD;
    if (field_of(encoding, COMPACT_MODE) == X64_MODE_FRAME) {
        return read_x64_frame(scope->target, encoding, rule);
    }
    if (field_of(encoding, COMPACT_MODE) == X64_MODE_LARGE_STACK && scope->bytes.data) {
        // The size is the operand of a `sub` in the prolog, and the encoding says where that is.
        byte_reader code =
            bytes_from(&scope->bytes, function->start + field_of(encoding, COMPACT_X64_SIZE));
        size = take_u32(&code) + (uint64_t)field_of(encoding, COMPACT_X64_EXTRA_WORDS) * STACK_WORD;
        size = code.failed ? UINT64_MAX : size;
    } else if (field_of(encoding, COMPACT_MODE) != X64_MODE_SMALL_STACK) {
        return false;
    }
    rule->cfa_offset = (int32_t)size;
    return size <= LARGEST_FRAME && read_x64_pushes(encoding, rule);
}

gcinfo_error stackwalk_compact_rule(const code_scope *scope, const gcinfo_function *function,
                                    stackwalk_rule *rule)
{
    entry_rule(rule, scope->target);
    bool is_supported = is_arm64(scope->target)
                            ? read_arm64_encoding(scope->target, function->unwind_word, rule)
                            : read_x64_encoding(scope, function, rule);
    return is_supported ? no_error()
                        : error_at(STACKWALK_UNSUPPORTED_UNWIND, function->unwind_record);
}
