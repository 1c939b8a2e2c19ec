// The hooks that a host defines. `host` is rgc_config.host. The type-id object model also needs
// rgc_host_layout (rigel/gc_objects.h).
#ifndef RIGEL_GC_HOST_H
#define RIGEL_GC_HOST_H

#include <rigel/gc.h>
#include <rigel/roots.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    RGC_PAGE_SIZE = 4096,
    RGC_BLOCK_SIZE = 32768,
};

// --- Always

// Returns zeroed memory at any address, or null. `size` is a multiple of `alignment`, which is
// RGC_PAGE_SIZE or, in the blocks heap, RGC_BLOCK_SIZE. After a refusal the collector asks for
// less, if less will do. Both hooks may be called by several threads at once, and while the world
// is stopped.
void *rgc_host_acquire_pages(void *host, size_t size, size_t alignment);

// Takes back exactly what one call above returned.
void rgc_host_release_pages(void *host, void *pages, size_t size);

// Reports the roots of every thread, and any others that are not registered. `collector` is the
// thread that is running this collection. Values outside the heap are ignored.
void rgc_host_scan_roots(void *host, rgc_thread *collector, stackwalk_visitor visit, void *context);

// --- With RGC_THREADS

// Between these the calling thread must not be stopped or preempted, except while it waits in
// rgc_host_lock. A kernel masks interrupts; a host that stops threads only at safepoints does
// nothing. They do not nest unless a callback calls the collector. On leaving, a new object may be
// held only by the caller's registers.
uintptr_t rgc_host_enter_critical(void *host);
void rgc_host_leave_critical(void *host, uintptr_t entered);

// The heap's lock, taken only inside a critical region. Its holder may stop the world, so a thread
// that waits here must count as stopped, with its roots ready to scan.
void rgc_host_lock(void *host);
void rgc_host_unlock(void *host);

// Stops and resumes every other thread that uses the heap. Called under the lock. The first may
// let go of it while it waits, if the collector then counts as a thread that waits for the lock.
void rgc_host_stop_world(void *host, rgc_thread *collector);
void rgc_host_resume_world(void *host, rgc_thread *collector);

// --- With RGC_STATISTICS

// A clock that never goes back. A host without one returns zero.
uint64_t rgc_host_nanoseconds(void *host);

// --- With RGC_DEBUGGING

// rgc_config.verify found the heap damaged at `address`.
__attribute__((noreturn)) void rgc_host_panic(void *host, const char *message, const void *address);

#ifdef __cplusplus
}
#endif

#endif
