// The length of an x64 instruction follows from its prefixes, its opcode and its ModRM byte.
#include "code/instruction.h"

#include "support/bytes.h"

// What follows an opcode. The values are the letters of the two tables below.
enum form {
    BARE = '.',
    INVALID = 'x',
    MODRM = 'm',
    MODRM_IMM8 = 'B',
    MODRM_IMM = 'Z', // IMM is 32 bits, or 16 after the operand-size prefix
    IMM8 = 'b',
    IMM16 = 'w',
    IMM = 'z',
    IMM_FULL = 'v', // 64 bits with REX.W
    ENTER = 'e',
    ABSOLUTE = 'a',
    REL8 = 'j',
    REL32 = 'J',
    TEST_IMM8 = 't', // of the opcode's group, only TEST has an immediate
    TEST_IMM = 'T',
    PREFIX = 'p',
    REX = 'r',
    REX2 = 'R',
    VEX2 = '2',
    VEX3 = '3',
    EVEX = '4',
    ESCAPE = '0',
    ESCAPE_38 = '8',
    ESCAPE_3A = 'A',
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
    READ_AHEAD = 32, // the prefixes that we accept, and the longest instruction after them
    OPERAND_SIZE_PREFIX = 0x66,
    ADDRESS_SIZE_PREFIX = 0x67,
    REX_W = 0x08,
    REX2_TWO_BYTE_MAP = 0x80,
    MAP_0F = 1,
    MAP_0F3A = 3,
    MAP_APX = 4,
    OPCODE_SHLD_IMM8 = 0x24, // in the APX map, as is the next
    OPCODE_SHRD_IMM8 = 0x2c,
    OPCODE_CALL = 0xe8,
    OPCODE_JMP = 0xe9,
    OPCODE_JMP_SHORT = 0xeb,
    OPCODE_INDIRECT = 0xff,
    INDIRECT_CALL = 2,
    INDIRECT_JMP = 4,
};

typedef struct decoder {
    const uint8_t *next;
    const uint8_t *relative; // the displacement of an operand relative to the instruction
    uint32_t one_byte_opcode;
    uint8_t extension; // ModRM's reg field
    bool is_16_bit;
    bool is_64_bit;
    bool has_short_address;
} decoder;

static char vector_form(decoder *state, unsigned map)
{
    uint8_t opcode = *state->next++;
    if (map == MAP_0F) {
        char form = two_byte_forms[opcode];
        return (char)(form == MODRM_IMM8 || form == BARE ? form : MODRM);
    }
    if (map == MAP_APX) {
        char form = one_byte_forms[opcode];
        if (form == MODRM_IMM8 || form == MODRM_IMM || form == TEST_IMM8 || form == TEST_IMM) {
            return form;
        }
        return opcode == OPCODE_SHLD_IMM8 || opcode == OPCODE_SHRD_IMM8 ? MODRM_IMM8 : MODRM;
    }
    return map == MAP_0F3A ? MODRM_IMM8 : MODRM;
}

static char escaped_form(decoder *state)
{
    char form = two_byte_forms[*state->next++];
    if (form != ESCAPE_38 && form != ESCAPE_3A) {
        return form;
    }
    state->next++;
    return form == ESCAPE_38 ? MODRM : MODRM_IMM8;
}

static char one_byte_form(decoder *state)
{
    state->one_byte_opcode = *state->next++;
    return one_byte_forms[state->one_byte_opcode];
}

// Reads prefixes and opcode, and returns the form of what follows them.
static char read_opcode(decoder *state)
{
    const uint8_t *limit = state->next + LONGEST_INSTRUCTION;
    char form = one_byte_form(state);
    while ((form == REX || form == PREFIX) && state->next < limit) {
        state->is_64_bit = form == REX && (state->one_byte_opcode & REX_W);
        state->is_16_bit |= state->one_byte_opcode == OPERAND_SIZE_PREFIX;
        state->has_short_address |= state->one_byte_opcode == ADDRESS_SIZE_PREFIX;
        form = one_byte_form(state);
    }
    const uint8_t *payload = state->next;
    switch (form) {
    case ESCAPE:
        return escaped_form(state);
    case REX2:
        state->is_64_bit = *state->next++ & REX_W;
        return (char)(payload[0] & REX2_TWO_BYTE_MAP ? escaped_form(state) : one_byte_form(state));
    case VEX2:
        state->next += 1;
        return vector_form(state, MAP_0F);
    case VEX3:
        state->next += 2;
        return vector_form(state, payload[0] & 0x1f);
    case EVEX:
        state->next += 3;
        state->is_16_bit = (payload[1] & 0x83) == 1; // W clear, and the implied prefix 66
        return vector_form(state, payload[0] & 0x7);
    default:
        return form;
    }
}

