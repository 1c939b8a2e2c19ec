#include "process/process.h"

#include "loader/elf.h"
#include "support/target.h"
#include "support/text.h"

#include <inttypes.h>

static gcinfo_bytes core_bytes_from(const core_file *core, uint64_t address)
{
    const gcinfo_bytes *region = find_region(core->regions.items, core->regions.count, address);
    return region ? bytes_from(*region, address - region->address) : (gcinfo_bytes){0};
}

static bool is_writable(const binary *file, uint64_t address)
{
    Elf64_Phdr segment;
    for (uint32_t i = 0; elf_read_segment(file, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_memsz) {
            return segment.p_flags & PF_W;
        }
    }
    return false;
}

gcinfo_bytes process_bytes_from(const process *target, uint64_t address)
{
    gcinfo_bytes bytes = core_bytes_from(&target->core, address);
    const binary *file = &target->app->file;
    if (bytes.data || !is_in_program(target, address) ||
        is_writable(file, address - target->slide)) {
        return bytes;
    }
    return bytes_placed_at(binary_bytes_from(file, address - target->slide), address);
}

uint64_t find_variable(const process *target, variable_test test)
{
    Elf64_Phdr segment;
    for (uint32_t i = 0; elf_read_segment(&target->app->file, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_W)) {
            continue;
        }
        uint64_t start = (segment.p_vaddr + target->slide) / WORD_SIZE * WORD_SIZE;
        for (size_t k = 0; k < target->core.regions.count; k++) {
            gcinfo_bytes region = target->core.regions.items[k];
            uint64_t end = smaller(start + segment.p_memsz, region.address + region.size);
            for (uint64_t at = larger(start, region.address); at < end; at += WORD_SIZE) {
                if (test(target, bytes_from(region, at - region.address))) {
                    return at;
                }
            }
        }
    }
    return 0;
}

// --- Finding the program

// Whether the core's bytes at a place equal the file's: or if it has none, `otherwise`.
static bool has_same_bytes(const process *target, gcinfo_bytes ours, uint64_t slide, bool otherwise)
{
    gcinfo_bytes theirs =
        bytes_slice(core_bytes_from(&target->core, ours.address + slide), 0, ours.size);
    return ours.size > 0 && theirs.data ? bytes_equal(ours, theirs) : otherwise;
}

// Cores keep a mapped file's first page, with its segment table and its build id, unless they are
// told not to. The ReadyToRun header is among the variables, which they always keep.
static bool is_loaded_at(const process *target, uint64_t slide)
{
    const binary *file = &target->app->file;
    gcinfo_bytes segments = elf_segment_table(file);
    gcinfo_bytes module =
        binary_bytes(file, target->app->module.address, GCINFO_MODULE_HEADER_SIZE);
    segments.address += file->base;
    bool has_same_header = has_same_bytes(target, segments, slide, false);
    return has_same_bytes(target, segments, slide, true) &&
           has_same_bytes(target, file->build_id, slide, true) &&
           has_same_bytes(target, module, slide, has_same_header);
}

static _Noreturn void refuse_other_build(const process *target)
{
    const core_file *core = &target->core;
    const char *path = target->app->file.path;
    for (size_t i = 0; i < core->mappings.count; i++) {
        // The kernel adds " (deleted)" to the name of a file that has been replaced.
        const char *name = last_component(core->mappings.items[i].path);
        size_t length = strlen(last_component(path));
        if (strncmp(name, last_component(path), length) == 0 && strchr(" ", name[length])) {
            report_fatal("a core of another build of %s", path);
        }
    }
    if (core->is_truncated && core->threads.count == 0) {
        report_fatal("too little is left to find %s in it", path);
    }
    report_fatal("a core of another build or program: the process%s had not loaded %s",
                 core->mappings.count ? keep_format(", %.200s,", core->mappings.items[0].path) : "",
                 path);
}

static uint64_t find_slide(const process *target)
{
    const binary *file = &target->app->file;
    uint64_t slide =
        target->core.entry_point - bytes_u64(file->file, offsetof(Elf64_Ehdr, e_entry));
    for (size_t i = 0; !is_loaded_at(target, slide); i++) {
        if (i == target->core.mappings.count) {
            refuse_other_build(target);
        }
        slide = target->core.mappings.items[i].address - file->base;
    }
    return slide;
}

void process_open(process *target, program *app, const char *core_path)
{
    if (app->file.container != &elf_container || app->file.is_object) {
        report_fatal("a core goes with a Linux executable or shared library, and this is neither");
    }
    *target = (process){.app = app};
    report_about(core_path);
    core_open(&target->core, core_path);
    if (target->core.cpu != app->file.cpu) {
        report_fatal("a core of another build: it is for %s, and %s for %s",
                     cpu_name(target->core.cpu), app->file.path, cpu_name(app->file.cpu));
    }
    target->slide = find_slide(target);
    target->program_start = app->file.base + target->slide;
    Elf64_Phdr segment;
    for (uint32_t i = 0; elf_read_segment(&app->file, i, &segment); i++) {
        if (segment.p_type == PT_LOAD) {
            target->program_end =
                larger(target->program_end, segment.p_vaddr + segment.p_memsz + target->slide);
        }
    }
}

void process_close(process *target)
{
    core_close(&target->core);
}
