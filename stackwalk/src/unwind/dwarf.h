// Frame rules from DWARF call frame information (CFI).
#ifndef STACKWALK_UNWIND_DWARF_H
#define STACKWALK_UNWIND_DWARF_H

#include <rigel/stackwalk_rule.h>

#pragma GCC visibility push(hidden)

// The row of the function's FDE that holds at `pc`. Sets `*in_first_row` if no later row does.
gcinfo_error stackwalk_dwarf_rule(const gcinfo_image *image, const gcinfo_function *function,
                                  uint64_t pc, stackwalk_rule *rule, bool *in_first_row);

#pragma GCC visibility pop

#endif
