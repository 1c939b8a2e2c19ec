// Whether a method's frame can be unwound wherever it can be scanned, and holds its slots.
#include "dump/verify/verify.h"

#include "program/frame.h"
#include "program/slots.h"

enum {
    STACK_ALIGNMENT = 16,
    // No table says how many bytes of arguments lie above a frame.
    MOST_ARGUMENT_BYTES = 1 << 20,
    X64_PRESERVED = 0xf028, // rbx, rbp, r12 to r15
    X64_PRESERVED_ON_WINDOWS = 0xc0,
    ARM64_PRESERVED = 0x1ff80000, // x19 to x28
};

#define UNKNOWN INT64_MIN

// Places are offsets from the CFA, the caller's stack pointer.
typedef struct frame_shape {
    stackwalk_rule rule;
    int64_t stack_pointer;
    int64_t frame_register;
} frame_shape;

static bool is_saved(const stackwalk_rule *rule, uint32_t number)
{
    return number < STACKWALK_REGISTERS && (rule->saved >> number & 1);
}

// What is wrong with the rule for a frame that waits in a call, or null.
static const char *call_rule_fault(gcinfo_target target, const stackwalk_rule *rule)
{
    gcinfo_cpu cpu = target.cpu;
    if (!is_saved(rule, return_address_register(cpu))) {
        return "the unwind rule has no saved return address";
    }
    // .NET 8 also records the call of the stack probe, in the middle of a prolog.
    bool is_aligned =
        rule->cfa_register == stack_pointer_register(cpu) && target.version > GCINFO_NET8;
    if (rule->cfa_offset <= 0 || (is_aligned && rule->cfa_offset % STACK_ALIGNMENT != 0)) {
        return "the unwind rule gives a frame that is empty or misaligned";
    }
    return NULL;
}

static bool uses_apx(const method *checked)
{
    for (code_walk walk = {.subject = checked}; walk.offset < checked->header.code_length;) {
        if (next_instruction(&walk).kind == STACKWALK_INSTRUCTION_APX) {
            return true;
        }
    }
    return false;
}

// One finding stands for all of a method's places.
static bool verify_unwinding(verifier *state, const method *checked)
{
    for (size_t i = 0; i < checked->safepoints.count + checked->ranges.count; i++) {
        bool is_call = i < checked->safepoints.count;
        uint32_t offset = is_call ? checked->safepoints.items[i]
                                  : checked->ranges.items[i - checked->safepoints.count].start;
        stackwalk_rule rule;
        gcinfo_error error = find_frame_rule(state->app, method_body_at(checked, offset - is_call),
                                             checked->address + offset, !is_call, &rule);
        // The walker reads instructions only for an interrupted frame. Its limit is no damage.
        if (error.status == STACKWALK_UNSUPPORTED_UNWIND && !is_call && uses_apx(checked)) {
            report_oddity(state, checked,
                          "it uses APX, so the walker scans it conservatively "
                          "wherever it cannot tell an epilog from the body");
            return true;
        }
        const char *message = error.status ? describe_error(error) : NULL;
        if (!message && is_call) {
            message = call_rule_fault(checked->blob.target, &rule);
        }
        if (message) {
            report_finding(state, "unwind", checked, checked->address + offset, "%s", message);
            return false;
        }
    }
    return true;
}

static frame_shape find_shape(const method *checked, const stackwalk_rule *rule)
{
    gcinfo_cpu cpu = checked->blob.target.cpu;
    uint32_t frame_register = checked->header.frame_register;
    frame_shape shape = {*rule, UNKNOWN, UNKNOWN};
    if (rule->cfa_register == stack_pointer_register(cpu)) {
        shape.stack_pointer = -(int64_t)rule->cfa_offset;
    } else if (cpu == GCINFO_ARM64) {
        gcinfo_bytes code = bytes_slice(checked->code, 0, checked->bodies.items[0].size);
        uint32_t size = stackwalk_arm64_frame_size(&code);
        shape.stack_pointer = size ? -(int64_t)size : UNKNOWN;
    }
    // Where a rule does not use it, the frame register points at its own saved value.
    if (rule->cfa_register == frame_register) {
        shape.frame_register = -(int64_t)rule->cfa_offset;
    } else if (is_saved(rule, frame_register)) {
        shape.frame_register = rule->offsets[frame_register];
    }
    return shape;
}

static const char *stack_slot_fault(const frame_shape *shape, gcinfo_slot slot)
{
    if (slot.kind == GCINFO_SLOT_SP && slot.offset < 0) {
        return "lies below the stack pointer";
    }
    const int64_t bases[] = {[GCINFO_SLOT_CALLER_SP] = 0,
                             [GCINFO_SLOT_SP] = shape->stack_pointer,
                             [GCINFO_SLOT_FRAME] = shape->frame_register};
    if (bases[slot.kind] == UNKNOWN) {
        return slot.kind == GCINFO_SLOT_FRAME ? "counts from a register that is not saved" : NULL;
    }
    int64_t place = bases[slot.kind] + slot.offset;
    if (place < shape->stack_pointer || place > MOST_ARGUMENT_BYTES) {
        return place < 0 ? "lies below the stack pointer" : "lies far above the frame";
    }
    for (uint32_t left = shape->rule.saved & ~shape->rule.from_base; left; left &= left - 1) {
        if (shape->rule.offsets[__builtin_ctz(left)] == place) {
            return "is where a register or the return address is saved";
        }
    }
    return NULL;
}

// Such a register holds the caller's value. A funclet, though, may use its parent's unsaved.
static bool is_callers_register(const method *checked, const frame_shape *shape, gcinfo_slot slot)
{
    gcinfo_target target = checked->blob.target;
    uint32_t preserved =
        X64_PRESERVED | (target.abi == GCINFO_WINDOWS ? X64_PRESERVED_ON_WINDOWS : 0);
    preserved = target.cpu == GCINFO_ARM64 ? ARM64_PRESERVED : preserved;
    bool is_unsaved = (preserved >> slot.reg & 1) && !is_saved(&shape->rule, slot.reg);
    return is_unsaved && checked->bodies.count == 1;
}

void verify_frame(verifier *state, const method *checked)
{
    stackwalk_rule rule;
    if (!verify_unwinding(state, checked)) {
        return;
    }
    gcinfo_error error = find_body_rule(state->app, &checked->bodies.items[0], &rule);
    if (error.status) {
        report_finding(state, "unwind", checked, checked->address, "%s", describe_error(error));
        return;
    }
    frame_shape shape = find_shape(checked, &rule);
    for (size_t i = 0; i < checked->slots.count; i++) {
        gcinfo_slot slot = checked->slots.items[i];
        gcinfo_cpu cpu = checked->blob.target.cpu;
        bool is_register = slot.kind == GCINFO_SLOT_REGISTER;
        const char *message = is_register ? NULL : stack_slot_fault(&shape, slot);
        if (message) {
            report_finding(state, "slot", checked, checked->address, "%s %s",
                           slot_place_text(cpu, slot), message);
        } else if (is_register && is_callers_register(checked, &shape, slot)) {
            report_oddity(state, checked,
                          keep_format("%s is listed as a slot, but the prolog does not save it",
                                      slot_place_text(cpu, slot)));
        }
    }
}
