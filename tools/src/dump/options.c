#include "dump/options.h"

#include "loader/core_file.h"
#include "support/command_line.h"
#include "support/target.h"
#include "support/words.h"

static const char help[] =
    "Usage: gcinfo-dump [OPTION...] FILE [ADDRESS...]\n"
    "       gcinfo-dump [OPTION...] FILE CORE\n"
    "       gcinfo-dump [OPTION...] --target TARGET --blob HEX [OFFSET...]\n"
    "Show which registers and stack slots hold live references in NativeAOT code.\n"
    "\n"
    "FILE is an ELF, PE or Mach-O image, or an object that ILC made. With no ADDRESS, list every\n"
    "method and what is live at each of its return addresses. An ADDRESS is hexadecimal, as\n"
    "llvm-objdump shows it, NAME+OFFSET or FILE.cs:LINE; '-' reads these, or a crash report, from\n"
    "standard input. With a Linux CORE, show each thread's frames and the object in each live "
    "slot.\n"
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
    "Words:\n"
    "  GCInfo      the compiler's table of where a method has references, for the collector\n"
    "  slot, live  a register or a word of the stack; live while it holds one that is still "
    "needed\n"
    "  safepoint   a return address that GCInfo lists\n"
    "  range       a stretch of code in which GCInfo describes every instruction\n"
    "  unrecorded  GCInfo says nothing here, as after a call with no slot live\n"
    "  interior    the slot may point inside an object; pinned: that object must not move\n"
    "  untracked   the slot is live throughout the method\n"
    "  funclet     the code of a catch, finally or filter, which runs as a function of its own\n"
    "\n"
    "Examples:\n"
    "  gcinfo-dump app                          every method\n"
    "  gcinfo-dump app -d -m Program.Main       one method's code and lifetimes\n"
    "  gcinfo-dump app 0x6b46f5 Parser.Next+37  what is live at two return addresses\n"
    "  gcinfo-dump app --interrupted 6b46f0     may a thread be scanned here?\n"
    "  gcinfo-dump app - <backtrace.txt         the roots of each frame of a crash\n"
    "  gcinfo-dump app core                     the same, with the objects, for every thread\n"
    "  gcinfo-dump kernel.elf --verify          check an image before booting it\n"
    "\n"
    "Exit status: 0 success; 1 a bad file, an address outside managed code, a finding or a slot\n"
    "that holds no valid object; 2 wrong usage. rigel-heap shows the heap in a core.\n";

enum {
    OPTION_INTERRUPTED = FIRST_LONG_OPTION,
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

static void apply_option(int option, options *chosen)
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
    default:
        break;
    }
}

static void refuse_if(bool is_wrong, const char *message)
{
    if (is_wrong) {
        report_usage("%s", message);
    }
}

// A file in place of the addresses is a core. A word that could be an address stays one, unless it
// names a file that starts as a core does.
static void take_core(options *chosen)
{
    paste_options *paste = &chosen->paste;
    const char *word = paste->address_count > 0 && !chosen->blob ? paste->addresses[0] : "";
    bool is_path = strchr(word, '/') && !strpbrk(word, "+:#\n");
    if (!is_path && !is_core_file(word)) {
        return;
    }
    refuse_if(paste->address_count > 1 || chosen->disassemble || chosen->details ||
                  chosen->verify || chosen->stats || chosen->patterns.count > 0 ||
                  paste->has_load_address || paste->frame != GCINFO_FRAME_CALLER,
              "a core file goes with no address, and with no other view");
    chosen->core = word;
    paste->address_count = 0;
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
    for (int option; (option = next_option(argc, argv, "dm:", long_options, help)) != -1;) {
        if (!apply_switch(option, chosen)) {
            apply_option(option, chosen);
        }
    }
    if (optind == argc && !chosen->blob) {
        report_usage("no file given; see --help");
    }
    chosen->program.path = chosen->blob ? NULL : argv[optind++];
    chosen->paste.addresses = argv + optind;
    chosen->paste.address_count = (size_t)(argc - optind);
    chosen->color &= !chosen->json;
    take_core(chosen);
    check_combination(chosen);
    chosen->details |= chosen->blob && chosen->paste.address_count == 0;
    chosen->program.wants_all_symbols = chosen->disassemble || chosen->details || chosen->core;
    chosen->program.wants_few_methods = chosen->paste.address_count > 0;
}
