#include "loader/coff.h"
#include "loader/macho.h"
#include "loader/pdb.h"
#include "support/input_limits.h"
#include "support/target.h"

static bool starts_with(gcinfo_bytes contents, const char *magic)
{
    return contents.size >= strlen(magic) && memcmp(contents.data, magic, strlen(magic)) == 0;
}

size_t list_slices(gcinfo_bytes contents, uint32_t cpu, gcinfo_bytes slices[MOST_SLICES])
{
    static const char *const names[] = {[GCINFO_X64] = "x86_64", [GCINFO_ARM64] = "arm64"};
    uint32_t magic = bytes_u32(contents, 0);
    if (magic != MACHO_UNIVERSAL_32 && magic != MACHO_UNIVERSAL_64) {
        slices[0] = contents;
        return 1;
    }
    LLVMBinaryRef universal = llvm_open(contents);
    size_t count = 0;
    for (uint32_t candidate = GCINFO_X64; candidate <= GCINFO_ARM64; candidate++) {
        if (cpu == 0 || cpu == candidate) {
            slices[count] = llvm_slice(universal, names[candidate]);
            count += slices[count].size > 0;
        }
    }
    LLVMDisposeBinary(universal);
    if (count == 0) {
        report_fatal("a universal file with no code for %s", cpu ? cpu_name(cpu) : "x64 or arm64");
    }
    return count;
}

static const container *identify(gcinfo_bytes contents)
{
    uint32_t magic = bytes_u32(contents, 0);
    if (starts_with(contents, "\177ELF")) {
        return &elf_container;
    }
    if (starts_with(contents, "MZ")) {
        return &pe_container;
    }
    if (magic == MACHO_MAGIC_64 || magic == MACHO_MAGIC_32) {
        return &macho_container;
    }
    if (is_coff_object(contents)) {
        return &coff_container;
    }
    if (is_pdb(contents)) {
        refuse_debug_file();
    }
    if (starts_with(contents, "!<arch>\n")) {
        report_fatal("a static library: extract the object that ILC made with 'ar x'");
    }
    report_fatal("not an ELF, PE, COFF or Mach-O file");
}

static void sort_regions(binary *file)
{
    VECTOR_SORT(&file->regions, compare_regions);
}

void add_sections_as_regions(binary *file)
{
    for (size_t i = 0; i < file->sections.count; i++) {
        if (file->sections.items[i].bytes.size > 0) {
            VECTOR_PUSH(&file->regions, file->sections.items[i].bytes);
        }
    }
    sort_regions(file);
}

// Regions that share bytes would each be searched. Only a page or so at their edges ever does.
static void refuse_overlapping_regions(const binary *file)
{
    uint64_t size = 0;
    for (size_t i = 0; i < file->regions.count; i++) {
        size += file->regions.items[i].size;
    }
    if (size / 2 > file->file.size) {
        report_fatal("damaged file: its sections or segments overlap");
    }
}

static void refuse_scattered_code(const binary *file)
{
    const section *first = binary_code_section(file);
    for (size_t i = 0; file->is_object && i < file->sections.count; i++) {
        const section *other = &file->sections.items[i];
        if (first && other != first && other->size > 0 && strcmp(other->name, first->name) == 0) {
            report_fatal("its managed code is in several sections, as ILC's --multifile writes it; "
                         "link it first");
        }
    }
}

void binary_open(binary *file, const char *path, gcinfo_bytes contents)
{
    *file = (binary){.path = path, .file = contents, .container = identify(contents)};
    file->container->read_header(file);
    file->llvm = llvm_open(contents);
    llvm_list_sections(file);
    refuse_scattered_code(file);
    file->container->map(file);
    refuse_overlapping_regions(file);
    sort_regions(file);
}

void binary_close(binary *file)
{
    LLVMDisposeBinary(file->llvm);
    free(file->regions.items);
    free(file->sections.items);
    free(file->symbols.items);
    *file = (binary){0};
}

const char *binary_format_name(const binary *file)
{
    return file->container->name;
}

