// Return-address hijacking: stops a running thread at a place where GCInfo is exact.
//
// The host interrupts the thread. If stackwalk_is_safe_stop says no, it calls stackwalk_hijack and
// lets the thread run. When the interrupted method returns, it lands in a trampoline
// (stackwalk_entry.h), whose handler calls stackwalk_hijack_arrived and parks the thread. A thread
// that neither returns nor can be hijacked is interrupted again, or scanned where it is.
#ifndef RIGEL_STACKWALK_HIJACK_H
#define RIGEL_STACKWALK_HIJACK_H

#include <rigel/stackwalk.h>

#ifdef __cplusplus
extern "C" {
#endif

// One for each thread, zeroed at first. Only the thread itself may use it while the thread runs.
typedef struct stackwalk_hijack_state {
    uint64_t *place; // of the redirected return address, or null
    uint64_t return_address;
    uint64_t trampoline;
    uint8_t return_kind;
} stackwalk_hijack_state;

// Whether a thread interrupted at `pc` can have its top frame scanned precisely.
bool stackwalk_is_safe_stop(const stackwalk_walker *walker, uint64_t pc);

// Undoes any earlier hijack, then makes the stopped thread's top frame return to `trampoline`.
// Returns STACKWALK_CANNOT_HIJACK in native code, unsafe stubs, funclets and reverse P/Invoke
// methods, and on arm64 where the method has tail calls or its return address is signed or not on
// the stack. Nothing is redirected after any error.
gcinfo_error stackwalk_hijack(stackwalk_hijack_state *state, stackwalk_walker *walker,
                              const stackwalk_stack *stack, const stackwalk_context *context,
                              uint64_t trampoline);

// Puts the return address back, if it is still redirected. Call it before a throw, a backtrace, a
// scan and the thread's exit.
void stackwalk_unhijack(stackwalk_hijack_state *state);

// For the trampoline's handler: ends the hijack, sets `registers->pc` to where the thread resumes,
// and returns the context to scan it by. That scan reports the returned references too.
stackwalk_context stackwalk_hijack_arrived(stackwalk_hijack_state *state,
                                           stackwalk_registers *registers);

#ifdef __cplusplus
}
#endif

#endif
