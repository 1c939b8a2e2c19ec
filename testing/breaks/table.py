"""Plausible mistakes that would lose a root, each with the cheapest test that catches it.

A break replaces the one occurrence of `old` in its file. Keep `old` short, so that it outlasts
changes to the code around it.
"""

from dataclasses import dataclass

SCRATCH_BUILD = "build/scratch"
CHECK_FAILURE = r"\w+\.c:\d+:[FE]:.*"


@dataclass(frozen=True)
class Test:
    command: tuple[str, ...]
    failure: str  # a regular expression for the line that reports one
    case: str = ""  # of a Check suite
    is_quick: bool = False


@dataclass(frozen=True)
class Break:
    name: str
    file: str
    test: Test
    old: str
    new: str


def meson_test(name: str) -> tuple[str, ...]:
    return ("meson", "test", "-C", SCRATCH_BUILD, "--verbose", name)


def unit(name: str, case: str = "") -> Test:
    return Test(meson_test(name), CHECK_FAILURE, case, is_quick=True)


MODELS = unit("constructed", "sound")
CAPTURED = unit("captured")
STEP_X64 = unit("stepping", "net10-linux-x64")
STEP_ARM64 = unit("stepping", "net10-linux-arm64")
STEP_NET8 = unit("stepping", "net8-linux-x64")
STEP_WINDOWS = unit("stepping", "net10-windows-x64")
WALKS = unit("walks", "net10-linux-x64")
WALKS_WINDOWS = unit("walks", "net10-windows-x64")
CACHE = unit("walks", "cache")
CACHE_KEYS = unit("walks", "keys")
HOSTS = unit("hosts")
ROOTS = unit("blocks-method-table", "roots")
MUTATORS = unit("blocks-method-table", "mutators")
MEMORY = unit("blocks-method-table", "memory")
LIFETIME = unit("blocks-method-table", "lifetime")
TYPE_ID_ROOTS = unit("blocks-type-id", "roots")
SEGMENT_ROOTS = unit("segments-method-table", "roots")
INTERLEAVING = unit("interleaving")
THREADS = Test(meson_test("threads-blocks"), CHECK_FAILURE)
STOCK = Test(meson_test("stock-net10-x64"), r".* ended with status .*")
STOCK_NET8 = Test(meson_test("stock-net8-x64"), STOCK.failure)
STOCK_LAYOUTS = Test(meson_test("stock-layouts"), r"AssertionError.*")
# A deadlock ends at the limit on CPU time, which unlike the clock does not depend on the load.
KERNEL = Test(("prlimit", "--cpu=40", "examples/kernel/run", "x64", "--preemptions", "1500"),
              r"(FAIL|panic:) .*|QEMU's exit status is -\d+")

LIVE = "gcinfo/src/blob/live.c"
LIVENESS = "gcinfo/src/blob/liveness.h"
SLOTS = "gcinfo/src/blob/slot_table.c"

DECODER = [
    Break("untracked-slots-in-handlers", LIVE, MODELS,
          "query.body != GCINFO_BODY_FILTER", "query.body == GCINFO_BODY_MAIN"),
    Break("scratch-registers-when-interrupted", LIVE, MODELS,
          "query.frame != GCINFO_FRAME_INTERRUPTED,", "true,"),
    Break("call-offset-before-net10", LIVE, MODELS, "call_bias(target)", "0"),
    Break("net8-safepoint-is-no-stop", LIVE, MODELS,
          "target.version == GCINFO_NET9 &&", "target.version <= GCINFO_NET9 &&"),
    Break("chunk-without-changes", LIVE, MODELS, "*offset = CHUNK_LENGTH - 1;", ""),
    Break("lowest-local-is-no-argument", LIVE, MODELS,
          "offset < reporter->lowest_sp_offset", "offset <= reporter->lowest_sp_offset"),
    Break("change-at-the-offset-itself", LIVENESS, MODELS,
          "offset > chunk->offset", "offset >= chunk->offset"),
    Break("swapped-run-bases", LIVENESS, MODELS, " != set->swaps_bases", ""),
    Break("interior-flag-of-a-register", SLOTS, MODELS, " + (flags << TAG_FLAGS_SHIFT)", ""),
    Break("delta-across-batches", SLOTS, MODELS, "first < start ? last", "false ? last"),
    Break("windows-keeps-rsi-and-rdi", "base/target.h", MODELS, "? X64_RSI_RDI :", "? 0 :"),
    Break("funclet-offsets", "gcinfo/src/images/method_record.h", CAPTURED,
          "method_start -= take_u32", "method_start -= 0 * take_u32"),
]

