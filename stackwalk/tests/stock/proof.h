// What the C# program calls, and what its C files share.
#ifndef RIGEL_PROOF_H
#define RIGEL_PROOF_H

#include "process.h"

#include <rigel/stackwalk_hijack.h>

// From here on, the stock collector gets its stack roots from our walker alone.
void proof_start(int compares_with_stock);
int proof_wants_more(void);
int proof_finish(void);
void proof_call_back(void (*callback)(int), int depth);
// Fills the stack below the caller with JUNK.
void proof_leave_junk(void);
void proof_hijack_next_resolver(void);

// The runtime makes a fault's exception with `maker` from here on, which calls the function that
// faults_real_maker returns.
void faults_start(void *maker);
void *faults_real_maker(void);
int faults_finish(void);

// Sends the calling thread signals, which stop it while the flag that is returned is set.
volatile int *own_hijack_start(void);
int own_hijack_wants_more(void);
int own_hijack_finish(void);
// For the collecting thread, before and after each collection.
void own_hijack_await_parking(void);
void own_hijack_release(void);

extern stackwalk_walker proof_walker;

// Hijacks the current thread's frame that `caller` describes, or ends the process.
void hijack_caller_with(stackwalk_hijack_state *state, stackwalk_registers *caller,
                        void (*trampoline)(void));

// Undoes our hijack of the thread. Returns its context if it was we that stopped it, or else null.
const stackwalk_context *own_hijack_prepare_scan(const void *thread);

#endif
