// program/ running in the emulator, with the runtime that it expects: an allocator, a collector
// that takes its roots from the walker, and an exception dispatcher's unwinder.
#ifndef TESTS_MACHINE_H
#define TESTS_MACHINE_H

#include "emulator.h"
#include "heap.h"

#include <fixture.h>

// The cases of Program.Run.
typedef enum scenario {
    SAVES,
    LOOPS,
    LARGE_FRAMES,
    BYREFS,
    SHORT_CALLS,
    ARGUMENTS,
    STRUCTS,
    FINALLY,
    HANDLERS,
    NATIVE_FRAMES,
    DISPATCH,
    MYSTERY_STUB,
    RAW_POINTER,
    STALE_COPIES,
    DEEP,
} scenario;

enum {
    // Linux on x64 and arm64, and Windows on x64.
    TARGET_COUNT = 3,
    // Those targets optimised and then not, for each release.
    PROGRAM_COUNT = 8 * TARGET_COUNT,
    MOST_STUBS = 8,
};

typedef struct root_list {
    stackwalk_root *roots;
    size_t count;
    size_t capacity;
} root_list;

typedef struct machine machine;
struct machine {
    heap memory;
    const char *name;
    fixture file;
    emulator cpu;
    uint8_t *image_bytes;
    stackwalk_stack stack;
    stackwalk_image image;
    stackwalk_stub stubs[MOST_STUBS];
    stackwalk_layout interrupt_layout;
    stackwalk_config config;
    stackwalk_walker walker;
    stackwalk_walker uncached_walker;
    uint8_t cache[STACKWALK_CACHE_SIZE];
    root_list roots; // of the last collection
    root_list other_roots;
    struct {
        uint64_t new_object, new_array, collect, collect_without, filter_ready, catch_ready;
        uint64_t stack_cut, trampoline, interrupt_return, barriers, barriers_end;
    } at;

    // What a test sets. Each may be null.
    void (*before_instruction)(machine *vm);
    // Called at each allocation and collection, with the caller's registers.
    void (*at_call)(machine *vm, const stackwalk_context *context);
    void *test;
    bool checks_deaths;
    // A cached x64 frame does not use rbp, so with a damaged one the two paths may differ.
    bool is_damaged;
};

const char *program_name(uint32_t program);

machine *machine_open(uint32_t program, size_t most_depth);
void machine_close(machine *vm);

uint64_t machine_symbol(const machine *vm, const char *name);

// Adds a stub from a symbol to the symbol with `_end` after it.
void machine_describe(machine *vm, const char *name, stackwalk_stub stub);

// Sets up both walkers again, after a change to `config`.
void machine_configure(machine *vm);

int64_t machine_run(machine *vm, scenario which, int64_t size);

// Fails the test, saying where the program is.
__attribute__((noreturn)) void machine_fail(const machine *vm, const char *problem);

// The current instruction as a context, in `vm->cpu.state`.
stackwalk_context machine_interrupt(machine *vm);

// Finds the roots, and checks that the cache and the buffer form give the same ones.
stackwalk_result machine_scan(machine *vm, const stackwalk_context *context);

// Scans, and collects.
stackwalk_result machine_collect(machine *vm, const stackwalk_context *context, bool moves);

void root_list_add(void *context, void **slot, uint32_t flags);

#endif
