// rigel-heap: shows the heap of a NativeAOT process from its core file.
#include "inspect/commands.h"
#include "loader/mapping.h"
#include "support/input_limits.h"

// Static, so that what they own is not taken for a leak when an error ends the program.
static heap_options chosen;
static program app;
static snapshot shot;
static inspector view;

static void open_program(void)
{
    report_about(chosen.program.path);
    program_open(&app, map_file(chosen.program.path, LARGEST_FILE), &chosen.program);
    program_report_table_faults(&app);
    if (app.is_unusable) {
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    // In the order of heap_command.
    static void (*const commands[])(inspector *) = {show_summary, show_types,  show_paths,
                                                    show_object,  show_locks,  show_async,
                                                    show_handles, verify_heap, export_heap};
    report_as("rigel-heap");
    parse_heap_options(argc, argv, &chosen);
    open_program();
    snapshot_open(&shot, &app, chosen.core, chosen.counts_only);
    if (snapshot_heap_fault(&shot)) {
        report_fatal("%s", snapshot_heap_fault(&shot));
    }
    view = (inspector){&chosen, &shot, &shot.objects, .fields.shot = &shot, .owners.shot = &shot};
    commands[chosen.command](&view);
    output_flush();
    field_table_free(&view.fields);
    owner_table_free(&view.owners);
    snapshot_close(&shot);
    program_close(&app);
    return report_exit_status();
}
