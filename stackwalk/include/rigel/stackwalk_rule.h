// Frame rules: how to get from a function's frame to its caller's. Every unwind format yields one.
// The walker finds them by itself; this header is for tools.
//
// The formats are DWARF CFI, Windows unwind codes and Mach-O compact encodings. Defining
// STACKWALK_ONLY_DWARF compiles the last two out, for a build that opens only ELF images.
#ifndef RIGEL_STACKWALK_RULE_H
#define RIGEL_STACKWALK_RULE_H

#include <rigel/stackwalk.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    // On x64 a rule treats the return address as this register. On arm64 it is x30.
    STACKWALK_X64_RETURN_ADDRESS = 16,
};

enum {
    STACKWALK_RULE_CFA_IN_MEMORY = 1, // the CFA is loaded from `cfa_register` + `cfa_offset`
    STACKWALK_RULE_SIGNED_RETURN = 2, // the return address carries an arm64 authentication code
    STACKWALK_RULE_SIGNAL_FRAME = 4,  // the caller was interrupted
};

// The CFA (canonical frame address) is the caller's SP. Masks have a bit for each register. One
// that is in neither `saved` nor `lost` still holds the caller's value.
typedef struct stackwalk_rule {
    int32_t cfa_offset;
    uint8_t cfa_register;
    uint8_t flags;
    uint32_t saved; // stored at the CFA + offsets[register]
    uint32_t lost;  // cannot be recovered. A lost return address marks the top of the stack
    // Of `saved`, those whose offset counts from `base_register` instead, as in a realigned frame.
    uint32_t from_base;
    uint8_t base_register;
    int32_t offsets[STACKWALK_REGISTERS];
} stackwalk_rule;

// The rule at `pc` in `function`, which is one of the image's. `pc` is a return address or, with
// `is_interrupted`, any instruction, prologs and epilogs included.
gcinfo_error stackwalk_find_rule(const stackwalk_image *image, const gcinfo_function *function,
                                 uint64_t pc, bool is_interrupted, stackwalk_rule *rule);

#ifdef __cplusplus
}
#endif

#endif
