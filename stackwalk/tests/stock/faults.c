// The native part of the generated faults: a way to collect before a fault's exception exists.
#include "kinds.h"
#include "proof.h"

enum {
    GET_RUNTIME_EXCEPTION = 0 // of the runtime's ClasslibFunctionId
};

void *real_find_function(void *address,
                         int id) __asm__("__real_RhpGetClasslibFunctionFromCodeAddress");
void *find_function(void *address, int id) __asm__("__wrap_RhpGetClasslibFunctionFromCodeAddress");

static void *our_maker;
static void *real_maker;

void *find_function(void *address, int id)
{
    void *function = real_find_function(address, id);
    if (id != GET_RUNTIME_EXCEPTION || !our_maker) {
        return function;
    }
    real_maker = function;
    return our_maker;
}

void faults_start(void *maker)
{
    our_maker = maker;
}

void *faults_real_maker(void)
{
    return real_maker;
}

int faults_finish(void)
{
    kind_set promised = KIND(KIND_ROOT_MOVED) | KIND(KIND_FAULTED_FRAME) | KIND(KIND_RETHROW) |
                        KIND(KIND_FAULT_IN_HELPER) | KIND(KIND_FAULT_IN_HANDLER) |
                        KIND(KIND_FAULT_OF_UNKNOWN_KIND) | KIND(KIND_CALLBACK_CATCH);
    uint32_t version = process.methods.target.version;
    // From .NET 9, GCInfo describes the first instruction of a struct copy, which is what faults.
    promised |= version == GCINFO_NET8 ? KIND(KIND_FAULT_OFFSET) | KIND(KIND_FAULT_UNRECORDED) : 0;
    return report_kinds(promised, 0);
}
