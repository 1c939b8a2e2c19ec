// The smallest host of the walker: it runs Program.cs with no runtime, prints the roots of its
// stack, and moves their objects to show that the roots are places.
#include <inttypes.h>
#include <rigel/stackwalk.h>
#include <rigel/stackwalk_entry.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct box {
    const void *type;
    int64_t value;
} box;

enum {
    BOXES = 8
};

// From the linker and from ILC.
extern const char elf_header[] __asm__("__ehdr_start");
extern const char managed_start[] __asm__("__start___managedcode");
extern const char managed_end[] __asm__("__stop___managedcode");
extern const void *const modules[] __asm__("__start___modules");
int64_t managed_main(void);

static gcinfo_image methods;
static stackwalk_image image = {.methods = &methods};
static stackwalk_walker walker;
static uint8_t cache[STACKWALK_CACHE_SIZE];
static char *stack_top;
static box boxes[BOXES];
static box moved_boxes[BOXES];

// --- What ILC's code calls

void *RhpNewFast(const void *type);
void RhpReversePInvoke(void);
void RhpReversePInvokeReturn(void);
void RhpFallbackFailFast(void);

void *RhpNewFast(const void *type)
{
    static size_t count;
    boxes[count].type = type;
    return &boxes[count++];
}

void RhpReversePInvoke(void)
{
}

void RhpReversePInvokeReturn(void)
{
}

void RhpFallbackFailFast(void)
{
    abort();
}

// --- The walk

static void move_root(void *context, void **slot, uint32_t flags)
{
    (void)context;
    uintptr_t offset = (uintptr_t)*slot - (uintptr_t)boxes;
    if (offset >= sizeof boxes) {
        return;
    }
    size_t index = offset / sizeof(box);
    printf("box %" PRId64 " is held by %s\n", boxes[index].value,
           flags & STACKWALK_ROOT_INTERIOR ? "an interior pointer" : "a reference");
    moved_boxes[index] = boxes[index];
    boxes[index].value = 0;
    *slot = (char *)moved_boxes + offset;
}

// Whatever called into C# is the end of the walk.
static bool end_at_native_code(void *context, uint64_t pc, uint64_t sp, stackwalk_stub *stub)
{
    (void)context, (void)pc, (void)sp;
    stub->kind = STACKWALK_STUB_TOP;
    return true;
}

STACKWALK_HANDLER void print_roots_of(stackwalk_registers *caller, int64_t tag);
STACKWALK_DEFINE_ENTRY(print_roots, print_roots_of);

void print_roots_of(stackwalk_registers *caller, int64_t tag)
{
    // The registers lie on the stack, below every managed frame.
    stackwalk_stack stack = {caller, (uint64_t)(stack_top - (char *)caller), (uintptr_t)caller};
    stackwalk_context context = {.saved = caller, .stop = STACKWALK_AT_CALL};
    stackwalk_walk walk;
    stackwalk_begin(&walk, &walker, &stack, &context);
    stackwalk_scan(&walk, move_root, NULL);
    printf("walk %" PRId64 ": %" PRIu64 " precise frames, %" PRIu64 " conservative words, %s\n",
           tag, walk.result.precise_frames, walk.result.conservative_words,
           stackwalk_status_message(walk.result.failure.status));
}

int main(int count, char **arguments)
{
    (void)count;
    gcinfo_loaded_elf loaded = {elf_header, managed_start, managed_end, modules[0]};
    stackwalk_config config = {.images = &image, .image_count = 1, .resolve = end_at_native_code};
    gcinfo_error error = gcinfo_open_loaded_elf(&methods, &loaded, &image.text);
    if (!error.status) {
        error = stackwalk_init(&walker, &config, cache, sizeof cache);
    }
    if (error.status) {
        fprintf(stderr, "%s\n", stackwalk_status_message(error.status));
        return EXIT_FAILURE;
    }
    stack_top = (char *)arguments; // they lie above every frame
    printf("sum %" PRId64 "\n", managed_main());
    return EXIT_SUCCESS;
}
