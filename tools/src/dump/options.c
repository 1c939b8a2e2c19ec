#include "dump/options.h"

#include "paste/words.h"
#include "support/output.h"
#include "support/target.h"

#include <getopt.h>
#include <unistd.h>

static const char help[] =
    "Usage: gcinfo-dump [OPTION...] FILE [ADDRESS...]\n"
    "       gcinfo-dump [OPTION...] --target TARGET --blob HEX [OFFSET...]\n"
    "Show which registers and stack slots hold live references in NativeAOT code.\n"
    "\n"
    "FILE is an ELF, PE or Mach-O image, or an object that ILC made. With no ADDRESS, list every\n"
    "method and what is live at each of its return addresses. An ADDRESS is hexadecimal, as\n"
    "llvm-objdump shows it, or NAME+OFFSET; '-' reads these, or a backtrace, from standard input.\n"
    "\n"
    "Views:\n"
    "  -m, --method PATTERN     only methods whose name contains PATTERN, or matches it if it\n"
    "                           has * or ?; may be repeated\n"
    "  -d, --disassemble        instructions, with each slot's lifetime beside them\n"
    "      --details            header, slot table, exception clauses and unwind rule\n"
    "      --verify             check the tables against each other and against the code\n"
    "      --stats              what the tables cost, by part and for the largest methods\n"
    "Addresses:\n"
    "      --interrupted        they are interrupted instructions, not return addresses\n"
    "      --faulted            they are instructions that took a hardware fault\n"
    "      --load-address ADDR  they are from a process that had the file's start at ADDR\n"
    "Input:\n"
    "      --debug-file FILE    take symbols from this debug file, dSYM or PDB\n"
    "      --no-debug-file      do not look for one\n"
    "      --arch CPU           x64 or arm64, in a universal file\n"
    "      --target TARGET      such as net10 or net9-win-x64; overrides what the file says\n"
    "      --blob HEX           decode these bytes ('-': standard input) instead of a file\n"
    "Output:\n"
    "      --json               write JSON Lines\n"
    "      --color WHEN         always, never or auto (on a terminal, unless NO_COLOR is set)\n"
    "  -h, --help               show this help\n"
    "  -V, --version            show the version\n"
    "\n"
    "Examples:\n"
    "  gcinfo-dump app                          every method\n"
    "  gcinfo-dump app -d -m Program.Main       one method's code and lifetimes\n"
    "  gcinfo-dump app 0x6b46f5 Parser.Next+37  what is live at two return addresses\n"
    "  gcinfo-dump app --interrupted 6b46f0     may a thread be scanned here?\n"
    "  gcinfo-dump app - <backtrace.txt         the roots of each frame of a crash\n"
    "  gcinfo-dump kernel.elf --verify          check an image before booting it\n"
    "\n"
    "Exit status: 0 success; 1 a bad file, an address outside managed code or a finding;\n"
    "2 wrong usage.\n";

enum {
    OPTION_INTERRUPTED = 256,
    OPTION_FAULTED,
    OPTION_LOAD_ADDRESS,
    OPTION_DETAILS,
    OPTION_VERIFY,
    OPTION_STATS,
    OPTION_DEBUG_FILE,
    OPTION_NO_DEBUG_FILE,
    OPTION_TARGET,
    OPTION_BLOB,
    OPTION_JSON,
    OPTION_COLOR,
};

static const struct option long_options[] = {
    {"method", required_argument, NULL, 'm'},
    {"disassemble", no_argument, NULL, 'd'},
    {"details", no_argument, NULL, OPTION_DETAILS},
    {"verify", no_argument, NULL, OPTION_VERIFY},
    {"stats", no_argument, NULL, OPTION_STATS},
    {"interrupted", no_argument, NULL, OPTION_INTERRUPTED},
    {"faulted", no_argument, NULL, OPTION_FAULTED},
    {"load-address", required_argument, NULL, OPTION_LOAD_ADDRESS},
    {"debug-file", required_argument, NULL, OPTION_DEBUG_FILE},
    {"no-debug-file", no_argument, NULL, OPTION_NO_DEBUG_FILE},
    {"arch", required_argument, NULL, OPTION_TARGET},
    {"target", required_argument, NULL, OPTION_TARGET},
    {"blob", required_argument, NULL, OPTION_BLOB},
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

// Returns false for an option that is not a plain switch.
static bool apply_switch(int option, options *chosen)
{
    const struct {
        int option;
        bool *setting;
    } switches[] = {
        {'d', &chosen->disassemble},      {OPTION_DETAILS, &chosen->details},
        {OPTION_VERIFY, &chosen->verify}, {OPTION_STATS, &chosen->stats},
        {OPTION_JSON, &chosen->json},     {OPTION_NO_DEBUG_FILE, &chosen->program.no_debug_file},
    };
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (switches[i].option == option) {
            *switches[i].setting = true;
            return true;
        }
    }
    return false;
}

