// Runs examples/walker/Program.cs with the walker's drop-in, and prints the boxes on its stack.
#include "rigel_stackwalk.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct box {
    const void *type;
    int64_t value;
} box;

// From dropin_host.ld and the linker.
extern const char text_start[], text_end[], eh_frame_start[], eh_frame_end[];
extern const char eh_table_start[], eh_table_end[];
extern const char managed_start[] __asm__("__start___managedcode");
extern const char managed_end[] __asm__("__stop___managedcode");
extern const void *const modules[] __asm__("__start___modules");
int64_t managed_main(void);

static stackwalk_program program;
static char *stack_top;
static box boxes[3];

void *RhpNewFast(const void *type);
void do_nothing(void);

void *RhpNewFast(const void *type)
{
    static size_t count;
    boxes[count].type = type;
    return &boxes[count++];
}

void do_nothing(void)
{
}

static void print_root(void *context, void **slot, uint32_t flags)
{
    (void)context;
    uintptr_t offset = (uintptr_t)*slot - (uintptr_t)boxes;
    if (offset < sizeof boxes && !(flags & STACKWALK_ROOT_CONSERVATIVE)) {
        printf("box %d\n", (int)boxes[offset / sizeof(box)].value);
    }
}

STACKWALK_HANDLER void print_roots_of(stackwalk_registers *caller);
STACKWALK_DEFINE_ENTRY(print_roots, print_roots_of);

void print_roots_of(stackwalk_registers *caller)
{
    stackwalk_stack stack = {caller, (uint64_t)(stack_top - (char *)caller), (uintptr_t)caller};
    stackwalk_context context = {.saved = caller, .stop = STACKWALK_AT_CALL};
    stackwalk_walk walk;
    stackwalk_begin(&walk, &program.walker, &stack, &context);
    stackwalk_scan(&walk, print_root, NULL);
}

int main(void)
{
    stackwalk_sections sections = {
        .module_header = modules[0],
        .managed_code = {managed_start, managed_end},
        .text = {text_start, text_end},
        .eh_frame = {eh_frame_start, eh_frame_end},
        .eh_table = {eh_table_start, eh_table_end},
    };
    gcinfo_error error =
        stackwalk_open_program(&program, &sections, &(stackwalk_config){0}, NULL, 0);
    if (error.status) {
        fprintf(stderr, "%s\n", stackwalk_status_message(error.status));
        return EXIT_FAILURE;
    }
    stack_top = __builtin_frame_address(0);
    printf("sum %d\n", (int)managed_main());
    return EXIT_SUCCESS;
}
