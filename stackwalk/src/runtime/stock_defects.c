// Says whether a known defect of the stock walk explains a root that only one of the two walks
// reports. fixtures/stock-defects.md describes each. A defect excuses only the very slots that
// GCInfo shows it to affect, so that a comparison stays exact for all others.
#include "../frames/code_map.h"
#include "../frames/slots.h"
#include "stock_thunks.h"

typedef struct slot_search {
    const stackwalk_walk *walk;
    const void *wanted;
    uint32_t flags; // that the slot must have
    bool is_found;
} slot_search;

static void match_slot(void *context, gcinfo_slot slot)
{
    slot_search *search = context;
    uint8_t *place;
    uint64_t address;
    // ILC counts no slot from the caller's SP, so that need not be known.
    search->is_found |= !locate_slot(search->walk, 0, slot, &place, &address) &&
                        place == search->wanted && (slot.flags & search->flags) == search->flags;
}

static bool is_live_at_fault(const stackwalk_walk *walk, const gcinfo_function *function,
                             uint32_t offset, const void *slot)
{
    slot_search search = {.walk = walk, .wanted = slot};
    gcinfo_query query = {offset, GCINFO_FRAME_FAULTED, function->body};
    uint32_t state;
    gcinfo_live_slots(&function->blob, query, match_slot, &search, &state);
    return search.is_found;
}

static bool is_untracked_without_ranges(const stackwalk_walk *walk, const gcinfo_function *function,
                                        const void *slot)
{
    gcinfo_header header;
    slot_search search = {.walk = walk, .wanted = slot, .flags = GCINFO_SLOT_UNTRACKED};
    return !gcinfo_read_header(&function->blob, &header).status && header.range_count == 0 &&
           !gcinfo_list_slots(&function->blob, match_slot, &search).status && search.is_found;
}

// Not inlined, so that the function takes no stack while the walk moves on.
NOT_INLINE stackwalk_stock_defect defect_at_fault(const stackwalk_walk *walk, const void *slot)
{
    const stackwalk_image *image = find_managed_image(&walk->walker->config, walk->pc);
    gcinfo_function function;
    if (!image || gcinfo_find_method(image->methods, walk->pc, &function).status) {
        return STACKWALK_NO_DEFECT;
    }
    uint32_t version = function.blob.target.version;
    if (version < GCINFO_NET11 && !function.eh_info &&
        is_untracked_without_ranges(walk, &function, slot)) {
        return STACKWALK_DEFECT_FAULT_UNTRACKED;
    }
    // .NET 8 takes every fault's PC for a return address, and later releases none.
    uint32_t pc_offset = (uint32_t)(walk->pc - function.method_start);
    uint32_t stock_offset = version == GCINFO_NET8 ? pc_offset - 1 : pc_offset;
    bool differs = is_live_at_fault(walk, &function, stock_offset, slot) !=
                   is_live_at_fault(walk, &function, code_offset(walk, &function), slot);
    return differs ? STACKWALK_DEFECT_FAULT_OFFSET : STACKWALK_NO_DEFECT;
}

// The first return register is number zero on both CPUs.
static bool is_resolved_target(const stackwalk_walk *walk, const void *slot)
{
    const stackwalk_stock_labels *labels = &stock_of(walk)->labels;
    bool is_in_stub =
        walk->pc == labels->universal_transition || walk->pc == labels->universal_transition_2;
    return is_in_stub && walk->stop == STACKWALK_RETURNED && slot == location_of(walk, 0);
}

stackwalk_stock_defect stackwalk_stock_find_defect(stackwalk_walk *walk, void *const *slot)
{
    if (walk->runtime && is_resolved_target(walk, slot)) {
        return STACKWALK_DEFECT_HIJACK_IN_DISPATCH;
    }
    stackwalk_stock_defect defect = STACKWALK_NO_DEFECT;
    stackwalk_frame frame;
    do {
        defect =
            walk->stop == STACKWALK_FAULTED ? defect_at_fault(walk, slot) : STACKWALK_NO_DEFECT;
    } while (defect == STACKWALK_NO_DEFECT && stackwalk_next_frame(walk, &frame));
    return defect;
}
