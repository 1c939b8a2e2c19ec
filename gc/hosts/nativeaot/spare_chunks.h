// While a heap grows, a tenth of the program's time or more goes to the kernel's clearing of new
// pages. With a processor to spare, a thread has that done for the next few chunks in advance.
#ifndef RIGEL_GC_NATIVEAOT_SPARE_CHUNKS_H
#define RIGEL_GC_NATIVEAOT_SPARE_CHUNKS_H

#include <stddef.h>

// For rgc_config.acquire_dense_pages.
void *aot_acquire_dense_pages(void *host, size_t size, size_t alignment);

#endif
