// The list of threads hangs from the ThreadStore. That and the RuntimeInstance are known by what
// they hold: the second has the bounds of the program's managed code, and the first points to it.
// Offsets are those in the DWARF of each release's libRuntime.WorkstationGC.a.
#include "process/runtime.h"

#include "support/input_limits.h"

enum {
    STORE_FIRST_THREAD = 0,
    STORE_INSTANCE = 8,
    INSTANCE_STORE = 0, // until .NET 11, where a variable points to the store instead
    INSTANCE_CODE_START = 32,
    NET11_INSTANCE_CODE_START = 24,
    EXINFO_EXCEPTION = 16,
};

// Offsets in a `Thread`. Each is that of the first of the fields in its comment.
typedef struct thread_layout {
    uint8_t allocation; // pointer, limit
    uint8_t frames;     // transition, deferred, cached, and the next thread
    uint8_t newest_exinfo;
    uint8_t statics; // the array, the inlined list, registered frames, stack low, stack high, id
} thread_layout;

static thread_layout layout_of(gcinfo_target target)
{
    if (target.version < GCINFO_NET10) {
        return (thread_layout){.allocation = 0, .frames = 64, .newest_exinfo = 128, .statics = 144};
    }
    if (target.version == GCINFO_NET10) {
        return (thread_layout){.allocation = 8, .frames = 72, .newest_exinfo = 120, .statics = 144};
    }
    return target.cpu == GCINFO_X64
               ? (thread_layout){.allocation = 8,
                                 .frames = 72,
                                 .newest_exinfo = 120,
                                 .statics = 136}
               : (thread_layout){
                     .allocation = 8, .frames = 72, .newest_exinfo = 128, .statics = 144};
}

// The store that a variable leads to, or zero.
static uint64_t store_through(const process *target, uint64_t pointer)
{
    if (pointer == 0 || pointer % WORD_SIZE != 0 || is_in_program(target, pointer)) {
        return 0;
    }
    const gcinfo_image *image = &target->app->image;
    bool is_net11 = image->target.version >= GCINFO_NET11;
    uint64_t store = is_net11 ? pointer : process_word(target, pointer + INSTANCE_STORE);
    uint64_t instance = process_word(target, store + STORE_INSTANCE);
    uint64_t code = instance + (is_net11 ? NET11_INSTANCE_CODE_START : INSTANCE_CODE_START);
    bool is_ours = process_word(target, code) == image->code.address + target->slide;
    return is_ours && (is_net11 || instance == pointer) ? store : 0;
}

static bool leads_to_store(const process *target, gcinfo_bytes variable)
{
    return store_through(target, bytes_u64(variable, 0)) != 0;
}

// Returns the address of the next thread's record.
static uint64_t read_runtime_thread(const process *target, gcinfo_bytes record,
                                    runtime_thread *thread)
{
    thread_layout layout = layout_of(target->app->image.target);
    struct {
        uint64_t transition, deferred, cached, next;
    } frames;
    struct {
        uint64_t array, inlined, registered, stack_low, stack_high, id;
    } statics;
    bytes_read(record, layout.frames, &frames, sizeof frames);
    bytes_read(record, layout.statics, &statics, sizeof statics);
    uint64_t exinfo = bytes_u64(record, layout.newest_exinfo);
    *thread = (runtime_thread){
        .address = record.address,
        .id = statics.id,
        .stack_low = statics.stack_low,
        .stack_high = statics.stack_high,
        .allocation_pointer = bytes_u64(record, layout.allocation),
        .allocation_limit = bytes_u64(record, layout.allocation + WORD_SIZE),
        .transition_frame = frames.cached ? frames.cached : frames.transition,
        .deferred_frame = frames.deferred,
        .newest_exception = exinfo ? process_word(target, exinfo + EXINFO_EXCEPTION) : 0,
        .statics = statics.array,
        .inlined_statics = statics.inlined,
    };
    return frames.next;
}

void list_runtime_threads(const process *target, runtime_thread_list *threads)
{
    uint64_t variable = find_variable(target, leads_to_store);
    if (!variable) {
        report_error("the runtime's list of threads is missing: the core is incomplete or of "
                     "another build, or no managed code had run yet");
        return;
    }
    uint64_t store = store_through(target, process_word(target, variable));
    address_map seen = {0};
    for (uint64_t address = process_word(target, store + STORE_FIRST_THREAD); address;) {
        gcinfo_bytes record = process_bytes_from(target, address);
        if (!record.data || address_map_set(&seen, address, true) || seen.count > MOST_THREADS) {
            report_error("the runtime's list of threads breaks off at 0x%" PRIx64, address);
            break;
        }
        runtime_thread thread;
        address = read_runtime_thread(target, record, &thread);
        VECTOR_PUSH(threads, thread);
    }
    address_map_free(&seen);
    VECTOR_REVERSE(threads);
}
