// The length of an x64 instruction follows from its prefixes, its opcode and its ModRM byte, by the
// opcode maps in appendix A of Intel's Software Developer's Manual, volume 2.
//
// This is the one decoder of x64 in Rigel: the walker reads epilogs with it, and the tools find
// calls. No library can take its place. The walker runs with no C library, on a small stack. And
// for the tools, Capstone and LLVM each take longer to decode a program than a whole dump may take
// (docs/performance.md), Debian's Capstone loses the boundary at most of AVX-512, and it and
// Debian's LLVM lose it at APX.
#include "x64_encoding.h"

#include "../../../base/bits.h"
#include "../../../base/compiler.h"

#include <rigel/stackwalk_instruction.h>

// What follows an opcode. The values are the letters of the two tables below.
enum x64_form {
    FORM_BARE = '.',
    FORM_INVALID = 'x',
    FORM_MODRM = 'm',
    FORM_MODRM_IMM8 = 'B',
    FORM_MODRM_IMM = 'Z', // FORM_IMM is 32 bits, or 16 after the operand-size prefix
    FORM_IMM8 = 'b',
    FORM_IMM16 = 'w',
    FORM_IMM = 'z',
    FORM_IMM_FULL = 'v', // 64 bits with REX.W
    FORM_ENTER = 'e',
    FORM_ABSOLUTE = 'a',
    FORM_REL8 = 'j',
    FORM_REL32 = 'J',
    FORM_TEST_IMM8 = 't', // of the opcode's group, only TEST has an immediate
    FORM_TEST_IMM = 'T',
    FORM_PREFIX = 'p',
    FORM_REX = 'r',
    FORM_REX2 = 'R',
    FORM_VEX2 = '2',
    FORM_VEX3 = '3',
    FORM_EVEX = '4',
    FORM_ESCAPE = '0',
    FORM_ESCAPE_38 = '8',
    FORM_ESCAPE_3A = 'A',
};

static const char one_byte_forms[] = "mmmmbzxxmmmmbzx0"  // 00
                                     "mmmmbzxxmmmmbzxx"  // 10
                                     "mmmmbzpxmmmmbzpx"  // 20
                                     "mmmmbzpxmmmmbzpx"  // 30
                                     "rrrrrrrrrrrrrrrr"  // 40
                                     "................"  // 50
                                     "xx4mppppzZbB...."  // 60
                                     "jjjjjjjjjjjjjjjj"  // 70
                                     "BZxBmmmmmmmmmmmm"  // 80
                                     "..........x....."  // 90
                                     "aaaa....bz......"  // a0
                                     "bbbbbbbbvvvvvvvv"  // b0
                                     "BBw.32BZe.w..bx."  // c0
                                     "mmmmxRx.mmmmmmmm"  // d0
                                     "jjjjbbbbJJxj...."  // e0
                                     "p.pp..tT......mm"; // f0

static const char two_byte_forms[] = "mmmmx.....x.xm.B"  // 0f 00
                                     "mmmmmmmmmmmmmmmm"  // 0f 10
                                     "mmmmxxxxmmmmmmmm"  // 0f 20
                                     "......x.8xAxxxxx"  // 0f 30
                                     "mmmmmmmmmmmmmmmm"  // 0f 40
                                     "mmmmmmmmmmmmmmmm"  // 0f 50
                                     "mmmmmmmmmmmmmmmm"  // 0f 60
                                     "BBBBmmm.mmmmmmmm"  // 0f 70
                                     "JJJJJJJJJJJJJJJJ"  // 0f 80
                                     "mmmmmmmmmmmmmmmm"  // 0f 90
                                     "...mBmxx...mBmmm"  // 0f a0
                                     "mmmmmmmmmmBmmmmm"  // 0f b0
                                     "mmBmBBBm........"  // 0f c0
                                     "mmmmmmmmmmmmmmmm"  // 0f d0
                                     "mmmmmmmmmmmmmmmm"  // 0f e0
                                     "mmmmmmmmmmmmmmmm"; // 0f f0

enum {
    LONGEST_INSTRUCTION = 15,
    // Bounds are checked once, at the end. This is room for the most prefixes that are taken, the
    // longest instruction after them, and a four-byte load of its last field.
    READ_AHEAD = 40,
    OPERAND_SIZE_PREFIX = 0x66,
    ADDRESS_SIZE_PREFIX = 0x67,
    REX2_TWO_BYTE_MAP = 0x80,
    VEX3_MAP_MASK = 0x1f,
    EVEX_MAP_MASK = 0x7,
    EVEX_W_AND_PREFIX = 0x83, // in the second byte of the payload
    EVEX_IMPLIES_66 = 1,
    MAP_0F = 1,
    MAP_0F3A = 3,
    MAP_APX = 4,
    OPCODE_SHLD_IMM8 = 0x24, // in the APX map, as is the next
    OPCODE_SHRD_IMM8 = 0x2c,
    LAST_TEST_OPERATION = 1,
    NO_INSTRUCTION = -1,
};

