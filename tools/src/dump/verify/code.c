// Whether a method's safepoints and ranges agree with its instructions.
#include "dump/verify/verify.h"

// .NET 8 also records the place after a tail call.
static bool may_precede_safepoint(const method *checked, stackwalk_instruction previous)
{
    return previous.kind == STACKWALK_INSTRUCTION_CALL ||
           (previous.kind == STACKWALK_INSTRUCTION_JUMP &&
            checked->blob.target.version == GCINFO_NET8);
}

// Both ends of every range, in rising order.
static uint32_t range_edge(const method *checked, size_t number)
{
    const code_range *range = &checked->ranges.items[number / 2];
    return number % 2 ? range->end : range->start;
}

void verify_code(verifier *state, const method *checked)
{
    size_t next_safepoint = 0;
    size_t next_edge = 0;
    for (code_walk walk = {.subject = checked}; walk.offset < checked->header.code_length;) {
        uint32_t start = walk.offset;
        stackwalk_instruction current = next_instruction(&walk);
        bool leaves = current.kind == STACKWALK_INSTRUCTION_CALL ||
                      current.kind == STACKWALK_INSTRUCTION_JUMP;
        if (leaves && current.has_target && !bytes_contain(checked->code, current.target)) {
            verify_is_listed(state, current.target, "this code, which is called");
        }
        for (; next_safepoint < checked->safepoints.count &&
               checked->safepoints.items[next_safepoint] <= walk.offset;
             next_safepoint++) {
            uint32_t offset = checked->safepoints.items[next_safepoint];
            if (offset != walk.offset || !may_precede_safepoint(checked, current)) {
                report_finding(state, "safepoint", checked, checked->address + offset,
                               "this safepoint does not follow a call");
            }
        }
        for (;
             next_edge < 2 * checked->ranges.count && range_edge(checked, next_edge) < walk.offset;
             next_edge++) {
            if (range_edge(checked, next_edge) != start) {
                report_finding(state, "range", checked,
                               checked->address + range_edge(checked, next_edge),
                               "a range starts or ends inside an instruction");
            }
        }
    }
}
