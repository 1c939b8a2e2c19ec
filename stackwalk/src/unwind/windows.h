// Frame rules from Windows unwind records.
#ifndef STACKWALK_UNWIND_WINDOWS_H
#define STACKWALK_UNWIND_WINDOWS_H

#include <rigel/stackwalk_rule.h>

#pragma GCC visibility push(hidden)

// These two hold in prologs as well.
gcinfo_error stackwalk_windows_x64_rule(const gcinfo_image *image, const gcinfo_function *function,
                                        uint64_t pc, stackwalk_rule *rule);
gcinfo_error stackwalk_windows_arm64_rule(const gcinfo_image *image,
                                          const gcinfo_function *function, uint64_t pc,
                                          stackwalk_rule *rule);

void stackwalk_packed_arm64_rule(gcinfo_target target, uint32_t word, stackwalk_rule *rule);

#pragma GCC visibility pop

#endif
