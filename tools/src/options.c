#include "options.h"

#include "support/output.h"
#include "target.h"

#include <getopt.h>
#include <unistd.h>

static const char help[] =
    "Usage: gcinfo-dump [OPTION...] FILE [ADDRESS...]\n"
    "Show which registers and stack slots hold live references in NativeAOT code.\n"
    "\n"
    "With no ADDRESS, list every method and what is live at each of its return addresses.\n"
    "An ADDRESS is hexadecimal, as llvm-objdump shows it; '-' reads them from standard input.\n"
    "\n"
    "  -m, --method PATTERN  only methods whose name contains PATTERN, or matches it if it\n"
    "                        has * or ?; may be repeated\n"
    "      --interrupted     the addresses are interrupted instructions, not return addresses\n"
    "      --faulted         the addresses are instructions that took a hardware fault\n"
    "      --target TARGET   override what the file says, as in net10 or net9-win-x64\n"
    "      --json            write JSON Lines\n"
    "      --color WHEN      always, never or auto (on a terminal, unless NO_COLOR is set)\n"
    "  -h, --help            show this help\n"
    "  -V, --version         show the version\n"
    "\n"
    "Examples:\n"
    "  gcinfo-dump app                          every method\n"
    "  gcinfo-dump app -m Main                  methods with 'main' in their name\n"
    "  gcinfo-dump app 0x6b46f5 6B4710          what is live at two return addresses\n"
    "  gcinfo-dump app --interrupted 0x6b46f0   may a thread be scanned here?\n"
    "  gcinfo-dump app --json - <addresses.txt  the same for a script\n"
    "\n"
    "Exit status: 0 success; 1 a bad file or an address outside managed code; 2 wrong usage.\n";

enum {
    OPTION_INTERRUPTED = 256,
    OPTION_FAULTED,
    OPTION_TARGET,
    OPTION_JSON,
    OPTION_COLOR,
};

static const struct option long_options[] = {
    {"method", required_argument, NULL, 'm'},
    {"interrupted", no_argument, NULL, OPTION_INTERRUPTED},
    {"faulted", no_argument, NULL, OPTION_FAULTED},
    {"target", required_argument, NULL, OPTION_TARGET},
    {"json", no_argument, NULL, OPTION_JSON},
    {"color", required_argument, NULL, OPTION_COLOR},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

static _Noreturn void print_and_exit(const char *text)
{
    put(text);
    output_flush();
    exit(EXIT_SUCCESS);
}

static bool wants_color(const char *when)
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

static void apply_option(int option, const char *word, options *chosen)
{
    switch (option) {
    case 'm':
        VECTOR_PUSH(&chosen->patterns, optarg);
        break;
    case OPTION_INTERRUPTED:
        chosen->frame = GCINFO_FRAME_INTERRUPTED;
        break;
    case OPTION_FAULTED:
        chosen->frame = GCINFO_FRAME_FAULTED;
        break;
    case OPTION_TARGET:
        if (!parse_target(optarg, &chosen->target)) {
            report_usage("unknown target '%s'; it joins any of net8 to net11, linux, osx or win, "
                         "and x64 or arm64 with '-'",
                         optarg);
        }
        break;
    case OPTION_JSON:
        chosen->json = true;
        break;
    case OPTION_COLOR:
        chosen->color = wants_color(optarg);
        break;
    case 'h':
        print_and_exit(help);
    case 'V':
        print_and_exit(PROGRAM_NAME " (Rigel) " RIGEL_VERSION "\n");
    case ':':
        report_usage("%s needs a value; see --help", word);
    default:
        report_usage("unknown option %s; see --help", word);
    }
}

static void check_combination(const options *chosen)
{
    if (chosen->address_count > 0 && chosen->patterns.count > 0) {
        report_usage("give either addresses or -m, not both");
    }
    if (chosen->address_count == 0 && chosen->frame != GCINFO_FRAME_CALLER) {
        report_usage("--interrupted and --faulted need an address");
    }
}

void parse_options(int argc, char **argv, options *chosen)
{
    *chosen = (options){.color = wants_color("auto")};
    for (int option; (option = getopt_long(argc, argv, ":m:hV", long_options, NULL)) != -1;) {
        char letter[] = {'-', (char)optopt, '\0'};
        bool is_letter = option == '?' && optopt > 0 && optopt < OPTION_INTERRUPTED;
        apply_option(option, is_letter ? letter : argv[optind - 1], chosen);
    }
    if (optind == argc) {
        report_usage("no file given; see --help");
    }
    chosen->path = argv[optind++];
    chosen->addresses = argv + optind;
    chosen->address_count = (size_t)(argc - optind);
    chosen->color &= !chosen->json;
    check_combination(chosen);
}
