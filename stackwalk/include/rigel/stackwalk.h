// The stack walker: given registers and a stack, it reports the place of every live reference.
//
// No root is lost silently. A frame is scanned precisely, or its memory and registers are reported
// with STACKWALK_ROOT_CONSERVATIVE and the result says where and why. The walker allocates nothing,
// reads only the stack, the context and the images that it was given, and writes to none of them.
#ifndef RIGEL_STACKWALK_H
#define RIGEL_STACKWALK_H

#include <rigel/gcinfo_image.h>
#include <rigel/roots.h>

#ifdef __cplusplus
extern "C" {
#endif

// --- Statuses. They share gcinfo_error with the decoder's, which the walker passes on.

#define STACKWALK_STATUS_LIST(X)                                                             \
    X(STACKWALK_BAD_CONFIG, "no image, images for different CPUs, or a malformed stub")      \
    X(STACKWALK_UNSAFE_STOP, "GCInfo does not describe this instruction")                    \
    X(STACKWALK_IN_HELPER, "the thread is in a helper, a stub or native code")               \
    X(STACKWALK_STUB_FRAME, "a stub may hold references")                                    \
    X(STACKWALK_UNKNOWN_CODE, "no unwind record or stub describes this code")                \
    X(STACKWALK_UNSUPPORTED_UNWIND, "unsupported unwind operation")                          \
    X(STACKWALK_UNKNOWN_REGISTER, "a register is needed, and where it was saved is unknown") \
    X(STACKWALK_OUTSIDE_STACK, "a frame or slot lies outside the stack")                     \
    X(STACKWALK_NO_PROGRESS, "the caller's frame does not lie above its callee's")           \
    X(STACKWALK_BAD_RUNTIME_RECORD, "damaged transition frame or exception record")          \
    X(STACKWALK_CANNOT_HIJACK, "this frame's return cannot be redirected safely")

typedef enum stackwalk_status {
    STACKWALK_BEFORE_FIRST_STATUS = 127,
    STACKWALK_STATUS_LIST(GCINFO_STATUS_NAME) STACKWALK_AFTER_LAST_STATUS
} stackwalk_status;

// A constant string that says what a stackwalk_status or a gcinfo_status means. Never null.
const char *stackwalk_status_message(uint32_t status);

// --- Registers

enum {
    STACKWALK_REGISTERS = 32
};

// The plain form of a context. Registers are numbered as in gcinfo_base.h, SP among them.
typedef struct stackwalk_registers {
    uint64_t general[STACKWALK_REGISTERS];
    uint64_t pc;
} stackwalk_registers;

// A field of a layout is STACKWALK_AT(its byte offset), or zero if the structure lacks it.
#define STACKWALK_AT(offset) ((uint16_t)((offset) + 1))

// Where a structure of the host's keeps each register.
typedef struct stackwalk_layout {
    uint16_t general[STACKWALK_REGISTERS];
    uint16_t pc;
    // The structure's size, SIMD registers included. If it holds no SP then it lies on the stack,
    // and SP is the address just past it.
    uint16_t size;
} stackwalk_layout;

typedef enum stackwalk_stop {
    // `pc` is a return address, and SP is as it will be after the return. Only the registers that
    // calls preserve are needed.
    STACKWALK_AT_CALL,
    // `pc` is the next instruction, wherever that is. All registers are needed.
    STACKWALK_INTERRUPTED,
    // The instruction at `pc` faulted, and the frame will not resume there. If it has handlers and
    // GCInfo does not describe that instruction, it is scanned conservatively.
    STACKWALK_FAULTED,
    // A hijacked call has just returned to `pc`: see stackwalk_hijack.h.
    STACKWALK_RETURNED,
    // The thread has no frames yet. The host keeps its start argument alive.
    STACKWALK_NEVER_RUN,
    // The thread is in native code, and `saved` is its newest P/Invoke transition frame.
    STACKWALK_IN_PINVOKE,
} stackwalk_stop;

typedef struct stackwalk_context {
    // The registers. Roots are reported inside this structure, so to move objects it must be the
    // one that the thread resumes from.
    void *saved;
    const stackwalk_layout *layout; // null: `saved` is a stackwalk_registers
    // An interrupted thread's SIMD registers, unless they lie inside `saved`. Code that copies a
    // struct may hold its only references there.
    void *vectors;
    uint32_t vectors_size;
    uint8_t stop;        // a stackwalk_stop
    uint8_t return_kind; // set by stackwalk_hijack_arrived
} stackwalk_context;

// What a host's RhpReversePInvoke stores when no managed frame is older than the one it enters.
#define STACKWALK_NO_MANAGED_FRAMES (~(uint64_t)0)

// Room for a transition frame with every register that a call or a hijack leaves meaningful.
typedef struct stackwalk_transition {
    uint64_t words[20];
} stackwalk_transition;

// Copies an AT_CALL or RETURNED context in the plain form to a transition frame, which must lie on
// the thread's stack. The thread can then run native code and reverse P/Invokes while it counts as
// stopped. Roots in registers are reported in the copy.
void stackwalk_save_transition(gcinfo_target target, const stackwalk_context *context,
                               stackwalk_transition *frame);

// A whole stack, used or not. For a live thread `address` is `data`; for a captured one it is the
// address that the first byte had. Both are aligned to 8 bytes.
typedef struct stackwalk_stack {
    void *data;
    uint64_t size;
    uint64_t address;
} stackwalk_stack;

// Any other stretch of a process's memory, in the same form.
typedef stackwalk_stack stackwalk_region;

// The memory of another process, as in a core file. A stack or a record must lie in one region.
typedef struct stackwalk_address_space {
    const stackwalk_region *regions;
    size_t region_count;
} stackwalk_address_space;

// The context in the ucontext_t that Linux gives a signal handler. `cpu` is a gcinfo_cpu.
stackwalk_context stackwalk_signal_context(uint32_t cpu, void *ucontext);

// The same for a ucontext_t at `address` in `memory`, which is null for this process. Returns
// STACKWALK_BAD_RUNTIME_RECORD unless it and its SIMD registers lie in that memory.
gcinfo_error stackwalk_read_signal_context(uint32_t cpu, const stackwalk_address_space *memory,
                                           uint64_t address, stackwalk_context *context);

// --- The host's own code

typedef enum stackwalk_stub_kind {
    // Never moves SP or a preserved register, and calls nothing.
    STACKWALK_STUB_LEAF,
    // While it waits in a call, `layout` describes its frame, from its SP up to and including the
    // return address. A register that the layout lacks is unchanged.
    STACKWALK_STUB_FRAME_AT_CALL,
    // The same for an interrupt stub: `layout` describes the context of the interrupted code.
    STACKWALK_STUB_INTERRUPT,
    // Starts a thread, so nothing older is on the stack.
    STACKWALK_STUB_TOP,
    // Switches or cuts back the stack, so nothing can unwind it, whatever its unwind record says. A
    // thread that stops there is scanned conservatively to the top.
    STACKWALK_STUB_OPAQUE,
    // Managed code that GCInfo cannot be trusted for, such as a barrier or an allocator that holds
    // objects as raw pointers. It, all that it has called and its caller are scanned
    // conservatively, and it is never hijacked.
    STACKWALK_STUB_UNSAFE,
} stackwalk_stub_kind;

typedef struct stackwalk_stub {
    uint64_t start;
    uint64_t end; // just past its last instruction
    const stackwalk_layout *layout;
    void *saved;   // for a hook: the structure that `layout` describes, if it is not at SP
    uint32_t kind; // a stackwalk_stub_kind
    // For a dispatch stub: STACKWALK_AT(the offset from SP of the arguments that it has spilled).
    // From there through the caller's frame, words are reported conservatively.
    uint16_t spilled_arguments;
} stackwalk_stub;

// Asked about code that no stub or unwind record covers. Describes it in `*stub`, which is zeroed
// and whose range is ignored, or returns false to have the rest of the stack scanned
// conservatively. It may be asked about one frame more than once.
typedef bool (*stackwalk_resolver)(void *context, uint64_t pc, uint64_t sp, stackwalk_stub *stub);

// --- The walker

typedef struct stackwalk_image {
    const gcinfo_image *methods;
    // The image's native code, or a range that contains it. With these bytes, a thread that stops
    // in a barrier, an unboxing stub or another simple leaf is unwound with no description.
    gcinfo_bytes text;
} stackwalk_image;

// The arrays must outlive the walker, unchanged.
typedef struct stackwalk_config {
    const stackwalk_image *images;
    const stackwalk_stub *stubs;
    uint32_t image_count;
    uint32_t stub_count;
    stackwalk_resolver resolve; // may be null
    void *resolve_context;
    // Whether the host's RhpReversePInvoke stores the previous transition frame, as the stock one
    // does. Without that, native frames are unwound like any others.
    uint32_t has_transition_frames;
} stackwalk_config;

// What the frame cache has done since stackwalk_init. Walks that went without it are not counted.
typedef struct stackwalk_cache_counts {
    uint64_t frames;      // walked by an entry
    uint64_t misses;      // entries made, which takes about as long as a frame without the cache
    uint64_t slow_frames; // that no entry can serve, such as a funclet's or an interrupted one
    uint64_t flushes;     // times that it was full and was emptied. If this rises, it is too small
} stackwalk_cache_counts;

typedef struct stackwalk_walker {
    stackwalk_config config;
    stackwalk_cache_counts counts; // read them while no walk is running

    // Private.
    gcinfo_target target;
    uint8_t cache_is_busy;
    uint32_t entry_count;
    uint32_t entries_used;
    uint32_t pool_size;
    uint32_t pool_used;
    struct stackwalk_cache_entry *entries;
    uint16_t *pool;
} stackwalk_walker;

enum {
    // Holds some 5,000 call sites. More memory than this is not used, nor less than 4 KiB.
    STACKWALK_CACHE_SIZE = 256 * 1024
};

// Sets up a walker with an empty frame cache in `cache`, which may be null. Call it again whenever
// the images or stubs change. Walks may share a walker at any time: the first has the cache, and
// the others go without until it pauses.
gcinfo_error stackwalk_init(stackwalk_walker *walker, const stackwalk_config *config, void *cache,
                            size_t cache_size);

// --- Walks

typedef struct stackwalk_result {
    uint64_t precise_frames;
    uint64_t conservative_frames;
    uint64_t conservative_words;
    // The first reason for any conservative root, with the address of that frame's code.
    gcinfo_error fallback;
    // Why unwinding ended early, if it did. The rest of the stack was then reported conservatively.
    // The address is that of a damaged table, or else of the frame's code.
    gcinfo_error failure;
} stackwalk_result;

typedef struct stackwalk_memory {
    void *data;
    uint64_t size;
} stackwalk_memory;

// One pass over one stack. The thread must stay stopped until the pass ends.
typedef struct stackwalk_walk {
    stackwalk_result result;

    // Private.
    uint64_t pc;
    uint64_t sp;
    uint32_t known;
    uint8_t phase;
    uint8_t stop;
    uint8_t return_kind;
    uint8_t link;
    uint8_t cover;
    uint8_t has_funclet_locations;
    uint8_t has_fetched_entries;
    uint64_t covered_to;
    uint64_t parent_frame;
    uint64_t stop_sp;
    stackwalk_memory stop_memory[2];
    uint64_t delivered;
    stackwalk_walker *walker;
    const struct stackwalk_runtime *runtime;
    void *thread;
    uint64_t trampoline;
    uint64_t hijacked_address;
    stackwalk_stack stack;
    uint8_t *locations[STACKWALK_REGISTERS];
    uint8_t *funclet_locations[11];
} stackwalk_walk;

// Starts a pass, which one of the three functions below then drives. Undo any hijack first.
void stackwalk_begin(stackwalk_walk *walk, stackwalk_walker *walker, const stackwalk_stack *stack,
                     const stackwalk_context *context);

// Visits every root, youngest frame first. `walk->result` is complete afterwards.
void stackwalk_scan(stackwalk_walk *walk, stackwalk_visitor visit, void *context);

typedef struct stackwalk_root {
    void **slot;
    uint32_t flags;
} stackwalk_root;

// Stores the next roots and returns their number, which is zero only at the end. All of `roots` may
// be overwritten. `capacity` is at least 1; 64 or more is fastest.
size_t stackwalk_fill(stackwalk_walk *walk, stackwalk_root *roots, size_t capacity);

typedef struct stackwalk_frame {
    uint64_t pc;
    uint64_t sp;
    uint64_t method_start; // zero outside managed code
    uint8_t body;          // a gcinfo_body_kind
    uint8_t stop;          // a stackwalk_stop
} stackwalk_frame;

// Describes the next frame, for a backtrace, or returns false at the end. `walk->result.failure`
// then says whether that was the top of the stack.
bool stackwalk_next_frame(stackwalk_walk *walk, stackwalk_frame *frame);

// Receives a root with the slot that GCInfo names it by.
typedef void (*stackwalk_slot_visitor)(void *context, void **place, uint32_t flags,
                                       gcinfo_slot slot);

// The same as stackwalk_next_frame, for a debugger: it also gives the frame's live slots to
// `visit_slot`, and its other roots to `visit`. After the last frame, stackwalk_scan has the rest.
bool stackwalk_scan_frame(stackwalk_walk *walk, stackwalk_frame *frame,
                          stackwalk_slot_visitor visit_slot, stackwalk_visitor visit,
                          void *context);

#ifdef __cplusplus
}
#endif

#endif
