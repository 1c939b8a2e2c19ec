// The policy: when to collect, whether fully, whether to compact, and how much memory to keep. It
// is a pure function of its last plan and of facts about the collection that has just swept.
//
// A full collection sets a goal: what it kept, plus headroom in proportion. Each minor collection
// then spends some of the headroom on what it promotes, until too little is left. Sizes are in
// bytes of slots.
#ifndef RIGEL_GC_POLICY_H
#define RIGEL_GC_POLICY_H

#include <rigel/gc.h>

#pragma GCC visibility push(hidden)

typedef struct rgc_facts {
    uint64_t allocated_bytes; // since the heap was created
    rgc_collection_kind kind;
    bool should_release; // the program asked for the collection, or memory has been refused
    uint32_t thread_count;
    size_t used_bytes;
    size_t idle_bytes;     // free, but not offered for allocation before a full collection
    size_t occupied_bytes; // in blocks that hold an object, and so serve only its size
    size_t ceiling;        // the most memory that the heap should come to hold
    size_t room_divisor;   // a budget may take this part of what is left under the ceiling
} rgc_facts;

// All zeros is the plan before the first.
typedef struct rgc_plan {
    size_t budget; // how much may be allocated before the next collection
    rgc_collection_kind next_kind;
    size_t spare_bytes; // how much empty memory is worth keeping

    size_t goal;          // how much may be in use before a full collection
    size_t headroom;      // how far that was above what the last full collection kept
    size_t patience;      // how many goals may be allocated before a full collection in any case
    size_t most_occupied; // past this, holes that nothing fills call for a full collection
    size_t least_budget;  // from config.smallest_budget up to roomy_budget
    size_t promotion_percent; // of what has lately been allocated
    size_t footprint;         // how much memory the heap has lately needed
    size_t used_bytes;        // from the facts
    size_t spent_bytes;       // used or idle
    uint64_t allocated_bytes;
    uint64_t allocated_at_full;
} rgc_plan;

// `config` has its defaults filled in.
rgc_plan rgc_plan_after(const rgc_plan *last, const rgc_config *config, const rgc_facts *facts);

// Whether what is old has used up so much of the headroom that a full collection is due now.
bool rgc_is_full_collection_due(const rgc_plan *plan);

// Whether a collection that the program asks for only if it is worthwhile would be.
bool rgc_is_nearly_due(const rgc_plan *plan, rgc_collection_kind kind, uint64_t allocated_bytes);

// The least memory that compacting now must free to be worth its time, or SIZE_MAX if it is not to
// be tried. `plan` is what rgc_plan_after makes of the facts. `unfilled_bytes` is how much of the
// occupied memory was free when the collection began.
size_t rgc_least_gain_of_compacting(const rgc_plan *plan, const rgc_facts *facts,
                                    size_t unfilled_bytes);

#pragma GCC visibility pop

#endif
