// A stripped program has no symbols for the thunks. But they are written by hand, so the
// instructions at each return address are the same in every program, and in .NET 8 to 11. The
// exception thunks come from one source file, and so lie in its order.
#include "process/thunks.h"

// Bytes that lie `distance` before a return address.
typedef struct landmark {
    const char *bytes;
    uint8_t size;
    uint8_t distance;
} landmark;

#define LANDMARK(bytes, distance)          \
    {                                      \
        bytes, sizeof(bytes) - 1, distance \
    }

typedef struct thunk_landmarks {
    landmark throw_any; // it stores the context in the ExInfo, and calls managed code
    landmark call_catch;
    landmark call_finally;
    landmark call_filter;
    landmark universal_transition;
    landmark trap; // follows each call that throws
} thunk_landmarks;

static const thunk_landmarks x64_landmarks = {
    // mov [rsi+8], rdx; call
    .throw_any = LANDMARK("\x48\x89\x56\x08\xe8", 9),
    // call [rsp+24]; mov rdx, [rsp+32]
    .call_catch = LANDMARK("\xff\x54\x24\x18\x48\x8b\x54\x24\x20", 4),
    // call [rsp+8]; mov rsi, [rsp+16]
    .call_finally = LANDMARK("\xff\x54\x24\x08\x48\x8b\x74\x24\x10", 4),
    // lea rsp, [rsp+8]; pop rbp
    .call_filter = LANDMARK("\x48\x8d\x64\x24\x08\x5d", 0),
    // lea rdi, [rsp+128]; call r10
    .universal_transition = LANDMARK("\x48\x8d\xbc\x24\x80\x00\x00\x00\x41\xff\xd2", 11),
    .trap = LANDMARK("\xcc", 0),
};

static const thunk_landmarks arm64_landmarks = {
    // str x2, [x1, #8]
    .throw_any = LANDMARK("\x22\x04\x00\xf9", 8),
    // ldp d14, d15, [x12, #48]; blr x1
    .call_catch = LANDMARK("\x8e\x3d\x43\x6d\x20\x00\x3f\xd6", 8),
    // ldp d14, d15, [x12, #48]; blr x0
    .call_finally = LANDMARK("\x8e\x3d\x43\x6d\x00\x00\x3f\xd6", 8),
    // ldr x29, [x12]; blr x1
    .call_filter = LANDMARK("\x9d\x01\x40\xf9\x20\x00\x3f\xd6", 8),
    // blr x16; mov x12, x0
    .universal_transition = LANDMARK("\x00\x02\x3f\xd6\xec\x03\x00\xaa", 4),
    .trap = LANDMARK("\x00\x00\x20\xd4", 0),
};

gcinfo_bytes program_text(const program *app)
{
    return binary_region(&app->file, app->image.code.address);
}

// The return address at the next landmark, past which `*rest` moves; or zero.
static uint64_t take_label(gcinfo_bytes *rest, landmark mark)
{
    const uint8_t *match =
        rest->size ? memmem(rest->data, rest->size, mark.bytes, mark.size) : NULL;
    if (!match) {
        return 0;
    }
    *rest = bytes_from(*rest, (uint64_t)(match - rest->data) + 1);
    return rest->address - 1 + mark.distance;
}

// Compiled code stores to such a field too, but does not trap after the call.
static uint64_t take_throw_label(gcinfo_bytes *rest, const thunk_landmarks *marks)
{
    gcinfo_bytes trap = {(const uint8_t *)marks->trap.bytes, marks->trap.size, 0};
    uint64_t label;
    do {
        label = take_label(rest, marks->throw_any);
    } while (label && !bytes_equal(bytes_slice(*rest, label - rest->address, trap.size), trap));
    return label;
}

stackwalk_stock_labels find_thunk_labels(const process *target)
{
    enum {
        LONGEST_THUNK = 512
    };
    const program *app = target->app;
    const thunk_landmarks *marks = app->file.cpu == GCINFO_X64 ? &x64_landmarks : &arm64_landmarks;
    gcinfo_bytes text = program_text(app);
    text.address += target->slide;
    stackwalk_stock_labels labels = {0};
    gcinfo_bytes rest = text;
    // The three that throw are neighbours, which sets them apart from any chance match.
    do {
        labels.throw_hardware = labels.throw_exception;
        labels.throw_exception = labels.rethrow;
        labels.rethrow = take_throw_label(&rest, marks);
    } while (labels.rethrow && labels.rethrow - labels.throw_hardware > LONGEST_THUNK);
    labels.call_catch = take_label(&rest, marks->call_catch);
    labels.call_finally = take_label(&rest, marks->call_finally);
    labels.call_filter = take_label(&rest, marks->call_filter);
    labels.universal_transition = take_label(&text, marks->universal_transition);
    labels.universal_transition_2 = take_label(&text, marks->universal_transition);
    return labels;
}
