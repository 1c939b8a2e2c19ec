// Linked into a program with the flags of fixtures/stock_process.py, this prints the roots that the
// stock runtime finds in each thread, as they are after the collector has seen them.
#include <stdint.h>
#include <stdio.h>

typedef void (*root_visitor)(void **slot, void *context, uint32_t flags);

// Thread::GcScanRoots of .NET 10.
#define SCAN_ROOTS "_ZN6Thread11GcScanRootsEPFvPP6ObjectP11ScanContextjES4_"
void stock_scan(void *thread, root_visitor visit, void *context) __asm__("__real_" SCAN_ROOTS);
void printing_scan(void *thread, root_visitor visit, void *context) __asm__("__wrap_" SCAN_ROOTS);

static root_visitor collector_visit;

static void print_root(void **slot, void *context, uint32_t flags)
{
    collector_visit(slot, context, flags);
    fprintf(stderr, " %jx", (uintmax_t)(uintptr_t)*slot);
}

void printing_scan(void *thread, root_visitor visit, void *context)
{
    collector_visit = visit;
    fprintf(stderr, "%p", thread);
    stock_scan(thread, print_root, context);
    fputc('\n', stderr);
}
