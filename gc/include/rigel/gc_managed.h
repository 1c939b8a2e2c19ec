// Runs C# that ILC compiled on a private core library, in a Linux process with no .NET runtime: the
// posix host, with gc/abi for the helpers and rigel-stackwalk for the stacks. Link the program with
// -Wl,--eh-frame-hdr,-z,nostart-stop-gc. A failed allocation ends the process with a message.
#ifndef RIGEL_GC_MANAGED_H
#define RIGEL_GC_MANAGED_H

#include <rigel/gc_posix.h>
#include <rigel/stackwalk.h>

#ifdef __cplusplus
extern "C" {
#endif

// Creates the heap, attaches this thread and starts the program's module. `config` may be null; its
// cards and dotnet_version are filled in. Returns null, or else a message that says what failed.
// Call it once.
const char *rgc_managed_start(const rgc_config *config);

// The function for rgc_posix_options.scan, whose argument is the thread's rgc_thread. Any other
// thread is attached with it when it first calls C#.
void rgc_managed_scan(void *thread, const rgc_posix_stack *stack, stackwalk_visitor visit,
                      void *context);

// The sums over all stack walks so far, with the latest reasons for a fallback and a failure.
// Read it while no collection can run.
stackwalk_result rgc_managed_walks(void);

#ifdef __cplusplus
}
#endif

#endif