WALK = "stackwalk/src/walk/walk.c"
CONSERVATIVE = "stackwalk/src/frames/conservative.c"
MANAGED = "stackwalk/src/frames/managed_frame.c"
NATIVE = "stackwalk/src/frames/native_frame.c"
HIJACK = "stackwalk/src/walk/hijack.c"

UNSAFE_STOPS = [
    Break("red-zone", CONSERVATIVE, STEP_X64, "RED_ZONE = 128", "RED_ZONE = 0"),
    Break("simd-registers", WALK, STEP_X64, "context->vectors_size}", "0}"),
    Break("registers-of-an-unsafe-frame", CONSERVATIVE, STEP_X64,
          "frames++;\n    cover_registers(walk, sink);", "frames++;"),
    Break("saved-registers-of-an-unsafe-frame", CONSERVATIVE, STEP_X64,
          "cover_memory(walk, sink, place, STACK_WORD);", ""),
    Break("incoming-stack-arguments", MANAGED, STEP_X64,
          "end = outgoing_arguments_end(frame);", "end = walk->sp;"),
    Break("caller-of-a-helper", NATIVE, HOSTS, "is_unsafe ? COVER_CALLER", "0 ? COVER_CALLER"),
    Break("parent-of-a-funclet", MANAGED, STEP_X64,
          "? COVER_TO_PARENT : COVER_STACK", "? COVER_STACK_ARGUMENTS : COVER_STACK"),
    Break("parent-after-a-handler", NATIVE, STEP_X64, "cover_handler_parent(walk, &exit);", ""),
    Break("spilled-dispatch-arguments", NATIVE, STEP_X64,
          "spilled_arguments - 1, end", "spilled_arguments - 1, 0"),
    Break("stack-arguments-under-dispatch", NATIVE, STEP_X64,
          "raise_cover(walk, COVER_FRAME_TOO);", ""),
    Break("callees-of-unsafe-code", WALK, HOSTS, "stackwalk_cover_callees(walk, sink);", ""),
    Break("callee-frames-of-unsafe-code", CONSERVATIVE, HOSTS,
          "below_red_zone(walk, walk->stop_sp)", "walk->sp"),
    Break("callee-registers-of-unsafe-code", CONSERVATIVE, HOSTS,
          "IN_HELPER);\n    cover_stop_memory(walk, sink);", "IN_HELPER);"),
    Break("caller-of-unsafe-code", WALK, HOSTS, "&& walk->link != LINK_NATIVE", "&& false"),
    Break("rest-of-an-unknown-stack", CONSERVATIVE, HOSTS, "stack_top(walk), error", "0, error"),
    Break("stack-switch-is-unwound", NATIVE, STEP_X64, "== STACKWALK_STUB_OPAQUE", "== 99"),
]

UNWINDING = [
    Break("saved-register-stays-in-place", "stackwalk/src/frames/caller.c", WALKS,
          "exit->saved & kept;", "exit->saved & kept & ~register_bit(14);"),
    Break("realigned-frame", "stackwalk/src/frames/caller.c", STEP_X64,
          "? base : cfa", "? cfa : cfa"),
    Break("row-that-starts-at-the-address", "stackwalk/src/unwind/dwarf.c", STEP_X64,
          "distance > machine->distance_left", "distance >= machine->distance_left"),
    Break("long-allocation-in-the-short-cut", "stackwalk/src/unwind/usual_cfi.h", WALKS,
          "<< LEB128_BITS", "<< 8"),
    Break("table-trusted-in-epilogs", "stackwalk/src/unwind/rule.c", STEP_X64,
          "if (search == EXIT_FOUND)", "if (search == EXIT_FOUND && !function->is_managed)"),
    Break("table-trusted-in-arm64-prologs", "stackwalk/src/unwind/rule.c", STEP_ARM64,
          "&& is_empty", "&& is_empty && false"),
    Break("tail-call-is-no-exit", "stackwalk/src/cpu/x64_code.c", STEP_X64,
          "return jump->is_wide || ", "return "),
    Break("windows-prolog-offset", "stackwalk/src/unwind/windows_x64.c", STEP_WINDOWS,
          "prolog_offset > code_offset", "prolog_offset >= code_offset"),
    Break("windows-pair-after-x28", "stackwalk/src/unwind/windows_arm64.c", unit("windows-arm64"),
          "&& has_frame_record ?", "&& false ?"),
    Break("windows-frame-record-after-x28", "stackwalk/src/unwind/windows_arm64.c",
          unit("windows-arm64"), "&& has_frame_record ?", "?"),
    Break("pinned-flag", "stackwalk/src/frames/sink.h", WALKS,
          "GCINFO_SLOT_INTERIOR | GCINFO_SLOT_PINNED)", "GCINFO_SLOT_INTERIOR)"),
    Break("twice-reported-parent-moves", MANAGED, STEP_X64, "is_reported_twice ? ", "false ? "),
    Break("resumed-buffer-skips-a-root", WALK, WALKS,
          "skip = walk->delivered;", "skip = walk->delivered + (walk->delivered > 0);"),
]

