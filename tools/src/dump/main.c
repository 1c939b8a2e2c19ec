// gcinfo-dump: shows the live references in NativeAOT code.
#include "dump/views/views.h"
#include "loader/mapping.h"
#include "paste/input.h"
#include "support/input_limits.h"
#include "support/output.h"

// Static, so that what they own is not taken for a leak when an error ends the program.
static options chosen;
static request_list requests;
static program app;

static void show_program(void)
{
    if (chosen.verify) {
        show_image(&app, &chosen);
        verify_program(&app, &chosen);
        return;
    }
    program_report_table_faults(&app);
    if (app.is_unusable) {
        return;
    }
    if (chosen.core) {
        show_threads(&app, &chosen);
        return;
    }
    read_requests(&app, &chosen.paste, &requests);
    show_image(&app, &chosen);
    if (chosen.stats) {
        show_statistics(&app, &chosen);
    } else if (chosen.paste.address_count > 0) {
        show_queries(&app, &chosen, &requests);
    } else {
        show_methods(&app, &chosen);
    }
    program_report_table_faults(&app);
}

static void show_file(void)
{
    report_about(chosen.program.path);
    gcinfo_bytes slices[MOST_SLICES];
    size_t count =
        list_slices(map_file(chosen.program.path, LARGEST_FILE), chosen.program.target.cpu, slices);
    if (count > 1 && chosen.paste.address_count > 0) {
        report_usage("%s has code for x64 and arm64: say which with --arch", chosen.program.path);
    }
    for (size_t i = 0; i < count; i++) {
        put(i > 0 && !chosen.json ? "\n" : "");
        program_open(&app, slices[i], &chosen.program);
        show_program();
        program_close(&app);
    }
}

static void show_blob(void)
{
    report_about("blob");
    program_open_blob(&app, read_hex_bytes(chosen.blob), chosen.program.target);
    show_program();
    program_close(&app);
}

int main(int argc, char **argv)
{
    report_as("gcinfo-dump");
    parse_options(argc, argv, &chosen);
    output_enable_color(chosen.color);
    if (chosen.blob) {
        show_blob();
    } else {
        show_file();
    }
    output_flush();
    return report_exit_status();
}
