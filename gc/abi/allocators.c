// rgc_try_allocate in assembly, because a miss must reach its routine by a jump. The object comes
// to exist at the store to the cursor; before that, a collection leaves the slot to this thread.
#include "assembly.h"

// Offsets and sizes, as the assembler needs them.
#define FLAG_OFFSET (RGC_CURSOR_COUNT * 16)
#define BASE_SIZE "4"
#define LENGTH "8"
#define LIMIT "8"
#define CURSOR_SIZE "16"
#define ARRAY_SIZE "24"
#define STRING_SIZE "22"
#define LARGEST RGC_TEXT(RGC_LARGEST_INLINE_SLOT)
_Static_assert(offsetof(rgc_thread, references_flag) == (size_t)FLAG_OFFSET,
               "FLAG_OFFSET is out of date");
_Static_assert(offsetof(rgc_thread, cursors) == 0 && sizeof(rgc_cursor) == 16, "cursors moved");

#define MISS(name) RGC_TEXT(RGC_ABI_MISS_PREFIX) name

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are strings to join
// clang-format off
#if defined(__x86_64__)

#ifndef RGC_ABI_LOAD_THREAD
#if RGC_ABI_THREAD == RGC_ABI_THREAD_IN_TLS
#define RGC_ABI_LOAD_THREAD "mov %fs:0, %r11\n add rgc_current_thread@gottpoff(%rip), %r11\n"
#elif RGC_ABI_THREAD == RGC_ABI_THREAD_IN_VARIABLE
#define RGC_ABI_LOAD_THREAD "mov rgc_abi_thread_pointer(%rip), %r11\n"
#else
#define RGC_ABI_LOAD_THREAD "mov %gs:" RGC_TEXT(RGC_ABI_GS_OFFSET) ", %r11\n"
#endif
#endif

// The type is in rdi, the length in rsi, the slot's size in rcx, and the cursor comes to r11.
// Each size has two cursors, which take four bytes of the table for each byte of size.
#if RGC_HEAP == RGC_HEAP_BLOCKS
#define CURSOR_WITHOUT_REFERENCES "lea (%r11, %rcx, 4), %r11\n"
#define CURSOR_FOR_TYPE                                                                            \
    "mov (%rdi), %eax\n"                                                                           \
    "test %eax, " RGC_TEXT(FLAG_OFFSET) "(%r11)\n"                                                 \
    CURSOR_WITHOUT_REFERENCES                                                                      \
    "lea " CURSOR_SIZE "(%r11), %rax\n"                                                            \
    "cmovnz %rax, %r11\n"
#endif

#define OBJECT_SIZE "mov " BASE_SIZE "(%rdi), %ecx\n"
#define CHECK_LENGTH "cmp $" LARGEST ", %rsi\n ja 1f\n"
#define STRING_SLOT_SIZE CHECK_LENGTH "lea " STRING_SIZE " + 7(, %rsi, 2), %ecx\n and $-8, %ecx\n"
#define WORD_ARRAY_SIZE CHECK_LENGTH "lea " ARRAY_SIZE "(, %rsi, 8), %ecx\n"
#define ANY_ARRAY_SIZE                                                                             \
    CHECK_LENGTH                                                                                   \
    "movzwl (%rdi), %ecx\n"                                                                        \
    "imul %esi, %ecx\n"                                                                            \
    "add " BASE_SIZE "(%rdi), %ecx\n"                                                              \
    "add $7, %ecx\n"                                                                               \
    "and $-8, %ecx\n"
#define STORE_LENGTH "mov %esi, " LENGTH "(%rax)\n"

#define ALLOCATOR(name, find_size, find_cursor, store_length)                                      \
    RGC_ASM_FUNCTION(RGC_TEXT(RGC_ABI_PREFIX) name,                                                \
        find_size                                                                                  \
        "cmp $" LARGEST ", %ecx\n"                                                                 \
        "ja 1f\n"                                                                                  \
        RGC_ABI_LOAD_THREAD "\n"                                                                   \
        find_cursor                                                                                \
        "mov (%r11), %rax\n"                                                                       \
        "add %rax, %rcx\n"                                                                         \
        "cmp " LIMIT "(%r11), %rcx\n"                                                              \
        "ja 1f\n"                                                                                  \
        "mov %rdi, (%rax)\n"                                                                       \
        store_length                                                                               \
        "mov %rcx, (%r11)\n"                                                                       \
        "ret\n"                                                                                    \
        "1: jmp " MISS(name) "\n")

#define RETURN_THREAD "mov %r11, %rax\n ret\n"

#elif defined(__aarch64__)

#ifndef RGC_ABI_LOAD_THREAD
#if RGC_ABI_THREAD == RGC_ABI_THREAD_IN_TLS
#define RGC_ABI_LOAD_THREAD                                                                        \
    "adrp x9, :gottprel:rgc_current_thread\n"                                                      \
    "ldr x9, [x9, :gottprel_lo12:rgc_current_thread]\n"                                            \
    "mrs x10, tpidr_el0\n"                                                                         \
    "add x9, x9, x10\n"
