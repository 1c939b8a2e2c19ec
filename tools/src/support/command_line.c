#include "support/command_line.h"

#include "support/memory.h"
#include "support/output.h"

#include <unistd.h>

static _Noreturn void print_and_exit(const char *text)
{
    put(text);
    output_flush();
    exit(EXIT_SUCCESS);
}

int next_option(int argc, char **argv, const char *letters, const struct option *long_options,
                const char *help)
{
    int option = getopt_long(argc, argv, keep_format(":hV%s", letters), long_options, NULL);
    char letter[] = {'-', (char)optopt, '\0'};
    switch (option) {
    case 'h':
        print_and_exit(help);
    case 'V':
        print_and_exit(keep_format("%s (Rigel) " RIGEL_VERSION "\n", report_command()));
    case ':':
        report_usage("%s needs a value; see --help", argv[optind - 1]);
    case '?':
        report_usage("unknown option %s; see --help",
                     optopt > 0 && optopt < FIRST_LONG_OPTION ? letter : argv[optind - 1]);
    default:
        return option;
    }
}

bool wants_color(const char *when)
{
    if (strcmp(when, "auto") == 0) {
        const char *refusal = getenv("NO_COLOR");
        return isatty(STDOUT_FILENO) && !(refusal && *refusal);
    }
    if (strcmp(when, "always") != 0 && strcmp(when, "never") != 0) {
        report_usage("--color takes always, never or auto, not '%s'", when);
    }
    return strcmp(when, "always") == 0;
}
