// How much of the machine's memory is in use, by this process and by others.
#ifndef RIGEL_GC_NATIVEAOT_MEMORY_LOAD_H
#define RIGEL_GC_NATIVEAOT_MEMORY_LOAD_H

#include <stdint.h>

// Asks the system.
uint32_t aot_memory_load_percent(void);

// As a collection starts: has the heap plan for no more memory than the system can still give.
void aot_adapt_to_memory_load(uint64_t now_nanoseconds);

// In bytes, as that function last found it.
uint64_t aot_sampled_memory_load(void);

#endif
