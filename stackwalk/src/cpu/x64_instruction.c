#include "x64_instruction.h"

enum {
    REX_FIRST = 0x40,
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
    OPERAND_SIZE_PREFIX = 0x66,
    ESCAPE = 0x0f,
    EVEX = 0x62,
    EVEX_APX_MAP = 4,
    VEX2 = 0xc5,
    VZEROUPPER_REST = 0x77f8,
    NO_OPERATION = 0x90,
    GROUP_3_BYTE = 0xf6,
    GROUP_3 = 0xf7,
    OPERATION_COMPARE = 7,
    FIELD_MASK = 7,
};

// What follows an opcode, and which operand it changes.
enum {
    FORM_KNOWN = 1,
    FORM_MODRM = 2,
    FORM_IMM8 = 4,
    FORM_IMM32 = 8,
    FORM_WRITES_REG = 16,
    FORM_WRITES_RM = 32,
    FORM_REG_IN_OPCODE = 64,
    TO_REG = FORM_MODRM | FORM_WRITES_REG,
    TO_RM = FORM_MODRM | FORM_WRITES_RM,
};

static const struct {
    uint16_t first, last;
    uint8_t form;
} x64_forms[] = {
    {0x50, 0x5f, FORM_REG_IN_OPCODE},                                // push, pop
    {0x63, 0x63, TO_REG},                                            // movsxd
    {0x69, 0x69, TO_REG | FORM_IMM32},                               // imul
    {0x6b, 0x6b, TO_REG | FORM_IMM8},                                // imul
    {0x70, 0x7f, FORM_IMM8},                                         // jcc
    {0x80, 0x80, TO_RM | FORM_IMM8},                                 // add, cmp and so on
    {0x81, 0x81, TO_RM | FORM_IMM32},                                // the same
    {0x83, 0x83, TO_RM | FORM_IMM8},                                 // the same
    {0x84, 0x85, FORM_MODRM},                                        // test
    {0x86, 0x87, TO_REG | TO_RM},                                    // xchg
    {0x88, 0x89, TO_RM},                                             // mov
    {0x8a, 0x8b, TO_REG},                                            // mov
    {0x8d, 0x8d, TO_REG},                                            // lea
    {0x90, 0x90, 0},                                                 // nop
    {0xa8, 0xa8, FORM_IMM8},                                         // test
    {0xa9, 0xa9, FORM_IMM32},                                        // test
    {0xb8, 0xbf, FORM_REG_IN_OPCODE | FORM_WRITES_REG | FORM_IMM32}, // mov
    {0xc0, 0xc1, TO_RM | FORM_IMM8},                                 // shifts
    {0xc3, 0xc3, 0},                                                 // ret
    {0xc6, 0xc6, TO_RM | FORM_IMM8},                                 // mov
    {0xc7, 0xc7, TO_RM | FORM_IMM32},                                // mov
    {0xc9, 0xc9, 0},                                                 // leave
    {0xd0, 0xd3, TO_RM},                                             // shifts
    {0xe8, 0xe9, FORM_IMM32},                                        // call, jmp
    {0xeb, 0xeb, FORM_IMM8},                                         // jmp
    {0xf4, 0xf4, 0},                                                 // hlt
    {0xf6, 0xf7, TO_RM},                                             // test, not, neg, mul, div
    {0xfa, 0xfb, 0},                                                 // cli, sti
    {0xff, 0xff, TO_RM},                                             // inc, dec, call, jmp, push
    {0x110, 0x111, FORM_MODRM},                                      // movups
    {0x11e, 0x11f, FORM_MODRM},                                      // endbr64, nop
    {0x128, 0x129, FORM_MODRM},                                      // movaps
    {0x140, 0x14f, TO_REG},                                          // cmovcc
    {0x16f, 0x16f, FORM_MODRM},                                      // movdqa
    {0x17f, 0x17f, FORM_MODRM},                                      // movdqa
    {0x180, 0x18f, FORM_IMM32},                                      // jcc
    {0x190, 0x19f, TO_RM},                                           // setcc
    {0x1a3, 0x1a3, FORM_MODRM},                                      // bt
    {0x1af, 0x1af, TO_REG},                                          // imul
    {0x1b0, 0x1b1, TO_RM},                                           // cmpxchg
    {0x1b6, 0x1b7, TO_REG},                                          // movzx
    {0x1be, 0x1bf, TO_REG},                                          // movsx
};

// The first 64 opcodes are eight arithmetic operations in six forms each.
static uint32_t arithmetic_form(uint32_t opcode)
{
    static const uint8_t forms[] = {TO_RM, TO_RM, TO_REG, TO_REG, FORM_IMM8, FORM_IMM32};
    if ((opcode & FIELD_MASK) >= sizeof forms) {
        return 0;
    }
    uint32_t form = forms[opcode & FIELD_MASK] | FORM_KNOWN;
    return opcode >> 3 == OPERATION_COMPARE ? form & ~(FORM_WRITES_REG | FORM_WRITES_RM) : form;
}

static uint32_t form_of(uint32_t opcode)
{
    if (opcode < REX_FIRST) {
        return arithmetic_form(opcode);
    }
    for (size_t row = 0; row < sizeof x64_forms / sizeof x64_forms[0]; row++) {
        if (opcode >= x64_forms[row].first && opcode <= x64_forms[row].last) {
            return x64_forms[row].form | FORM_KNOWN;
        }
    }
    return 0;
}

