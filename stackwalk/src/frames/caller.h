// Applies a frame rule in two parts, so that a frame's roots can be reported in between.
#ifndef STACKWALK_FRAMES_CALLER_H
#define STACKWALK_FRAMES_CALLER_H

#include "state.h"

#pragma GCC visibility push(hidden)

typedef struct frame_exit {
    uint64_t cfa;
    uint64_t base;  // the value of the rule's base register, if it has one
    uint32_t saved; // of the rule's saved registers, those that are still on the stack
    uint64_t return_address;
    uint8_t *return_place; // null if no frame is older
} frame_exit;

gcinfo_error stackwalk_find_exit(const stackwalk_walk *walk, const stackwalk_rule *rule,
                                 frame_exit *exit);
void stackwalk_move_to_caller(stackwalk_walk *walk, const stackwalk_rule *rule,
                              const frame_exit *exit);

#pragma GCC visibility pop

#endif
