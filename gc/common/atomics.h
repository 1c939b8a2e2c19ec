// Access to words that threads share without the lock. Without RGC_THREADS it is plain access.
#ifndef RIGEL_GC_ATOMICS_H
#define RIGEL_GC_ATOMICS_H

#include "../../base/compiler.h"

#include <rigel/gc_config.h>

#include <stdbool.h>

// RGC_LOAD and RGC_STORE order nothing. A thread that loads with RGC_ACQUIRE what another stored
// with RGC_PUBLISH sees all that the other wrote before. The rest order in both directions, as far
// as the same word is concerned, and the RGC_FETCH ones give what the word held before.
//
// RGC_REPLACE stores `value` if the word holds `*expected`. If not, it updates `*expected`.
#if RGC_THREADS

#define RGC_LOAD(place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define RGC_STORE(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#define RGC_ACQUIRE(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define RGC_PUBLISH(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define RGC_ADD(place, amount) __atomic_add_fetch(place, amount, __ATOMIC_ACQ_REL)
#define RGC_FETCH_OR(place, bits) __atomic_fetch_or(place, bits, __ATOMIC_ACQ_REL)
#define RGC_FETCH_AND(place, bits) __atomic_fetch_and(place, bits, __ATOMIC_ACQ_REL)
#define RGC_REPLACE(place, expected, value) \
    __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)

#else

#define RGC_LOAD(place) (*(place))
#define RGC_STORE(place, value) ((void)(*(place) = (value)))
#define RGC_ACQUIRE RGC_LOAD
#define RGC_PUBLISH RGC_STORE
#define RGC_ADD(place, amount) (*(place) += (amount))
#define RGC_FETCH_AND_STORE(place, expression) \
    __extension__({                            \
        __typeof__(*(place)) *word_ = (place); \
        __typeof__(*(place)) before_ = *word_; \
        *word_ = (expression);                 \
        before_;                               \
    })
#define RGC_FETCH_OR(place, bits) RGC_FETCH_AND_STORE(place, before_ | (bits))
#define RGC_FETCH_AND(place, bits) RGC_FETCH_AND_STORE(place, before_ &(bits))
#define RGC_REPLACE(place, expected, value) \
    (*(place) == *(expected) ? (*(place) = (value), true) : (*(expected) = *(place), false))

#endif

#endif
