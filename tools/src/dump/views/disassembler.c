#include "dump/views/disassembler.h"

#include "support/address_map.h"
#include "support/bytes.h"
#include "support/memory.h"

#define CAPSTONE_AARCH64_COMPAT_HEADER // version 6 has renamed ARM64
#include <capstone.h>
#include <stdio.h>

enum {
    TEXT_LIMIT = 256,
    CACHE_BITS = 16,
    CACHED_CODE_LIMIT = sizeof(uint64_t),
    CACHED_TEXT_LIMIT = 55,
};

typedef struct cached_text {
    uint64_t code;
    uint8_t length;
    char text[CACHED_TEXT_LIMIT];
} cached_text;

struct disassembler {
    gcinfo_cpu cpu;
    csh handle;
    cs_insn *decoded;
    char text[TEXT_LIMIT];
    cached_text cache[1 << CACHE_BITS];
};

disassembler *disassembler_open(gcinfo_cpu cpu)
{
    disassembler *decoder = allocate_zeroed(1, sizeof *decoder);
    decoder->cpu = cpu;
    cs_err error = cpu == GCINFO_X64 ? cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->handle)
                                     : cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &decoder->handle);
    if (error != CS_ERR_OK || !(decoder->decoded = cs_malloc(decoder->handle))) {
        report_fatal("Capstone: %s", cs_strerror(error ? error : CS_ERR_MEM));
    }
    return decoder;
}

void disassembler_close(disassembler *decoder)
{
    if (decoder) {
        cs_free(decoder->decoded, 1);
        cs_close(&decoder->handle);
        free(decoder);
    }
}

static void format_as_data(disassembler *decoder, gcinfo_bytes code)
{
    if (decoder->cpu == GCINFO_ARM64 && code.size == sizeof(uint32_t)) {
        snprintf(decoder->text, TEXT_LIMIT, ".inst 0x%08x", bytes_u32(code, 0));
        return;
    }
    char *end = stpcpy(decoder->text, ".byte");
    for (uint64_t i = 0; i < code.size; i++) {
        size_t room = TEXT_LIMIT - (size_t)(end - decoder->text);
        end += snprintf(end, room, "%s0x%02x", i ? ", " : " ", code.data[i]);
    }
}

static void format_instruction(disassembler *decoder, gcinfo_bytes code)
{
    const cs_insn *decoded = decoder->decoded;
    _Static_assert(sizeof decoded->mnemonic + sizeof decoded->op_str <= TEXT_LIMIT, "room");
    gcinfo_bytes rest = code;
    size_t left = code.size;
    if (!cs_disasm_iter(decoder->handle, &rest.data, &left, &rest.address, decoder->decoded) ||
        left > 0) {
        format_as_data(decoder, code);
        return;
    }
    char *end = stpcpy(decoder->text, decoded->mnemonic);
    if (decoded->op_str[0]) {
        stpcpy(stpcpy(end, " "), decoded->op_str);
    }
}

const char *disassemble(disassembler *decoder, gcinfo_bytes code, bool is_relative)
{
    if (is_relative || code.size > CACHED_CODE_LIMIT) {
        format_instruction(decoder, code);
        return decoder->text;
    }
    uint64_t key = bytes_number(code, 0, code.size);
    cached_text *entry = &decoder->cache[hash_bits(key, CACHE_BITS)];
    if (entry->code == key && entry->length == code.size) {
        return entry->text;
    }
    format_instruction(decoder, code);
    size_t size = strlen(decoder->text) + 1;
    if (size <= CACHED_TEXT_LIMIT) {
        *entry = (cached_text){.code = key, .length = (uint8_t)code.size};
        memcpy(entry->text, decoder->text, size);
    }
    return decoder->text;
}