CACHE_C = "stackwalk/src/cache/cache.c"
ENTRY = "stackwalk/src/cache/cache_entry.c"
CACHE_H = "stackwalk/src/cache/cache.h"

FRAME_CACHE = [
    Break("cache-has-two-users", WALK, CACHE, "cache_is_busy, 1", "cache_is_busy, 0"),
    Break("cache-serves-an-interrupted-frame", CACHE_H, STEP_X64,
          "walk->stop == STACKWALK_AT_CALL &&", ""),
    Break("cache-serves-a-faulted-frame", CACHE_H, CACHE_KEYS,
          "== STACKWALK_AT_CALL", "!= STACKWALK_INTERRUPTED"),
    Break("cache-holds-unsafe-code", ENTRY, CACHE_KEYS, "stub_count == 0 ||", "stub_count != 0 ||"),
    Break("cache-serves-a-covered-frame", CACHE_H, STEP_X64, "walk->cover == COVER_NONE &&", ""),
    Break("cache-outlives-its-images", CACHE_C, CACHE_KEYS,
          "sizeof(uint16_t));\n    empty_cache(walker);", "sizeof(uint16_t));"),
    Break("cache-keys-of-two-images", CACHE_C, CACHE_KEYS, "first_key += code->size;", ""),
    Break("cache-holds-too-many-slots", ENTRY, WALKS,
          "root_count = draft.count;", "root_count = draft.count = smaller(draft.count, 48);"),
    Break("cache-holds-a-distant-slot", ENTRY, WALKS, ">= -DEEPEST_CACHED_SLOT", ">= INT32_MIN"),
    Break("cache-reads-an-unknown-register", CACHE_C, HOSTS,
          "return entry->flags & ENTRY_SAVES_ALL;", "return true;"),
    Break("cache-forgets-windows-saves", CACHE_C, WALKS_WINDOWS, "(run->is_windows)", "(false)"),
]

HIJACKS = [
    Break("hijack-is-not-undone", HIJACK, HOSTS, "*state->place = state->return_address;", ""),
    Break("hijack-in-a-funclet", HIJACK, HOSTS, "function->body == GCINFO_BODY_MAIN &&", ""),
    Break("hijack-in-unsafe-code", HIJACK, HOSTS, "address) ? NULL :", "address) && 0 ? NULL :"),
    Break("hijack-in-a-reverse-pinvoke", HIJACK, HOSTS,
          "!(function->flags & GCINFO_METHOD_REVERSE_PINVOKE) &&", ""),
    Break("hijack-before-a-tail-call", HIJACK, STEP_ARM64, "&& !has_tail_calls", ""),
    Break("hijack-of-an-unsaved-return", HIJACK, HOSTS, "!is_on_stack ||", ""),
    Break("returned-reference-before-net10", HIJACK, STEP_NET8,
          "kind = state->return_kind}", "kind = state->return_kind & 3}"),
    Break("returned-reference-from-net10", MANAGED, STEP_X64,
          "version >= GCINFO_NET10", "version > GCINFO_NET10"),
    Break("trampoline-second-return-register", "stackwalk/include/rigel/stackwalk_entry.h", KERNEL,
          '"mov 2*8(%rsp), %rdx\\n"', ""),
]

STOCK_C = "stackwalk/src/runtime/stock.c"
THUNKS = "stackwalk/src/runtime/stock_thunks.c"

STOCK_RUNTIME = [
    Break("exception-in-flight", STOCK_C, STOCK,
          "sink_root(sink, exinfo + EXINFO_EXCEPTION, 0);", ""),
    Break("registered-frames", STOCK_C, STOCK, "0; index < count", "1; index < count"),
    Break("cache-misses-a-reverse-pinvoke", ENTRY, STOCK, "& GCINFO_METHOD_REVERSE_PINVOKE", "& 0"),
    Break("helper-fault-is-an-instruction", THUNKS, STOCK_NET8,
          "walk->link = LINK_FAULTED_HELPER;", ""),
    Break("unrecorded-fault-has-no-roots", MANAGED, STOCK_NET8,
          "FAULTED && !frame->function.eh_info", "FAULTED"),
    Break("stock-hijack-hides-the-caller", WALK, STOCK,
          "without_hijack(walk, walk->pc)", "walk->pc"),
    Break("hijack-flag-of-net11", "stackwalk/src/frames/transition.c", STOCK_LAYOUTS,
          "== GCINFO_NET10 ? bit", ">= GCINFO_NET10 ? bit"),
    Break("first-pass-skips-the-thrower", THUNKS, STOCK, "exinfo[EXINFO_PASS] != 1 &&",
          "exinfo[EXINFO_PASS] == 1 ||"),
]

