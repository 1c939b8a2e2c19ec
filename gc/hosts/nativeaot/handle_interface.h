// IGCHandleManager and its one IGCHandleStore.
#ifndef RIGEL_GC_NATIVEAOT_HANDLE_INTERFACE_H
#define RIGEL_GC_NATIVEAOT_HANDLE_INTERFACE_H

#include "runtime.h"

virtual_object *aot_handle_interface(void);

#endif
