#include "program/program.h"

#include "loader/debug_file.h"
#include "support/input_limits.h"
#include "support/target.h"

static uint8_t choose_version(program *app, const program_options *chosen)
{
    gcinfo_error error = binary_find_module(&app->file, &app->module);
    if (chosen->target.version) {
        return chosen->target.version;
    }
    if (error.status == GCINFO_UNKNOWN_VERSION) {
        report_fatal("unknown ReadyToRun version %u.%u; .NET %d to %d are supported",
                     app->module.major, app->module.minor, FIRST_RELEASE, LAST_RELEASE);
    }
    if (error.status && binary_code_section(&app->file)) {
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
        VECTOR_PUSH(&app->table_faults,
                    keep_format("%s; reading the unwind table without it", describe_error(error)));
    } else if (error.status || app->image.code.size == 0) {
        const char *fault = error.status ? keep_format("%s", describe_error(error))
                                         : gcinfo_status_message(GCINFO_NO_MANAGED_CODE);
        VECTOR_PUSH(&app->table_faults, fault);
        app->image.target = target;
        app->is_unusable = true;
    }
}

// Whether the function at a position starts a method by the metadata's word. If so, the managed
// code is made to include it.
static bool take_in_method(program *app, uint32_t position)
{
    gcinfo_function function = {0};
    gcinfo_function_at(&app->image, position, &function);
    gcinfo_bytes *code = &app->image.code;
    uint64_t start = smaller(code->address, function.start);
    uint64_t end = larger(code->address + code->size, function.start + function.size);
    gcinfo_bytes widened = binary_bytes(&app->file, start, end - start);
    if (!names_has_method(&app->names, function.start) || !widened.data) {
        return false;
    }
    *code = widened;
    return true;
}

// The number of functions that start before an address.
static uint32_t functions_before(const gcinfo_image *image, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = gcinfo_function_count(image); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        gcinfo_function function;
        gcinfo_function_at(image, middle, &function);
        low = function.start < address ? middle + 1 : low;
        high = function.start < address ? high : middle;
    }
    return low;
}

// Where managed code had to be found by its records, a damaged method at either end looks native.
static void take_in_damaged_ends(program *app)
{
    const gcinfo_bytes code = app->image.code;
    uint32_t first = functions_before(&app->image, code.address);
    uint32_t end = functions_before(&app->image, code.address + code.size);
    while (first > 0 && take_in_method(app, first - 1)) {
        first--;
    }
    while (end < gcinfo_function_count(&app->image) && take_in_method(app, end)) {
        end++;
    }
}

static uint64_t method_start_at(const gcinfo_image *image, uint64_t position)
{
    gcinfo_function function = {0};
    gcinfo_function_at(image, (uint32_t)position, &function);
    return function.is_managed ? function.method_start : UINT64_MAX;
}

// Reading a funclet takes a step for each one before it, so only a few rows are read. A method
// past the limit cannot lie between two of them.
static void refuse_too_many_funclets(const gcinfo_image *image)
{
    for (uint64_t row = 0; row < gcinfo_function_count(image); row += MOST_WINDOWS_FUNCLETS) {
        uint64_t start = method_start_at(image, row);
        uint64_t one_too_many =
            (uint64_t)functions_before(image, start) + MOST_WINDOWS_FUNCLETS + 1;
        if (start != UINT64_MAX && method_start_at(image, one_too_many) == start) {
            report_fatal("too large: the method at 0x%" PRIx64 " has more than %d funclets", start,
                         MOST_WINDOWS_FUNCLETS);
        }
    }
}

// A large program has several times as many symbols as methods, and few views name the others.
static void read_symbols(program *app, const program_options *chosen)
{
    gcinfo_bytes wanted = chosen->wants_all_symbols ? ALL_ADDRESSES : app->image.code;
    symbol_list *symbols = &app->names.incoming;
    binary_list_symbols(&app->file, wanted, symbols);
    debug_file found = {0};
    if (!chosen->no_debug_file) {
        found = add_debug_symbols(&app->file, chosen->debug_file, wanted, symbols);
    }
    app->debug_file = found.path;
    app->source = (debug_info){found.contents, app->file.cpu, app->image.code.address, NULL};
    if (!found.path && !app->file.is_object && binary_section(&app->file, ".debug_info")) {
        app->source.file = app->file.file;
    }
    names_take_symbols(&app->names);
}

