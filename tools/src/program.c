#include "program.h"

#include "target.h"

// The header lies in data, which linkers put after code.
static gcinfo_error find_module(program *app)
{
    gcinfo_error error = {GCINFO_NO_MODULE_HEADER, 0};
    for (size_t i = app->file.regions.count; i-- > 0 && error.status == GCINFO_NO_MODULE_HEADER;) {
        error = gcinfo_find_module(app->file.regions.items[i], &app->module);
    }
    if (error.status == GCINFO_NO_MODULE_HEADER) {
        app->module = (gcinfo_module){0};
    }
    return error;
}

static uint8_t choose_version(program *app, const options *chosen)
{
    gcinfo_error error = find_module(app);
    if (chosen->target.version) {
        return chosen->target.version;
    }
    if (error.status == GCINFO_UNKNOWN_VERSION) {
        report_fatal("unknown ReadyToRun version %u.%u; .NET %d to %d are supported",
                     app->module.major, app->module.minor, FIRST_RELEASE, LAST_RELEASE);
    }
    if (error.status && binary_section(&app->file, "__managedcode")) {
        report_fatal("managed code without a ReadyToRun header, which is damaged or was dropped by "
                     "the link; name the release, as in --target net10");
    }
    if (error.status) {
        report_fatal("not a NativeAOT binary: it has no ReadyToRun header");
    }
    return app->module.gcinfo_version;
}

static void open_image(program *app, gcinfo_target target)
{
    gcinfo_error error = binary_open_image(&app->file, target, false, &app->image);
    if (error.status == GCINFO_BAD_SEARCH_TABLE &&
        !binary_open_image(&app->file, target, true, &app->image).status) {
        report_error("%s; reading the unwind table without it", describe_error(error));
    } else if (error.status) {
        report_fatal("%s", describe_error(error));
    }
    if (app->image.code.size == 0) {
        report_fatal("the unwind table lists no managed method");
    }
    if (gcinfo_function_count(&app->image) == 0) {
        program_build_index(app);
    }
}

void program_open(program *app, gcinfo_bytes contents, const options *chosen)
{
    *app = (program){0};
    binary *file = &app->file;
    binary_open(file, chosen->path, contents);
    if (file->is_debug_file) {
        report_fatal("a debug file, which holds no code or GCInfo; name the program itself");
    }
    if (chosen->target.cpu && chosen->target.cpu != file->cpu) {
        report_fatal("built for %s, not %s", cpu_name(file->cpu), cpu_name(chosen->target.cpu));
    }
    gcinfo_abi abi = chosen->target.abi ? chosen->target.abi : file->abi;
    open_image(app, (gcinfo_target){file->cpu, abi, choose_version(app, chosen)});
    names_add_symbols(&app->names, file);
}

void program_build_index(program *app)
{
    if (app->index) {
        return;
    }
    size_t size = gcinfo_index_size(&app->image);
    app->index = allocate_zeroed(size, 1);
    gcinfo_error error = gcinfo_build_index(&app->image, app->index, size);
    if (error.status) {
        report_fatal("%s", describe_error(error));
    }
    if (app->image.damage.status) {
        report_error("%s; methods may be missing", describe_error(app->image.damage));
    }
}

void program_close(program *app)
{
    names_free(&app->names);
    free(app->index);
    binary_close(&app->file);
}
