// Rigel, as a compiler would use it: inline allocation and barrier, and a shadow stack of roots.
#ifndef RIGEL_BENCH_ON_RIGEL_H
#define RIGEL_BENCH_ON_RIGEL_H

#include "objects.h"

#include <rigel/gc_posix.h>

#include <stdlib.h>

typedef struct described_type {
    int64_t description[3]; // the GCDesc: one series' size and offset, and the count
    rgc_method_table table;
} described_type;

#define TWO_REFERENCES(size)                                  \
    {                                                         \
        {16 - RGC_HEADER_SIZE - (int64_t)(size), 8, 1},       \
        {                                                     \
            RGC_TYPE_HAS_REFERENCES, RGC_HEADER_SIZE + (size) \
        }                                                     \
    }

static const described_type types[KIND_COUNT] = {
    [TREE] = TWO_REFERENCES(sizeof(tree)),
    [WIDE_TREE] = TWO_REFERENCES(sizeof(wide_tree)),
    [ENTRY] = TWO_REFERENCES(sizeof(entry)),
    [STRING] = {{0}, {RGC_TYPE_HAS_ELEMENTS | 2, 22}},
    [DOUBLES] = {{0}, {RGC_TYPE_HAS_ELEMENTS | 8, 24}},
    [ENTRIES] = {{-24, 16, 1}, {RGC_TYPE_HAS_ELEMENTS | RGC_TYPE_HAS_REFERENCES | 8, 24}},
};

static uint8_t cards[RGC_CARD_COUNT];
static void *shadow_stack[256];
static void **shadow_top = shadow_stack;

static void scan_shadow_stack(void *argument, const rgc_posix_stack *stack, stackwalk_visitor visit,
                              void *context)
{
    (void)argument, (void)stack;
    for (void **root = shadow_stack; root < shadow_top; root++) {
        visit(context, root, 0);
    }
}

static void time_pauses(void *host, const rgc_event *event)
{
    (void)host;
    if (event->kind == RGC_EVENT_START) {
        pause_starts();
    } else if (event->kind == RGC_EVENT_END) {
        pause_ends();
    } else if (event->kind == RGC_EVENT_OUT_OF_MEMORY) {
        abort();
    }
}

static void start_collector(uint32_t markers)
{
    rgc_posix_create(
        &(rgc_config){.cards = cards, .on_event = time_pauses, .helpers.count = markers - 1});
    rgc_posix_attach(&(rgc_posix_options){.scan = scan_shadow_stack, .cooperative = true});
}

ALWAYS_INLINE void *new_object(kind of, uint32_t length)
{
    return rgc_allocate(&rgc_current_thread, &types[of].table, length,
                        RGC_HEADER_SIZE + size_of(of, length),
                        has_references(of) ? RGC_REFERENCES : 0);
}

ALWAYS_INLINE void store(void *place, void *value)
{
    rgc_store(cards, place, value);
}

ALWAYS_INLINE void initialize(void *place, void *value)
{
    *(rgc_reference *)place = value;
}

ALWAYS_INLINE void **enter_frame(size_t count)
{
    void **frame = shadow_top;
    shadow_top += count;
    return __builtin_memset(frame, 0, count * sizeof *frame);
}

ALWAYS_INLINE void *hold(void **frame, size_t index, void *object)
{
    return frame[index] = object;
}

ALWAYS_INLINE void leave_frame(void **frame, size_t count)
{
    (void)count;
    shadow_top = frame;
}

#endif