const char *build_id_text(gcinfo_bytes id)
{
    enum {
        LONGEST_ID_SHOWN = 64
    };
    const char *text = id.size ? "" : "none";
    for (uint64_t i = 0; i < smaller(id.size, LONGEST_ID_SHOWN); i++) {
        text = keep_format("%s%02x", text, id.data[i]);
    }
    return text;
}

void refuse_debug_file(void)
{
    report_fatal("a debug file, which holds no code or GCInfo; name the program, and this with "
                 "--debug-file");
}

void refuse_core_file(void)
{
    report_fatal("a core file: name the program that it came from, and then the core");
}

void refuse_cpu(const char *name)
{
    report_fatal("built for another CPU (%s); only x64 and arm64 are supported", name);
}

gcinfo_bytes require_bytes(const binary *file, uint64_t offset, uint64_t size, const char *what)
{
    if (!bytes_hold(file->file, offset, size)) {
        report_fatal("truncated or damaged file: %s runs past the end, at %" PRIu64 " bytes", what,
                     file->file.size);
    }
    return bytes_slice(file->file, offset, size);
}

gcinfo_bytes binary_region(const binary *file, uint64_t address)
{
    const gcinfo_bytes *region = find_region(file->regions.items, file->regions.count, address);
    return region ? *region : (gcinfo_bytes){0};
}

gcinfo_bytes binary_bytes_from(const binary *file, uint64_t address)
{
    gcinfo_bytes region = binary_region(file, address);
    return bytes_from(region, address - region.address);
}

gcinfo_bytes binary_bytes(const binary *file, uint64_t address, uint64_t size)
{
    return bytes_slice(binary_bytes_from(file, address), 0, size);
}

const section *binary_section(const binary *file, const char *name)
{
    for (size_t i = 0; i < file->sections.count; i++) {
        if (strcmp(file->sections.items[i].name, name) == 0) {
            return &file->sections.items[i];
        }
    }
    return NULL;
}

const section *binary_code_section(const binary *file)
{
    return binary_section(file, file->container->code_section);
}

gcinfo_bytes section_bytes(const binary *file, const char *name)
{
    const section *named = binary_section(file, name);
    return named ? named->bytes : (gcinfo_bytes){0};
}

uint64_t binary_pointer(const binary *file, uint64_t address)
{
    uint64_t stored = bytes_u64(binary_bytes_from(file, address), 0);
    return file->container->fix_pointer ? file->container->fix_pointer(file, address, stored)
                                        : stored;
}

void binary_list_symbols(binary *file, gcinfo_bytes wanted, symbol_list *list)
{
    if (!file->has_read_symbols) {
        llvm_list_symbols(file, wanted, list);
        if (file->container->add_exports && !file->is_debug_file) {
            file->container->add_exports(file, list);
        }
        return;
    }
    for (size_t i = 0; i < file->symbols.count; i++) {
        if (bytes_contain(wanted, file->symbols.items[i].address)) {
            VECTOR_PUSH(list, file->symbols.items[i]);
        }
    }
}

void read_all_symbols(binary *file)
{
    if (!file->has_read_symbols) {
        binary_list_symbols(file, ALL_ADDRESSES, &file->symbols);
        file->has_read_symbols = true;
    }
}

// Failing a pointer to it, the header is searched for. Linkers put data after code.
gcinfo_error binary_find_module(const binary *file, gcinfo_module *module)
{
    uint64_t address = file->module_list ? binary_pointer(file, file->module_list) : 0;
    gcinfo_error error = gcinfo_read_module(binary_bytes_from(file, address), module);
    for (size_t i = file->regions.count; i-- > 0 && error.status == GCINFO_NO_MODULE_HEADER;) {
        error = gcinfo_find_module(file->regions.items[i], module);
    }
    if (error.status == GCINFO_NO_MODULE_HEADER) {
        *module = (gcinfo_module){0};
    }
    return error;
}

gcinfo_error binary_open_image(binary *file, gcinfo_target target, bool distrust_search_table,
                               gcinfo_image *image)
{
    return file->container->open_image(file, target, distrust_search_table, image);
}

bool binary_can_search(const binary *file, const gcinfo_image *image)
{
    return gcinfo_function_count(image) > 0 ||
           (file->container == &macho_container && section_bytes(file, "__unwind_info").size > 0);
}
