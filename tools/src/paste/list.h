// Lists of addresses: ADDRESS, NAME, NAME+OFFSET, <NAME+OFFSET> and ADDRESS+OFFSET.
#ifndef TOOL_LIST_H
#define TOOL_LIST_H

#include "paste/pasted.h"

// Adds a line's entries, and cuts the line up. Anything else in it is wrong usage.
void read_list_line(char *text, uint32_t line, pasted_list *list);

#endif
