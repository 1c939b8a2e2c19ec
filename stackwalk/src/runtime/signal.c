// Linux's ucontext_t, from the kernel's uapi headers.
#include "../../../base/bits.h"
#include "../../../base/target.h"

#include <rigel/stackwalk.h>

enum {
    X64_REGISTERS_OFFSET = 40,
    X64_FPSTATE_POINTER = 224,
    FXSAVE_XMM = 160,
    FXSAVE_XMM_END = 416,
    FXSAVE_MAGIC = 464,
    FXSAVE_XSTATE_SIZE = 480,
    XSTATE_MAGIC = 0x46505853,

    ARM64_REGISTERS_OFFSET = 184,
    // The first extension record is always that of the SIMD registers.
    ARM64_VECTORS_OFFSET = 480,
    ARM64_VECTORS_SIZE = 512,
};

#define GREG(index) STACKWALK_AT((index) * sizeof(uint64_t))

static stackwalk_context x64_signal_context(uint8_t *ucontext)
{
    static const stackwalk_layout layout = {
        .general = {GREG(13), GREG(14), GREG(12), GREG(11), GREG(15), GREG(10), GREG(9), GREG(8),
                    GREG(0), GREG(1), GREG(2), GREG(3), GREG(4), GREG(5), GREG(6), GREG(7)},
        .pc = GREG(16),
        .size = 17 * sizeof(uint64_t),
    };
    stackwalk_context context = {
        .saved = ucontext + X64_REGISTERS_OFFSET, .layout = &layout, .stop = STACKWALK_INTERRUPTED};
    uint8_t *fpstate = (uint8_t *)(uintptr_t)load_u64(ucontext + X64_FPSTATE_POINTER);
    if (fpstate) {
        // The upper halves of AVX registers lie in the extended state.
        bool is_extended = load_u32(fpstate + FXSAVE_MAGIC) == XSTATE_MAGIC;
        uint32_t end = is_extended ? load_u32(fpstate + FXSAVE_XSTATE_SIZE) : FXSAVE_XMM_END;
        context.vectors = fpstate + FXSAVE_XMM;
        context.vectors_size = end - FXSAVE_XMM;
    }
    return context;
}

stackwalk_context stackwalk_signal_context(uint32_t cpu, void *ucontext)
{
    if (!is_arm64((gcinfo_target){.cpu = (uint8_t)cpu})) {
        return x64_signal_context(ucontext);
    }
    // x0 to x30, SP and the PC lie just as in a stackwalk_registers.
    return (stackwalk_context){
        .saved = (uint8_t *)ucontext + ARM64_REGISTERS_OFFSET,
        .vectors = (uint8_t *)ucontext + ARM64_VECTORS_OFFSET,
        .vectors_size = ARM64_VECTORS_SIZE,
        .stop = STACKWALK_INTERRUPTED,
    };
}