static inline void read_modrm(decoder *state)
{
    enum {
        MOD_NO_DISPLACEMENT = 0,
        MOD_REGISTER = 3,
        RM_SIB = 4,
        RM_NO_BASE = 5,
    };
    static const uint8_t displacement_sizes[] = {0, 1, 4, 0};
    uint8_t modrm = *state->next++;
    unsigned mod = modrm >> 6;
    unsigned base = modrm & 7;
    state->extension = modrm >> 3 & 7;
    if (mod != MOD_REGISTER && base == RM_SIB) {
        base = *state->next++ & 7;
    } else if (mod == MOD_NO_DISPLACEMENT && base == RM_NO_BASE) {
        state->relative = state->next;
    }
    bool has_no_base = mod == MOD_NO_DISPLACEMENT && base == RM_NO_BASE;
    state->next += has_no_base ? sizeof(int32_t) : displacement_sizes[mod];
}

// Reads a ModRM operand if the form has one. Returns the bytes left, or -1 for no instruction.
static int read_operands(decoder *state, char form)
{
    int immediate = state->is_16_bit && !state->is_64_bit ? 2 : 4;
    switch (form) {
    case BARE:
        return 0;
    case MODRM:
        read_modrm(state);
        return 0;
    case MODRM_IMM8:
    case MODRM_IMM:
        read_modrm(state);
        return form == MODRM_IMM8 ? 1 : immediate;
    case TEST_IMM8:
    case TEST_IMM:
        read_modrm(state);
        if (state->extension > 1) {
            return 0;
        }
        return form == TEST_IMM8 ? 1 : immediate;
    case IMM8:
    case REL8:
        return 1;
    case IMM16:
        return 2;
    case ENTER:
        return 3;
    case IMM:
        return immediate;
    case IMM_FULL:
        return state->is_64_bit ? 8 : immediate;
    case ABSOLUTE:
        return state->has_short_address ? 4 : 8;
    case REL32:
        state->relative = state->next;
        return 4;
    default:
        return -1;
    }
}

static instruction_kind kind_of(const decoder *state)
{
    uint32_t opcode = state->one_byte_opcode;
    if (opcode == OPCODE_CALL || (opcode == OPCODE_INDIRECT && state->extension == INDIRECT_CALL)) {
        return INSTRUCTION_CALL;
    }
    if (opcode == OPCODE_JMP || opcode == OPCODE_JMP_SHORT ||
        (opcode == OPCODE_INDIRECT && state->extension == INDIRECT_JMP)) {
        return INSTRUCTION_JUMP;
    }
    return INSTRUCTION_OTHER;
}

instruction measure_x64_instruction(const gcinfo_bytes *code)
{
    uint8_t padded[READ_AHEAD];
    const uint8_t *start = code->data;
    if (code->size < READ_AHEAD) {
        memset(padded, 0, sizeof padded);
        start = memcpy(padded, code->data, code->size);
    }
    decoder state = {.next = start};
    char form = read_opcode(&state);
    int bytes_left = read_operands(&state, form);
    uint64_t length = (uint64_t)(state.next - start) + (uint64_t)bytes_left;
    if (bytes_left < 0 || length > LONGEST_INSTRUCTION || length > code->size) {
        return (instruction){.length = 1, .kind = INSTRUCTION_INVALID};
    }
    instruction found = {.length = (uint8_t)length, .kind = kind_of(&state)};
    if (form == REL8 || state.relative) {
        int64_t distance = form == REL8
                               ? sign_extend(*state.next, 8)
                               : (int32_t)bytes_u32(*code, (uint64_t)(state.relative - start));
        found.is_relative = found.has_target = true;
        found.target = code->address + length + (uint64_t)distance;
    }
    return found;
}
