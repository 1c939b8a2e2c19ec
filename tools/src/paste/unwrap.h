// Takes off what logs and terminals wrap round a backtrace.
#ifndef TOOL_UNWRAP_H
#define TOOL_UNWRAP_H

// Rewrites one line in place, without colour codes, with plain spaces, and with the escapes in its
// JSON strings undone. Where those stood for line ends, the result has '\n'.
void unwrap_line(char *line);

#endif
