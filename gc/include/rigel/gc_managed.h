// Runs C# that ILC compiled on a private core library, in a Linux process with no .NET runtime: the
// posix host, with gc/abi for the helpers and rigel-stackwalk for the stacks. Link the program with
// -Wl,--eh-frame-hdr,-z,nostart-stop-gc. A failed allocation ends the process with a message,
// unless the program defines rgc_host_allocation_failed (rigel/gc_abi.h) to throw.
#ifndef RIGEL_GC_MANAGED_H
#define RIGEL_GC_MANAGED_H

#include <rigel/gc_posix.h>
#include <rigel/stackwalk.h>

#ifdef __cplusplus
extern "C" {
#endif

// Creates the heap, attaches this thread and starts the program's module. `config` may be null; its
// cards and dotnet_version are filled in, and its reserve is by default as in a kernel. Returns
// null, or else a message that says what failed. Call it once.
const char *rgc_managed_start(const rgc_config *config);

// How the calling thread is attached when it first calls C#, unless it already is. Its native
// frames are not scanned, so native code holds objects by handles.
rgc_posix_options rgc_managed_options(void);

// The sums over all stack walks so far, with the latest reasons for a fallback and a failure.
// Read it while no collection can run.
stackwalk_result rgc_managed_walks(void);

#ifdef __cplusplus
}
#endif

#endif
