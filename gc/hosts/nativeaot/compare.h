// RIGEL_GC_VERIFY: each stack's roots, by our walker and by the stock one.
#ifndef RIGEL_GC_NATIVEAOT_COMPARE_H
#define RIGEL_GC_NATIVEAOT_COMPARE_H

#include "runtime.h"

#include <rigel/stackwalk.h>

typedef void (*stock_scanner)(void *thread, stock_visitor visit, scan_context *context);

// Ends the process unless a walk that has just begun and the stock walk find the same roots.
void aot_compare_with_stock(const stackwalk_walk *start, stock_scanner scan_stock);

#endif
