// The class library's WeakReference has a finalizer that does nothing, and counts on the runtime to
// free its handle during the collection that finds it dead.
#ifndef RIGEL_GC_DOTNET_WEAK_REFERENCES_H
#define RIGEL_GC_DOTNET_WEAK_REFERENCES_H

#include <rigel/gc_abi.h>

// For rgc_config.finalize_eagerly. Returns whether the object was one.
RGC_ABI_HIDDEN bool rgc_dotnet_finalize_weak_reference(void *object);

#endif