KERNEL_HOST = [
    Break("kernel-scans-a-hijacked-stack", "gc/hosts/kernel/roots.c", KERNEL,
          "stackwalk_unhijack(&thread->hijack);", ""),
    Break("kernel-forgets-a-new-object", "gc/hosts/kernel/roots.c", KERNEL,
          "(uintptr_t)caller - stack.address;", "0;\n        return;"),
    Break("kernel-takes-an-allocators-buffer", "gc/hosts/kernel/world.c", KERNEL,
          "(thread->interrupted_pc);", "(thread->interrupted_pc) || true;"),
    Break("kernel-throws-through-a-hijack", "gc/hosts/kernel/transitions.c", unit("rendezvous"),
          "caller);\n    rgc_kernel_unhijack();", "caller);"),
    Break("kernel-throws-from-the-trampoline", "gc/hosts/kernel/transitions.c", unit("rendezvous"),
          "rgc_kernel_restore_caller(rgc_kernel_current(), caller);", "(void)caller;"),
    Break("kernel-resumes-into-a-collection", "gc/hosts/kernel/interrupts.c", unit("rendezvous"),
          "rgc_kernel_end_rest(&thread->interrupted);", "thread->interrupted = NULL;"),
    Break("kernel-hides-a-waiting-thread", "gc/hosts/kernel/rest.c", unit("rendezvous"),
          "__atomic_store_n(field, value, __ATOMIC_RELEASE);", "(void)value;"),
    Break("kernel-starves-a-straggler", "gc/hosts/kernel/interrupts.c", KERNEL,
          " rgc_kernel_was_at_safe_stop(thread);", " true;"),
    Break("kernel-lock-ignores-the-rendezvous", "gc/hosts/kernel/lock.c", KERNEL,
          "rgc_kernel_at_rest(lock_at_rest, host);", "lock_at_rest(rgc_kernel_current(), host);"),
    Break("kernel-handler-waits-for-threads", "gc/hosts/kernel/rest.c", KERNEL,
          "!thread->is_handler &&", ""),
    Break("barrier-leaves-its-card-clean", "gc/abi/barriers.c", KERNEL, "movb $1,", "movb $0,"),
    Break("kernel-runs-finalizers-in-handlers", "gc/hosts/kernel/finalizers.c", KERNEL,
          "->is_handler ? NULL", "->is_handler && false ? NULL"),
]

TRACER = "gc/trace/tracer.c"
BLOCKS = "gc/spaces/blocks/"
HANDLES = "gc/cycle/handles.c"
RULES = "gc/lifetime/rules.c"
COMPACTION = "gc/cycle/compaction.c"
MOVES = unit("blocks-method-table", "compaction")

