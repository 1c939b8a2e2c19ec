// A host for Linux processes: pages from mmap, threads stopped by a signal or at safepoints, and
// helper threads. It defines every hook but rgc_host_layout, and serves one heap at a time.
#ifndef RIGEL_GC_POSIX_H
#define RIGEL_GC_POSIX_H

#include <rigel/gc_host.h>

#ifdef __cplusplus
extern "C" {
#endif

// Creates the heap. `config` may be null. Unless it has its own, the host supplies discard_pages,
// acquire_dense_pages, page_size, and helpers.count threads for marking. Returns null if there is
// no memory or a heap exists.
rgc_heap *rgc_posix_create(const rgc_config *config);

// Every other thread must have detached or exited.
void rgc_posix_destroy(void);

// The part of a stopped thread's stack that is in use. Its registers are saved within it.
typedef struct rgc_posix_stack {
    void **low;
    void **high;
    void *signal_context; // the ucontext_t if a signal stopped the thread, else null
} rgc_posix_stack;

typedef struct rgc_posix_options {
    // Reports the thread's roots; it runs on the collecting thread. By default the whole stack is
    // scanned conservatively.
    void (*scan)(void *argument, const rgc_posix_stack *stack, stackwalk_visitor visit,
                 void *context);
    void *argument;

    // The thread stops only in calls that wait and in the two below. Otherwise SIGPWR stops it at
    // any instruction, and `scan` must then allow for references in registers.
    bool cooperative;
} rgc_posix_options;

// Attaches the calling thread, until it detaches or exits. `options` may be null. Returns its
// allocation state, which is rgc_current_thread, or null if its stack cannot be found.
rgc_thread *rgc_posix_attach(const rgc_posix_options *options);
void rgc_posix_detach(void);

extern __thread rgc_thread rgc_current_thread;

// Stops here if a collection is waiting for this thread.
void rgc_posix_safepoint(void);

// Calls function(argument), which must not touch the heap. Collections do not wait for it or
// interrupt it. A cooperative thread must block only in here.
void rgc_posix_call_blocking(void (*function)(void *argument), void *argument);

// Reports each word from `low` up to `high` as a conservative root.
void rgc_posix_scan_words(void **low, void **high, stackwalk_visitor visit, void *context);

// --- Parts that a host with threads of its own can link (pages.c and helpers.c)

// What pages.c's rgc_host_acquire_pages returns. That hook is weak, so a host can add to it.
void *rgc_posix_map_pages(size_t size, size_t alignment);

// For the fields of rgc_config with the same names. The dense pages come from
// rgc_host_acquire_pages, and are huge ones where the system has those.
void rgc_posix_discard_pages(void *host, void *pages, size_t size);
void *rgc_posix_acquire_dense_pages(void *host, size_t size, size_t alignment);
size_t rgc_posix_page_size(void);

// Starts up to `count` threads, for rgc_config.helpers. The result says how many there are.
rgc_helpers rgc_posix_start_helpers(uint32_t count);
void rgc_posix_stop_helpers(void);

#ifdef __cplusplus
}
#endif

#endif
