// The link sends the tool's calls of exit, free, map_file and the others below to __wrap_NAME.
#include "tool.h"

#include "support/output.h"

#include <getopt.h>
#include <setjmp.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
_Noreturn void __real_exit(int status);
_Noreturn void __wrap_exit(int status);
void __real_free(void *memory);
void __wrap_free(void *memory);
void *__wrap_allocate_zeroed(size_t count, size_t size);
void *__wrap_grow_array(void *items, size_t *capacity, size_t item_size);
void *__wrap_keep_zeroed(size_t size);
gcinfo_bytes __wrap_map_file(const char *path, uint64_t largest_size);
const char *__asan_default_options(void);
int tool_main(int argc, char **argv);
int heap_main(int argc, char **argv);

enum {
    MOST_ARGUMENTS = 16,
    LONGEST_COMMAND = 200,
    MOST_ALLOCATIONS = 1 << 20,
    DELETE = 0x7f,
};

static const tool_input *current;
static jmp_buf on_exit_call;
static char *arguments[MOST_ARGUMENTS];
static int argument_count;
static int (*command_main)(int argc, char **argv);

// What the tool holds, which it does not free when it ends with an error.
static void *owned[MOST_ALLOCATIONS];
static size_t owned_count;

// LLVM's objects are lost at an error. The tool's own tests look for leaks.
const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}

void __wrap_exit(int status)
{
    if (!current) {
        __real_exit(status);
    }
    longjmp(on_exit_call, 1);
}

static void disown(const void *memory)
{
    for (size_t i = current && memory ? owned_count : 0; i-- > 0;) {
        if (owned[i] == memory) {
            owned[i] = owned[--owned_count];
            return;
        }
    }
}

void __wrap_free(void *memory)
{
    disown(memory);
    __real_free(memory);
}

static void *own(void *memory)
{
    REQUIRE(memory && owned_count < MOST_ALLOCATIONS);
    return owned[owned_count++] = memory;
}

void *__wrap_allocate_zeroed(size_t count, size_t size)
{
    return own(calloc(count, size));
}

void *__wrap_grow_array(void *items, size_t *capacity, size_t item_size)
{
    disown(items);
    *capacity = 2 * *capacity + 1;
    return own(reallocarray(items, *capacity, item_size));
}

void *__wrap_keep_zeroed(size_t size)
{
    return own(calloc(size, 1));
}

gcinfo_bytes __wrap_map_file(const char *path, uint64_t largest_size)
{
    (void)largest_size;
    gcinfo_bytes file = strcmp(path, DEBUG_PATH) == 0 || strcmp(path, CORE_PATH) == 0
                            ? current->debug
                            : current->program;
    if (file.size == 0) {
        report_fatal("the file is empty");
    }
    file.data = memcpy(own(calloc(file.size + 1, 1)), file.data, file.size);
    return file;
}
// NOLINTEND(bugprone-reserved-identifier)

__attribute__((no_sanitize("coverage", "address", "undefined"))) static ssize_t
check_output(void *cookie, const char *text, size_t size)
{
    (void)cookie;
    for (size_t i = 0; i < size; i++) {
        REQUIRE(text[i] == '\n' || ((uint8_t)text[i] >= ' ' && text[i] != DELETE));
    }
    return (ssize_t)size;
}

void run_in_tool(void (*work)(const tool_input *input), const tool_input *input)
{
    FILE *streams[] = {stdin, stdout, stderr};
    gcinfo_bytes text = input->standard_input;
    stdin = fmemopen(text.size ? (void *)text.data : " ", text.size ? text.size : 1, "r");
    stdout = stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = check_output});
    current = input;
    if (setjmp(on_exit_call) == 0) {
        work(input);
    }
    current = NULL;
    fclose(stdin);
    fclose(stdout);
    stdin = streams[0];
    stdout = streams[1];
    stderr = streams[2];
    while (owned_count > 0) {
        free(owned[--owned_count]);
    }
}

static void call_main(const tool_input *input)
{
    (void)input;
    optind = 0;
    report_about(NULL);
    command_main(argument_count, arguments);
}

static void run_command(const char *command, const tool_input *input)
{
    static char words[LONGEST_COMMAND];
    snprintf(words, sizeof words, "tool %s", command);
    argument_count = 0;
    for (char *rest = words; rest;) {
        arguments[argument_count++] = strsep(&rest, " ");
    }
    arguments[argument_count] = NULL;
    run_in_tool(call_main, input);
}

void run_tool(const char *command, const tool_input *input)
{
    command_main = tool_main;
    run_command(command, input);
}

void run_heap_tool(const char *command, const tool_input *input)
{
    command_main = heap_main;
    run_command(command, input);
}
