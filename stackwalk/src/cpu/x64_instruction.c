// An instruction is prefixes, an opcode, perhaps a ModRM byte with an address, and perhaps an
// immediate. A table gives each known opcode's form, from which its length and destination follow.
#include "x64_instruction.h"

enum {
    ARITHMETIC_END = 0x40,
    GROUP_1_BYTE = 0x80,
    GROUP_3_BYTE = 0xf6,
    GROUP_3 = 0xf7,
    OPERATION_NOT = 2, // of group 3, the first after `test`
    OPERATION_COMPARE = 7,
};

// Which general register an instruction changes. Zero is an instruction outside our subset.
enum {
    WRITES_NOTHING = 1,
    WRITES_REG = 2,
    WRITES_RM = 4,
    REG_IN_OPCODE = 8,
};

static const struct {
    uint16_t first, last;
    uint8_t effect;
} x64_effects[] = {
    {0x50, 0x5f, REG_IN_OPCODE},              // push, pop
    {0x63, 0x63, WRITES_REG},                 // movsxd
    {0x69, 0x69, WRITES_REG},                 // imul
    {0x6b, 0x6b, WRITES_REG},                 // imul
    {0x70, 0x7f, WRITES_NOTHING},             // jcc
    {0x80, 0x80, WRITES_RM},                  // add, cmp and so on
    {0x81, 0x81, WRITES_RM},                  // the same
    {0x83, 0x83, WRITES_RM},                  // the same
    {0x84, 0x85, WRITES_NOTHING},             // test
    {0x86, 0x87, WRITES_REG | WRITES_RM},     // xchg
    {0x88, 0x89, WRITES_RM},                  // mov
    {0x8a, 0x8b, WRITES_REG},                 // mov
    {0x8d, 0x8d, WRITES_REG},                 // lea
    {0x90, 0x90, WRITES_NOTHING},             // nop
    {0xa8, 0xa8, WRITES_NOTHING},             // test
    {0xa9, 0xa9, WRITES_NOTHING},             // test
    {0xb8, 0xbf, WRITES_REG | REG_IN_OPCODE}, // mov
    {0xc0, 0xc1, WRITES_RM},                  // shifts
    {0xc3, 0xc3, WRITES_NOTHING},             // ret
    {0xc6, 0xc6, WRITES_RM},                  // mov
    {0xc7, 0xc7, WRITES_RM},                  // mov
    {0xc9, 0xc9, WRITES_NOTHING},             // leave
    {0xd0, 0xd3, WRITES_RM},                  // shifts
    {0xe8, 0xe9, WRITES_NOTHING},             // call, jmp
    {0xeb, 0xeb, WRITES_NOTHING},             // jmp
    {0xf4, 0xf4, WRITES_NOTHING},             // hlt
    {0xf6, 0xf7, WRITES_RM},                  // test, not, neg, mul, div
    {0xfa, 0xfb, WRITES_NOTHING},             // cli, sti
    {0xff, 0xff, WRITES_RM},                  // inc, dec, call, jmp, push
    {0x110, 0x111, WRITES_NOTHING},           // movups
    {0x11e, 0x11f, WRITES_NOTHING},           // endbr64, nop
    {0x128, 0x129, WRITES_NOTHING},           // movaps
    {0x140, 0x14f, WRITES_REG},               // cmovcc
    {0x16f, 0x16f, WRITES_NOTHING},           // movdqa
    {0x17f, 0x17f, WRITES_NOTHING},           // movdqa
    {0x180, 0x18f, WRITES_NOTHING},           // jcc
    {0x190, 0x19f, WRITES_RM},                // setcc
    {0x1a3, 0x1a3, WRITES_NOTHING},           // bt
    {0x1af, 0x1af, WRITES_REG},               // imul
    {0x1b0, 0x1b1, WRITES_RM},                // cmpxchg
    {0x1b6, 0x1b7, WRITES_REG},               // movzx
    {0x1be, 0x1bf, WRITES_REG},               // movsx
    {0x277, 0x277, WRITES_NOTHING},           // vzeroupper
};

// The first 64 opcodes are eight arithmetic operations in six forms each. The last two forms change
// only rax, which no frame depends on.
static uint32_t arithmetic_effect(uint32_t opcode)
{
    static const uint8_t effects[X64_FIELD_MASK + 1] = {WRITES_RM,  WRITES_RM,      WRITES_REG,
                                                        WRITES_REG, WRITES_NOTHING, WRITES_NOTHING};
    uint32_t effect = effects[opcode & X64_FIELD_MASK];
    return effect && x64_middle_field((uint8_t)opcode) == OPERATION_COMPARE ? WRITES_NOTHING
                                                                            : effect;
}

static uint32_t effect_of(uint32_t opcode, uint32_t operation)
{
    if (opcode < ARITHMETIC_END) {
        return arithmetic_effect(opcode);
    }
    bool is_test = (opcode == GROUP_3_BYTE || opcode == GROUP_3) && operation < OPERATION_NOT;
    bool is_compare =
        opcode >= GROUP_1_BYTE && opcode <= X64_ARITHMETIC_IMM8 && operation == OPERATION_COMPARE;
    if (is_test || is_compare) {
        return WRITES_NOTHING;
    }
    for (size_t row = 0; row < sizeof x64_effects / sizeof x64_effects[0]; row++) {
        if (opcode >= x64_effects[row].first && opcode <= x64_effects[row].last) {
            return x64_effects[row].effect;
        }
    }
    return 0;
}

static uint8_t extended(uint32_t field, bool extension)
{
    return (uint8_t)((field & X64_FIELD_MASK) | (extension ? X64_FIELD_MASK + 1 : 0));
}

// The register that the rm operand is, or is based on.
static uint8_t rm_of(const x64_encoding *parts)
{
    if (parts->has_no_base) {
        return parts->has_sib ? X64_BASE_OTHER : X64_BASE_RIP;
    }
    // The number of rsp stands for no index.
    if (parts->has_sib &&
        extended(x64_middle_field(parts->sib), parts->rex & X64_REX_X) != GCINFO_X64_RSP) {
        return X64_BASE_OTHER;
    }
    return extended(parts->has_sib ? parts->sib : parts->modrm, parts->rex & X64_REX_B);
}

bool stackwalk_x64_decode(byte_reader *code, x64_instruction *instruction)
{
    x64_encoding parts;
    if (code->failed || !stackwalk_x64_split(&code->rest, &parts) || parts.has_short_address) {
        return false;
    }
    take_bytes(code, parts.length);
    uint8_t operation = x64_middle_field(parts.modrm);
    uint32_t effect = parts.is_apx ? WRITES_NOTHING : effect_of(parts.opcode, operation);
    *instruction = (x64_instruction){
        .opcode = parts.is_apx ? X64_APX : parts.opcode,
        .operation = operation,
        .reg = effect & REG_IN_OPCODE ? extended(parts.opcode, parts.rex & X64_REX_B)
                                      : extended(operation, parts.rex & X64_REX_R),
        .rm = rm_of(&parts),
        .rm_is_memory = parts.modrm >> X64_MODE_SHIFT != X64_MODE_REGISTER,
        .is_wide = parts.rex & X64_REX_W,
        .displacement = parts.displacement,
        .immediate = parts.immediate,
    };
    instruction->written = effect & WRITES_REG ? register_bit(instruction->reg) : 0;
    if ((effect & WRITES_RM) && !instruction->rm_is_memory) {
        instruction->written |= register_bit(instruction->rm);
    }
    return effect != 0;
}
