// The frame cache's table, and the loop that walks by it.
//
// For each frame the loop probes the table by the return address, computes the CFA from the entry,
// writes the roots and notes where registers were saved. It keeps the PC and SP in locals, and
// works on `walk->locations` as a bank that entries index.
//
// An entry is the same for every stack, so it is not trusted to fit this one. One comparison bounds
// the whole frame, by the entry's depth and CACHE_MARGIN. If that fails the loop stops, and the
// slow path takes the frame and says what is wrong.
#include "cache.h"
#include "../../../base/byte_reader.h"
#include "../frames/transition.h"
#include "frame_chain.h"

enum {
    POOL_SHARE = 8, // one part in this many of the memory holds the slots of big frames
    LEAST_CACHE_SIZE = 4096,
    CACHE_LINE = 64,
    FETCHED_ENTRIES = 32, // about as many misses as a processor can wait for at once
    PREFETCH_DISTANCE = 16 * CACHE_LINE,
};

static void empty_cache(stackwalk_walker *walker)
{
    __builtin_memset(walker->entries, 0, walker->entry_count * sizeof(cache_entry));
    walker->entries_used = walker->pool_used = 0;
}

void stackwalk_cache_init(stackwalk_walker *walker, void *memory, size_t size)
{
    if (!memory || size < LEAST_CACHE_SIZE) {
        return;
    }
    size_t padding = -(uintptr_t)memory % CACHE_LINE + VISITOR_BATCH * sizeof(stackwalk_root);
    size = (size < STACKWALK_CACHE_SIZE ? size : STACKWALK_CACHE_SIZE) - padding;
    walker->entries = (cache_entry *)((uint8_t *)memory + padding);
    walker->entry_count = (uint32_t)((size - size / POOL_SHARE) / sizeof(cache_entry));
    walker->pool = (uint16_t *)(walker->entries + walker->entry_count);
    walker->pool_size = (uint32_t)(size / POOL_SHARE / sizeof(uint16_t));
    empty_cache(walker);
}

// --- Keys: offsets into the managed code of all images, laid end to end

typedef struct key_range {
    uint64_t start;
    uint64_t size; // zero if the address is in no image, or beyond what keys can number
    uint32_t first_key;
    uint32_t image_index;
} key_range;

static key_range key_range_of(const stackwalk_config *config, uint64_t pc)
{
    uint64_t first_key = 1;
    for (uint32_t index = 0; index < config->image_count; index++) {
        const gcinfo_bytes *code = &config->images[index].methods->code;
        if (code->size > UINT32_MAX - first_key) {
            break;
        }
        // The call is what lies in the image, not its return address.
        if (bytes_contain(code, pc - 1)) {
            return (key_range){code->address + 1, code->size, (uint32_t)first_key, index};
        }
        first_key += code->size;
    }
    return (key_range){0};
}

static inline uint32_t key_of(const key_range *keys, uint64_t pc)
{
    return keys->first_key + (uint32_t)(pc - keys->start);
}

// The key's entry, or the free one where it belongs. A quarter of them is always free.
HOT_INLINE cache_entry *probe_cache(cache_entry *entries, uint32_t count, uint64_t pc, uint32_t key)
{
    cache_entry *entry = home_entry(entries, count, pc);
    while (UNLIKELY(entry->key != key) && entry->key != 0) {
        entry = entry + 1 == entries + count ? entries : entry + 1;
    }
    return entry;
}

// --- Filling

// A probe ends only because some entry is free.
RIGEL_CHECK_FUNCTION bool is_sound_cache(const stackwalk_walker *walker)
{
    return walker->entries_used < walker->entry_count && walker->pool_used <= walker->pool_size &&
           walker->pool_used % INLINE_SLOTS == 0;
}

RIGEL_CHECK_FUNCTION bool is_sound_entry(const stackwalk_walker *walker, const cache_entry *entry)
{
    uint32_t count = entry->slot_count;
    return entry->key != 0 && entry->depth >= entry->cfa_offset && count <= MOST_CACHED_SLOTS &&
           (count <= INLINE_SLOTS || entry->slots[0] + count <= walker->pool_used);
}

