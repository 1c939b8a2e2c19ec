// Whether a frame of a backtrace can be at an address of this program.
#ifndef TOOL_FIT_H
#define TOOL_FIT_H

#include "paste/pasted.h"
#include "program/answer.h"

// Starts zeroed, but for the program in `answers`.
typedef struct fitter {
    answerer answers;
    address_map listed_methods;
    address_map return_addresses; // of the listed methods
    address_list candidates;
} fitter;

bool is_return_address(fitter *state, uint64_t address);

// The address that a frame which waits in a call returns to, or zero if no call is at `address`.
// Some unwinders show an address inside the call, so that it has the call's line of source.
uint64_t return_address_near(fitter *state, const pasted_frame *frame, uint64_t address);

// Whether the program has this name for the code that a frame is in, or cannot tell.
bool agrees_with_name(fitter *state, const char *name, uint64_t code_address);

// Keeps those of the candidates that have the parameters of a .NET frame, if any has.
void keep_same_parameters(fitter *state, const char *signature);

void fitter_free(fitter *state);

#endif
