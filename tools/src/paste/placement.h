// Which of a backtrace's modules the program is, and where the process had it.
#ifndef TOOL_PLACEMENT_H
#define TOOL_PLACEMENT_H

#include "paste/fit.h"
#include "support/words.h"

// The backtrace's name for the program: that of its file, unless it has been renamed since.
const char *choose_module(fitter *state, const pasted_list *items);

static inline bool is_in_module(const pasted_frame *frame, const char *module)
{
    return !frame->module || is_same_module(frame->module, module);
}

// The address in the file that a frame's module offset means.
uint64_t address_of_module_offset(const program *app, const pasted_frame *frame);

// A run-time address less the address in the file, by the frames that are in `module`. It is zero
// if they do not tell. Where it has to be inferred, a warning says so.
uint64_t choose_slide(fitter *state, const pasted_list *items, const char *module);

#endif