typedef struct x64_splitter {
    const uint8_t *next;
    x64_encoding *found;
    bool is_16_bit;
} x64_splitter;

// --- Prefixes and the opcode. Each of these returns the form of what follows them.

HOT_INLINE char take_vector_opcode(x64_splitter *split, unsigned map)
{
    uint8_t opcode = *split->next++;
    split->found->opcode = (map == MAP_0F ? X64_VECTOR : X64_OTHER_MAP) + opcode;
    split->found->is_apx = map == MAP_APX;
    if (map == MAP_0F) {
        char form = two_byte_forms[opcode];
        return (char)(form == FORM_MODRM_IMM8 || form == FORM_BARE ? form : FORM_MODRM);
    }
    if (map == MAP_APX) {
        char form = one_byte_forms[opcode];
        if (form == FORM_MODRM_IMM8 || form == FORM_MODRM_IMM || form == FORM_TEST_IMM8 ||
            form == FORM_TEST_IMM) {
            return form;
        }
        return opcode == OPCODE_SHLD_IMM8 || opcode == OPCODE_SHRD_IMM8 ? FORM_MODRM_IMM8
                                                                        : FORM_MODRM;
    }
    return map == MAP_0F3A ? FORM_MODRM_IMM8 : FORM_MODRM;
}

HOT_INLINE char take_escaped_opcode(x64_splitter *split)
{
    split->found->opcode = X64_TWO_BYTE + *split->next;
    char form = two_byte_forms[*split->next++];
    if (form != FORM_ESCAPE_38 && form != FORM_ESCAPE_3A) {
        return form;
    }
    split->found->opcode = X64_OTHER_MAP + *split->next++;
    return form == FORM_ESCAPE_38 ? FORM_MODRM : FORM_MODRM_IMM8;
}

HOT_INLINE char take_plain_opcode(x64_splitter *split)
{
    split->found->opcode = *split->next;
    return one_byte_forms[*split->next++];
}

HOT_INLINE char take_opcode(x64_splitter *split)
{
    x64_encoding *found = split->found;
    const uint8_t *limit = split->next + LONGEST_INSTRUCTION;
    char form = take_plain_opcode(split);
    while ((form == FORM_REX || form == FORM_PREFIX) && split->next < limit) {
        found->rex = form == FORM_REX ? (uint8_t)found->opcode : 0; // it counts only if it is last
        found->has_short_address |= found->opcode == ADDRESS_SIZE_PREFIX;
        split->is_16_bit |= found->opcode == OPERAND_SIZE_PREFIX;
        form = take_plain_opcode(split);
    }
    const uint8_t *payload = split->next;
    switch (form) {
    case FORM_ESCAPE:
        return take_escaped_opcode(split);
    case FORM_REX2:
        found->is_apx = true;
        found->rex = *split->next++;
        return (char)(found->rex & REX2_TWO_BYTE_MAP ? take_escaped_opcode(split)
                                                     : take_plain_opcode(split));
    case FORM_VEX2:
        split->next += 1;
        return take_vector_opcode(split, MAP_0F);
    case FORM_VEX3:
        split->next += 2;
        return take_vector_opcode(split, payload[0] & VEX3_MAP_MASK);
    case FORM_EVEX:
        split->next += 3;
        split->is_16_bit = (payload[1] & EVEX_W_AND_PREFIX) == EVEX_IMPLIES_66;
        return take_vector_opcode(split, payload[0] & EVEX_MAP_MASK);
    default:
        return form;
    }
}

// --- Operands

// The low 32 bits of a signed number of 0 to 8 bytes.
HOT_INLINE int32_t take_signed(x64_splitter *split, uint32_t size)
{
    uint32_t word = load_u32(split->next);
    split->next += size;
    return size ? (int32_t)sign_extend(word, 8 * smaller(size, sizeof word)) : 0;
}

