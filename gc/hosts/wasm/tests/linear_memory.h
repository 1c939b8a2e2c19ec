#ifndef RIGEL_WASM_LINEAR_MEMORY_H
#define RIGEL_WASM_LINEAR_MEMORY_H

#include <testing.h>

void add_linear_memory_tests(Suite *suite);

#endif
