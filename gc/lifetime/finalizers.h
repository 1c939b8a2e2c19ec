// Finalizers. Each registration is an entry of a table, which is weak until its object dies. It is
// then queued, and strong until the object is handed out.
//
// A collection must not fail, so queueing takes no memory: it sets a bit in the entry's page, and a
// queue is a list of the pages that have such bits. Only collections add to a queue, and threads
// take from it in a critical region. So no collection comes between finding the ordinary queue
// empty and turning to the critical one.
#ifndef RIGEL_GC_FINALIZERS_H
#define RIGEL_GC_FINALIZERS_H

#include "table.h"

#pragma GCC visibility push(hidden)

typedef struct rgc_finalizer_queues {
    rgc_entry_page *first_pages[RGC_QUEUE_COUNT]; // ordinary, and then critical
    size_t length;                                // of both together
} rgc_finalizer_queues;

// Clears the object's suppression, and returns whether it was suppressed.
bool rgc_take_suppression(void *object);

// Takes the next entry, or returns null. It needs a critical region.
rgc_handle *rgc_dequeue_finalizer(rgc_finalizer_queues *queues);

// --- With the world stopped

void rgc_queue_finalizer(rgc_finalizer_queues *queues, rgc_handle *entry);
bool rgc_is_queued(const rgc_handle *entry);

#pragma GCC visibility pop

#endif
