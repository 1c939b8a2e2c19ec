#include "handle_interface.h"

#include "../../dotnet/system/heap.h"
#include "failure.h"

#include <rigel/gc_lifetime.h>

enum {
    MANAGER_FUNCTION_COUNT = 18,
    STORE_FUNCTION_COUNT = 8,
};

// The runtime also calls these two directly.
void *aot_get_secondary(rgc_handle *handle)
    SYMBOL("_Z27GetDependentHandleSecondaryP14OBJECTHANDLE__");
void aot_set_secondary(rgc_handle *handle, void *secondary)
    SYMBOL("_Z27SetDependentHandleSecondaryP14OBJECTHANDLE__P6Object");

void *aot_get_secondary(rgc_handle *handle)
{
    return rgc_handle_get_secondary(handle);
}

void aot_set_secondary(rgc_handle *handle, void *secondary)
{
    rgc_handle_set_secondary(rgc_dotnet_heap, handle, secondary);
}

static rgc_handle *create(void *self, void *target, int kind)
{
    (void)self;
    if ((unsigned)kind > RGC_HANDLE_PINNED && kind != RGC_HANDLE_COUNTED) {
        aot_fail("the runtime asked for a handle of kind %d, which this collector lacks", kind);
    }
    return rgc_handle_new(rgc_dotnet_heap, (rgc_handle_kind)kind, target, NULL);
}

static rgc_handle *create_dependent(void *self, void *target, void *secondary)
{
    (void)self;
    return rgc_handle_new(rgc_dotnet_heap, RGC_HANDLE_DEPENDENT, target, secondary);
}

static void destroy(void *self, rgc_handle *handle)
{
    (void)self;
    rgc_handle_free(rgc_dotnet_heap, handle);
}

static void set_target(void *self, rgc_handle *handle, void *target)
{
    (void)self;
    rgc_handle_set(rgc_dotnet_heap, handle, target);
}

static void *exchange_target(void *self, rgc_handle *handle, void *target, void *expected)
{
    (void)self;
    return rgc_handle_compare_exchange(rgc_dotnet_heap, handle, target, expected);
}

static bool set_target_if_null(void *self, rgc_handle *handle, void *target)
{
    return exchange_target(self, handle, target, NULL) == NULL;
}

static void set_secondary(void *self, rgc_handle *handle, void *secondary)
{
    (void)self;
    aot_set_secondary(handle, secondary);
}

static void *get_secondary(void *self, rgc_handle *handle)
{
    (void)self;
    return aot_get_secondary(handle);
}

static int get_kind(void *self, rgc_handle *handle)
{
    (void)self;
    return (int)rgc_handle_get_kind(handle);
}

static bool is_ready(void)
{
    return rgc_dotnet_heap != NULL;
}

static virtual_function store_functions[STORE_FUNCTION_COUNT] = {
    [2] = VIRTUAL(create),           // CreateHandleOfType
    [5] = VIRTUAL(create_dependent), // CreateDependentHandle
};

static virtual_object *global_store(void)
{
    static virtual_object store = {store_functions};
    return &store;
}

static virtual_function manager_functions[MANAGER_FUNCTION_COUNT] = {
    [0] = VIRTUAL(is_ready),            // Initialize
    [2] = VIRTUAL(global_store),        // GetGlobalHandleStore
    [5] = VIRTUAL(create),              // CreateGlobalHandleOfType
    [7] = VIRTUAL(destroy),             // DestroyHandleOfType
    [8] = VIRTUAL(destroy),             // DestroyHandleOfUnknownType
    [11] = VIRTUAL(set_target),         // StoreObjectInHandle
    [12] = VIRTUAL(set_target_if_null), // StoreObjectInHandleIfNull
    [13] = VIRTUAL(set_secondary),      // SetDependentHandleSecondary
    [14] = VIRTUAL(get_secondary),      // GetDependentHandleSecondary
    [15] = VIRTUAL(exchange_target),    // InterlockedCompareExchangeObjectInHandle
    [16] = VIRTUAL(get_kind),           // HandleFetchType
};

virtual_object *aot_handle_interface(void)
{
    static virtual_object manager = {manager_functions};
    aot_refuse_missing(store_functions, STORE_FUNCTION_COUNT);
    aot_refuse_missing(manager_functions, MANAGER_FUNCTION_COUNT);
    return &manager;
}