// `entry` is the free one where the key belongs. Returns the one that it has been given.
NOT_INLINE cache_entry *fill_entry(stackwalk_walk *walk, cache_entry *entry, uint32_t key,
                                   uint32_t image_index)
{
    stackwalk_walker *walker = walk->walker;
    if (4 * walker->entries_used >= 3 * walker->entry_count ||
        walker->pool_used + MOST_CACHED_SLOTS > walker->pool_size) {
        empty_cache(walker);
        walker->counts.flushes++;
        entry = home_entry(walker->entries, walker->entry_count, walk->pc);
    }
    // A frame that no entry can express gets one that fits no frame, so that it is not tried again.
    if (!stackwalk_make_entry(walk, &walker->config.images[image_index], entry)) {
        *entry = (cache_entry){.cfa_offset = 0, .depth = STACK_WORD};
    }
    entry->key = key;
    walker->entries_used++;
    walker->counts.misses++;
    RIGEL_ASSERT(is_sound_cache(walker));
    return entry;
}

// --- Running

// How many slots a frame has cannot be predicted, so all eight are written and only some counted.
// Addresses are integers because the unused ones may point anywhere.
HOT_INLINE void write_eight_roots(stackwalk_root *roots, const uint16_t *slots,
                                  uint8_t *const *bank)
{
    UNROLLED
    for (uint32_t index = 0; index < INLINE_SLOTS; index++) {
        intptr_t slot = (int16_t)slots[index];
        // Scaled so that one mask and one addressing mode find the base.
        intptr_t place = slot & (BANK_SIZE - 1) << CACHED_FLAGS_BITS;
        uintptr_t base =
            (uintptr_t) *
            (uint8_t *const *)((const uint8_t *)bank + place * (sizeof *bank >> CACHED_FLAGS_BITS));
        roots[index].slot = (void **)(base + (uintptr_t)(slot >> CACHED_OFFSET_SHIFT) * STACK_WORD);
        roots[index].flags = (uint32_t)(slot & (intptr_t)low_bits(CACHED_FLAGS_BITS));
    }
}

HOT_INLINE void write_pooled_roots(stackwalk_root *roots, const uint16_t *slots, uint32_t count,
                                   uint8_t *const *bank)
{
    for (uint32_t written = 0; written < count; written += INLINE_SLOTS) {
        write_eight_roots(roots + written, slots + written, bank);
    }
}

// A word that holds no register is written to SP's place, which the next frame sets anew.
HOT_INLINE void note_saves(uint8_t **bank, uint64_t saves, uintptr_t first, uint32_t from_word,
                           uint32_t word_count)
{
    UNROLLED
    for (uint32_t word = from_word; word < word_count; word++) {
        bank[saves >> word * BANK_BITS & (BANK_SIZE - 1)] =
            (uint8_t *)(first - (uintptr_t)word * STACK_WORD);
    }
}

// The loop's state. Stack positions are offsets into the stack's bytes.
typedef struct cached_run {
    uint8_t **bank;
    uint8_t *stack;
    uint64_t stack_address;
    uint64_t last_cfa;
    uint64_t pc;
    uint64_t sp;
    bool is_windows;
} cached_run;

HOT_INLINE uint64_t cached_cfa(const cached_run *run, const cache_entry *entry, bool on_arm64)
{
    uint64_t base = run->sp;
    if (on_arm64 || UNLIKELY(entry->flags & ENTRY_FROM_FP)) {
        uint32_t fp_place = on_arm64 ? GCINFO_ARM64_FP - BANK_SIZE : GCINFO_X64_RBP;
        base = load_u64(run->bank[fp_place]) - run->stack_address;
    }
    return base + entry->cfa_offset;
}

// False for a frame that is damaged or near the top, or that has an entry which fits no frame. The
// slow path then looks into it.
HOT_INLINE bool entry_fits(const cached_run *run, const cache_entry *entry, uint64_t cfa,
                           bool on_arm64)
{
    return cfa <= run->last_cfa && cfa >= run->sp + entry->depth && cfa % STACK_WORD == 0 &&
           (!on_arm64 || entry->cfa_offset != 0);
}

