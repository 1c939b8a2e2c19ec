// Write barriers. Every address has a card, so none needs a range check. The card is written
// without testing it first: threads allocate in different blocks, whose cards are different cache
// lines. The stored reference stays in its register until the card is dirty.
#include "assembly.h"

__attribute__((used, aligned(64))) uint8_t rgc_abi_cards[RGC_GENERATIONS ? RGC_CARD_COUNT : 1];

// clang-format off
#if defined(__x86_64__)

#if RGC_GENERATIONS
__attribute__((used)) RGC_ABI_HIDDEN uint8_t *const rgc_abi_cards_address = rgc_abi_cards;

// `place` and `low` are the 64- and 32-bit names of a register, which is overwritten.
#define DIRTY_CARD(place, low)                                                                     \
    "shr $" RGC_TEXT(RGC_CARD_SHIFT) ", " place "\n"                                               \
    "and $" RGC_TEXT(RGC_CARD_COUNT) " - 1, " low "\n"                                             \
    "add rgc_abi_cards_address(%rip), " place "\n"                                                 \
    "movb $1, (" place ")\n"
#else
#define DIRTY_CARD(place, low) ""
#endif

// Stores rsi at rdi. Changes rdi.
#define ASSIGN(name) RGC_ASM_FUNCTION(name,                                                        \
    RGC_ASM_LABEL(name "ESI")                                                                      \
    RGC_ASM_LABEL(name "AVLocation")                                                               \
    "mov %rsi, (%rdi)\n"                                                                           \
    DIRTY_CARD("%rdi", "%edi")                                                                     \
    "ret\n")

RGC_ASM_CODE("rgc_abi_barriers",
    ASSIGN("RhpAssignRef")
    ASSIGN("RhpCheckedAssignRef")

    // Copies a reference from rsi to rdi and advances both. Changes rax and rcx.
    RGC_ASM_FUNCTION("RhpByRefAssignRef",
        RGC_ASM_LABEL("RhpByRefAssignRefAVLocation1")
        "mov (%rsi), %rcx\n"
        RGC_ASM_LABEL("RhpByRefAssignRefAVLocation2")
        "mov %rcx, (%rdi)\n"
        "mov %rdi, %rax\n"
        DIRTY_CARD("%rax", "%eax")
        "add $8, %rdi\n"
        "add $8, %rsi\n"
        "ret\n")

    // object (object *place, object value, object expected)
    RGC_ASM_FUNCTION("RhpCheckedLockCmpXchg",
        "mov %rdx, %rax\n"
        RGC_ASM_LABEL("RhpCheckedLockCmpXchgAVLocation")
        "lock cmpxchg %rsi, (%rdi)\n"
        DIRTY_CARD("%rdi", "%edi")
        "ret\n")

    // object (object *place, object value)
    RGC_ASM_FUNCTION("RhpCheckedXchg",
        "mov %rsi, %rax\n"
        RGC_ASM_LABEL("RhpCheckedXchgAVLocation")
        "xchg %rax, (%rdi)\n"
        DIRTY_CARD("%rdi", "%edi")
        "ret\n"));

#elif defined(__aarch64__)

#if RGC_GENERATIONS
// Changes x12 and x17.
#define DIRTY_CARD(place)                                                                          \
    "ubfx x12, " place ", " RGC_TEXT(RGC_CARD_SHIFT) ", " RGC_TEXT(RGC_CARD_BITS) "\n"             \
    "adrp x17, rgc_abi_cards\n"                                                                    \
    "add x12, x12, x17\n"                                                                          \
    "add x12, x12, :lo12:rgc_abi_cards\n"                                                          \
    "mov w17, 1\n"                                                                                 \
    "strb w17, [x12]\n"
#else
#define DIRTY_CARD(place) ""
#endif

RGC_ASM_CODE("rgc_abi_barriers",
    // Both store x15 at x14.
    RGC_ASM_FUNCTION("RhpAssignRefArm64",
        RGC_ASM_LABEL("RhpCheckedAssignRefArm64")
        RGC_ASM_LABEL("RhpAssignRefAVLocation")
        "stlr x15, [x14]\n"
        DIRTY_CARD("x14")
        "ret\n")

    // Copies a reference from x13 to x14 and advances both. Changes x15. The runtime has no label
    // for a fault in this store; it expects one at the checked barrier's.
    RGC_ASM_FUNCTION("RhpByRefAssignRefArm64",
        RGC_ASM_LABEL("RhpByRefAssignRefAVLocation1")
        "ldr x15, [x13], 8\n"
        RGC_ASM_LABEL("RhpCheckedAssignRefAVLocation")
        "stlr x15, [x14]\n"
        DIRTY_CARD("x14")
        "add x14, x14, 8\n"
        "ret\n")

    // void (object *place, object value), for callers that follow the ordinary convention
    RGC_ASM_FUNCTION("RhpAssignRef",
        "mov x14, x0\n"
        "mov x15, x1\n"
        "b RhpAssignRefArm64\n")

    // object (object *place, object value, object expected)
    RGC_ASM_FUNCTION("RhpCheckedLockCmpXchg",
        RGC_ASM_LABEL("RhpCheckedLockCmpXchgAVLocation")
        RGC_ASM_LABEL("RhpCheckedLockCmpXchgAVLocation2")
        "1: ldaxr x10, [x0]\n"
        "cmp x10, x2\n"
        "b.ne 2f\n"
        "stlxr w12, x1, [x0]\n"
        "cbnz w12, 1b\n"
        DIRTY_CARD("x0")
        "2: mov x0, x10\n"
        "dmb ish\n"
        "ret\n")

    // object (object *place, object value)
    RGC_ASM_FUNCTION("RhpCheckedXchg",
        RGC_ASM_LABEL("RhpCheckedXchgAVLocation")
        RGC_ASM_LABEL("RhpCheckedXchgAVLocation2")
        "1: ldaxr x10, [x0]\n"
        "stlxr w12, x1, [x0]\n"
        "cbnz w12, 1b\n"
        DIRTY_CARD("x0")
        "mov x0, x10\n"
        "dmb ish\n"
        "ret\n"));

#endif
// clang-format on
