// Tells the walker about Cosmos on x64: its sections, its saved contexts and its own helpers.
#include "rigel_stackwalk.h"

// C# helpers that hold objects as raw pointers, which GCInfo does not list.
#define RAW_HELPERS(X)                                                                          \
    X(RhpNewFast), X(RhpNewFinalizable), X(RhpNewArray), X(RhpNewArrayFast), X(RhNewObject),    \
        X(RhpNewPtrArrayFast), X(RhNewArray), X(RhNewVariableSizeObject), X(RhNewString),       \
        X(RhAllocateNewArray), X(RhAllocateNewObject), X(RhBox), X(RhBoxAny), X(RhUnbox),       \
        X(RhUnbox2), X(RhpAssignRef), X(RhpCheckedAssignRef), X(RhpCheckedXchg),                \
        X(RhBulkMoveWithWriteBarrier), X(RhBuffer_BulkMoveWithWriteBarrier),                    \
        X(RhpGcSafeZeroMemory), X(RhSpanHelpers_MemCopy), X(RhSpanHelpers_MemZero),             \
        X(RhpHandleAlloc), X(RhpHandleAllocDependent), X(RhHandleGet), X(RhHandleGetDependent), \
        X(RhHandleSetDependentSecondary), X(RhpStelemRef), X(RhpCheckedLockCmpXchg)
#define DECLARE(name) name[] // NOLINT(bugprone-macro-parentheses)
#define ADDRESS(name) name

// NOLINTBEGIN(bugprone-reserved-identifier): ILC and Cosmos's linker script name these
extern const char __ReadyToRunHeader[], __start___managedcode[], __stop___managedcode[],
    __text_start[], __rodata_start[], __eh_frame_start[], __eh_frame_end[],
    __dotnet_eh_table_start[], __dotnet_eh_table_end[];
// NOLINTEND(bugprone-reserved-identifier)
extern const char irq0_stub[], irq254_stub[], irq255_stub[], RAW_HELPERS(DECLARE);

static const stackwalk_sections sections = {__ReadyToRunHeader,
                                            {__start___managedcode, __stop___managedcode},
                                            {__text_start, __rodata_start},
                                            {__eh_frame_start, __eh_frame_end},
                                            {__dotnet_eh_table_start, __dotnet_eh_table_end}};

// ThreadContext, by its words after the SIMD registers.
#define WORD(index) STACKWALK_AT(256 + 8 * (index))
static const stackwalk_layout layout = {
    .general = {WORD(14), WORD(13), WORD(12), WORD(11), WORD(22), WORD(10), WORD(9), WORD(8),
                WORD(7), WORD(6), WORD(5), WORD(4), WORD(3), WORD(2), WORD(1), WORD(0)},
    .pc = WORD(19),
    .size = 448};

void *memmove(void *to, const void *from, size_t size);
void *memset(void *memory, int value, size_t size);
const stackwalk_layout *rigel_context_layout(void);
gcinfo_error rigel_open(stackwalk_program *program, void *memory, size_t size);

const stackwalk_layout *rigel_context_layout(void)
{
    return &layout;
}

gcinfo_error rigel_open(stackwalk_program *program, void *memory, size_t size)
{
    static const void *const helpers[] = {RAW_HELPERS(ADDRESS), memmove, memset};
    static stackwalk_stub stubs[1 + sizeof helpers / sizeof helpers[0]];
    stackwalk_config config = {.stubs = stubs, .stub_count = sizeof stubs / sizeof stubs[0]};
    stubs[0] = (stackwalk_stub){.start = (uintptr_t)irq0_stub,
                                .end = 2 * (uintptr_t)irq255_stub - (uintptr_t)irq254_stub,
                                .layout = &layout,
                                .kind = STACKWALK_STUB_INTERRUPT};
    for (uint32_t index = 1; index < config.stub_count; index++) {
        stubs[index] = stackwalk_unsafe_method(&sections, helpers[index - 1]);
    }
    return stackwalk_open_program(program, &sections, &config, memory, size);
}
