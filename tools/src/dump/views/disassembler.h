// The text of instructions, from Capstone.
#ifndef TOOL_DISASSEMBLER_H
#define TOOL_DISASSEMBLER_H

#include <rigel/gcinfo_base.h>

typedef struct disassembler disassembler;

disassembler *disassembler_open(gcinfo_cpu cpu);
void disassembler_close(disassembler *decoder);

// The instruction that is exactly these bytes, or else the bytes as data. Valid until the next
// call. Most instructions recur, so text is remembered unless it is relative to the address.
const char *disassemble(disassembler *decoder, gcinfo_bytes code, bool is_relative);

#endif
