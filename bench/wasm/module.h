#ifndef RIGEL_BENCH_MODULE_H
#define RIGEL_BENCH_MODULE_H

#include <stdint.h>

// Runs that entry of `workloads` in a new heap, and returns its checksum.
uint64_t run_workload(uint32_t number);

#endif
