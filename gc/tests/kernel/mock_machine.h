// One CPU with no scheduler, inside a Linux process: the hooks of the kernel host, over a clock
// that moves only when it is read. It reaches what the example kernel, with its one configuration,
// cannot.
#ifndef RIGEL_GC_TESTS_MOCK_MACHINE_H
#define RIGEL_GC_TESTS_MOCK_MACHINE_H

#include "rigel_gc.h"

#include <setjmp.h>

enum {
    MOCK_CLOCK_STEP = 1000, // nanoseconds for each reading
    MOCK_PER_CPU_WORDS = 8,
};

typedef struct mock_machine {
    void *per_cpu[MOCK_PER_CPU_WORDS]; // what GS points at
    bool has_interrupts;
    bool has_no_clock;
    bool refuses_pages;
    uint64_t now;
    uint64_t yields;
    size_t held_bytes;
    void (*on_yield)(void);
    void (*on_acquire)(void);
    void (*on_failure)(rgc_abi_failure failure, void *caller); // in place of a throw
    jmp_buf *on_panic;                                         // without it, a panic fails the test
    const char *panic_message;
} mock_machine;

extern mock_machine machine;
extern rgc_kernel_thread boot_thread;

// A Check fixture.
void set_up_machine(void);

// Names this program's sections, and nothing else.
rgc_kernel_config plain_config(void);

const char *try_to_start(const rgc_kernel_config *config);
void start_kernel(const rgc_kernel_config *config);

// Calls `function`, and returns the message with which it panics.
const char *panic_of(void (*function)(void));

rgc_statistics statistics_now(void);
rgc_kernel_scans scans_now(void);

// --- In Module.cs

void keep_links(int count);
void drop_links(void);
void throw_greedily(rgc_abi_failure failure);
int count_links(void);
int call_holding_links(void (*function)(void));
int call_and_double(int (*function)(void));
void make_weak_reference(uintptr_t tagged_handle);
void *address_of_prologue(void);
rgc_type type_of_links(void);
rgc_type type_of_bytes(void);

#endif
