// Windows x64 unwind codes ("x64 exception handling" in Microsoft's documentation).
//
// Codes are listed from the prolog's last instruction to its first, so they are read while
// counting the distance up from the SP that the prolog leaves.
#include "../../../base/byte_reader.h"
#include "../../../base/errors.h"
#include "../cpu/rule_builder.h"
#include "windows.h"

enum {
    UWOP_PUSH_NONVOL = 0,
    UWOP_ALLOC_LARGE = 1,
    UWOP_ALLOC_SMALL = 2,
    UWOP_SET_FPREG = 3,
    UWOP_SAVE_NONVOL = 4,
    UWOP_SAVE_NONVOL_FAR = 5,
    UWOP_EPILOG = 6,
    UWOP_SAVE_XMM128 = 8,
    UWOP_SAVE_XMM128_FAR = 9,

    UNWIND_VERSION_MASK = 7,
    UNWIND_IS_CHAINED = 4 << 3,
    UNWIND_CODE_SIZE = 2,
    FRAME_OFFSET_UNIT = 16,
    LONGEST_CHAIN = 32,
};

typedef struct x64_unwinding {
    stackwalk_rule *rule;
    uint64_t height;
    uint64_t frame_base; // the height that saves by `mov` count from
    uint64_t fp_height;
    uint32_t moved; // registers that were saved by `mov`
} x64_unwinding;

typedef struct x64_code {
    uint32_t prolog_offset;
    uint32_t operation;
    uint32_t detail;
    uint64_t operand; // in bytes
} x64_code;

static x64_code take_x64_code(byte_reader *codes)
{
    x64_code code = {.prolog_offset = take_u8(codes)};
    uint8_t operation_and_detail = take_u8(codes);
    code.operation = operation_and_detail & 0xf;
    code.detail = operation_and_detail >> 4;
    if (code.operation == UWOP_SAVE_NONVOL_FAR || code.operation == UWOP_SAVE_XMM128_FAR ||
        (code.operation == UWOP_ALLOC_LARGE && code.detail != 0)) {
        code.operand = take_u32(codes);
    } else if (code.operation == UWOP_SAVE_NONVOL || code.operation == UWOP_SAVE_XMM128 ||
               code.operation == UWOP_ALLOC_LARGE) {
        code.operand = (uint64_t)take_u16(codes) * STACK_WORD;
    }
    return code;
}

static bool undo_x64_code(x64_unwinding *state, const x64_code *code, uint8_t frame)
{
    switch (code->operation) {
    case UWOP_PUSH_NONVOL:
        rule_save(state->rule, code->detail, (int32_t)state->height);
        state->moved &= ~register_bit(code->detail);
        state->height += STACK_WORD;
        return true;
    case UWOP_ALLOC_LARGE:
        state->height += code->operand;
        return true;
    case UWOP_ALLOC_SMALL:
        state->height += (uint64_t)(code->detail + 1) * STACK_WORD;
        return true;
    case UWOP_SET_FPREG:
        state->rule->cfa_register = frame & 0xf;
        state->frame_base = state->height;
        state->fp_height = state->height + (uint64_t)(frame >> 4) * FRAME_OFFSET_UNIT;
        return true;
    case UWOP_SAVE_NONVOL:
    case UWOP_SAVE_NONVOL_FAR:
        rule_save(state->rule, code->detail, (int32_t)code->operand);
        state->moved |= register_bit(code->detail);
        return code->operand <= LARGEST_FRAME;
    case UWOP_EPILOG:
    case UWOP_SAVE_XMM128:
    case UWOP_SAVE_XMM128_FAR:
        return true;
    default:
        return false;
    }
}

// Sets `*record` to the next one in the chain, or to zero.
static gcinfo_error undo_x64_record(const gcinfo_image *image, uint64_t *record,
                                    uint64_t code_offset, x64_unwinding *state)
{
    uint64_t address = *record;
    byte_reader reader = bytes_from(&image->unwind, address);
    uint8_t version_and_flags = take_u8(&reader);
    take_u8(&reader); // the prolog's size
    uint32_t count = take_u8(&reader);
    uint8_t frame = take_u8(&reader);
    byte_reader codes = {take_bytes(&reader, (uint64_t)count * UNWIND_CODE_SIZE), false};
    uint32_t version = version_and_flags & UNWIND_VERSION_MASK;
    bool is_supported = version == 1 || version == 2;
    while (is_supported && codes.rest.size > 0) {
        x64_code code = take_x64_code(&codes);
        is_supported = code.prolog_offset > code_offset || undo_x64_code(state, &code, frame);
    }
    *record = 0;
    if (version_and_flags & UNWIND_IS_CHAINED) {
        // After padding comes a copy of the next record's row: start, end, record.
        take_bytes(&reader, (uint64_t)(count % 2) * UNWIND_CODE_SIZE + 2 * sizeof(uint32_t));
        *record = image->base + take_u32(&reader);
    }
    if (reader.failed || codes.failed || state->height > LARGEST_FRAME) {
        return error_at(GCINFO_BAD_UNWIND_RECORD, address);
    }
    return is_supported ? no_error() : error_at(STACKWALK_UNSUPPORTED_UNWIND, address);
}

gcinfo_error stackwalk_windows_x64_rule(const gcinfo_image *image, const gcinfo_function *function,
                                        uint64_t pc, stackwalk_rule *rule)
{
    x64_unwinding state = {.rule = rule};
    clear_rule(rule, image->target);
    uint64_t record = function->unwind_record;
    for (uint32_t link = 0; record != 0; link++) {
        // A chained record's prolog has run to its end.
        uint64_t code_offset = link == 0 ? pc - function->start : UINT64_MAX;
        gcinfo_error error = link < LONGEST_CHAIN
                                 ? undo_x64_record(image, &record, code_offset, &state)
                                 : error_at(GCINFO_BAD_UNWIND_RECORD, record);
        if (error.status) {
            return error;
        }
    }
    for (; state.moved; state.moved &= state.moved - 1) {
        rule->offsets[lowest_bit(state.moved)] += (int32_t)state.frame_base;
    }
    rule_save(rule, STACKWALK_X64_RETURN_ADDRESS, (int32_t)state.height);
    set_cfa_by_height(rule, (int32_t)state.height + STACK_WORD, (int32_t)state.fp_height);
    return no_error();
}
