// A core is an ELF file with no sections. Each PT_LOAD segment is a mapping, of which the file may
// hold all, the start or nothing, and PT_NOTE has each thread's registers and the mapped files.
// LLVM's C interface reads neither.
#include "loader/core_file.h"

#include "loader/mapping.h"
#include "support/input_limits.h"

#include <elf.h>

enum {
    NOTE_ALIGNMENT = 4,
    // In struct elf_prstatus.
    STATUS_SIGNAL = 12,
    STATUS_THREAD_ID = 32,
    STATUS_REGISTERS = 112,
    // Positions among those registers.
    X64_RIP = 16,
    X64_FS_BASE = 21,
    ARM64_PC = 32,
};

static bool read_core_header(gcinfo_bytes contents, Elf64_Ehdr *header)
{
    return bytes_read(contents, 0, header, sizeof *header) &&
           memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_type == ET_CORE;
}

bool is_core_file(const char *path)
{
    uint8_t start[sizeof(Elf64_Ehdr)];
    Elf64_Ehdr header;
    return read_core_header((gcinfo_bytes){start, read_file_start(path, start, sizeof start), 0},
                            &header);
}

// --- Notes

static void read_thread(core_file *core, gcinfo_bytes status)
{
    // Where user_regs_struct has rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi and r8 to r15.
    static const uint8_t x64_positions[] = {10, 11, 12, 5, 19, 4, 13, 14, 9, 8, 7, 6, 3, 2, 1, 0};
    bool is_x64 = core->cpu == GCINFO_X64;
    gcinfo_bytes words = bytes_from(status, STATUS_REGISTERS);
    core_thread thread = {.id = bytes_u32(status, STATUS_THREAD_ID),
                          .signal = bytes_u16(status, STATUS_SIGNAL)};
    for (size_t i = 0; i < (is_x64 ? COUNT_OF(x64_positions) : STACKWALK_REGISTERS); i++) {
        thread.registers.general[i] =
            bytes_u64(words, (is_x64 ? x64_positions[i] : i) * sizeof(uint64_t));
    }
    thread.registers.pc = bytes_u64(words, (is_x64 ? X64_RIP : ARM64_PC) * sizeof(uint64_t));
    thread.thread_pointer = is_x64 ? bytes_u64(words, X64_FS_BASE * sizeof(uint64_t)) : 0;
    // The kernel gives every thread the signal that the first one took.
    thread.signal = core->threads.count == 0 ? thread.signal : 0;
    require_at_most(core->threads.count + 1, MOST_THREADS, "threads or more");
    VECTOR_PUSH(&core->threads, thread);
}

static void read_auxiliary_vector(core_file *core, gcinfo_bytes vector)
{
    Elf64_auxv_t entry;
    for (uint64_t offset = 0; bytes_read(vector, offset, &entry, sizeof entry);
         offset += sizeof entry) {
        core->entry_point = entry.a_type == AT_ENTRY ? entry.a_un.a_val : core->entry_point;
    }
}

// A count and a page size; then a row for each mapping; then their paths.
static void read_mappings(core_file *core, gcinfo_bytes note)
{
    struct {
        uint64_t start, end, file_page;
    } row;
    const uint64_t header_size = 2 * sizeof(uint64_t);
    uint64_t count = smaller(bytes_u64(note, 0), note.size / sizeof row);
    uint64_t next_path = header_size + count * sizeof row;
    const char *path;
    for (uint64_t i = 0; i < count && (path = bytes_string(note, next_path)); i++) {
        bytes_read(note, header_size + i * sizeof row, &row, sizeof row);
        if (row.file_page == 0) {
            VECTOR_PUSH(&core->mappings, (core_mapping){row.start, path});
        }
        next_path += strlen(path) + 1;
    }
}

static uint64_t padded(uint64_t size)
{
    return (size + NOTE_ALIGNMENT - 1) / NOTE_ALIGNMENT * NOTE_ALIGNMENT;
}

