// Makes the frame cache's entry for a return address, from the rule and the live slots that the
// slow path would use.
#include "cache_entry.h"
#include "../../../base/tables/look_ahead.h"
#include "../frames/code_map.h"
#include "../frames/sink.h"
#include "../frames/transition.h"
#include "frame_chain.h"

// Where one kind of slot lies, as far as an entry can say.
typedef struct slot_origin {
    uint32_t registers; // that such a slot may name
    int32_t distance;   // from the CFA to where its offset counts from
} slot_origin;

typedef struct entry_draft {
    cache_entry *entry;
    slot_origin origins[GCINFO_SLOT_REGISTER + 1];
    uint32_t sp_place;
    uint32_t count;
    int32_t lowest; // of the distances from the CFA to SP and to the saves
    int32_t highest_slot;
    int32_t lowest_slot;
    uint32_t usable; // its lowest bit stays set while every slot names a register that it may
    bool saves_all;
    uint16_t slots[DRAFT_SLOTS];
} entry_draft;

// --- The rule

static bool is_saved_at(const stackwalk_rule *rule, uint32_t number, int64_t offset)
{
    return (rule->saved & register_bit(number)) && rule->offsets[number] == offset;
}

static bool is_cacheable_rule(gcinfo_target target, const stackwalk_rule *rule)
{
    int32_t size = rule->cfa_offset;
    if (rule->flags || rule->lost || rule->from_base || (uint32_t)size > UINT16_MAX ||
        size % STACK_WORD != 0) {
        return false;
    }
    if (is_arm64(target)) {
        return size >= 2 * STACK_WORD && rule->cfa_register == GCINFO_ARM64_FP &&
               is_saved_at(rule, GCINFO_ARM64_FP, -size) &&
               is_saved_at(rule, GCINFO_ARM64_LR, STACK_WORD - size);
    }
    return size >= STACK_WORD && is_saved_at(rule, STACKWALK_X64_RETURN_ADDRESS, -STACK_WORD) &&
           (rule->cfa_register == GCINFO_X64_RSP || rule->cfa_register == GCINFO_X64_RBP);
}

// Returns an entry's `saves`, or zero if that cannot hold them.
static uint64_t draft_saves(entry_draft *draft, gcinfo_target target, const stackwalk_rule *rule)
{
    const uint64_t every_word =
        low_bits(ARM64_SAVE_WORDS * BANK_BITS) / low_bits(BANK_BITS); // 0x11...1
    int32_t first_offset = is_arm64(target) ? -STACK_WORD : -2 * STACK_WORD;
    uint32_t word_count = is_arm64(target)               ? ARM64_SAVE_WORDS
                          : target.abi == GCINFO_WINDOWS ? WINDOWS_SAVE_WORDS
                                                         : SYSTEM_V_SAVE_WORDS;
    // On arm64 the frame record, which holds the frame pointer, is found by that pointer.
    uint32_t saved = rule->saved & callee_saved_registers(target);
    saved &= is_arm64(target) ? ~register_bit(GCINFO_ARM64_FP) : UINT32_MAX;

    uint64_t changes = 0; // from SP's place to the register's, for each word
    uint64_t misfits = 0; // saves that are not aligned, or that share a word
    for (; saved; saved &= saved - 1) {
        uint32_t below = (uint32_t)first_offset - (uint32_t)rule->offsets[lowest_bit(saved)];
        uint32_t shift = below / (STACK_WORD / BANK_BITS);
        if (below >= word_count * STACK_WORD) {
            return 0;
        }
        misfits |= below % STACK_WORD | (changes >> shift) % BANK_SIZE;
        changes |= (uint64_t)(lowest_bit(saved) % BANK_SIZE ^ draft->sp_place) << shift;
    }
    if (changes) {
        int32_t last_word = (63 - __builtin_clzll(changes)) / BANK_BITS;
        int32_t lowest = first_offset - last_word * STACK_WORD;
        draft->lowest = lowest < draft->lowest ? lowest : draft->lowest;
    }
    return misfits ? 0 : draft->sp_place * every_word ^ changes;
}