HOT_INLINE void take_modrm(x64_splitter *split)
{
    static const uint8_t displacement_sizes[] = {0, 1, 4, 0}; // by mode
    x64_encoding *found = split->found;
    uint8_t base = found->modrm = *split->next++;
    unsigned mode = found->modrm >> X64_MODE_SHIFT;
    // The number of rsp stands for a SIB byte, and with no displacement that of rbp for no base.
    found->has_sib = mode != X64_MODE_REGISTER && (base & X64_FIELD_MASK) == GCINFO_X64_RSP;
    if (found->has_sib) {
        base = found->sib = *split->next++;
    }
    found->has_no_base = displacement_sizes[mode] == 0 && mode != X64_MODE_REGISTER &&
                         (base & X64_FIELD_MASK) == GCINFO_X64_RBP;
    found->displacement =
        take_signed(split, found->has_no_base ? sizeof(int32_t) : displacement_sizes[mode]);
}

// Takes a ModRM operand if the form has one. Returns the immediate's size, or NO_INSTRUCTION.
HOT_INLINE int take_operand(x64_splitter *split, char form)
{
    bool is_wide = split->found->rex & X64_REX_W;
    int usual_size = split->is_16_bit && !is_wide ? 2 : 4;
    switch (form) {
    case FORM_BARE:
        return 0;
    case FORM_MODRM:
        take_modrm(split);
        return 0;
    case FORM_MODRM_IMM8:
    case FORM_MODRM_IMM:
        take_modrm(split);
        return form == FORM_MODRM_IMM8 ? 1 : usual_size;
    case FORM_TEST_IMM8:
    case FORM_TEST_IMM:
        take_modrm(split);
        if (x64_middle_field(split->found->modrm) > LAST_TEST_OPERATION) {
            return 0;
        }
        return form == FORM_TEST_IMM8 ? 1 : usual_size;
    case FORM_IMM8:
    case FORM_REL8:
        return 1;
    case FORM_IMM16:
        return 2;
    case FORM_ENTER:
        return 3;
    case FORM_IMM:
        return usual_size;
    case FORM_IMM_FULL:
        return is_wide ? 8 : usual_size;
    case FORM_ABSOLUTE:
        return split->found->has_short_address ? 4 : 8;
    case FORM_REL32:
        return 4;
    default:
        return NO_INSTRUCTION;
    }
}

HOT_INLINE bool split_instruction(const gcinfo_bytes *code, x64_encoding *found)
{
    uint8_t padded[READ_AHEAD];
    const uint8_t *start = code->data;
    if (code->size < READ_AHEAD) {
        __builtin_memset(padded, 0, sizeof padded);
        start = __builtin_memcpy(padded, code->data, code->size);
    }
    *found = (x64_encoding){0};
    x64_splitter split = {.next = start, .found = found};
    char form = take_opcode(&split);
    int immediate_size = take_operand(&split, form);
    if (immediate_size == NO_INSTRUCTION) {
        return false;
    }
    found->immediate = take_signed(&split, (uint32_t)immediate_size);
    found->is_branch = form == FORM_REL8 || form == FORM_REL32;
    found->length = (uint8_t)(split.next - start);
    return found->length <= LONGEST_INSTRUCTION && found->length <= code->size;
}

bool stackwalk_x64_split(const gcinfo_bytes *code, x64_encoding *encoding)
{
    return code->size > 0 && split_instruction(code, encoding);
}

HOT_INLINE stackwalk_instruction_kind x64_kind_of(const x64_encoding *found)
{
    bool is_indirect = found->opcode == X64_GROUP_5;
    uint8_t operation = x64_middle_field(found->modrm);
    if (found->opcode == X64_CALL || (is_indirect && operation == X64_OPERATION_CALL)) {
        return STACKWALK_INSTRUCTION_CALL;
    }
    if (found->opcode == X64_JUMP_NEAR || found->opcode == X64_JUMP_SHORT ||
        (is_indirect && operation == X64_OPERATION_JUMP)) {
        return STACKWALK_INSTRUCTION_JUMP;
    }
    return found->is_apx ? STACKWALK_INSTRUCTION_APX : STACKWALK_INSTRUCTION_OTHER;
}

stackwalk_instruction stackwalk_x64_instruction(const gcinfo_bytes *code)
{
    x64_encoding found;
    if (!split_instruction(code, &found)) {
        return (stackwalk_instruction){.length = 1, .kind = STACKWALK_INSTRUCTION_INVALID};
    }
    stackwalk_instruction described = {.length = found.length, .kind = x64_kind_of(&found)};
    if (found.is_branch || (found.has_no_base && !found.has_sib)) {
        int32_t distance = found.is_branch ? found.immediate : found.displacement;
        described.is_relative = described.has_target = true;
        described.target = code->address + found.length + (uint64_t)(int64_t)distance;
    }
    return described;
}
