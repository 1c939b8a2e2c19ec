// Rigel as the collector of Microsoft's NativeAOT runtime. The runtime keeps its threads, its
// suspension and its exceptions; allocation, barriers, stack walks, handles and the heap are ours.
//
// A thread is cooperative while it may touch objects, and preemptive otherwise; collections wait
// only for the first kind. The runtime calls in three ways:
// - cooperative with a transition frame (allocating, collecting), which may take the heap's lock;
// - preemptive, which may as well;
// - cooperative with no frame (handles, most queries), which must not, but sees no collection.
#ifndef RIGEL_GC_NATIVEAOT_HOST_H
#define RIGEL_GC_NATIVEAOT_HOST_H

#include "runtime.h"

#include <rigel/gc_abi.h>
#include <rigel/gc_lifetime.h>
#include <rigel/gc_posix.h>
#include <rigel/stackwalk.h>

enum {
    PERCENT = 100,
    LARGEST_SMALL_OBJECT = RGC_BLOCK_SIZE / 2,
    NANOSECONDS_PER_MILLISECOND = 1000000,
};

// --- start.c

extern rgc_heap *aot_heap;

// Ends the process with a message.
__attribute__((noreturn, format(printf, 1, 2))) void aot_fail(const char *format, ...);

// Makes each function of a table that we do not define end the process, and not return junk.
void aot_refuse_missing(virtual_function *functions, size_t count);

// --- settings.c

typedef struct aot_settings {
    uint64_t physical_memory; // the machine's or the container's
    bool is_in_container;
    uint64_t limit; // zero: none
    uint64_t limit_percent;
    uint64_t smallest_budget;
    uint64_t roomy_budget;
    uint32_t stress;
    bool logs;
    bool verifies;
} aot_settings;

extern aot_settings aot_configured;

void aot_read_settings(void);

// Returns false if no part of the limit was being held back.
bool aot_release_reserve(void);
void aot_restore_reserve(uint64_t committed_bytes);

uint64_t aot_available_memory(void);
uint32_t aot_memory_load_percent(void);

// The same, and has the heap plan for no more memory than the system can still give.
uint32_t aot_adapt_to_memory_load(uint64_t committed_bytes);

typedef void (*setting_visitor)(void *context, const char *name, const char *key, int type,
                                int64_t value);
void aot_list_settings(void *self, void *context, setting_visitor visit);
void aot_trace_settings(void *self, traced_settings *settings);
int aot_refresh_limit(void *self);

// --- world.c

void aot_start_world(void);

// The calling thread's allocation state, attached if it was not. May take the heap's lock.
rgc_thread *aot_thread(void);

// Takes no lock.
rgc_statistics aot_statistics(void);

void aot_thread_exits(void *self);
void aot_open_gate(void *self);
void aot_close_gate(void *self);
uint32_t aot_wait_at_gate(void *self);

// --- roots.c and compare.c

// Returns the major release of .NET that compiled the program.
uint32_t aot_start_walker(void);

// The runtime registers the program's frozen objects only after static fields refer to them, which
// verification would take for a fault.
void aot_register_frozen_early(void);

// The sums of the last collection's walks.
extern stackwalk_result aot_walks;

void aot_scan_stock(void *thread, stock_visitor visit, scan_context *context);

// Ends the process unless a walk that has just begun and the stock walk find the same roots.
void aot_compare_with_stock(const stackwalk_walk *start, gcinfo_bytes code);

// --- allocation.c

void *aot_allocate(void *self, void *context, size_t size, uint32_t flags);

// --- history.c

typedef struct aot_record {
    rgc_collection collection;
    uint32_t generation;
    uint32_t memory_load_percent;
    uint64_t young_bytes; // before it
    uint64_t old_bytes;
    uint64_t pending_finalizers;
    uint64_t budget;            // afterwards
    uint64_t total_pause_share; // of the process's life so far, in hundredths of a percent
    uint64_t pause_percent;     // of the time since the collection before
} aot_record;

void aot_start_history(void);
void aot_on_event(void *host, const rgc_event *event);

// Completes the record of the collection under way, if there is one. The world is still stopped.
void aot_record_collection(void);

// Runs a collection that the program has asked for.
void aot_collect_generation(int generation, bool thoroughly);

// The latest collection of at least this generation; all zeros if there was none.
const aot_record *aot_last_record(int generation);
int aot_collection_count(void *self, int generation, int only_background);
int aot_condemned_generation(void *self);

void aot_get_memory_info(void *self, uint64_t *high_load, uint64_t *available, uint64_t *load,
                         uint64_t *heap_size, uint64_t *fragmented, uint64_t *committed,
                         uint64_t *promoted, uint64_t *pinned, uint64_t *pending_finalizers,
                         uint64_t *number, uint32_t *generation, uint32_t *pause_share,
                         bool *has_compacted, bool *was_concurrent, uint64_t *generations,
                         uint64_t *pauses, int kind);

// --- modes.c

int aot_start_region(void *self, uint64_t size, bool knows_large_size, uint64_t large_size,
                     bool forbids_full_collection);
int aot_end_region(void *self);
int aot_set_region_callback(void *self, finalizer_work *callback, uint64_t size);
finalizer_work *aot_take_finalizer_work(void *self);
void aot_check_region_callback(void);
void aot_update_modes(const rgc_collection *ended);
int aot_get_latency_mode(void *self);
int aot_set_latency_mode(void *self, int mode);
int aot_get_compaction_mode(void *self);
void aot_set_compaction_mode(void *self, int mode);

// --- heap_interface.c and handle_interface.c

virtual_object *aot_heap_interface(void);
virtual_object *aot_handle_interface(void);

#endif