HOT_INLINE void write_frame_roots(const cached_run *run, const stackwalk_walker *walker,
                                  const cache_entry *entry, uint64_t cfa, stackwalk_root *roots,
                                  bool on_arm64)
{
    __builtin_prefetch((const void *)((uintptr_t)run->stack + cfa + PREFETCH_DISTANCE));
    run->bank[on_arm64 ? GCINFO_ARM64_SP - BANK_SIZE : GCINFO_X64_RSP] = run->stack + cfa;
    if (LIKELY(entry->slot_count <= INLINE_SLOTS)) {
        write_eight_roots(roots, entry->slots, run->bank);
    } else {
        write_pooled_roots(roots, walker->pool + entry->slots[0], entry->slot_count, run->bank);
    }
}

HOT_INLINE void leave_cached_frame(cached_run *run, const cache_entry *entry, uint64_t cfa,
                                   bool on_arm64)
{
    uint8_t *end = run->stack + cfa;
    if (on_arm64) {
        uint8_t *record = end - entry->cfa_offset;
        run->pc = load_u64(record + STACK_WORD);
        note_saves(run->bank, saves_of(entry), (uintptr_t)end - STACK_WORD, 0, ARM64_SAVE_WORDS);
        run->bank[GCINFO_ARM64_FP - BANK_SIZE] = record;
    } else {
        run->pc = load_u64(end - STACK_WORD);
        uintptr_t first = (uintptr_t)end - (uintptr_t)2 * STACK_WORD;
        uint64_t saves = saves_of(entry);
        note_saves(run->bank, saves, first, 0, SYSTEM_V_SAVE_WORDS);
        if (UNLIKELY(run->is_windows)) {
            note_saves(run->bank, saves, first, SYSTEM_V_SAVE_WORDS, WINDOWS_SAVE_WORDS);
        }
    }
    run->sp = cfa;
}

// Zero if the host stores no links. The slot was checked against the stack with the frame's roots.
static uint64_t cached_transition_link(const stackwalk_walk *walk, const cache_entry *entry,
                                       uint64_t cfa)
{
    int64_t words = (int16_t)entry->slots[entry->slot_count] >> CACHED_OFFSET_SHIFT;
    const uint8_t *place = (const uint8_t *)walk->stack.data + cfa + words * STACK_WORD;
    return walk->walker->config.has_transition_frames ? load_u64(place) : 0;
}

HOT_INLINE cached_run start_run(stackwalk_walk *walk, bool on_arm64)
{
    return (cached_run){
        .bank = walk->locations + (on_arm64 ? BANK_SIZE : 0),
        .stack = walk->stack.data,
        .stack_address = walk->stack.address,
        .last_cfa = walk->stack.size > CACHE_MARGIN ? walk->stack.size - CACHE_MARGIN : 0,
        .pc = walk->pc,
        .sp = walk->sp - walk->stack.address,
        .is_windows = target_of(walk).abi == GCINFO_WINDOWS,
    };
}

HOT_INLINE void store_position(stackwalk_walk *walk, const cached_run *run)
{
    walk->pc = run->pc;
    walk->sp = run->sp + run->stack_address;
}

// Why a run has ended.
typedef struct run_end {
    bool is_full;
    uint64_t link; // not zero: the walk stands at a reverse P/Invoke, whose roots are written
} run_end;

