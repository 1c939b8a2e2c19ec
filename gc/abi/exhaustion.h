// Running out of memory, for every host that runs C#. It is inline so that entries.c needs no other
// file.
//
// A failed allocation becomes an exception, and throwing one allocates: the object, its message and
// its stack trace, and the first time whatever static constructors that takes. So the heap keeps a
// reserve, and only a thread that is throwing may draw on it.
//
// No runtime says when a throw ends, but the stack does. A dispatcher runs below the allocation
// that failed, and once the exception is caught the stack is cut back. So a thread counts as
// throwing until it allocates no deeper than it failed, or has used more than a throw could need.
//
// A thread is starved when even the reserve fails it. It then starts to throw again, deeper still.
// The class library keeps a spare exception for that, but takes it only if a new one cannot be
// made. Were there a free slot for each new exception and none for its stack trace, the throws
// would nest until the stack ended. So all of a starved thread's deeper allocations fail while the
// reserve is empty. If it goes on nesting even so, nothing can be thrown, and the program ends with
// a message.
#ifndef RIGEL_GC_ABI_EXHAUSTION_H
#define RIGEL_GC_ABI_EXHAUSTION_H

#include "../objects/objects.h"

#include <rigel/gc_host.h>

enum {
    // The most that a thread allocates after a failure while it counts as throwing.
    RGC_THROW_ALLOWANCE = 256 << 10,
    // A class library that falls back on its spare exception nests three or four deep.
    RGC_MOST_NESTED_FAILURES = 8,
};

// Stacks grow downwards. A mark of zero is no mark.
static inline bool rgc_abi_is_deeper(uintptr_t position, uintptr_t mark)
{
    return position < mark;
}

// Also forgets a failure whose throw is over.
static inline bool rgc_abi_is_throwing(rgc_thread *thread, uintptr_t position, size_t size)
{
    rgc_abi_state *state = &thread->abi;
    if (state->failed_at == 0) {
        return false;
    }
    if (!rgc_abi_is_deeper(position, state->starved_at)) {
        state->starved_at = 0;
        state->starved_failures = 0;
    }
    uint64_t used = rgc_thread_allocated_bytes(thread) - state->allocated_at_failure;
    if (rgc_abi_is_deeper(position, state->failed_at) && used + size <= RGC_THROW_ALLOWANCE) {
        return true;
    }
    // Where a helper returns null, the method that called it makes the exception, no deeper than
    // the failure was. So the first allocation after a failure only moves the mark.
    state->failed_at = used == 0 ? position : 0;
    return false;
}

static inline bool rgc_abi_has_reserve(rgc_thread *thread)
{
    rgc_statistics statistics;
    rgc_get_statistics(thread, &statistics);
    return statistics.reserve_bytes != 0;
}

// Other threads, or this one's handlers, may have let go since the last collection.
static inline bool rgc_abi_is_still_starved(rgc_thread *thread)
{
    if (thread->abi.starved_failures == 0 || rgc_abi_has_reserve(thread)) {
        return false;
    }
    rgc_collect(thread, RGC_THOROUGH);
    return !rgc_abi_has_reserve(thread);
}

static inline void rgc_abi_note_starvation(rgc_thread *thread, uintptr_t position)
{
    thread->abi.starved_at = position;
    if (++thread->abi.starved_failures > RGC_MOST_NESTED_FAILURES) {
        rgc_host_panic(rgc_get_config(thread->heap)->host,
                       "out of memory, and so is the code that throws the exception for it",
                       (const void *)position);
    }
}

// rgc_allocate, for an allocation whose failure becomes an exception. Waits.
static inline void *rgc_abi_allocate(rgc_thread *thread, rgc_type type, uint32_t length,
                                     size_t size, uint32_t flags)
{
    uintptr_t position = (uintptr_t)__builtin_frame_address(0);
    if (!rgc_abi_is_throwing(thread, position, size)) {
        void *object = rgc_allocate(thread, type, length, size, flags);
        if (object == NULL) {
            thread->abi.failed_at = position;
            thread->abi.allocated_at_failure = rgc_thread_allocated_bytes(thread);
        }
        return object;
    }
    void *object = NULL;
    if (!rgc_abi_is_still_starved(thread)) {
        object = rgc_allocate(thread, type, length, size, flags | RGC_USE_RESERVE);
    }
    if (object == NULL) {
        rgc_abi_note_starvation(thread, position);
    }
    return object;
}

// The same in place of rgc_new_array.
static inline void *rgc_abi_allocate_array(rgc_thread *thread, rgc_type type, uint32_t length,
                                           uint32_t flags)
{
    return rgc_abi_allocate(thread, type, length, rgc_size_of(type, length),
                            flags | rgc_type_flags(type, thread->references_flag));
}

#endif
