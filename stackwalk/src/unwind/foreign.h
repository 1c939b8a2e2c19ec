// Frame rules from the tables of Windows and macOS. STACKWALK_ONLY_DWARF leaves this module out,
// and with it windows_*.c and compact.c, which nothing else calls.
#ifndef STACKWALK_UNWIND_FOREIGN_H
#define STACKWALK_UNWIND_FOREIGN_H

#include "../../../base/errors.h"

#include <rigel/stackwalk_rule.h>

#ifndef STACKWALK_ONLY_DWARF

// At an instruction, `pc` is not in an epilog: no table describes those.
__attribute__((visibility("hidden"))) gcinfo_error
stackwalk_foreign_rule(const stackwalk_image *image, const gcinfo_function *function, uint64_t pc,
                       bool is_interrupted, stackwalk_rule *rule);

#else

static inline gcinfo_error stackwalk_foreign_rule(const stackwalk_image *image,
                                                  const gcinfo_function *function, uint64_t pc,
                                                  bool is_interrupted, stackwalk_rule *rule)
{
    (void)image, (void)function, (void)is_interrupted, (void)rule;
    return error_at(STACKWALK_UNSUPPORTED_UNWIND, pc);
}

#endif

#endif
