// Finds the frames in a crash report or a log, and which thread's stack each is in.
#ifndef TOOL_BACKTRACE_H
#define TOOL_BACKTRACE_H

#include "paste/native_frame.h"

// Starts zeroed, but for the first two fields.
typedef struct backtrace_reader {
    pasted_list *list;
    const char *path; // the program's
    bool has_certain_frame;
    VECTOR(pasted) complaints; // of lines that were not understood: `name` is the message

    // Private.
    token_list tokens;
    uint32_t line;
    uint32_t stack;
    bool is_in_stack; // no other line has come since the last frame
    bool has_thread;
    int64_t thread;
    const pasted_frame *previous;
    bool follows_signal;
    const char *faulting_module;
} backtrace_reader;

// Adds the frames of one line to the list. The line may be cut up.
void read_backtrace_line(backtrace_reader *reader, char *text, uint32_t line);
void backtrace_reader_free(backtrace_reader *reader);

#endif