static void read_notes(core_file *core, gcinfo_bytes notes)
{
    Elf64_Nhdr header;
    for (uint64_t offset = 0; bytes_read(notes, offset, &header, sizeof header);) {
        const char *owner =
            bytes_string(bytes_slice(notes, offset + sizeof header, header.n_namesz), 0);
        offset += sizeof header + padded(header.n_namesz);
        gcinfo_bytes note = bytes_slice(notes, offset, header.n_descsz);
        offset += padded(header.n_descsz);
        if (!note.data || !owner || strcmp(owner, "CORE") != 0) {
            continue;
        }
        if (header.n_type == NT_PRSTATUS) {
            read_thread(core, note);
        } else if (header.n_type == NT_FPREGSET && core->threads.count > 0) {
            core->threads.items[core->threads.count - 1].vectors = note;
        } else if (header.n_type == NT_AUXV) {
            read_auxiliary_vector(core, note);
        } else if (header.n_type == NT_FILE) {
            read_mappings(core, note);
        }
    }
}

// --- Memory

// An object or a stack may lie across mappings, which follow each other in the file as in memory.
static void join_regions(region_list *regions)
{
    VECTOR_SORT(regions, compare_regions);
    size_t count = 0;
    for (size_t i = 0; i < regions->count; i++) {
        gcinfo_bytes next = regions->items[i];
        gcinfo_bytes *last = count ? &regions->items[count - 1] : NULL;
        if (last && next.address == last->address + last->size &&
            next.data == last->data + last->size) {
            last->size += next.size;
        } else if (!last || !bytes_contain(*last, next.address)) {
            regions->items[count++] = next;
        }
    }
    regions->count = count;
}

// A count that does not fit the header is in the first section's entry.
static gcinfo_bytes segment_table(gcinfo_bytes contents, const Elf64_Ehdr *header)
{
    uint64_t count = header->e_phnum == PN_XNUM ? bytes_u32(bytes_from(contents, header->e_shoff),
                                                            offsetof(Elf64_Shdr, sh_info))
                                                : header->e_phnum;
    require_at_most(count, MOST_SECTIONS, "segments");
    gcinfo_bytes table = bytes_slice(contents, header->e_phoff, count * sizeof(Elf64_Phdr));
    if (!table.data) {
        report_fatal("truncated or damaged core: the segment table runs past the end");
    }
    return table;
}

static void read_segments(core_file *core, gcinfo_bytes contents, gcinfo_bytes table)
{
    uint64_t whole_size = 0;
    uint64_t held = 0;
    Elf64_Phdr segment;
    for (uint64_t offset = 0; bytes_read(table, offset, &segment, sizeof segment);
         offset += sizeof segment) {
        gcinfo_bytes bytes = bytes_from(contents, segment.p_offset);
        bytes.size = smaller(bytes.size, smaller(segment.p_filesz, UINT64_MAX - segment.p_vaddr));
        whole_size = larger(whole_size, segment.p_filesz ? segment.p_offset + segment.p_filesz : 0);
        // Segments that share bytes would each be read.
        if ((held += bytes.size) > contents.size) {
            report_fatal("damaged core: its segments overlap");
        }
        if (segment.p_type == PT_NOTE) {
            read_notes(core, bytes);
        } else if (segment.p_type == PT_LOAD && bytes.size > 0) {
            VECTOR_PUSH(&core->regions, bytes_placed_at(bytes, segment.p_vaddr));
        }
    }
    core->is_truncated = whole_size > contents.size;
    if (core->is_truncated) {
        report_error("the core is truncated: it has %" PRIu64 " of its %" PRIu64
                     " bytes, so what lay in the rest is missing",
                     contents.size, whole_size);
    }
}

void core_open(core_file *core, const char *path)
{
    *core = (core_file){.path = path};
    gcinfo_bytes contents = map_file(path, LARGEST_CORE);
    Elf64_Ehdr header;
    if (!read_core_header(contents, &header)) {
        report_fatal("not a Linux core file; if it is compressed, as by systemd, unpack it first");
    }
    if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
        (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64)) {
        report_fatal("a core of another CPU; only x64 and arm64 are supported");
    }
    core->cpu = header.e_machine == EM_X86_64 ? GCINFO_X64 : GCINFO_ARM64;
    read_segments(core, contents, segment_table(contents, &header));
    join_regions(&core->regions);
}

void core_close(core_file *core)
{
    free(core->regions.items);
    free(core->threads.items);
    free(core->mappings.items);
}
