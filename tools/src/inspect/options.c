#include "inspect/options.h"

#include "support/command_line.h"
#include "support/output.h"
#include "support/text.h"

static const char help[] =
    "Usage: rigel-heap [OPTION...] PROGRAM CORE [COMMAND]\n"
    "Show what is in the heap of a .NET NativeAOT process, and why, from its core file.\n"
    "\n"
    "PROGRAM is the Linux executable or shared library, stripped or not. CORE is from the kernel,\n"
    "gcore or createdump.\n"
    "\n"
    "Commands:\n"
    "  summary             the default: what fills the heap, what retains it, what is suspicious\n"
    "  types               the count, bytes and retained bytes of each type\n"
    "  paths TYPE|ADDRESS  why objects are alive: shortest paths from the roots, alike ones "
    "merged\n"
    "  object ADDRESS      an object's fields, and what refers to it\n"
    "  locks               the locks that are held, who waits for them, and deadlocks\n"
    "  async               the async methods that have not finished\n"
    "  handles             the collector's handles, by kind and type\n"
    "  verify              check that every reference is to an object\n"
    "  export FILE         write a .heapsnapshot for Chromium's developer tools\n"
    "Options:\n"
    "      --counts-only      with types: no retained bytes, which is quicker\n"
    "  -n, --limit N          show at most N rows of each list; 0 shows all\n"
    "      --debug-file FILE  take the names of fields and variables from this file\n"
    "      --no-debug-file    do not look for one\n"
    "      --json             write JSON Lines\n"
    "      --color WHEN       always, never or auto (on a terminal, unless NO_COLOR is set)\n"
    "  -h, --help             show this help\n"
    "  -V, --version          show the version\n"
    "\n"
    "Words:\n"
    "  root       a static field, a slot of a thread's frame, a handle or a finalizer that is due\n"
    "  reachable  at the end of a path of references from a root, and so not to be collected\n"
    "  retained   reachable only through this object or type, and so collected with it\n"
    "  handle     a reference that the runtime holds for native code, or a weak one\n"
    "\n"
    "Exit status: 0 success; 1 a bad or incomplete file, nothing that matches, or a finding of\n"
    "verify; 2 wrong usage. 'gcinfo-dump PROGRAM CORE' shows the threads.\n";

enum {
    OPTION_COUNTS_ONLY = FIRST_LONG_OPTION,
    OPTION_DEBUG_FILE,
    OPTION_NO_DEBUG_FILE,
    OPTION_JSON,
    OPTION_COLOR,
};

static const struct option long_options[] = {
    {"counts-only", no_argument, NULL, OPTION_COUNTS_ONLY},
    {"limit", required_argument, NULL, 'n'},
    {"debug-file", required_argument, NULL, OPTION_DEBUG_FILE},
    {"no-debug-file", no_argument, NULL, OPTION_NO_DEBUG_FILE},
    {"json", no_argument, NULL, OPTION_JSON},
    {"color", required_argument, NULL, OPTION_COLOR},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

// In the order of heap_command.
static const struct {
    const char *name;
    const char *argument;
    uint64_t text_limit; // JSON has all rows, but for a summary
} commands[] = {
    {"summary", NULL, 8},         {"types", NULL, UINT64_MAX}, {"paths", "a type or an address", 5},
    {"object", "an address", 20}, {"locks", NULL, 50},         {"async", NULL, 20},
    {"handles", NULL, 20},        {"verify", NULL, 20},        {"export", "a file", UINT64_MAX},
};

static uint64_t parse_limit(const char *text)
{
    if (!*text || text[strspn(text, DIGITS)]) {
        report_usage("--limit takes a number, not '%s'", text);
    }
    uint64_t limit = strtoull(text, NULL, 10);
    return limit ? limit : UINT64_MAX;
}

static void read_command(char **words, int count, heap_options *chosen)
{
    size_t found = 0;
    while (count > 0 && found < COUNT_OF(commands) &&
           strcasecmp(words[0], commands[found].name) != 0) {
        found++;
    }
    if (found == COUNT_OF(commands)) {
        report_usage("unknown command '%s'; see --help", words[0]);
    }
    if (count > 0 && count != (commands[found].argument ? 2 : 1)) {
        report_usage("%s takes %s", commands[found].name,
                     commands[found].argument ? commands[found].argument : "no argument");
    }
    chosen->command = (heap_command)found;
    chosen->argument = count == 2 ? words[1] : NULL;
    if (!chosen->limit) {
        chosen->limit =
            chosen->json && found != COMMAND_SUMMARY ? UINT64_MAX : commands[found].text_limit;
    }
}

void parse_heap_options(int argc, char **argv, heap_options *chosen)
{
    *chosen = (heap_options){.program.wants_all_symbols = true};
    const char *when = "auto";
    for (int option; (option = next_option(argc, argv, "n:", long_options, help)) != -1;) {
        chosen->counts_only |= option == OPTION_COUNTS_ONLY;
        chosen->program.no_debug_file |= option == OPTION_NO_DEBUG_FILE;
        chosen->json |= option == OPTION_JSON;
        chosen->limit = option == 'n' ? parse_limit(optarg) : chosen->limit;
        chosen->program.debug_file =
            option == OPTION_DEBUG_FILE ? optarg : chosen->program.debug_file;
        when = option == OPTION_COLOR ? optarg : when;
    }
    output_enable_color(wants_color(when) && !chosen->json);
    if (argc - optind < 2) {
        report_usage("give a program and its core file; see --help");
    }
    chosen->program.path = argv[optind];
    chosen->core = argv[optind + 1];
    read_command(argv + optind + 2, argc - optind - 2, chosen);
    if (chosen->counts_only && chosen->command != COMMAND_TYPES) {
        report_usage("--counts-only goes with the command types");
    }
    if (chosen->program.debug_file && chosen->program.no_debug_file) {
        report_usage("give either --debug-file or --no-debug-file, not both");
    }
}
