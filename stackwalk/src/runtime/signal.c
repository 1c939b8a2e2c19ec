// Linux's ucontext_t, from the kernel's uapi headers.
//
// It holds the general registers. On arm64 the SIMD registers follow them. On x64 it points to an
// FXSAVE area, which a magic number marks if the processor's extended state follows it.
#include "../../../base/bits.h"
#include "../../../base/errors.h"
#include "../../../base/target.h"
#include "address_space.h"

enum {
    X64_REGISTERS_OFFSET = 40,
    X64_FPSTATE_POINTER = 224,
    X64_UCONTEXT_SIZE = X64_FPSTATE_POINTER + sizeof(uint64_t),
    FXSAVE_XMM = 160,
    FXSAVE_XMM_END = 416,
    FXSAVE_MAGIC = 464,
    FXSAVE_XSTATE_SIZE = 480,
    FXSAVE_SIZE = 512,
    XSTATE_MAGIC = 0x46505853,

    ARM64_REGISTERS_OFFSET = 184,
    // The first extension record is always that of the SIMD registers.
    ARM64_VECTORS_OFFSET = 480,
    ARM64_VECTORS_SIZE = 512,
};

typedef struct x64_signal_registers {
    uint64_t r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip;
} x64_signal_registers;

#define SAVED(name) STACKWALK_AT(offsetof(x64_signal_registers, name))

static const stackwalk_layout x64_signal_layout = {
    .general = {SAVED(rax), SAVED(rcx), SAVED(rdx), SAVED(rbx), SAVED(rsp), SAVED(rbp), SAVED(rsi),
                SAVED(rdi), SAVED(r8), SAVED(r9), SAVED(r10), SAVED(r11), SAVED(r12), SAVED(r13),
                SAVED(r14), SAVED(r15)},
    .pc = SAVED(rip),
    .size = sizeof(x64_signal_registers),
};

static bool find_x64_vectors(const stackwalk_address_space *memory, uint64_t address,
                             stackwalk_context *context)
{
    uint8_t *fpstate = find_bytes(memory, address, FXSAVE_SIZE);
    if (!fpstate) {
        return false;
    }
    // The upper halves of AVX registers lie in the extended state.
    bool is_extended = load_u32(fpstate + FXSAVE_MAGIC) == XSTATE_MAGIC;
    uint32_t end = is_extended ? load_u32(fpstate + FXSAVE_XSTATE_SIZE) : FXSAVE_XMM_END;
    if (end < FXSAVE_XMM_END || !find_bytes(memory, address, end)) {
        return false;
    }
    context->vectors = fpstate + FXSAVE_XMM;
    context->vectors_size = end - FXSAVE_XMM;
    return true;
}

static bool read_x64_ucontext(const stackwalk_address_space *memory, uint64_t address,
                              stackwalk_context *context)
{
    uint8_t *ucontext = find_bytes(memory, address, X64_UCONTEXT_SIZE);
    if (!ucontext) {
        return false;
    }
    context->saved = ucontext + X64_REGISTERS_OFFSET;
    context->layout = &x64_signal_layout;
    // It is null if the thread has never used those registers.
    uint64_t fpstate = load_u64(ucontext + X64_FPSTATE_POINTER);
    return fpstate == 0 || find_x64_vectors(memory, fpstate, context);
}

static bool read_arm64_ucontext(const stackwalk_address_space *memory, uint64_t address,
                                stackwalk_context *context)
{
    uint8_t *ucontext = find_bytes(memory, address, ARM64_VECTORS_OFFSET + ARM64_VECTORS_SIZE);
    if (!ucontext) {
        return false;
    }
    // x0 to x30, SP and the PC lie just as in a stackwalk_registers.
    context->saved = ucontext + ARM64_REGISTERS_OFFSET;
    context->vectors = ucontext + ARM64_VECTORS_OFFSET;
    context->vectors_size = ARM64_VECTORS_SIZE;
    return true;
}

gcinfo_error stackwalk_read_signal_context(uint32_t cpu, const stackwalk_address_space *memory,
                                           uint64_t address, stackwalk_context *context)
{
    *context = (stackwalk_context){.stop = STACKWALK_INTERRUPTED};
    bool is_read = is_arm64((gcinfo_target){.cpu = (uint8_t)cpu})
                       ? read_arm64_ucontext(memory, address, context)
                       : read_x64_ucontext(memory, address, context);
    return is_read ? no_error() : error_at(STACKWALK_BAD_RUNTIME_RECORD, address);
}

stackwalk_context stackwalk_signal_context(uint32_t cpu, void *ucontext)
{
    stackwalk_context context;
    stackwalk_read_signal_context(cpu, NULL, (uintptr_t)ucontext, &context);
    return context;
}
