#include "../../base/target.h"

bool gcinfo_target_supported(gcinfo_target target)
{
    return target_is_known(target);
}

const char *gcinfo_register_name(uint32_t cpu, uint32_t number)
{
    static const char x64[GCINFO_X64_REGISTERS][4] = {
        "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
        "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15",
    };
    static const char arm64[GCINFO_ARM64_REGISTERS][4] = {
        "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
        "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
        "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",
    };
    if (cpu == GCINFO_X64 && number < GCINFO_X64_REGISTERS) {
        return x64[number];
    }
    if (cpu == GCINFO_ARM64 && number < GCINFO_ARM64_REGISTERS) {
        return arm64[number];
    }
    return NULL;
}
