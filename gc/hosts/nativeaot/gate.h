// Where the threads that the runtime has stopped wait for a collection to end. Each function is one
// of IGCHeap's.
#ifndef RIGEL_GC_NATIVEAOT_GATE_H
#define RIGEL_GC_NATIVEAOT_GATE_H

#include <stdint.h>

void aot_close_gate(void *self);
void aot_open_gate(void *self);
uint32_t aot_wait_at_gate(void *self);

#endif