static void apply_option(int option, const char *word, options *chosen)
{
    switch (option) {
    case 'm':
        VECTOR_PUSH(&chosen->patterns, optarg);
        break;
    case OPTION_INTERRUPTED:
        chosen->paste.frame = GCINFO_FRAME_INTERRUPTED;
        break;
    case OPTION_FAULTED:
        chosen->paste.frame = GCINFO_FRAME_FAULTED;
        break;
    case OPTION_LOAD_ADDRESS:
        chosen->paste.has_load_address = true;
        if (!parse_address(optarg, &chosen->paste.load_address)) {
            report_usage("--load-address: '%s' is not a hexadecimal address", optarg);
        }
        break;
    case OPTION_DEBUG_FILE:
        chosen->program.debug_file = optarg;
        break;
    case OPTION_TARGET:
        if (!parse_target(optarg, &chosen->program.target)) {
            report_usage("unknown target '%s'; it joins any of net8 to net11, linux, osx or win, "
                         "and x64 or arm64 with '-'",
                         optarg);
        }
        break;
    case OPTION_BLOB:
        chosen->blob = optarg;
        break;
    case OPTION_COLOR:
        chosen->color = wants_color(optarg);
        break;
    case 'h':
        print_and_exit(help);
    case 'V':
        print_and_exit("gcinfo-dump (Rigel) " RIGEL_VERSION "\n");
    case ':':
        report_usage("%s needs a value; see --help", word);
    default:
        report_usage("unknown option %s; see --help", word);
    }
}

static void refuse_if(bool is_wrong, const char *message)
{
    if (is_wrong) {
        report_usage("%s", message);
    }
}

static void check_combination(const options *chosen)
{
    bool has_addresses = chosen->paste.address_count > 0;
    bool shows_methods = has_addresses || chosen->disassemble || chosen->details;
    gcinfo_target target = chosen->program.target;
    refuse_if(has_addresses && chosen->patterns.count > 0, "give either addresses or -m, not both");
    refuse_if(!has_addresses &&
                  (chosen->paste.frame != GCINFO_FRAME_CALLER || chosen->paste.has_load_address),
              "--interrupted, --faulted and --load-address need an address");
    refuse_if(chosen->verify + chosen->stats + shows_methods > 1,
              "--verify and --stats each go with no other view, and with no address");
    refuse_if(chosen->program.debug_file && chosen->program.no_debug_file,
              "give either --debug-file or --no-debug-file, not both");
    refuse_if(chosen->blob && !(target.cpu && target.abi && target.version),
              "a blob does not say what it is for: add a whole target, as in --target "
              "net10-linux-x64");
    refuse_if(chosen->blob &&
                  (chosen->disassemble || chosen->patterns.count || chosen->program.debug_file),
              "a blob has no code or names, so -d, -m and --debug-file do not apply");
}

void parse_options(int argc, char **argv, options *chosen)
{
    *chosen = (options){.color = wants_color("auto")};
    for (int option; (option = getopt_long(argc, argv, ":dm:hV", long_options, NULL)) != -1;) {
        char letter[] = {'-', (char)optopt, '\0'};
        bool is_letter = option == '?' && optopt > 0 && optopt < OPTION_INTERRUPTED;
        if (!apply_switch(option, chosen)) {
            apply_option(option, is_letter ? letter : argv[optind - 1], chosen);
        }
    }
    if (optind == argc && !chosen->blob) {
        report_usage("no file given; see --help");
    }
    chosen->program.path = chosen->blob ? NULL : argv[optind++];
    chosen->paste.addresses = argv + optind;
    chosen->paste.address_count = (size_t)(argc - optind);
    chosen->color &= !chosen->json;
    check_combination(chosen);
    chosen->details |= chosen->blob && chosen->paste.address_count == 0;
    chosen->program.wants_all_symbols = chosen->disassemble || chosen->details;
    chosen->program.wants_few_methods = chosen->paste.address_count > 0;
}
