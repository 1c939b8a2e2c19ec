// Finalization: what the class library's finalizer thread calls, and what becomes of dead objects
// while there is none.
#ifndef RIGEL_GC_KERNEL_FINALIZERS_H
#define RIGEL_GC_KERNEL_FINALIZERS_H

#include <rigel/gc_kernel.h>

// Puts the host's rules after any `finalize_eagerly` of the kernel's.
RGC_ABI_HIDDEN void rgc_kernel_configure_finalizers(rgc_config *config);

#endif