// A frame pointer has a fixed distance to the CFA if it defines it, or if it points at its own
// save, as ILC's do. That is checked here so that a damaged frame cannot spoil an entry.
static void start_draft(entry_draft *draft, const stackwalk_walk *walk, gcinfo_target target,
                        const stackwalk_rule *rule)
{
    uint32_t fp = usual_frame_register(target);
    uint32_t sp = stack_register(target);
    bool is_from_fp = rule->cfa_register == fp;
    int64_t fp_distance = -rule->cfa_offset;
    fp_distance += is_from_fp ? 0 : (int32_t)(load_u64(walk->locations[fp]) - walk->sp);
    bool has_fixed_fp =
        is_from_fp || (is_saved_at(rule, fp, fp_distance) && (uint64_t)-fp_distance <= UINT16_MAX);

    draft->origins[GCINFO_SLOT_CALLER_SP] = (slot_origin){0, 0};
    draft->origins[GCINFO_SLOT_SP] =
        (slot_origin){is_from_fp ? 0 : register_bit(sp), -rule->cfa_offset};
    draft->origins[GCINFO_SLOT_FRAME] =
        has_fixed_fp ? (slot_origin){register_bit(fp), (int32_t)fp_distance} : (slot_origin){0, 0};
    draft->origins[GCINFO_SLOT_REGISTER] = (slot_origin){callee_saved_registers(target), 0};
    draft->sp_place = sp % BANK_SIZE;
    draft->count = 0;
    draft->lowest = -rule->cfa_offset;
    draft->highest_slot = draft->lowest_slot = 0;
    draft->usable = 1;
    __builtin_memset(draft->slots, 0, INLINE_SLOTS * sizeof(uint16_t));
}

// --- The slots

// Registers and stack slots alternate unpredictably, so nothing here branches. Whether they all
// fit is asked at the end.
static void draft_slot(void *context, gcinfo_slot slot)
{
    entry_draft *draft = context;
    const slot_origin *origin = &draft->origins[slot.kind];
    int32_t distance = origin->distance + slot.offset;
    uint32_t place = slot.kind == GCINFO_SLOT_REGISTER ? slot.reg % BANK_SIZE : draft->sp_place;
    draft->usable &= origin->registers >> slot.reg % STACKWALK_REGISTERS;
    draft->lowest_slot = distance < draft->lowest_slot ? distance : draft->lowest_slot;
    draft->highest_slot = distance > draft->highest_slot ? distance : draft->highest_slot;
    draft->slots[draft->count++ % DRAFT_SLOTS] =
        (uint16_t)((uint32_t)distance * ((1 << CACHED_OFFSET_SHIFT) / STACK_WORD) |
                   place << CACHED_FLAGS_BITS | root_flags_of(slot));
}

static bool draft_live_slots(entry_draft *draft, const gcinfo_function *function, uint64_t pc)
{
    gcinfo_query query = {(uint32_t)(pc - function->method_start), GCINFO_FRAME_CALLER,
                          GCINFO_BODY_MAIN};
    uint32_t state;
    gcinfo_error error = gcinfo_live_slots(&function->blob, query, draft_slot, draft, &state);
    return !error.status && state != GCINFO_UNRECORDED;
}

NOT_INLINE bool draft_transition_link(entry_draft *draft, const gcinfo_function *function)
{
    gcinfo_slot link;
    // The link must lie in the entry itself, and not in the pool.
    if (draft->count >= INLINE_SLOTS || stackwalk_find_transition_link(function, &link).status) {
        return false;
    }
    draft_slot(draft, link);
    draft->entry->flags |= ENTRY_REVERSE_PINVOKE;
    return true;
}

static bool slots_fit_entry(const entry_draft *draft)
{
    return draft->usable && draft->count <= MOST_CACHED_SLOTS &&
           draft->lowest_slot >= -DEEPEST_CACHED_SLOT && draft->highest_slot < CACHE_MARGIN;
}

// The decoder reports registers first.
static bool has_root_in_register(const entry_draft *draft)
{
    return draft->count > 0 &&
           (draft->slots[0] >> CACHED_FLAGS_BITS) % BANK_SIZE != draft->sp_place;
}

