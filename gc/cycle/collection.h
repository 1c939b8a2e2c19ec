// One collection. The caller has the lock.
#ifndef RIGEL_GC_COLLECTION_H
#define RIGEL_GC_COLLECTION_H

#include "heap.h"

#pragma GCC visibility push(hidden)

// `kind` is a minimum. Returns the kind that it was. The bump heap has no such function.
rgc_collection_kind rgc_run_collection(rgc_thread *thread, rgc_collection_kind kind,
                                       rgc_reason reason);

#pragma GCC visibility pop

#endif
