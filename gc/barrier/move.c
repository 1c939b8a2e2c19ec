// Bulk moves that a collection may interrupt at any instruction: each word stays in a register
// from before its old place is overwritten until the card of its new place is dirty.
#include "../../base/compiler.h"

#include <rigel/gc.h>

enum {
    GROUP_WORDS = 4, // an aligned group lies within one card
    GROUP_SIZE = GROUP_WORDS * sizeof(void *),
};

HOT_INLINE void *load_word(const rgc_reference *place)
{
    return __atomic_load_n(place, __ATOMIC_RELAXED);
}

HOT_INLINE void dirty_card(uint8_t *cards, const void *place)
{
    if (cards != NULL) {
        rgc_dirty_card(cards, place);
    }
}

HOT_INLINE void move_word(uint8_t *cards, rgc_reference *to, const rgc_reference *from)
{
    void *word = load_word(from);
    __atomic_store_n(to, word, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    dirty_card(cards, to);
    __asm__ volatile("" : : "r"(word) : "memory");
}

HOT_INLINE void move_group(uint8_t *cards, rgc_reference *to, const rgc_reference *from)
{
    void *first = load_word(from);
    void *second = load_word(from + 1);
    void *third = load_word(from + 2);
    void *fourth = load_word(from + 3);
    __atomic_store_n(to, first, __ATOMIC_RELAXED);
    __atomic_store_n(to + 1, second, __ATOMIC_RELAXED);
    __atomic_store_n(to + 2, third, __ATOMIC_RELAXED);
    __atomic_store_n(to + 3, fourth, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    dirty_card(cards, to);
    __asm__ volatile("" : : "r"(first), "r"(second), "r"(third), "r"(fourth) : "memory");
}

static void move_upwards(uint8_t *cards, rgc_reference *to, const rgc_reference *from, size_t count)
{
    size_t index = 0;
    for (; index < count && (uintptr_t)(to + index) % GROUP_SIZE != 0; index++) {
        move_word(cards, to + index, from + index);
    }
    for (; count - index >= GROUP_WORDS; index += GROUP_WORDS) {
        move_group(cards, to + index, from + index);
    }
    for (; index < count; index++) {
        move_word(cards, to + index, from + index);
    }
}

static void move_downwards(uint8_t *cards, rgc_reference *to, const rgc_reference *from,
                           size_t count)
{
    for (; count > 0 && (uintptr_t)(to + count) % GROUP_SIZE != 0; count--) {
        move_word(cards, to + count - 1, from + count - 1);
    }
    for (; count >= GROUP_WORDS; count -= GROUP_WORDS) {
        move_group(cards, to + count - GROUP_WORDS, from + count - GROUP_WORDS);
    }
    for (; count > 0; count--) {
        move_word(cards, to + count - 1, from + count - 1);
    }
}

void rgc_move(uint8_t *cards, void *destination, const void *source, size_t size)
{
#if RGC_THREADS && !defined(__SANITIZE_THREAD__)
    // Whoever sees one of these references must also see the object that it leads to.
    __atomic_thread_fence(__ATOMIC_RELEASE);
#endif
    if ((uintptr_t)destination - (uintptr_t)source >= size) {
        move_upwards(cards, destination, source, size / sizeof(void *));
    } else {
        move_downwards(cards, destination, source, size / sizeof(void *));
    }
}
