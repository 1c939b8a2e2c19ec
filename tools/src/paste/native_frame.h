// Frames as debuggers, profilers and crash reporters print them.
#ifndef TOOL_NATIVE_FRAME_H
#define TOOL_NATIVE_FRAME_H

#include "paste/pasted.h"
#include "paste/tokens.h"

typedef enum frame_reading {
    NO_FRAME,
    // A name and an offset, which is a frame among other frames, and otherwise an entry of a list.
    POSSIBLE_FRAME,
    CERTAIN_FRAME,
    // It has the marks of a frame, but its clues do not make one.
    UNCLEAR_FRAME,
} frame_reading;

// The next "#3 " or "#3:" in a line, or null. A thread's number is none.
const char *find_frame_number(const char *line, const char *from);

// Fills in the clues that the tokens of one frame give. `path` is the program's.
frame_reading read_native_frame(const token_list *tokens, const char *path, pasted_frame *frame);

#endif
