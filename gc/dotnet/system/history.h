// What System.GC tells of past collections.
#ifndef RIGEL_GC_DOTNET_HISTORY_H
#define RIGEL_GC_DOTNET_HISTORY_H

#include <rigel/gc_abi.h>

typedef struct rgc_dotnet_record {
    rgc_collection collection;
    uint32_t generation;
    uint64_t memory_load; // in bytes
    uint64_t young_bytes; // before it
    uint64_t old_bytes;
    uint64_t pending_finalizers;
    uint32_t total_pause_share; // of the heap's life so far, in hundredths of a percent
    uint32_t pause_percent;     // of the time since the collection before
} rgc_dotnet_record;

// The class library's GCKind.
typedef enum rgc_dotnet_kind {
    RGC_KIND_ANY,
    RGC_KIND_EPHEMERAL,
    RGC_KIND_FULL_BLOCKING,
    RGC_KIND_BACKGROUND,
} rgc_dotnet_kind;

// These three are called under the heap's lock, by the thread that collects.

RGC_ABI_HIDDEN void rgc_dotnet_start_history(void);

// At RGC_EVENT_START.
RGC_ABI_HIDDEN void rgc_dotnet_open_record(const rgc_collection *collection);

// Once the collection's figures are complete. Does nothing if no record is open.
RGC_ABI_HIDDEN void rgc_dotnet_close_record(uint64_t memory_load);

// Whether the calling thread has a record open.
RGC_ABI_HIDDEN bool rgc_dotnet_is_collecting(void);

// That of the collection under way, or else of the last.
RGC_ABI_HIDDEN int32_t rgc_dotnet_condemned_generation(void);

// How many collections have taken in this generation.
RGC_ABI_HIDDEN int32_t rgc_dotnet_collection_count(int32_t generation, bool only_background);

// The latest collection that took in a generation, or that was of an rgc_dotnet_kind. All zeros if
// there was none.
RGC_ABI_HIDDEN rgc_dotnet_record rgc_dotnet_last_of_generation(int32_t generation);
RGC_ABI_HIDDEN rgc_dotnet_record rgc_dotnet_last_of_kind(int32_t kind);

#endif
