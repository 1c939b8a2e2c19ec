// The stock NativeAOT process that this code is linked into, of whichever release.
//
// Link it with the flags in stock_process.py, which send each Thread::GcScanRoots to scan_thread.
#ifndef RIGEL_STOCK_PROCESS_H
#define RIGEL_STOCK_PROCESS_H

#include <rigel/stackwalk_stock.h>

// The start of the collector's ScanContext, and room for the rest.
typedef struct scan_context {
    void *thread;
    uint64_t unused[2];
    bool is_marking; // or else it relocates
    uint64_t rest[4];
} scan_context;

typedef void (*stock_visitor)(void **slot, scan_context *context, uint32_t flags);

typedef struct stock_process {
    gcinfo_image methods;
    stackwalk_image image;
    stackwalk_stock_labels labels;
    stackwalk_stock stock;
} stock_process;

// Set up by process_open.
extern stock_process process;

void process_open(void);

// A size of zero gives a walker with no cache.
void process_init_walker(stackwalk_walker *walker, size_t cache_size);

// The calling thread's record.
void *process_current_thread(void);

void process_begin_walk(stackwalk_walk *walk, stackwalk_walker *walker, void *thread);

// The program defines this, and it runs in place of Thread::GcScanRoots.
void scan_thread(void *thread, stock_visitor visit, scan_context *context);

// The real Thread::GcScanRoots.
void stock_scan_thread(void *thread, stock_visitor visit, scan_context *context);

// Whether the stock walk passes such a root on. It drops interior pointers into the thread's stack,
// and conservative words outside the heap's range.
bool stock_would_report(const stackwalk_stack *stack, stackwalk_root root);

// Prints a message and ends the process.
__attribute__((noreturn, format(printf, 1, 2))) void process_fail(const char *format, ...);

#endif