COLLECTOR = [
    Break("one-past-the-end", "gc/cycle/roots.c", ROOTS, "value - RGC_INTERIOR_BIAS", "value"),
    Break("type-id-slot-has-no-spare-byte", "gc/include/rigel/gc_objects.h", TYPE_ID_ROOTS,
          "(object_size + RGC_TRAILER_SIZE +", "(object_size +"),
    Break("rest-of-a-large-object", TRACER, MUTATORS,
          "push(state, to | CONT", "if (0) push(state, to | CONT"),
    Break("last-batch-of-a-helper", TRACER, THREADS, "state->tracer->batched == 0",
          "state->tracer->batched < RGC_BATCH_SIZE"),
    Break("queue-at-the-end-of-a-quota", TRACER, THREADS, "push(&state, entry);", ""),
    Break("later-portions-of-a-huge-object", TRACER, THREADS,
          "push(state, boundary | CONTINUATION);", ""),
    Break("deferred-end-of-a-span", BLOCKS + "marking.c", unit("blocks-method-table", "room"),
          "rgc_block_of(space, object)->start;", "object;"),
    Break("mark-stack-overflow", "gc/trace/marker.c", MEMORY,
          "rgc_trace_deferred(&marker->tracer);", ""),
    Break("last-step-of-an-element", "gc/objects/method_table.h", MUTATORS,
          "step >= last_step", "step > last_step || step == -1"),
    Break("dead-object-is-found", BLOCKS + "marking.c", ROOTS,
          "return rgc_bit_is_set(block->bits->allocated, slot) ?", "return block->use ?"),
    Break("old-object-is-not-found", BLOCKS + "marking.c", MUTATORS,
          "return rgc_bit_is_set(block->bits->allocated,",
          "return rgc_bit_is_set(block->bits->marked,"),
    Break("inside-a-large-object", BLOCKS + "marking.c", ROOTS,
          "rgc_block_of(space, address)", "rgc_block_at(space, address)"),
    Break("gap-is-found", "gc/spaces/segments/table.c", SEGMENT_ROOTS,
          "(segment, slot) ? 0 :", "(segment, slot) && false ? 0 :"),
    Break("last-object-of-a-card", "gc/trace/remembered_set.c", MUTATORS,
          "to - 1) + 1,", "to - 1),"),
    Break("card-of-a-bulk-move", "gc/barrier/move.c", INTERLEAVING,
          'dirty_card(cards, to);\n    __asm__ volatile("" : : "r"(first)',
          '__asm__ volatile("" : : "r"(first)'),
    Break("entry-is-cleared-after-it-is-free", "gc/lifetime/table.c", INTERLEAVING,
          "    // Last, so that the count", "    RGC_STORE(&entry->target, NULL);\n    //"),
    Break("freed-ephemeron-stays-in-its-bucket", RULES, LIFETIME,
          "rgc_empty_buckets(&lifetime->ephemerons);", ""),
    Break("card-of-a-secondary", "gc/lifetime/lifetime.h", MUTATORS,
          "    rgc_note_entry_store(lifetime,",
          "    if (place == &entry->target) rgc_note_entry_store(lifetime,"),
    Break("card-of-an-exchanged-handle", HANDLES, MUTATORS,
          "rgc_note_entry_store(&heap->lifetime, handle, target);", "(void)heap;"),
    Break("critical-finalizer-comes-first", HANDLES, INTERLEAVING,
          "rgc_handle *entry = rgc_dequeue_finalizer(&heap->lifetime.queues);",
          "rgc_leave(heap, entered);\n"
          "rgc_handle *entry = rgc_dequeue_finalizer(&heap->lifetime.queues);\n"
          "entered = rgc_enter(heap);"),
    Break("pinned-handle-is-weak", RULES, MUTATORS,
          "run_step(pass, RGC_HANDLE_PINNED, mark_target);", ""),
    Break("queued-finalizer-is-weak", RULES, MUTATORS, "queues.length != 0", "queues.length == 0"),
    Break("dependent-is-never-woken", "gc/lifetime/ephemerons.c", LIFETIME,
          "tracer->watcher = wake_ephemerons_of;", "(void)wake_ephemerons_of;"),
    Break("buffer-of-an-interrupted-allocator", "gc/common/features.h", INTERLEAVING,
          "&& !thread->at_safepoint", "&& false"),
    Break("held-block-is-offered", BLOCKS + "sweep.c", MUTATORS,
          "block->role == RGC_BLOCK_HELD", "false"),
    Break("unzeroed-buffer", "gc/cycle/allocation.c", unit("segments-method-table", "memory"),
          "start = wanted->slot_size - RGC_GRANULE;", "return;"),
    Break("root-is-not-anchored", COMPACTION, MOVES,
          "rgc_each_root(collector, anchor_root);", "(void)anchor_root;"),
    Break("pinned-handle-is-not-anchored", COMPACTION, MOVES,
          "tables[RGC_HANDLE_PINNED]", "tables[RGC_HANDLE_STRONG]"),
    Break("pinned-object-moves", BLOCKS + "buffers.c", MOVES,
          "return (flags & RGC_PINNED) &&", "return (flags & 0) &&"),
    Break("handle-keeps-an-old-address", COMPACTION, MOVES,
          "rgc_each_entry_place(&heap->lifetime, rgc_forward_place, space);", ""),
    Break("secondary-keeps-an-old-address", "gc/lifetime/entries.c", MUTATORS,
          "rgc_page_of(entry)->kind == RGC_HANDLE_DEPENDENT", "false"),
    Break("held-block-is-evacuated", BLOCKS + "evacuation.c", MUTATORS,
          "block->role != RGC_BLOCK_HELD;", "true;"),
]

BREAKS = (DECODER + UNSAFE_STOPS + UNWINDING + FRAME_CACHE + HIJACKS + STOCK_RUNTIME + KERNEL_HOST +
          COLLECTOR)
