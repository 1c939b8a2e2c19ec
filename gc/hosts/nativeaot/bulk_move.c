// In place of gc/abi's bulk move. The runtime stops no thread in here, so the cards can wait until
// all the words have moved.
#include "runtime.h"

#include <rigel/gc_abi.h>

enum {
    CARD_SIZE = 1 << RGC_CARD_SHIFT
};

void aot_move(void *destination, const void *source, size_t size)
    SYMBOL("__wrap_RhBulkMoveWithWriteBarrier");

void aot_move(void *destination, const void *source, size_t size)
{
    rgc_move(NULL, destination, source, size);
    uintptr_t end = (uintptr_t)destination + size;
    for (uintptr_t card = (uintptr_t)destination & -(uintptr_t)CARD_SIZE; card < end;
         card += CARD_SIZE) {
        __atomic_store_n(rgc_card_of(rgc_abi_cards, (void *)card), 1, __ATOMIC_RELAXED);
    }
}
