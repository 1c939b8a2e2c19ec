// Usage: print_layouts CPU RELEASE
//
// Prints what the walker takes each of the stock runtime's private constants to be, by the name
// that it has there. Those of a transition frame are found by writing and reading such frames.
#include "../src/runtime/stock_layouts.h"

#include <rigel/stackwalk_stock_link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_RELEASE = 8,
    FLAGS_WORD = 3,
    FRAME_WORDS = 40,
};

static void print_fact(const char *name, uint64_t value)
{
    printf("%s %lu\n", name, value);
}

static void print_register_fact(const char *prefix, gcinfo_target target, uint32_t number,
                                uint64_t value)
{
    const char *name = gcinfo_register_name(target.cpu, number);
    if (is_arm64(target) && number == GCINFO_ARM64_FP) {
        name = "fp";
    } else if (is_arm64(target) && number == GCINFO_ARM64_LR) {
        name = "lr";
    }
    printf("%s%s %lu\n", prefix, name, value);
}

static void print_thread(const stock_thread_layout *thread)
{
    print_fact("Thread", thread->size);
    print_fact("Thread.m_pTransitionFrame", thread->transition_frame);
    print_fact("Thread.m_pDeferredTransitionFrame", thread->deferred_frame);
    print_fact("Thread.m_pCachedTransitionFrame", thread->cached_frame);
    print_fact("Thread.m_ppvHijackedReturnAddressLocation", thread->hijack_place);
    print_fact("Thread.m_pvHijackedReturnAddress", thread->hijacked_address);
    print_fact("Thread.m_pExInfoStackHead", thread->newest_exinfo);
    print_fact("Thread.m_threadAbortException", thread->abort_exception);
    print_fact("Thread.m_pGCFrameRegistrations", thread->registrations);
    print_fact("Thread.m_pStackLow", thread->stack_low);
    print_fact("Thread.m_pStackHigh", thread->stack_high);
    print_fact("Thread.m_interruptedContext", thread->interrupted_context);
}

static void print_records(gcinfo_target target, const stock_release *release)
{
    print_fact("ExInfo.m_pPrevExInfo", EXINFO_PREVIOUS);
    print_fact("ExInfo.m_pExContext", EXINFO_CONTEXT);
    print_fact("ExInfo.m_exception", EXINFO_EXCEPTION);
    print_fact("ExInfo.m_kind", EXINFO_KIND);
    print_fact("ExInfo.m_passNumber", EXINFO_PASS);
    print_fact("ExInfo.m_idxCurClause", EXINFO_CLAUSE);
    print_fact("ExInfo.m_frameIter+StackFrameIterator.m_RegDisplay+REGDISPLAY.SP",
               release->owner_sp);
    print_fact("ExInfo.m_frameIter+StackFrameIterator.m_RegDisplay+REGDISPLAY.IP",
               release->owner_pc);
    print_fact("GCFrameRegistration", REGISTRATION_SIZE);
    print_fact("GCFrameRegistration.m_pNext", REGISTRATION_NEXT);
    print_fact("GCFrameRegistration.m_pObjRefs", REGISTRATION_SLOTS);
    print_fact("GCFrameRegistration.m_numObjRefs", REGISTRATION_COUNT);
    print_fact("GCFrameRegistration.m_MaybeInterior", REGISTRATION_IS_INTERIOR);

    const stackwalk_layout *context = &release->thunks->throw_context;
    print_fact("PAL_LIMITED_CONTEXT.IP", context->pc - STACKWALK_AT(0));
    for (uint32_t number = 0; number < STACKWALK_REGISTERS; number++) {
        if (context->general[number]) {
            print_register_fact("PAL_LIMITED_CONTEXT.", target, number,
                                context->general[number] - STACKWALK_AT(0));
        }
    }
}

static uint64_t written_flags(gcinfo_target target, uint8_t stop, uint8_t return_kind)
{
    stackwalk_registers registers = {0};
    stackwalk_context context = {.saved = &registers, .stop = stop, .return_kind = return_kind};
    stackwalk_transition frame;
    stackwalk_save_transition(target, &context, &frame);
    return frame.words[FLAGS_WORD];
}

// Every word of the frame but its flags is an address in the stack, so any of them serves as SP.
static stackwalk_walk read_frame(gcinfo_target target, uint64_t flags)
{
    static uint64_t frame[FRAME_WORDS];
    static stackwalk_walker walker;
    walker.target = target;
    for (size_t index = 0; index < FRAME_WORDS; index++) {
        frame[index] = index == FLAGS_WORD ? flags : (uintptr_t)frame;
    }
    stackwalk_walk walk;
    stackwalk_begin(&walk, &walker, &(stackwalk_stack){frame, sizeof frame, (uintptr_t)frame},
                    &(stackwalk_context){.saved = frame, .stop = STACKWALK_IN_PINVOKE});
    return walk;
}

static void print_flag(gcinfo_target target, uint64_t sp_flag, uint64_t flag)
{
    static const char *const kind_names[][2] = {
        [GCINFO_RETURN_OBJECT] = {"RAX_IS_GCREF", "X0_IS_GCREF"},
        [GCINFO_RETURN_BYREF] = {"RAX_IS_BYREF", "X0_IS_BYREF"},
        [GCINFO_RETURN_OBJECT << GCINFO_RETURN_KIND_BITS] = {"RDX_IS_GCREF", "X1_IS_GCREF"},
        [GCINFO_RETURN_BYREF << GCINFO_RETURN_KIND_BITS] = {"RDX_IS_BYREF", "X1_IS_BYREF"},
    };
    stackwalk_walk walk = read_frame(target, sp_flag | flag);
    uint32_t added = walk.known & ~read_frame(target, sp_flag).known;
    if (added) {
        print_register_fact("PTFF_SAVE_", target, lowest_bit(added), flag);
    } else if (walk.stop == STACKWALK_RETURNED) {
        const char *name =
            walk.return_kind ? kind_names[walk.return_kind][is_arm64(target)] : "THREAD_HIJACK";
        bool is_written = written_flags(target, STACKWALK_RETURNED, walk.return_kind) & flag;
        printf("PTFF_%s %lu\n", name, is_written ? flag : 0);
    }
}

static void print_transition_flags(gcinfo_target target)
{
    uint64_t sp_flag = 1;
    while (sp_flag && read_frame(target, sp_flag).result.failure.status) {
        sp_flag <<= 1;
    }
    print_register_fact("PTFF_SAVE_", target, stack_register(target), sp_flag);
    for (uint64_t flag = 1; flag; flag <<= 1) {
        print_flag(target, sp_flag, flag);
    }
}

int main(int count, char **arguments)
{
    if (count != 3) {
        return EXIT_FAILURE;
    }
    long version = GCINFO_NET8 + strtol(arguments[2], NULL, 10) - FIRST_RELEASE;
    gcinfo_target target = {strcmp(arguments[1], "x64") == 0 ? GCINFO_X64 : GCINFO_ARM64,
                            GCINFO_SYSTEM_V, (uint8_t)version};
    stackwalk_stock stock;
    if (stackwalk_stock_init(&stock, target, &(stackwalk_stock_labels){0}).status) {
        return EXIT_FAILURE;
    }
    print_fact(target.version == GCINFO_NET8 ? STACKWALK_SCAN_ROOTS_8 : STACKWALK_SCAN_ROOTS, true);
    print_thread(stock.release->thread);
    print_records(target, stock.release);
    print_transition_flags(target);
    return EXIT_SUCCESS;
}
