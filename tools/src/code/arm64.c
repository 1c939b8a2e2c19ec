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

instruction measure_arm64_instruction(const gcinfo_bytes *code)
{
    if (code->size < INSTRUCTION_SIZE) {
        return (instruction){.length = (uint8_t)code->size, .kind = INSTRUCTION_INVALID};
    }
    uint32_t word = bytes_u32(*code, 0);
    instruction found = {.length = INSTRUCTION_SIZE};
    for (size_t i = 0; is_in_branch_group(word) && i < COUNT_OF(branch_forms); i++) {
        const struct branch_form *form = &branch_forms[i];
        if ((word & form->mask) != form->bits) {
            continue;
        }
        found.kind = form->kind;
        if (form->target_bits) {
            int64_t distance = sign_extend(word >> form->target_shift, form->target_bits);
            found.has_target = true;
            found.target = code->address + (uint64_t)(distance * INSTRUCTION_SIZE);
        }
        break;
    }
    return found;
}
