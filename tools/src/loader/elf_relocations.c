// Pointers in an ELF image. lld leaves a pointer's field zero, and its value in the dynamic
// relocation alone. That is a row of a plain table, or of Android's packed one. (The third form,
// DT_RELR, keeps the value in the field.)
#include "loader/elf.h"

#include "support/varint.h"

#define PACKED_MAGIC 0x32535041 // "APS2"

enum {
    DT_ANDROID_RELA = DT_LOOS + 4,
    DT_ANDROID_RELASZ = DT_LOOS + 5,

    // What the relocations of a packed group share, and so give once.
    GROUP_SHARES_INFO = 1,
    GROUP_SHARES_STRIDE = 2,
    GROUP_SHARES_ADDEND = 4,
    GROUP_HAS_ADDENDS = 8,
};

static gcinfo_bytes dynamic_table(const binary *file, int64_t address_tag, int64_t size_tag)
{
    gcinfo_bytes dynamic = elf_segment(file, PT_DYNAMIC);
    uint64_t address = 0;
    uint64_t size = 0;
    Elf64_Dyn entry;
    for (uint64_t offset = 0;
         bytes_read(dynamic, offset, &entry, sizeof entry) && entry.d_tag != DT_NULL;
         offset += sizeof entry) {
        address = entry.d_tag == address_tag ? entry.d_un.d_ptr : address;
        size = entry.d_tag == size_tag ? entry.d_un.d_val : size;
    }
    return binary_bytes(file, address, size);
}

static bool find_plain(const binary *file, uint64_t address, Elf64_Rela *found)
{
    gcinfo_bytes table = dynamic_table(file, DT_RELA, DT_RELASZ);
    for (uint64_t offset = 0; bytes_read(table, offset, found, sizeof *found);
         offset += sizeof *found) {
        if (found->r_offset == address) {
            return true;
        }
    }
    return false;
}

static uint64_t take_sleb128(cursor *reader)
{
    enum {
        MORE_FOLLOWS = 0x80,
        BITS_PER_BYTE = 7,
    };
    uint64_t value = 0;
    unsigned bits = 0;
    for (uint8_t byte = MORE_FOLLOWS; (byte & MORE_FOLLOWS) && bits < 64; bits += BITS_PER_BYTE) {
        byte = take_u8(reader);
        value |= (uint64_t)(byte & ~MORE_FOLLOWS) << bits;
    }
    return (uint64_t)sign_extend(value, (unsigned)smaller(bits, 64));
}

// Offsets and addends are differences from the relocation before, which is in `*current`.
static bool search_group(cursor *reader, uint64_t count, uint64_t address, Elf64_Rela *current)
{
    uint64_t flags = take_sleb128(reader);
    uint64_t stride = flags & GROUP_SHARES_STRIDE ? take_sleb128(reader) : 0;
    if (flags & GROUP_SHARES_INFO) {
        current->r_info = take_sleb128(reader);
    }
    bool has_addends = flags & GROUP_HAS_ADDENDS;
    uint64_t addend = has_addends ? (uint64_t)current->r_addend : 0;
    addend += has_addends && (flags & GROUP_SHARES_ADDEND) ? take_sleb128(reader) : 0;
    for (; count > 0 && !reader->failed; count--) {
        current->r_offset += flags & GROUP_SHARES_STRIDE ? stride : take_sleb128(reader);
        current->r_info = flags & GROUP_SHARES_INFO ? current->r_info : take_sleb128(reader);
        addend += has_addends && !(flags & GROUP_SHARES_ADDEND) ? take_sleb128(reader) : 0;
        current->r_addend = (int64_t)addend;
        if (current->r_offset == address) {
            return !reader->failed;
        }
    }
    return false;
}

static bool find_packed(const binary *file, uint64_t address, Elf64_Rela *found)
{
    cursor reader = {.bytes = dynamic_table(file, DT_ANDROID_RELA, DT_ANDROID_RELASZ)};
    if (take_u32(&reader) != PACKED_MAGIC) {
        return false;
    }
    // A group of any size may take only a few bytes, but each relocation has a field in the file.
    uint64_t left = smaller(take_sleb128(&reader), file->file.size / sizeof(uint64_t));
    *found = (Elf64_Rela){.r_offset = take_sleb128(&reader)};
    while (left > 0 && !reader.failed) {
        uint64_t count = smaller(take_sleb128(&reader), left);
        if (search_group(&reader, count, address, found)) {
            return true;
        }
        left -= count;
    }
    return false;
}

uint64_t elf_fix_pointer(const binary *file, uint64_t address, uint64_t stored)
{
    Elf64_Rela entry;
    if (stored || !(find_plain(file, address, &entry) || find_packed(file, address, &entry))) {
        return stored;
    }
    uint64_t field = ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_value);
    return bytes_u64(section_bytes(file, ".dynsym"), field) + (uint64_t)entry.r_addend;
}