static bool is_legacy_prefix(uint8_t byte)
{
    static const uint8_t prefixes[] = {OPERAND_SIZE_PREFIX, 0x2e, 0x64, 0x65, 0xf0, 0xf2, 0xf3};
    for (size_t index = 0; index < sizeof prefixes; index++) {
        if (byte == prefixes[index]) {
            return true;
        }
    }
    return false;
}

static uint8_t extended(uint32_t field, bool extension)
{
    return (uint8_t)((field & FIELD_MASK) | (extension ? FIELD_MASK + 1 : 0));
}

static void read_modrm(byte_reader *code, uint8_t rex, x64_instruction *instruction)
{
    enum {
        MODE_NO_DISPLACEMENT,
        MODE_DISPLACEMENT_8,
        MODE_DISPLACEMENT_32,
        MODE_REGISTER
    };
    uint8_t modrm = take_u8(code);
    uint32_t mode = modrm >> 6;
    instruction->operation = modrm >> 3 & FIELD_MASK;
    instruction->reg = extended(instruction->operation, rex & REX_R);
    instruction->rm_is_memory = mode != MODE_REGISTER;

    bool has_sib = mode != MODE_REGISTER && (modrm & FIELD_MASK) == GCINFO_X64_RSP;
    uint8_t base = has_sib ? take_u8(code) : modrm;
    bool has_index = has_sib && extended(base >> 3, rex & REX_X) != GCINFO_X64_RSP;
    instruction->rm = has_index ? X64_BASE_OTHER : extended(base, rex & REX_B);
    if (mode == MODE_NO_DISPLACEMENT && (base & FIELD_MASK) == GCINFO_X64_RBP) {
        instruction->rm = has_sib ? X64_BASE_OTHER : X64_BASE_RIP;
        mode = MODE_DISPLACEMENT_32;
    }
    if (mode == MODE_DISPLACEMENT_8) {
        instruction->displacement = (int32_t)sign_extend(take_u8(code), 8);
    } else if (mode == MODE_DISPLACEMENT_32) {
        instruction->displacement = (int32_t)take_u32(code);
    }
}

// Some groups differ by operation: `test` has an immediate, and it and `cmp` change nothing.
static uint32_t refine_form(const x64_instruction *instruction, uint32_t form)
{
    uint32_t opcode = instruction->opcode;
    if ((opcode == GROUP_3_BYTE || opcode == GROUP_3) && instruction->operation <= 1) {
        return opcode == GROUP_3 ? FORM_IMM32 : FORM_IMM8;
    }
    bool is_arithmetic = opcode >= X64_ARITHMETIC_IMM32 - 1 && opcode <= X64_ARITHMETIC_IMM8;
    bool is_compare = is_arithmetic && instruction->operation == OPERATION_COMPARE;
    return is_compare ? form & ~FORM_WRITES_RM : form;
}

static void read_operands(byte_reader *code, uint8_t rex, uint32_t form, bool is_short,
                          x64_instruction *instruction)
{
    instruction->reg = extended(instruction->opcode, rex & REX_B);
    if (form & FORM_MODRM) {
        read_modrm(code, rex, instruction);
    }
    bool has_imm64 = (form & FORM_REG_IN_OPCODE) && (form & FORM_IMM32) && instruction->is_wide;
    form = refine_form(instruction, form);
    if (form & FORM_IMM8) {
        instruction->immediate = (int32_t)sign_extend(take_u8(code), 8);
    } else if (form & FORM_IMM32) {
        instruction->immediate = (int32_t)(is_short ? take_u16(code) : take_u32(code));
        take_bytes(code, has_imm64 ? sizeof(uint32_t) : 0);
    }
    instruction->written = form & FORM_WRITES_REG ? register_bit(instruction->reg) : 0;
    if ((form & FORM_WRITES_RM) && !instruction->rm_is_memory) {
        instruction->written |= register_bit(instruction->rm);
    }
}

bool stackwalk_x64_decode(byte_reader *code, x64_instruction *instruction)
{
    enum {
        MOST_PREFIXES = 14
    };
    bool has_size_prefix = false;
    uint8_t byte = take_u8(code);
    for (uint32_t count = 0; count < MOST_PREFIXES && is_legacy_prefix(byte); count++) {
        has_size_prefix |= byte == OPERAND_SIZE_PREFIX;
        byte = take_u8(code);
    }
    uint8_t rex = (byte & ~(REX_W | REX_R | REX_X | REX_B)) == REX_FIRST ? byte : 0;
    byte = rex ? take_u8(code) : byte;
    *instruction = (x64_instruction){.opcode = byte, .is_wide = rex & REX_W};

    if (byte == X64_APX || (byte == EVEX && (take_u8(code) & FIELD_MASK) == EVEX_APX_MAP)) {
        instruction->opcode = X64_APX;
        return true;
    }
    if (byte == VEX2) {
        instruction->opcode = NO_OPERATION;
        return take_u16(code) == VZEROUPPER_REST;
    }
    if (byte == ESCAPE) {
        instruction->opcode = X64_TWO_BYTE + take_u8(code);
    }
    uint32_t form = form_of(instruction->opcode);
    read_operands(code, rex, form, has_size_prefix && !instruction->is_wide, instruction);
    return form && !code->failed;
}