#elif RGC_ABI_THREAD == RGC_ABI_THREAD_IN_VARIABLE
#define RGC_ABI_LOAD_THREAD                                                                        \
    "adrp x9, rgc_abi_thread_pointer\n"                                                            \
    "ldr x9, [x9, :lo12:rgc_abi_thread_pointer]\n"
#else
#define RGC_ABI_LOAD_THREAD "mrs x9, tpidr_el1\n"
#endif
#endif

// The type is in x0, the length in x1, the slot's size in x11, and the cursor comes to x9.
#if RGC_HEAP == RGC_HEAP_BLOCKS
#define CURSOR_WITHOUT_REFERENCES "add x9, x9, x11, lsl 2\n"
#define CURSOR_FOR_TYPE                                                                            \
    "ldr w10, [x0]\n"                                                                              \
    "ldr w12, [x9, " RGC_TEXT(FLAG_OFFSET) "]\n"                                                   \
    "tst w10, w12\n"                                                                               \
    CURSOR_WITHOUT_REFERENCES                                                                      \
    "add x10, x9, " CURSOR_SIZE "\n"                                                               \
    "csel x9, x10, x9, ne\n"
#endif

#define OBJECT_SIZE "ldr w11, [x0, " BASE_SIZE "]\n"
#define CHECK_LENGTH "cmp x1, " LARGEST "\n b.hi 1f\n"
#define STRING_SLOT_SIZE                                                                           \
    CHECK_LENGTH "lsl w11, w1, 1\n add w11, w11, " STRING_SIZE " + 7\n and w11, w11, -8\n"
#define WORD_ARRAY_SIZE CHECK_LENGTH "lsl w11, w1, 3\n add w11, w11, " ARRAY_SIZE "\n"
#define ANY_ARRAY_SIZE                                                                             \
    CHECK_LENGTH                                                                                   \
    "ldrh w10, [x0]\n"                                                                             \
    OBJECT_SIZE                                                                                    \
    "madd w11, w10, w1, w11\n"                                                                     \
    "add w11, w11, 7\n"                                                                            \
    "and w11, w11, -8\n"
#define STORE_LENGTH "str w1, [x10, " LENGTH "]\n"

#define ALLOCATOR(name, find_size, find_cursor, store_length)                                      \
    RGC_ASM_FUNCTION(RGC_TEXT(RGC_ABI_PREFIX) name,                                                \
        find_size                                                                                  \
        "cmp w11, " LARGEST "\n"                                                                   \
        "b.hi 1f\n"                                                                                \
        RGC_ABI_LOAD_THREAD "\n"                                                                   \
        find_cursor                                                                                \
        "ldp x10, x12, [x9]\n"                                                                     \
        "add x11, x10, x11\n"                                                                      \
        "cmp x11, x12\n"                                                                           \
        "b.hi 1f\n"                                                                                \
        "str x0, [x10]\n"                                                                          \
        store_length                                                                               \
        "str x11, [x9]\n"                                                                          \
        "mov x0, x10\n"                                                                            \
        "ret\n"                                                                                    \
        "1: b " MISS(name) "\n")

#define RETURN_THREAD "mov x0, x9\n ret\n"

#endif

#if RGC_HEAP != RGC_HEAP_BLOCKS
#define CURSOR_WITHOUT_REFERENCES ""
#define CURSOR_FOR_TYPE ""
#endif

#if RGC_ABI_RELEASE < 10
#define ARRAYS_UP_TO_9 ALLOCATOR("RhpNewArray", ANY_ARRAY_SIZE, CURSOR_FOR_TYPE, STORE_LENGTH)
#else
#define ARRAYS_UP_TO_9 ""
#endif

// "Ptr" is the elements' size: they need not be references.
#if RGC_ABI_RELEASE == 0 || RGC_ABI_RELEASE >= 10
#define ARRAYS_FROM_10                                                                             \
    ALLOCATOR("RhpNewArrayFast", ANY_ARRAY_SIZE, CURSOR_FOR_TYPE, STORE_LENGTH)                    \
    ALLOCATOR("RhpNewPtrArrayFast", WORD_ARRAY_SIZE, CURSOR_FOR_TYPE, STORE_LENGTH)
#else
#define ARRAYS_FROM_10 ""
#endif

RGC_ASM_CODE("rgc_abi_allocators",
    ALLOCATOR("RhpNewFast", OBJECT_SIZE, CURSOR_FOR_TYPE, "")
    ALLOCATOR("RhNewString", STRING_SLOT_SIZE, CURSOR_WITHOUT_REFERENCES, STORE_LENGTH)
    ARRAYS_UP_TO_9
    ARRAYS_FROM_10
    RGC_ASM_FUNCTION("rgc_abi_thread", RGC_ABI_LOAD_THREAD "\n" RETURN_THREAD));
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
