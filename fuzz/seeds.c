// Usage: seeds FOLDER FIXTURE...
// Writes the first inputs of the targets that read images into FOLDER/TARGET, which must exist.
#include "fuzz.h"
#include "names.h"
#include "tables.h"

#include <fixture.h>
#include <limits.h>

enum {
    LONGEST_FUNCTION = 400,
    LONGEST_WINDOWS_RECORD = 64,
    METADATA_SIZE = 3000,
    FUNCTIONS_PER_SEED = 5,
};

static const char *folder;
static unsigned seed_count;

static FILE *new_seed(const char *target)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/seed-%u", folder, target, seed_count++);
    FILE *seed = fopen(path, "w");
    REQUIRE(seed);
    return seed;
}

static void write_bytes(FILE *seed, gcinfo_bytes bytes)
{
    REQUIRE(bytes.size == 0 || fwrite(bytes.data, bytes.size, 1, seed) == 1);
}

static gcinfo_bytes bytes_at(const fixture *file, uint64_t address, uint64_t size)
{
    uint64_t left = file->memory.address + file->memory.size - address;
    return (gcinfo_bytes){fixture_pointer(file, address), size < left ? size : left, address};
}

static void write_blob(const gcinfo_blob *blob)
{
    gcinfo_sizes sizes;
    REQUIRE(!gcinfo_check_blob(blob, &sizes).status);
    FILE *seed = new_seed("blob");
    fputc(target_byte(blob->target), seed);
    write_bytes(seed, (gcinfo_bytes){blob->bytes.data, sizes.total_bytes, 0});
    fclose(seed);
}

static void write_tables(int kind, gcinfo_target target, uint64_t base, const gcinfo_bytes *parts)
{
    FILE *seed = new_seed("tables");
    fputc(kind, seed);
    fputc(target_byte(target), seed);
    fwrite(&base, sizeof base, 1, seed);
    for (int part = 0; part < PART_COUNT; part++) {
        fwrite(&parts[part].address, sizeof(uint64_t), 1, seed);
        fwrite(&parts[part].size, sizeof(uint16_t), 1, seed);
    }
    for (int part = 0; part < PART_COUNT; part++) {
        if (part != PART_CODE || kind == TABLES_FUNCTION) {
            write_bytes(seed, parts[part]);
        }
    }
    fclose(seed);
}

// The FDE is put just after its CIE, and keeps its address.
static gcinfo_bytes join_to_cie(const fixture *file, uint64_t address, uint64_t *fde_offset)
{
    static uint8_t joined[UINT16_MAX];
    gcinfo_cie cie = {0};
    gcinfo_fde fde;
    REQUIRE(!gcinfo_read_fde(&file->image.unwind, address, &cie, &fde).status);
    uint32_t cie_size = cie.instructions.address + cie.instructions.size - cie.address;
    uint64_t fde_size = fde.instructions.address + fde.instructions.size - address;
    uint32_t cie_distance = cie_size + sizeof(uint32_t);
    memcpy(joined, fixture_pointer(file, cie.address), cie_size);
    memcpy(joined + cie_size, fixture_pointer(file, address), fde_size);
    memcpy(joined + cie_distance, &cie_distance, sizeof cie_distance);
    *fde_offset = cie_size;
    return (gcinfo_bytes){joined, cie_size + fde_size, address - cie_size};
}

static void write_function(const fixture *file, const gcinfo_function *function)
{
    gcinfo_bytes parts[PART_COUNT] = {[PART_CODE] =
                                          bytes_at(file, function->start, function->size)};
    uint64_t offset = 0;
    if (function->unwind_kind == GCINFO_UNWIND_FDE) {
        parts[PART_UNWIND] = join_to_cie(file, function->unwind_record, &offset);
    } else if (function->unwind_kind == GCINFO_UNWIND_WINDOWS) {
        parts[PART_UNWIND] = bytes_at(file, function->unwind_record, LONGEST_WINDOWS_RECORD);
    }
    uint64_t base = function->unwind_word | (uint64_t)function->unwind_kind << BASE_KIND_SHIFT |
                    (uint64_t)function->is_managed << BASE_MANAGED_SHIFT |
                    offset << BASE_RECORD_SHIFT;
    write_tables(TABLES_FUNCTION, file->image.target, base, parts);
}

static void write_image(const fixture *file)
{
    gcinfo_target target = file->image.target;
    const gcinfo_macho_tables *macho = &file->macho;
    const gcinfo_elf_tables *elf = &file->tables;
    if (file->foreign.is_pe) {
        gcinfo_bytes xdata = fixture_foreign_section(&file->foreign, ".rdata");
        write_tables(TABLES_PE, target, file->pe.base,
                     (gcinfo_bytes[]){file->pe.pdata, {0}, file->image.code, xdata});
    } else if (macho->code.size > 0) {
        gcinfo_bytes parts[] = {macho->unwind_info, macho->records, macho->code, macho->eh_frame};
        write_tables(TABLES_MACHO_IMAGE, target, macho->base, parts);
        parts[PART_SEARCH].size = 0;
        write_tables(TABLES_MACHO_OBJECT, target, macho->base, parts);
    } else {
        write_tables(TABLES_ELF, target, 0,
                     (gcinfo_bytes[]){elf->eh_frame_hdr, elf->records, elf->code, elf->eh_frame});
    }
}

static void write_metadata(const fixture *file)
{
    static const uint8_t signature[] = {0xfd, 0xdf, 0xad, 0xde};
    const uint8_t *found =
        memmem(file->memory.data, file->memory.size, signature, sizeof signature);
    if (found) {
        FILE *seed = new_seed("names");
        fputc(NAMES_METADATA, seed);
        fputc(target_byte(file->image.target), seed);
        write_bytes(seed, bytes_at(file, file->memory.address + (found - file->memory.data),
                                   METADATA_SIZE));
        fclose(seed);
    }
}

static void write_from_image(const char *path)
{
    fixture file;
    if (!fixture_open(&file, path).status && !fixture_build_index(&file).status) {
        write_image(&file);
        write_metadata(&file);
        gcinfo_function function;
        for (uint32_t i = 0; !gcinfo_function_at(&file.image, i, &function).status; i++) {
            if (function.is_managed && function.body == GCINFO_BODY_MAIN) {
                write_blob(&function.blob);
            }
            if (function.size <= LONGEST_FUNCTION &&
                (i % FUNCTIONS_PER_SEED == 0 || !function.is_managed)) {
                write_function(&file, &function);
            }
        }
    }
    fixture_close(&file);
}

// The byte after the file chooses the command.
static void write_file(const char *path, int command)
{
    FILE *seed = new_seed("file");
    write_bytes(seed, fixture_map_file(path));
    fputc(command, seed);
    fclose(seed);
}

int main(int argc, char **argv)
{
    folder = argv[1];
    for (int i = 2; i < argc; i++) {
        write_file(argv[i], i);
        write_file(argv[i], argc + i);
        if (strcmp(strrchr(argv[i], '.'), ".o") != 0) {
            write_from_image(argv[i]);
        }
    }
    return 0;
}
