// Each barrier as a plain store. Linking with --wrap=NAME removes that one.
#include <rigel/stackwalk_entry.h>

#define BARE(name, body) STACKWALK_ASM_FUNCTION(__wrap_##name, body "\n ret\n")

#ifdef __x86_64__
BARE(RhpAssignRef, "mov %rsi, (%rdi)");
BARE(RhpCheckedAssignRef, "mov %rsi, (%rdi)");
BARE(RhpByRefAssignRef, "movsq");
BARE(RhpCheckedXchg, "mov %rsi, %rax; xchg %rax, (%rdi)");
BARE(RhpCheckedLockCmpXchg, "mov %rdx, %rax; cmpxchg %rsi, (%rdi)");
BARE(RhBulkMoveWithWriteBarrier, "jmp memmove@PLT");
#else
BARE(RhpAssignRefArm64, "str x15, [x14]");
BARE(RhpCheckedAssignRefArm64, "str x15, [x14]");
BARE(RhpByRefAssignRefArm64, "ldr x15, [x13], 8; str x15, [x14], 8");
BARE(RhpCheckedXchg, "ldr x2, [x0]; str x1, [x0]; mov x0, x2");
BARE(RhpCheckedLockCmpXchg,
     "ldr x3, [x0]; cmp x3, x2; csel x1, x1, x3, eq; str x1, [x0]; mov x0, x3");
BARE(RhBulkMoveWithWriteBarrier, "b memmove");
#endif
