// Frames of a .NET stack trace, wherever they stand in a line:
//
//     at Namespace.Type.Method[T](Arguments) + 0x25
//     at MODULE!<BaseAddress>+0x1234
#ifndef TOOL_DOTNET_FRAME_H
#define TOOL_DOTNET_FRAME_H

#include "paste/pasted.h"

// Fills in the first frame of the text, and returns what follows it; or null if there is none.
// A frame that shows a file and line in place of its offset has no place.
const char *read_dotnet_frame(const char *text, pasted_frame *frame);

#endif
