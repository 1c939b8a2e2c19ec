// Roots. The runtime goes through its threads and reports their statics; the link sends each of its
// calls of Thread::GcScanRoots to us, and our walker takes the stack.
#ifndef RIGEL_GC_NATIVEAOT_ROOTS_H
#define RIGEL_GC_NATIVEAOT_ROOTS_H

#include <rigel/stackwalk.h>

// Opens rgc_dotnet_program, or ends the process if it or its runtime is not one that we know.
void aot_start_roots(void);

// The sums of the last collection's walks.
extern stackwalk_result aot_walks;

#endif