void program_open(program *app, gcinfo_bytes contents, const program_options *chosen)
{
    *app = (program){0};
    binary *file = &app->file;
    binary_open(file, chosen->path, contents);
    if (file->is_debug_file) {
        refuse_debug_file();
    }
    if (chosen->target.cpu && chosen->target.cpu != file->cpu) {
        report_fatal("built for %s, not %s", cpu_name(file->cpu), cpu_name(chosen->target.cpu));
    }
    gcinfo_abi abi = chosen->target.abi ? chosen->target.abi : file->abi;
    open_image(app, (gcinfo_target){file->cpu, abi, choose_version(app, chosen)});
    if (app->is_unusable) {
        return;
    }
    require_at_most(gcinfo_function_count(&app->image), MOST_FUNCTIONS, "functions");
    if (file->abi == GCINFO_WINDOWS) {
        refuse_too_many_funclets(&app->image);
    }
    names_add_metadata(&app->names, file, &app->module, app->image.target);
    if (file->has_unmarked_code) {
        take_in_damaged_ends(app);
    }
    if (!chosen->wants_few_methods || !binary_can_search(file, &app->image)) {
        program_build_index(app);
    }
    read_symbols(app, chosen);
}

void program_open_blob(program *app, gcinfo_bytes blob, gcinfo_target target)
{
    *app = (program){.is_blob = true, .blob_method = {.is_managed = true, .blob = {blob, target}}};
    gcinfo_header header;
    gcinfo_error error = gcinfo_read_header(&app->blob_method.blob, &header);
    if (error.status) {
        report_fatal("%s", describe_error(error));
    }
    app->image.target = target;
    app->image.code.size = app->blob_method.size = header.code_length;
}

void program_report_table_faults(program *app)
{
    for (size_t i = 0; i < app->table_faults.count; i++) {
        report_error("%s", app->table_faults.items[i]);
    }
    app->table_faults.count = 0;
}

void program_build_index(program *app)
{
    if (app->index || app->is_blob) {
        return;
    }
    size_t size = gcinfo_index_size(&app->image);
    app->index = allocate_zeroed(size, 1);
    gcinfo_error error = gcinfo_build_index(&app->image, app->index, size);
    if (error.status) {
        report_fatal("%s", describe_error(error));
    }
    require_at_most(gcinfo_function_count(&app->image), MOST_FUNCTIONS, "functions");
    if (app->image.damage.status) {
        VECTOR_PUSH(&app->table_faults,
                    keep_format("%s; methods may be missing", describe_error(app->image.damage)));
    }
}

gcinfo_error program_find_method(const program *app, uint64_t address, gcinfo_function *function)
{
    if (!app->is_blob) {
        return gcinfo_find_method(&app->image, address, function);
    }
    *function = app->blob_method;
    return (gcinfo_error){address < function->size ? GCINFO_OK : GCINFO_OUTSIDE_METHOD, address};
}

source_line program_source_line(program *app, uint64_t code_address)
{
    gcinfo_function body;
    if (!app->source.file.data || program_find_method(app, code_address, &body).status) {
        return (source_line){0};
    }
    return debug_info_line(&app->source, body.method_start, code_address);
}

uint32_t program_function_count(const program *app)
{
    return app->is_blob ? 1 : gcinfo_function_count(&app->image);
}

gcinfo_error program_function_at(const program *app, uint32_t position, gcinfo_function *function)
{
    if (!app->is_blob) {
        return gcinfo_function_at(&app->image, position, function);
    }
    *function = app->blob_method;
    return (gcinfo_error){GCINFO_OK, 0};
}

void program_close(program *app)
{
    names_free(&app->names);
    debug_info_free(&app->source);
    free(app->index);
    free(app->table_faults.items);
    if (!app->is_blob) {
        binary_close(&app->file);
    }
}