// --- The entry

static bool find_plain_method(const stackwalk_config *config, const stackwalk_image *image,
                              uint64_t address, gcinfo_function *function)
{
    return (config->stub_count == 0 || !find_stub(config, address)) &&
           !gcinfo_find_method(image->methods, address, function).status &&
           function->body == GCINFO_BODY_MAIN;
}

// A frame that has no entry is likely to have callers that have none, and a look-up waits for
// memory three times in a row. So each of the next three callers is brought one step nearer.
HOT_INLINE void fetch_tables_of_callers(const stackwalk_walk *walk, const gcinfo_image *methods)
{
    uint64_t record = first_frame_record(walk);
    uint64_t first = next_return_address(walk, &record);
    uint64_t second = next_return_address(walk, &record);
    uint64_t third = next_return_address(walk, &record);
    fetch_records(methods, find_bucket(methods, first - 1));
    fetch_rows(methods, find_bucket(methods, second - 1));
    __builtin_prefetch(find_bucket(methods, third - 1));
    __builtin_prefetch(home_entry(walk->walker->entries, walk->walker->entry_count, second));
}

// Not inlined, so that the rule takes no stack while the slots are decoded.
NOT_INLINE bool draft_rule(entry_draft *draft, const stackwalk_walk *walk,
                           const stackwalk_image *image, const gcinfo_function *function)
{
    gcinfo_target target = target_of(walk);
    stackwalk_rule rule;
    if (stackwalk_find_rule(image, function, walk->pc, false, &rule).status ||
        !is_cacheable_rule(target, &rule)) {
        return false;
    }
    start_draft(draft, walk, target, &rule);
    uint64_t saves = draft_saves(draft, target, &rule);
    bool is_from_fp = rule.cfa_register == usual_frame_register(target);
    draft->entry->cfa_offset = (uint16_t)rule.cfa_offset;
    __builtin_memcpy(draft->entry->saves, &saves, sizeof draft->entry->saves);
    draft->entry->flags = is_from_fp ? ENTRY_FROM_FP : 0;
    draft->saves_all = !(callee_saved_registers(target) & ~rule.saved);
    return saves != 0;
}

// Copies the slots of a big frame to the pool, and returns their place there.
static uint16_t pool_slots(stackwalk_walker *walker, const uint16_t *slots, uint32_t count)
{
    uint32_t place = walker->pool_used;
    __builtin_memcpy(walker->pool + place, slots, count * sizeof(uint16_t));
    // Slots are read eight at a time.
    walker->pool_used += (count + INLINE_SLOTS - 1) / INLINE_SLOTS * INLINE_SLOTS;
    return (uint16_t)place;
}

bool stackwalk_make_entry(const stackwalk_walk *walk, const stackwalk_image *image,
                          cache_entry *entry)
{
    gcinfo_function function;
    entry_draft draft;
    draft.entry = entry;
    fetch_tables_of_callers(walk, image->methods);
    if (!find_plain_method(&walk->walker->config, image, walk->pc - 1, &function) ||
        !draft_rule(&draft, walk, image, &function) ||
        !draft_live_slots(&draft, &function, walk->pc)) {
        return false;
    }
    uint32_t root_count = draft.count;
    if ((UNLIKELY(function.flags & GCINFO_METHOD_REVERSE_PINVOKE) &&
         !draft_transition_link(&draft, &function)) ||
        !slots_fit_entry(&draft)) {
        return false;
    }
    int32_t lowest = draft.lowest < draft.lowest_slot ? draft.lowest : draft.lowest_slot;
    entry->depth = (uint16_t)-lowest;
    entry->slot_count = (uint8_t)root_count;
    entry->flags |= draft.saves_all && !has_root_in_register(&draft) ? ENTRY_SAVES_ALL : 0;
    __builtin_memcpy(entry->slots, draft.slots, sizeof entry->slots);
    if (root_count > INLINE_SLOTS) {
        entry->slots[0] = pool_slots(walk->walker, draft.slots, draft.count);
    }
    return true;
}
