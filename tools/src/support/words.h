// Numbers and file names, as debuggers and people spell them.
#ifndef TOOL_WORDS_H
#define TOOL_WORDS_H

#include <stdbool.h>
#include <stdint.h>

// Takes 0x1F, 1f, 1Fh, a disassembler's "1f:" and WinDbg's 00007ff6`12345678.
bool parse_address(const char *text, uint64_t *address);

// The same, but digits alone are decimal, as in debuggers.
bool parse_offset(const char *text, uint64_t *offset);

// Whether a report's name for a module is that of a file. Folders and letter case do not count.
// WinDbg also drops the extension, and has '_' for all that is no letter or digit.
bool is_same_module(const char *module, const char *path);

#endif
