// gcinfo-dump: shows the live references in NativeAOT code.
#include "support/output.h"
#include "views/views.h"

// Static, so that what they own is not taken for a leak when an error ends the program.
static options chosen;
static request_list requests;
static program app;

int main(int argc, char **argv)
{
    parse_options(argc, argv, &chosen);
    output_enable_color(chosen.color);
    report_about(chosen.path);
    program_open(&app, map_file(chosen.path), &chosen);
    read_requests(&chosen, &requests);
    show_image(&app, &chosen);
    if (chosen.address_count > 0) {
        show_queries(&app, &chosen, &requests);
    } else {
        show_methods(&app, &chosen);
    }
    program_close(&app);
    output_flush();
    return report_exit_status();
}