HOT_INLINE size_t run_cached_on(stackwalk_walk *walk, stackwalk_root *roots, size_t capacity,
                                run_end *end, bool on_arm64)
{
    stackwalk_walker *walker = walk->walker;
    cache_entry *entries = walker->entries;
    uint32_t entry_count = walker->entry_count;
    cached_run run = start_run(walk, on_arm64);
    key_range keys = {0};
    stackwalk_root *next = roots;
    ptrdiff_t room = (ptrdiff_t)capacity - INLINE_SLOTS;
    uint64_t frames = 0;
    for (;;) {
        if (UNLIKELY(run.pc - keys.start >= keys.size) &&
            (keys = key_range_of(&walker->config, run.pc)).size == 0) {
            break;
        }
        uint32_t key = key_of(&keys, run.pc);
        cache_entry *entry = probe_cache(entries, entry_count, run.pc, key);
        if (UNLIKELY(entry->key != key)) {
            store_position(walk, &run);
            entry = fill_entry(walk, entry, key, keys.image_index);
        }
        RIGEL_ASSERT(is_sound_entry(walker, entry));
        uint64_t cfa = cached_cfa(&run, entry, on_arm64);
        if (UNLIKELY(!entry_fits(&run, entry, cfa, on_arm64))) {
            break;
        }
        ptrdiff_t slot_count = entry->slot_count;
        if (UNLIKELY(slot_count > room)) {
            end->is_full = true;
            break;
        }
        write_frame_roots(&run, walker, entry, cfa, next, on_arm64);
        next += slot_count;
        room -= slot_count;
        frames++;
        if (UNLIKELY(entry->flags & ENTRY_REVERSE_PINVOKE)) {
            end->link = cached_transition_link(walk, entry, cfa);
            if (end->link == 0) {
                leave_cached_frame(&run, entry, cfa, on_arm64);
                walk->link = LINK_NATIVE;
            }
            break;
        }
        leave_cached_frame(&run, entry, cfa, on_arm64);
    }
    // Every register is known once a frame has been left.
    walk->known = frames > (end->link != 0) ? callee_saved_registers(walker->target) : walk->known;
    store_position(walk, &run);
    walk->result.precise_frames += frames;
    walker->counts.frames += frames;
    return (size_t)(next - roots);
}

// Not inlined, so that the loop has the registers to itself.
NOT_INLINE size_t run_to_link(stackwalk_walk *walk, stackwalk_root *roots, size_t capacity,
                              run_end *end)
{
    return is_arm64(target_of(walk)) ? run_cached_on(walk, roots, capacity, end, true)
                                     : run_cached_on(walk, roots, capacity, end, false);
}

// An entry may name any preserved register, unless its frame has saved them all.
NOT_INLINE bool has_registers_for_entry(stackwalk_walk *walk)
{
    stackwalk_walker *walker = walk->walker;
    if (!(callee_saved_registers(walker->target) & ~walk->known)) {
        return true;
    }
    key_range keys = key_range_of(&walker->config, walk->pc);
    if (keys.size == 0) {
        return false;
    }
    uint32_t key = key_of(&keys, walk->pc);
    cache_entry *entry = probe_cache(walker->entries, walker->entry_count, walk->pc, key);
    entry = entry->key == key ? entry : fill_entry(walk, entry, key, keys.image_index);
    return entry->flags & ENTRY_SAVES_ALL;
}

// Each entry is found by a return address that the entry before it locates, and between collections
// the program evicts them from the processor's caches. So a short walk would be a chain of misses.
// Fetching the entries of guessed addresses lets those misses overlap.
//
// gcc drops a call of a function that only prefetches, so the store must stay in here.
static void fetch_first_entries(stackwalk_walk *walk)
{
    const stackwalk_walker *walker = walk->walker;
    uint64_t record = first_frame_record(walk);
    uint64_t pc = walk->pc;
    for (uint32_t left = FETCHED_ENTRIES; left > 0 && pc != 0; left--) {
        __builtin_prefetch(home_entry(walker->entries, walker->entry_count, pc));
        pc = next_return_address(walk, &record);
    }
    walk->has_fetched_entries = true;
}

size_t stackwalk_run_cached(stackwalk_walk *walk, stackwalk_root *roots, size_t capacity,
                            bool *is_full)
{
    RIGEL_ASSERT(holds_cache(walk->walker) && may_run_cached(walk) && is_sound_walk(walk));
    if (!walk->has_fetched_entries) {
        fetch_first_entries(walk);
    }
    size_t count = 0;
    run_end end = {0};
    while (may_run_cached(walk) && has_registers_for_entry(walk)) {
        end = (run_end){0};
        count += run_to_link(walk, roots + count, capacity - count, &end);
        if (end.link == 0) {
            break;
        }
        walk->result.failure = follow_transition_link(walk, end.link);
    }
    *is_full = end.is_full;
    return count;
}
