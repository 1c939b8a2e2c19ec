// A precise garbage collector. This is what a host calls; rigel/gc_host.h is what it provides,
// and rigel/gc_posix.h is a ready-made host.
//
// Functions said to "wait" take the heap's lock, so a collection may run before they return.
// The others never block. Every caller must be a thread that rgc_host_stop_world stops.
#ifndef RIGEL_GC_H
#define RIGEL_GC_H

#include <rigel/gc_objects.h>
#include <rigel/gc_statistics.h>

#ifdef __cplusplus
extern "C" {
#endif

// --- Heaps

typedef struct rgc_heap rgc_heap;

// Threads that the host lends to the marker.
typedef struct rgc_helpers {
    uint32_t count; // besides the collecting thread; at most RGC_MAX_HELPERS are used
    // Calls work(argument) on this thread and on up to `count` others, and returns when all calls
    // have. Helpers that start late, or never, do no harm.
    void (*run)(void *host, void (*work)(void *argument), void *argument);
    // Called by a marking thread that has nothing to do for the moment.
    void (*yield)(void *host);
} rgc_helpers;

enum {
    RGC_MAX_HELPERS = 15
};

// Zero gives each field its default.
typedef struct rgc_config {
    void *host; // passed to every hook and callback

    // RGC_CARD_COUNT bytes. Giving a table turns generations on, and promises that
    // every reference stored in the heap goes through the write barrier.
    uint8_t *cards;

    size_t limit;            // the most memory to hold, bookkeeping included; default none
    size_t smallest_budget;  // the least that is allocated between collections; default 4 MiB
    size_t roomy_budget;     // how far that least rises while much survives; default not at all
    size_t chunk_size;       // the most to ask of the host, unless one object needs more; 2 MiB
    uint32_t growth_percent; // how far the heap may outgrow what a full collection kept; 100
    uint32_t dotnet_version; // the major release that made the MethodTables; default 10

    uint32_t stress; // collect before every Nth allocation, mixing minor and full; implies poison
    bool poison;     // fill freed objects with RGC_POISON bytes
    bool verify;     // check the heap and the roots at each collection, and panic at a fault

    // Making a handle cannot collect, so it fails whenever garbage fills the limit. With this the
    // table of handles and finalizers lies outside the limit.
    bool handles_pass_limit;

    rgc_helpers helpers;

    // Must not call a function that waits.
    void (*on_event)(void *host, const rgc_event *event);

    // Takes away the memory behind part of an acquired range, which must read as zeros afterwards.
    // Without it, or without RGC_RATIONING, memory goes back only as whole chunks empty.
    void (*discard_pages)(void *host, void *pages, size_t size);

    // Offered each dead finalizable object during the collection. True: it is dealt with.
    bool (*finalize_eagerly)(void *host, void *object);

    // Asked during a collection whether the target of an RGC_HANDLE_COUNTED handle has references
    // from outside the heap. Without it such handles are long weak.
    bool (*is_counted)(void *host, void *object);

    // Lets the blocks heap move objects. It updates fields and handles. An object keeps its address
    // while a root or a pinned handle names it, and for good if it was allocated RGC_PINNED; so
    // whoever holds an address across a collection must report it as a root. A collection that
    // compacts calls rgc_host_scan_roots twice.
    bool compacts;

    // Bytes that the heap takes from the host at the start, within the limit, and keeps for
    // allocations with RGC_USE_RESERVE. Until a collection has replaced what those took, the heap
    // grows for no other. It is none if the host or the limit does not allow for it at the start.
    size_t reserve;

    // The least that the host can acquire or discard, if that is more than RGC_PAGE_SIZE. It is a
    // power of two, and at most 2 MiB.
    size_t page_size;

    // Stands in for rgc_host_acquire_pages when small objects are about to fill all of the range,
    // so that huge pages would waste nothing. Large objects are often used only in part.
    void *(*acquire_dense_pages)(void *host, size_t size, size_t alignment);
} rgc_config;

enum {
    RGC_POISON = 0xdb
};

// Returns null if the host or the limit does not allow for the heap's own state.
rgc_heap *rgc_create(const rgc_config *config);

// Returns all memory to the host. No finalizer runs.
void rgc_destroy(rgc_heap *heap);

// The configuration in force, with defaults filled in.
const rgc_config *rgc_get_config(const rgc_heap *heap);

// --- Threads

// The objects from `next` to `limit` are zeroed and ready. Both are object addresses, not slots'.
typedef struct rgc_cursor {
    uintptr_t next;
    uintptr_t limit;
} rgc_cursor;

#define RGC_LARGEST_INLINE_SLOT 256

#if RGC_HEAP == RGC_HEAP_BLOCKS

// Private: a size class is a size of slot. Each multiple of 8 that is allocated inline is one, and
// eight more follow for each of the four doublings from there to 4 KiB.
#define RGC_INLINE_CLASS_COUNT (RGC_LARGEST_INLINE_SLOT / 8 + 1)
#define RGC_BUFFERED_CLASS_COUNT (RGC_INLINE_CLASS_COUNT + 4 * 8)

// Each class has a cursor for objects without references, and then one for those with.
#define RGC_CURSOR_COUNT (RGC_BUFFERED_CLASS_COUNT + RGC_BUFFERED_CLASS_COUNT)

// Private: the slots that a thread has claimed for a cursor, in the block that the cursor is in.
typedef struct rgc_buffer {
    uint16_t first;      // the block knows nothing yet of the objects from here on
    uint16_t next;       // the cursor has been given the free slots up to here
    uint16_t zeroed_end; // the free slots from `next` up to here are zeroed
    uint16_t end;
} rgc_buffer;

// Private: those of all its cursors.
typedef struct rgc_buffers {
    rgc_buffer of_cursor[RGC_CURSOR_COUNT];
    uint64_t holes[2 * RGC_INLINE_CLASS_COUNT];
    uint8_t doublings[RGC_CURSOR_COUNT];
} rgc_buffers;

#else

#define RGC_CURSOR_COUNT 1

// Private: what the heap needs to know of the memory that the cursor is in.
typedef struct rgc_buffers {
    uintptr_t word;
} rgc_buffers;

#endif

// Private: what the hosts that run C# remember of a thread. It starts as zeros.
typedef struct rgc_abi_state {
    uintptr_t failed_at;  // its stack pointer when it last ran out of memory; zero if that is over
    uintptr_t starved_at; // the same, for the latest failure that the reserve could not prevent
    uint64_t allocated_at_failure;
    uint32_t starved_failures;
    uint32_t requested_generation; // while it is in GC.Collect
} rgc_abi_state;

// The allocation state of one thread or one level of interrupt handler. The host finds it a place.
// While it is all zeros, rgc_try_allocate returns null.
typedef struct rgc_thread {
    rgc_cursor cursors[RGC_CURSOR_COUNT];
    uint32_t references_flag; // the MethodTable flag that says a type has references

    // The host sets this if, as the world stops, the thread is known not to be in the middle of
    // an allocation. Its buffers are then taken back; otherwise it keeps them.
    bool at_safepoint;

    // The host may set this, after attaching, for a thread that is stopped only at safepoints.
    // Small refills then skip the hooks for critical regions.
    bool is_cooperative;

    // While the thread is in an entry point of rigel/gc_abi.h, the stackwalk_registers of the
    // managed code that called it; otherwise null.
    void *caller;
#if RGC_OBJECTS == RGC_OBJECTS_METHOD_TABLE
    rgc_abi_state abi;
#endif

    rgc_heap *heap;
    struct rgc_thread *next; // see rgc_first_thread

    // Private.
    struct rgc_thread *previous;
    uint64_t claimed_bytes;
    uint64_t reported_bytes;
    rgc_buffers buffers;
} rgc_thread;

// Both wait. Any thread may call them for a `thread` that is not in use.
void rgc_attach(rgc_heap *heap, rgc_thread *thread);
void rgc_detach(rgc_thread *thread);

// The attached threads, for hooks, which run under the lock that guards this list.
rgc_thread *rgc_first_thread(const rgc_heap *heap);

// --- Allocation

enum {
    RGC_REFERENCES = 1,   // the type has references
    RGC_FINALIZABLE = 2,  // register the object for finalization
    RGC_PINNED = 4,       // the object never moves, and is kept apart from others
    RGC_NO_WAIT = 8,      // return null rather than take the lock
    RGC_UNZEROED = 16,    // the elements of an array without references may hold anything
    RGC_USE_RESERVE = 32, // draw on rgc_config.reserve if nothing else is left
};

// Both return a zeroed object with its type and length set. When memory runs out, they collect
// fully, raise RGC_EVENT_OUT_OF_MEMORY and return null; the heap stays usable. Both wait.
// Types with a finalizer are registered for it. `flags` may have RGC_PINNED, RGC_UNZEROED and
// RGC_USE_RESERVE.
void *rgc_new(rgc_thread *thread, rgc_type type);
void *rgc_new_array(rgc_thread *thread, rgc_type type, uint32_t length, uint32_t flags);

// The same for a caller that knows the type: `size` must be rgc_size_of(type, length), and `flags`
// must say whether it has references and a finalizer. rgc_allocate puts the inline path first.
void *rgc_allocate_slowly(rgc_thread *thread, rgc_type type, uint32_t length, size_t size,
                          uint32_t flags);

static inline rgc_cursor *rgc_cursor_for(rgc_thread *thread, size_t size_class, uint32_t flags)
{
#if RGC_HEAP == RGC_HEAP_BLOCKS
    return &thread->cursors[2 * size_class + (flags & RGC_REFERENCES)];
#else
    (void)size_class, (void)flags;
    return thread->cursors;
#endif
}

// A pointer bump, or null. A collection may interrupt it at any instruction, if that scans the
// thread's registers and top frame conservatively.
static inline void *rgc_try_allocate(rgc_thread *thread, rgc_type type, uint32_t length,
                                     size_t size, uint32_t flags)
{
    size_t slot_size = rgc_slot_size(size);
    if (size > RGC_LARGEST_INLINE_SLOT - RGC_TRAILER_SIZE ||
        (flags & (RGC_FINALIZABLE | RGC_PINNED))) {
        return NULL;
    }
    rgc_cursor *cursor = rgc_cursor_for(thread, slot_size / RGC_GRANULE, flags);
    uintptr_t address = cursor->next;
    if (__builtin_expect(address + slot_size > cursor->limit, 0)) {
        return NULL;
    }
    rgc_object *object = (rgc_object *)address;
    object->type = type;
    if (length != 0) {
        object->length = length;
    }
#if RGC_THREADS
    // The object exists once the cursor has moved: it must be whole by then, and in a register.
    __asm__ volatile("" : "+m"(cursor->next) : "m"(object->type), "m"(object->length));
    cursor->next = address + slot_size;
    __asm__ volatile("" : "+r"(object) : "m"(cursor->next));
#else
    cursor->next = address + slot_size;
#endif
    if (object == NULL) {
        __builtin_unreachable();
    }
    return object;
}

static inline void *rgc_allocate(rgc_thread *thread, rgc_type type, uint32_t length, size_t size,
                                 uint32_t flags)
{
    void *object = rgc_try_allocate(thread, type, length, size, flags);
    return object != NULL ? object : rgc_allocate_slowly(thread, type, length, size, flags);
}

// --- The write barrier
//
// `cards` is rgc_config.cards. A place outside the heap is fine. A collection may interrupt these
// at any instruction, on the terms of rgc_try_allocate.

typedef void *__attribute__((may_alias)) rgc_reference;

static inline uint8_t *rgc_card_of(uint8_t *cards, const void *place)
{
    return &cards[((uintptr_t)place >> RGC_CARD_SHIFT) & (RGC_CARD_COUNT - 1)];
}

// Records that a reference has been stored at `place`.
static inline void rgc_dirty_card(uint8_t *cards, const void *place)
{
#if !RGC_GENERATIONS
    (void)cards, (void)place;
#elif RGC_THREADS
    __atomic_store_n(rgc_card_of(cards, place), 1, __ATOMIC_RELAXED);
#else
    *rgc_card_of(cards, place) = 1;
#endif
}

// The same for each place in a range. No collection may come between the stores and this.
static inline void rgc_dirty_cards(uint8_t *cards, const void *start, size_t size)
{
    uintptr_t end = (uintptr_t)start + size;
    for (uintptr_t place = (uintptr_t)start; place < end;
         place = (place | (RGC_CARD_SIZE - 1)) + 1) {
        rgc_dirty_card(cards, (const void *)place);
    }
}

// Stores a reference. Where only safepoints stop threads, the stores that fill in the object most
// recently allocated may skip this until the next safepoint.
static inline void rgc_store(uint8_t *cards, void *place, void *value)
{
#if RGC_THREADS
    __atomic_store_n((rgc_reference *)place, value, __ATOMIC_RELEASE);
#else
    *(rgc_reference *)place = value;
#endif
#if RGC_THREADS && RGC_GENERATIONS
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    rgc_dirty_card(cards, place);
    // Until the card is dirty, only this register may show that the object is alive.
    __asm__ volatile("" : : "r"(value), "m"(*rgc_card_of(cards, place)));
#else
    rgc_dirty_card(cards, place);
#endif
}

// memmove for memory that holds references: by whole words, with the barrier. The addresses and
// `size` are multiples of a word. `cards` may be null.
void rgc_move(uint8_t *cards, void *destination, const void *source, size_t size);

// --- Roots that stay in one place

// The caller owns this and keeps it in place while it is registered.
typedef struct rgc_range {
    void *start;
    size_t size;
    uint32_t flags;         // STACKWALK_ROOT_*, for each word of a range of roots
    struct rgc_range *next; // private
} rgc_range;

// Makes each word of the range a root, such as a static field. Stores there need no barrier.
// Both wait.
void rgc_add_roots(rgc_heap *heap, rgc_range *range);
void rgc_remove_roots(rgc_heap *heap, rgc_range *range);

// Registers objects that lie outside the heap and never die. `start` is the first object; the rest
// follow slot after slot, up to `size` bytes or a zero type. `size` may grow later. Returns false,
// registering nothing, if one of them refers to the heap, as it would not be traced. Both wait.
bool rgc_add_frozen(rgc_heap *heap, rgc_range *segment);
void rgc_remove_frozen(rgc_heap *heap, rgc_range *segment);

// Once rgc_remove_frozen has returned, no call of this is still reading that rgc_range.
bool rgc_is_frozen(const rgc_heap *heap, const void *address);

// --- Collection

// Waits. The kind is a minimum: a minor collection is a full one if that is due, or if there are no
// generations. The bump heap does nothing.
void rgc_collect(rgc_thread *thread, rgc_collection_kind kind);

// Whether most of what leads to a collection of this kind has happened: for a minor one allocation,
// and for a full one the growth of what is old.
bool rgc_is_due(const rgc_heap *heap, rgc_collection_kind kind);

// Promises that only rgc_collect will collect until objects of `object_bytes` in all, by
// rgc_slot_size, have been allocated on any number of threads. Returns false, promising nothing, if
// the limit has no room for them. It waits, and first collects if that is due or the limit needs
// it. The promise lasts until it is used up, or until rgc_end_no_collections, which does not wait.
bool rgc_begin_no_collections(rgc_thread *thread, uint64_t object_bytes);
void rgc_end_no_collections(rgc_heap *heap);

// Whether only a full collection can free this heap object. False without generations.
bool rgc_is_old(const rgc_heap *heap, const void *object);

// During RGC_EVENT_MARKED and finalize_eagerly: whether the object has been found alive.
bool rgc_is_marked(rgc_heap *heap, const void *object);

// How much may be allocated before the policy next collects. Setting it holds until then: less
// for memory pressure from outside, more for a stretch without collections.
uint64_t rgc_get_budget(const rgc_heap *heap);
void rgc_set_budget(rgc_heap *heap, uint64_t bytes);

// Changes rgc_config.limit. Returns false, changing nothing, if the heap already holds more.
bool rgc_set_limit(rgc_heap *heap, size_t limit);

// From the next plan on, which each collection makes as it ends, the heap collects more often to
// stay within this size. No allocation fails for it. Zero is none. It needs RGC_RATIONING.
void rgc_set_soft_limit(rgc_heap *heap, size_t bytes);

// --- Statistics

// Exact, except that other threads' allocation counts as of their last refill.
void rgc_get_statistics(rgc_thread *thread, rgc_statistics *statistics);

// Exact for all threads. Waits, and stops the world.
void rgc_get_exact_statistics(rgc_thread *thread, rgc_statistics *statistics);

// What this thread has allocated since it was attached.
uint64_t rgc_thread_allocated_bytes(const rgc_thread *thread);

#ifdef __cplusplus
}
#endif

#endif
