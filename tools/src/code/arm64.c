#include "code/instruction.h"

#include "support/bytes.h"
#include "support/memory.h"

enum {
    INSTRUCTION_SIZE = 4
};

// The instructions that leave the straight line. A target is a signed count of instructions.
static const struct branch_form {
    uint32_t mask;
    uint32_t bits;
    uint8_t kind;
    uint8_t target_shift;
    uint8_t target_bits;
} branch_forms[] = {
    {0xfc000000, 0x94000000, INSTRUCTION_CALL, 0, 26},  // bl
    {0xfc000000, 0x14000000, INSTRUCTION_JUMP, 0, 26},  // b
    {0xfefff000, 0xd63f0000, INSTRUCTION_CALL, 0, 0},   // blr, blraa, blrab
    {0xfefff000, 0xd61f0000, INSTRUCTION_JUMP, 0, 0},   // br, braa, brab
    {0xff000000, 0x54000000, INSTRUCTION_OTHER, 5, 19}, // b.cond
    {0x7e000000, 0x34000000, INSTRUCTION_OTHER, 5, 19}, // cbz, cbnz
    {0x7e000000, 0x36000000, INSTRUCTION_OTHER, 5, 14}, // tbz, tbnz
};

static bool is_in_branch_group(uint32_t word)
{
    return (word & 0x1c000000) == 0x14000000;
}

// adr, adrp and the loads of a literal
static bool is_relative_load(uint32_t word)
{
    return (word & 0x1f000000) == 0x10000000 || (word & 0x3b000000) == 0x18000000;
}

instruction measure_arm64_instruction(const gcinfo_bytes *code)
{
    if (code->size < INSTRUCTION_SIZE) {
        return (instruction){.length = (uint8_t)code->size, .kind = INSTRUCTION_INVALID};
    }
    uint32_t word = bytes_u32(*code, 0);
    instruction found = {.length = INSTRUCTION_SIZE, .is_relative = is_relative_load(word)};
    for (size_t i = 0; is_in_branch_group(word) && i < COUNT_OF(branch_forms); i++) {
        const struct branch_form *form = &branch_forms[i];
        if ((word & form->mask) != form->bits) {
            continue;
        }
        found.kind = form->kind;
        if (form->target_bits) {
            int64_t distance = sign_extend(word >> form->target_shift, form->target_bits);
            found.is_relative = found.has_target = true;
            found.target = code->address + (uint64_t)(distance * INSTRUCTION_SIZE);
        }
        break;
    }
    return found;
}

static bool matches(uint32_t word, uint32_t mask, uint32_t bits)
{
    return (word & mask) == bits;
}

// How far an instruction lowers SP: zero if it does not, and -1 if it is not a constant.
static int64_t stack_growth(uint32_t word)
{
    if (matches(word, 0xff8003ff, 0xd10003ff)) { // sub sp, sp, #imm
        return (int64_t)(word >> 10 & 0xfff) << (word >> 22 & 1) * 12;
    }
    if (matches(word, 0xffc003e0, 0xa98003e0) || matches(word, 0xffc003e0, 0x6d8003e0)) {
        return -sign_extend(word >> 15, 7) * 8; // stp with a pre-index on sp
    }
    if (matches(word, 0xfbe00fe0, 0xf8000fe0)) { // str with a pre-index on sp
        return -sign_extend(word >> 12, 9);
    }
    bool subtracts_register = matches(word, 0xffe003ff, 0xcb2003ff);
    bool moves_register = matches(word, 0xfffffc1f, 0x9100001f);
    return subtracts_register || moves_register ? -1 : 0;
}

uint64_t arm64_frame_size(gcinfo_bytes code)
{
    uint64_t size = 0;
    for (; code.size >= INSTRUCTION_SIZE; code = bytes_from(code, INSTRUCTION_SIZE)) {
        instruction current = measure_arm64_instruction(&code);
        int64_t growth = stack_growth(bytes_u32(code, 0));
        // A loop may be probing the stack before it is lowered.
        if (growth < 0 || (current.kind == INSTRUCTION_OTHER && current.has_target &&
                           current.target <= code.address)) {
            return 0;
        }
        if (current.kind != INSTRUCTION_OTHER || current.has_target) {
            break;
        }
        size += (uint64_t)growth;
    }
    return size;
}
