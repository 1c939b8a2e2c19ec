#include "loader/debug_file.h"

#include "loader/container.h"
#include "loader/mapping.h"
#include "loader/pdb.h"
#include "support/input_limits.h"
#include "support/text.h"

#include <sys/stat.h>
#include <zlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

static bool has_type(const char *path, mode_t type)
{
    struct stat status;
    return stat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

static const char *inside_bundle(const char *bundle, const char *program_path)
{
    return keep_format("%s/Contents/Resources/DWARF/%s", bundle, last_component(program_path));
}

static const char *first_file(const char *const *paths, size_t count, const char *program_path)
{
    for (size_t i = 0; i < count; i++) {
        if (has_type(paths[i], S_IFREG) && strcmp(paths[i], program_path) != 0) {
            return paths[i];
        }
    }
    return NULL;
}

// Where debuggers look.
static const char *find_beside(const binary *program, const char *path)
{
    if (program->container == &macho_container) {
        const char *paths[] = {inside_bundle(keep_format("%s.dSYM", path), path),
                               inside_bundle(keep_format("%s.dsym", path), path),
                               keep_format("%s.dwarf", path)};
        return first_file(paths, COUNT_OF(paths), path);
    }
    const char *folder = keep_string(path, (size_t)(last_component(path) - path));
    const char *name = program->debug_link ? last_component(program->debug_link) : "";
    const char *id = build_id_text(program->build_id);
    const char *paths[] = {
        keep_format("%s%s", folder, name),
        keep_format("%s.debug/%s", folder, name),
        keep_format(SYSTEM_DEBUG_FOLDER "%s%s", folder, name),
        keep_format(SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2),
    };
    return first_file(paths, COUNT_OF(paths), path);
}

static const char *find_debug_file(const binary *program)
{
    char *real_path = realpath(program->path, NULL);
    const char *found = real_path ? find_beside(program, real_path) : NULL;
    free(real_path);
    return found;
}

// Each of these returns null, or why the file is not this program's.
static const char *compare_ids(const binary *program, gcinfo_bytes id)
{
    if (bytes_equal(program->build_id, id)) {
        return NULL;
    }
    return keep_format("its build id is %s, and the program's %s", build_id_text(id),
                       build_id_text(program->build_id));
}

static const char *compare_builds(const binary *program, const binary *debug)
{
    if (debug->container != program->container || debug->cpu != program->cpu) {
        return "it is for another platform";
    }
    if (program->build_id.size == 0 && program->has_debug_crc &&
        crc32_z(0, debug->file.data, debug->file.size) != program->debug_crc) {
        return "its checksum is not the one in the program's debug link";
    }
    return compare_ids(program, debug->build_id);
}

typedef struct debug_reader {
    const binary *program;
    const char *path;
    gcinfo_bytes wanted;
    symbol_list *list;
    gcinfo_bytes contents;
    binary debug;
    const char *mismatch;
} debug_reader;

static void read_debug_file(void *context)
{
    debug_reader *reader = context;
    const binary *program = reader->program;
    gcinfo_bytes contents = map_file(reader->path, LARGEST_FILE);
    reader->contents = contents;
    if (is_pdb(contents)) {
        reader->mismatch = compare_ids(program, pdb_guid(contents));
        if (!reader->mismatch) {
            pdb_list_symbols(contents, program, reader->wanted, reader->list);
        }
        return;
    }
    gcinfo_bytes slices[MOST_SLICES];
    list_slices(contents, program->cpu, slices);
    binary_open(&reader->debug, reader->path, slices[0]);
    reader->mismatch = compare_builds(program, &reader->debug);
    if (!reader->mismatch) {
        binary_list_symbols(&reader->debug, reader->wanted, reader->list);
    }
}

static bool read_named_file(debug_reader *reader)
{
    read_debug_file(reader);
    if (reader->mismatch) {
        report_fatal("the debug file of another build: %s", reader->mismatch);
    }
    return true;
}

// Nobody has asked for this file, so nothing that is wrong with it may stop the command.
static bool read_found_file(debug_reader *reader)
{
    size_t earlier_count = reader->list->count;
    if (!report_attempt(read_debug_file, reader, "ignoring this debug file: ")) {
        reader->list->count = earlier_count;
        return false;
    }
    if (reader->mismatch) {
        report_warning("ignoring the debug file of another build: %s", reader->mismatch);
    }
    return !reader->mismatch;
}

debug_file add_debug_symbols(const binary *program, const char *path, gcinfo_bytes wanted,
                             symbol_list *list)
{
    bool is_named = path != NULL;
    if (is_named && has_type(path, S_IFDIR)) {
        path = inside_bundle(path, program->path);
    } else if (!is_named && (program->is_object || !(path = find_debug_file(program)))) {
        return (debug_file){0};
    }
    static debug_reader reader; // static, as in main.c
    reader = (debug_reader){.program = program, .path = path, .wanted = wanted, .list = list};
    const char *previous = report_about(path);
    bool is_read = is_named ? read_named_file(&reader) : read_found_file(&reader);
    binary_close(&reader.debug);
    report_about(previous);
    return is_read ? (debug_file){path, reader.contents} : (debug_file){0};
}
