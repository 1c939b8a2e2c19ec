#include "loader/container.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

gcinfo_bytes map_file(const char *path)
{
    // Without O_NONBLOCK, opening a pipe would wait for its writer.
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        report_fatal("%s", strerror(errno));
    }
    if (!S_ISREG(status.st_mode)) {
        report_fatal("%s", S_ISDIR(status.st_mode) ? strerror(EISDIR) : "not a regular file");
    }
    if (status.st_size == 0) {
        report_fatal("the file is empty");
    }
    size_t size = (size_t)status.st_size;
    int access = PROT_READ | PROT_WRITE;
    int flags = MAP_PRIVATE | MAP_NORESERVE;
    void *room = mmap(NULL, size + 1, access, flags | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED || mmap(room, size, access, flags | MAP_FIXED, descriptor, 0) != room) {
        report_fatal("%s", strerror(errno));
    }
    close(descriptor);
    return (gcinfo_bytes){room, size, 0};
}

static bool starts_with(gcinfo_bytes contents, const char *magic)
{
    return contents.size >= strlen(magic) && memcmp(contents.data, magic, strlen(magic)) == 0;
}

static const container *identify(gcinfo_bytes contents)
{
    if (starts_with(contents, "\177ELF")) {
        return &elf_container;
    }
    if (starts_with(contents, "!<arch>\n")) {
        report_fatal("a static library: extract the object that ILC made with 'ar x'");
    }
    report_fatal("not an ELF file");
}

static int compare_regions(const void *left, const void *right)
{
    return compare_numbers(((const gcinfo_bytes *)left)->address,
                           ((const gcinfo_bytes *)right)->address);
}

void binary_open(binary *file, const char *path, gcinfo_bytes contents)
{
    *file = (binary){.path = path, .file = contents, .container = identify(contents)};
    file->container->read_header(file);
    file->llvm = llvm_open(contents);
    llvm_list_sections(file);
    file->container->map(file);
    VECTOR_SORT(&file->regions, compare_regions);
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

gcinfo_bytes binary_bytes_from(const binary *file, uint64_t address)
{
    const gcinfo_bytes *first = file->regions.items;
    if (file->regions.count == 0) {
        return (gcinfo_bytes){0};
    }
    for (size_t count = file->regions.count; count > 1; count -= count / 2) {
        first += first[count / 2].address <= address ? count / 2 : 0;
    }
    return bytes_from(*first, address - first->address);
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

void binary_read_symbols(binary *file)
{
    if (file->has_read_symbols) {
        return;
    }
    file->has_read_symbols = true;
    llvm_list_symbols(file);
    if (file->container->add_exports) {
        file->container->add_exports(file);
    }
}

const symbol *binary_symbol(binary *file, const char *name)
{
    binary_read_symbols(file);
    for (size_t i = 0; i < file->symbols.count; i++) {
        if (strcmp(file->symbols.items[i].name, name) == 0) {
            return &file->symbols.items[i];
        }
    }
    return NULL;
}

gcinfo_bytes bytes_of_section(binary *file, const char *name, const char *start_symbol,
                              const char *end_symbol)
{
    const section *named = binary_section(file, name);
    if (named) {
        return named->bytes;
    }
    const symbol *start = binary_symbol(file, start_symbol);
    const symbol *end = binary_symbol(file, end_symbol);
    if (!start || !end) {
        return (gcinfo_bytes){0};
    }
    return binary_bytes(file, start->address, end->address - start->address);
}

gcinfo_error binary_open_image(binary *file, gcinfo_target target, bool distrust_search_table,
                               gcinfo_image *image)
{
    return file->container->open_image(file, target, distrust_search_table, image);
}
