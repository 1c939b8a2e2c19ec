// The text of .NET's strings.
#ifndef TOOL_UTF16_H
#define TOOL_UTF16_H

#include <rigel/gcinfo_base.h>

// As UTF-8 that lives until the program ends. A lone surrogate or a zero becomes a byte that is no
// UTF-8, and so is escaped when it is printed.
const char *keep_utf16(gcinfo_bytes text);

#endif
