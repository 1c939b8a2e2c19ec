#include "discarding.h"

#if RGC_RATIONING

// The least that is discarded at once.
static size_t discarding_unit(const rgc_space *space)
{
    return rgc_max(space->pages->config->page_size, RGC_BLOCK_SIZE);
}

// Those of the blocks whose whole page is among them.
static uint64_t in_whole_pages(const rgc_space *space, uint64_t blocks)
{
    size_t length = discarding_unit(space) / RGC_BLOCK_SIZE;
    uint64_t whole = 0;
    for (size_t first = 0; blocks != 0 && first < RGC_ZONE_BLOCKS; first += length) {
        uint64_t page = rgc_low_bits(length) << first;
        whole |= (blocks & page) == page ? page : 0;
    }
    return whole;
}

void rgc_discard_blocks(rgc_space *space, rgc_zone *zone, uint64_t blocks)
{
    const rgc_config *config = space->pages->config;
    if (config->discard_pages == NULL) {
        return;
    }
    RIGEL_ASSERT((blocks & ~zone->empty) == 0);
    blocks = in_whole_pages(space, blocks & ~zone->discarded);
    zone->zeroed |= blocks;
    zone->discarded |= blocks;
    while (blocks != 0) {
        size_t first = rgc_take_lowest(&blocks);
        size_t end = first + 1;
        while (end < RGC_ZONE_BLOCKS && (blocks & rgc_bit(end))) {
            end = rgc_take_lowest(&blocks) + 1;
        }
        size_t size = (end - first) * RGC_BLOCK_SIZE;
        config->discard_pages(config->host, (void *)rgc_block_address(zone, first), size);
        rgc_uncommit(space->pages, size);
    }
}

// Returns the bytes that are discarded in the pages of the blocks. With `clears`, none is any more.
static size_t discarded_bytes_of(rgc_space *space, uintptr_t start, size_t count, bool clears)
{
    size_t unit = discarding_unit(space);
    uintptr_t end = start + count * RGC_BLOCK_SIZE;
    size_t bytes = 0;
    for (uintptr_t page = start & -unit; page < end; page += unit) {
        rgc_zone *zone = rgc_zone_at(space, page);
        uint64_t blocks = rgc_low_bits(unit / RGC_BLOCK_SIZE) << rgc_block_index(page);
        bytes += zone->discarded & blocks ? unit : 0;
        zone->discarded &= clears ? ~blocks : UINT64_MAX;
    }
    return bytes;
}

bool rgc_recommit_blocks(rgc_space *space, uintptr_t start, size_t count)
{
    size_t bytes = discarded_bytes_of(space, start, count, false);
    if (bytes == 0) {
        return true;
    }
    if (count * RGC_BLOCK_SIZE > space->pages->largest_growth || !rgc_commit(space->pages, bytes)) {
        return false;
    }
    discarded_bytes_of(space, start, count, true);
    return true;
}

void rgc_forget_discarding(rgc_space *space, uintptr_t start, size_t count)
{
    RGC_ADD(&space->pages->committed, discarded_bytes_of(space, start, count, true));
}

#endif
