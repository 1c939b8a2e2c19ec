// What the user hands over in place of a file. Bad input ends the program with a message.
#ifndef TOOL_INPUT_H
#define TOOL_INPUT_H

#include <rigel/gcinfo_base.h>

// All of it, less a byte order mark. The text lives until the program ends.
char *read_standard_input(void);

// Takes bytes in hexadecimal, run together or apart, with or without 0x; "-" is standard input.
gcinfo_bytes read_hex_bytes(char *text);

#endif
