// Finds the exception clauses of managed frames for Exceptions.cs, by the walker's frame rules.
#include "machine.h"

#ifdef __x86_64__
enum {
    STACK_REGISTER = GCINFO_X64_RSP,
    RETURN_REGISTER = STACKWALK_X64_RETURN_ADDRESS,
};
#else
enum {
    STACK_REGISTER = GCINFO_ARM64_SP,
    RETURN_REGISTER = GCINFO_ARM64_LR,
};
#endif

enum {
    CLAUSE_CATCH = 0,
    CLAUSE_FILTER = 2,
    CLAUSE_KIND_BITS = 2,
};

STACKWALK_DEFINE_ENTRY(RhpThrowEx, kernel_throw);
__asm__(".pushsection .text\n"
        ".globl throw_end\n"
        "throw_end:\n"
        ".popsection\n");

// The ones at the bottom of the first byte count the bytes that follow. No method here needs four.
static uint32_t take_number(const uint8_t **table)
{
    uint32_t length = (uint32_t)__builtin_ctz(~(uint32_t)(*table)[0]) + 1;
    uint32_t value = 0;
    __builtin_memcpy(&value, *table, length);
    *table += length;
    return value >> length;
}

// Returns whether the clause covers the call that returns to `pc`.
static bool take_clause(const uint8_t **table, uint64_t method, uint64_t pc, clause *found)
{
    uint64_t try_start = method + take_number(table);
    uint32_t length_and_kind = take_number(table);
    found->kind = length_and_kind % (1U << CLAUSE_KIND_BITS);
    found->handler = method + take_number(table);
    if (found->kind == CLAUSE_FILTER) {
        found->type_or_filter = method + take_number(table);
    } else if (found->kind == CLAUSE_CATCH) {
        int32_t distance;
        __builtin_memcpy(&distance, *table, sizeof distance);
        found->type_or_filter = (uintptr_t)(*table + distance);
        *table += sizeof distance;
    }
    return pc - 1 - try_start < length_and_kind >> CLAUSE_KIND_BITS;
}

static bool find_clause(const gcinfo_function *function, uint64_t pc, uint32_t *cursor,
                        clause *found)
{
    const uint8_t *table = (const uint8_t *)function->eh_info;
    uint32_t count = table != NULL ? take_number(&table) : 0;
    for (uint32_t index = 0; index < count; index++) {
        if (take_clause(&table, function->method_start, pc, found) && index >= *cursor) {
            *cursor = index + 1;
            return true;
        }
    }
    return false;
}

static void move_to_caller(stackwalk_registers *frame, const stackwalk_rule *rule)
{
    uint64_t cfa = frame->general[rule->cfa_register] + (uint64_t)rule->cfa_offset;
    for (uint32_t number = 0; number < STACKWALK_REGISTERS; number++) {
        if (rule->saved >> number & 1) {
            frame->general[number] = *(const uint64_t *)(cfa + (uint64_t)rule->offsets[number]);
        }
    }
    frame->general[STACK_REGISTER] = cfa;
    frame->pc = frame->general[RETURN_REGISTER];
}

void unwind_to_next_clause(stackwalk_registers *frame, uint32_t *cursor, clause *found)
{
    const stackwalk_program *program = rgc_kernel_program();
    for (;; *cursor = 0) {
        gcinfo_function function;
        stackwalk_rule rule;
        if (gcinfo_find_method(&program->methods, frame->pc - 1, &function).status ||
            stackwalk_find_rule(&program->image, &function, frame->pc, false, &rule).status) {
            panic("nothing catches an exception below", frame->pc);
        }
        if (find_clause(&function, frame->pc, cursor, found)) {
            return;
        }
        move_to_caller(frame, &rule);
    }
}
