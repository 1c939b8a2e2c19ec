#include "loader/debug_file.h"

#include "loader/container.h"
#include "loader/mapping.h"
#include "loader/pdb.h"

#include <sys/stat.h>
#include <zlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

enum {
    LONGEST_ID_SHOWN = 64
};

static const char *hex_string(gcinfo_bytes bytes)
{
    const char *text = bytes.size ? "" : "none";
    for (uint64_t i = 0; i < smaller(bytes.size, LONGEST_ID_SHOWN); i++) {
        text = keep_format("%s%02x", text, bytes.data[i]);
    }
    return text;
}

// A link may have been written on another system.
static const char *last_component(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\') {
        name--;
    }
    return name;
}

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
    const char *id = hex_string(program->build_id);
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
    return keep_format("its build id is %s, and the program's %s", hex_string(id),
                       hex_string(program->build_id));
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

static const char *read_debug_file(const binary *program, const char *path, gcinfo_bytes wanted,
                                   symbol_list *list)
{
    gcinfo_bytes contents = map_file(path);
    if (is_pdb(contents)) {
        const char *mismatch = compare_ids(program, pdb_guid(contents));
        if (!mismatch) {
            pdb_list_symbols(contents, program, wanted, list);
        }
        return mismatch;
    }
    static binary debug; // as in main.c
    gcinfo_bytes slices[MOST_SLICES];
    list_slices(contents, program->cpu, slices);
    binary_open(&debug, path, slices[0]);
    const char *mismatch = compare_builds(program, &debug);
    if (!mismatch) {
        binary_list_symbols(&debug, wanted, list);
    }
    binary_close(&debug);
    return mismatch;
}

const char *add_debug_symbols(const binary *program, const char *path, gcinfo_bytes wanted,
                              symbol_list *list)
{
    bool is_named = path != NULL;
    if (is_named && has_type(path, S_IFDIR)) {
        path = inside_bundle(path, program->path);
    } else if (!is_named && (program->is_object || !(path = find_debug_file(program)))) {
        return NULL;
    }
    const char *previous = report_about(path);
    const char *mismatch = read_debug_file(program, path, wanted, list);
    if (mismatch && is_named) {
        report_fatal("the debug file of another build: %s", mismatch);
    }
    if (mismatch) {
        report_warning("ignoring the debug file of another build: %s", mismatch);
    }
    report_about(previous);
    return mismatch ? NULL : path;
}
