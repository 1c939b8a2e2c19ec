// What a scan met. A run fails unless every kind that it promises has occurred.
#ifndef RIGEL_KINDS_H
#define RIGEL_KINDS_H

#include "root_list.h"

#define KIND_LIST(X)                                                              \
    X(KIND_SCAN, "thread scans")                                                  \
    X(KIND_ROOT_MOVED, "a root's object was moved")                               \
    X(KIND_COLLECTING, "the collecting thread")                                   \
    X(KIND_AT_CALL, "another thread, at a call")                                  \
    X(KIND_NO_FRAMES, "no managed frames")                                        \
    X(KIND_DEEP, "100,000 frames")                                                \
    X(KIND_INTERRUPTED, "interrupted")                                            \
    X(KIND_INTERRUPTED_HANDLER, "interrupted in a handler")                       \
    X(KIND_RETURNED_REFERENCE, "hijacked, returning a reference")                 \
    X(KIND_RETURNED_TWO, "hijacked, returning two references")                    \
    X(KIND_DISPATCH, "cold interface call")                                       \
    X(KIND_RETURNED_TO_DISPATCH, "hijacked, returning to the dispatch stub")      \
    X(KIND_CATCH, "catch")                                                        \
    X(KIND_FILTER, "filter")                                                      \
    X(KIND_FINALLY, "finally")                                                    \
    X(KIND_DIRECT_FINALLY, "finally, called directly")                            \
    X(KIND_NESTED, "nested exceptions")                                           \
    X(KIND_RETHROW, "rethrow")                                                    \
    X(KIND_THROW_IN_FILTER, "throw inside a filter")                              \
    X(KIND_FAULT, "hardware fault")                                               \
    X(KIND_FAULTED_FRAME, "a live frame that has faulted")                        \
    X(KIND_FAULT_IN_HELPER, "a live frame whose helper has faulted")              \
    X(KIND_CALLBACK, "callback above managed frames")                             \
    X(KIND_CALLBACK_CATCH, "catch of such a callback")                            \
    X(KIND_CALLBACK_FINALLY, "finally of such a callback")                        \
    X(KIND_REGISTRATION, "GC frame registration")                                 \
    X(KIND_FAULT_UNTRACKED, "stock defect fault-untracked")                       \
    X(KIND_STOCK_JUNK, "the same, with junk in the slot")                         \
    X(KIND_HIJACK_IN_DISPATCH, "stock defect hijack-in-dispatch")                 \
    X(KIND_FAULT_OFFSET, "stock defect fault-offset")                             \
    X(KIND_FAULT_UNRECORDED, "a fault among handlers, where GCInfo says nothing") \
    X(KIND_FAULT_OF_UNKNOWN_KIND, "a fault whose exception is being made")        \
    X(KIND_FAULT_IN_HANDLER, "a fault in a handler")                              \
    X(KIND_STILL_HIJACKED, "a frame that the stock runtime has hijacked")         \
    X(KIND_UNSAFE_STOP, "scanned at an unsafe instruction")                       \
    X(KIND_TIMED_HIJACK, "hijacked from a signal")                                \
    X(KIND_UNDONE_BY_THROW, "throw through a hijacked frame")                     \
    X(KIND_UNDONE_BY_SCAN, "collection under a hijacked frame")

#define KIND_NAME(name, description) name,
typedef enum scan_kind {
    KIND_LIST(KIND_NAME) KIND_COUNT
} scan_kind;

typedef uint64_t kind_set;

#define KIND(kind) ((kind_set)1 << (kind))

// The kinds that the frames of a walk which has just begun show. `ours` holds its roots.
kind_set classify_walk(stackwalk_walk walk, const root_list *ours);

void count_kinds(kind_set kinds);

// Whether to go on: some of the kinds are missing or scans are too few, and there is time left.
bool needs_more_scans(kind_set promised, uint64_t least_scans);

// Prints the counts, and returns an exit status that says whether the same needs were met.
int report_kinds(kind_set promised, uint64_t least_scans);

#endif
