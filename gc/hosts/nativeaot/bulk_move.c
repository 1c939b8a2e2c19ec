// In place of gc/abi's bulk move. The runtime stops no thread in here, so the cards can wait until
// all the words have moved.
#include "runtime.h"

#include <rigel/gc_abi.h>

void aot_move(void *destination, const void *source, size_t size)
    SYMBOL("__wrap_RhBulkMoveWithWriteBarrier");

void aot_move(void *destination, const void *source, size_t size)
{
    rgc_move(NULL, destination, source, size);
    rgc_dirty_cards(rgc_abi_cards, destination, size);
}
