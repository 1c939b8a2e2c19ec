#include <rigel/gc_abi.h>

#define RGC_JOIN(prefix, name) prefix##name
#define RGC_PREFIXED(prefix, name) RGC_JOIN(prefix, name)
#define RGC_BULK_MOVE RGC_PREFIXED(RGC_ABI_PREFIX, RhBulkMoveWithWriteBarrier)

void RGC_BULK_MOVE(void *destination, const void *source, size_t size);

void RGC_BULK_MOVE(void *destination, const void *source, size_t size)
{
    rgc_move(rgc_abi_cards, destination, source, size);
}
