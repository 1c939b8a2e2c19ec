// The blocks heap's dealings with the host: chunks, the directory and the pool of empty blocks.
#include "../src/core.h"

#if RGC_HEAP == RGC_HEAP_BLOCKS

enum {
    SMALLEST_CHUNK_BLOCKS = 8,
    CHUNK_GROWTH_DIVISOR = 2, // a new chunk is at most this part of the heap
    LARGEST_REMAINDER_DIVISOR = 8,
    TRIMS_IN_PERIOD = 4,
};

static void restart_searches(rgc_space *space)
{
    space->searches[0].region = space->regions;
    space->searches[1].region = space->regions;
}

// Nothing has changed before a chunk's first new region, so a growing heap's searches need not pass
// the full ones again.
static void search_also_from(rgc_space *space, rgc_region *first_new)
{
    for (size_t index = 0; index < sizeof space->searches / sizeof *space->searches; index++) {
        rgc_region **region = &space->searches[index].region;
        *region = *region != NULL ? *region : first_new;
    }
}

// --- The directory

static bool add_region(rgc_heap *heap, uintptr_t number)
{
    rgc_region **entry = &heap->space.directory[number % RGC_DIRECTORY_SIZE];
    for (; *entry != NULL; entry = &(*entry)->chain) {
        if ((*entry)->number == number) {
            return true;
        }
    }
    rgc_region *region = rgc_acquire(heap, sizeof *region, RGC_PAGE_SIZE);
    if (region == NULL) {
        return false;
    }
    region->number = number;
    // At the end of its chain, where rgc_is_old, which takes no lock, never has to look.
    *entry = region;
    rgc_region *newest = RGC_MINIMAL ? NULL : heap->space.newest;
    rgc_region **link = newest != NULL ? &newest->next : &heap->space.regions;
    while (*link != NULL) {
        link = &(*link)->next;
    }
    *link = region;
    heap->space.newest = region;
    return true;
}

static void drop_unowned_regions(rgc_heap *heap)
{
    rgc_space *space = &heap->space;
    for (rgc_region **link = &space->regions; *link != NULL;) {
        rgc_region *region = *link;
        if (region->owned != 0) {
            link = &region->next;
            continue;
        }
        rgc_region **entry = &space->directory[region->number % RGC_DIRECTORY_SIZE];
        while (*entry != region) {
            entry = &(*entry)->chain;
        }
        *entry = region->chain;
        *link = region->next;
        space->newest = NULL;
        rgc_release(heap, region, sizeof *region);
    }
    restart_searches(space);
}

// --- Chunks

static void own_blocks(rgc_space *space, uintptr_t start, size_t count)
{
    uintptr_t end = start + count * RGC_BLOCK_SIZE;
    for (uintptr_t address = start; address != end; address += RGC_BLOCK_SIZE) {
        rgc_region *region = rgc_region_at(space, address);
        size_t index = rgc_block_index(address);
        region->owned |= rgc_bit(index);
        region->empty |= rgc_bit(index);
        region->zeroed |= rgc_bit(index);
        region->blocks[index].start = address;
        region->blocks[index].chunk_blocks = address == start ? (uint32_t)count : 0;
    }
    space->owned_blocks += count;
}

static uintptr_t add_chunk(rgc_heap *heap, size_t count)
{
    size_t size = count * RGC_BLOCK_SIZE;
    uintptr_t start = (uintptr_t)rgc_acquire(heap, size, RGC_BLOCK_SIZE);
    if (start == 0) {
        return 0;
    }
    bool has_own_regions = !RGC_MINIMAL && rgc_region_at(&heap->space, start) == NULL &&
                           rgc_region_at(&heap->space, start + size - 1) == NULL;
    uintptr_t last = (start + size - 1) >> RGC_REGION_SHIFT;
    for (uintptr_t number = start >> RGC_REGION_SHIFT; number <= last; number++) {
        if (!add_region(heap, number)) {
            rgc_release(heap, (void *)start, size);
            drop_unowned_regions(heap);
            return 0;
        }
    }
    own_blocks(&heap->space, start, count);
    if (has_own_regions) {
        search_also_from(&heap->space, rgc_region_at(&heap->space, start));
    } else {
        restart_searches(&heap->space);
    }
    return start;
}

static uintptr_t grow_pool(rgc_heap *heap, size_t needed)
{
    size_t count = SMALLEST_CHUNK_BLOCKS;
    while (2 * count * CHUNK_GROWTH_DIVISOR <= heap->space.owned_blocks) {
        count *= 2;
    }
    for (count = rgc_min(count, heap->config.chunk_size / RGC_BLOCK_SIZE); count > needed;
         count /= 2) {
        // Objects of one large size would leave much of each chunk unused.
        size_t remainder = count % needed;
        size_t unwanted = remainder > count / LARGEST_REMAINDER_DIVISOR ? remainder : 0;
        uintptr_t start = add_chunk(heap, count - unwanted);
        if (start != 0) {
            return start;
        }
    }
    return add_chunk(heap, needed);
}

// Returns whether the block was zeroed.
static bool leave_pool(rgc_heap *heap, rgc_region *region, size_t index)
{
    bool zeroed = (region->zeroed & rgc_bit(index)) != 0;
    if (!RGC_MINIMAL && (region->discarded & rgc_bit(index))) {
        rgc_add_size(&heap->discarded_bytes, -(size_t)RGC_BLOCK_SIZE);
    }
    region->empty &= ~rgc_bit(index);
    region->zeroed &= ~rgc_bit(index);
    region->discarded &= ~rgc_bit(index);
    region->used_lately[0] |= RGC_MINIMAL ? 0 : rgc_bit(index);
    return zeroed;
}

static void release_chunk(rgc_heap *heap, rgc_block *first)
{
    size_t size = (size_t)first->chunk_blocks * RGC_BLOCK_SIZE;
    for (size_t offset = 0; offset < size; offset += RGC_BLOCK_SIZE) {
        rgc_region *region = rgc_region_at(&heap->space, first->start + offset);
        size_t index = rgc_block_index(first->start + offset);
        leave_pool(heap, region, index);
        region->owned &= ~rgc_bit(index);
    }
    heap->space.owned_blocks -= first->chunk_blocks;
    first->chunk_blocks = 0;
    rgc_release(heap, (void *)first->start, size);
}

// --- Taking and giving blocks

// How many empty blocks follow one another from `address`, counting no further than `enough`.
static size_t empty_run(const rgc_space *space, uintptr_t address, size_t enough)
{
    size_t length = 0;
    for (; length < enough; length++, address += RGC_BLOCK_SIZE) {
        const rgc_region *region = rgc_region_at(space, address);
        if (region == NULL || !(region->empty & rgc_bit(rgc_block_index(address)))) {
            break;
        }
    }
    return length;
}

static uintptr_t find_empty_run(rgc_space *space, size_t count)
{
    rgc_pool_search *search = &space->searches[count > 1];
    if (count < search->length) {
        search->region = space->regions;
    }
    search->length = count;
    for (; search->region != NULL; search->region = search->region->next) {
        uint64_t empty = search->region->empty;
        for (uint64_t starts = empty & ~(empty << 1); starts != 0;) {
            uintptr_t address = rgc_block_address(search->region, rgc_take_lowest(&starts));
            if (empty_run(space, address, count) == count) {
                return address;
            }
        }
    }
    return 0;
}

// Discarded blocks count towards the limit again once they are used.
static bool limit_allows(const rgc_heap *heap, uintptr_t start, size_t count)
{
    size_t total = rgc_load_size(&heap->acquired_bytes);
    for (size_t index = 0; index < count; index++) {
        uintptr_t address = start + index * RGC_BLOCK_SIZE;
        if (rgc_region_at(&heap->space, address)->discarded & rgc_bit(rgc_block_index(address))) {
            total += RGC_BLOCK_SIZE;
        }
    }
    return rgc_is_within(heap, total, rgc_load_size(&heap->config.limit));
}

rgc_block *rgc_pool_take(rgc_heap *heap, size_t count, bool *zeroed)
{
    rgc_space *space = &heap->space;
    uintptr_t start = find_empty_run(space, count);
    if (!RGC_MINIMAL && start != 0 && !limit_allows(heap, start, count)) {
        return NULL;
    }
    if (start == 0 && (start = grow_pool(heap, count)) == 0) {
        return NULL;
    }
    rgc_region *first_region = rgc_region_at(space, start);
    rgc_block *first = &first_region->blocks[rgc_block_index(start)];
    first_region->in_use |= rgc_bit(rgc_block_index(start));
    first->marks[0] = 0;
    *zeroed = true;
    for (size_t taken = 0; taken < count; taken++) {
        uintptr_t address = start + taken * RGC_BLOCK_SIZE;
        rgc_region *region = rgc_region_at(space, address);
        *zeroed &= leave_pool(heap, region, rgc_block_index(address));
        region->blocks[rgc_block_index(address)].head = taken > 0 ? first : NULL;
    }
    space->occupied_blocks += count;
    return first;
}

void rgc_pool_give(rgc_heap *heap, rgc_block *first, size_t count)
{
    for (size_t given = 0; given < count; given++) {
        uintptr_t address = first->start + given * RGC_BLOCK_SIZE;
        rgc_region *region = rgc_region_at(&heap->space, address);
        size_t index = rgc_block_index(address);
        region->empty |= rgc_bit(index);
        region->in_use &= ~rgc_bit(index);
        region->scanned &= ~rgc_bit(index);
        region->blocks[index].head = NULL;
    }
    first->use = RGC_BLOCK_UNUSED;
    first->reciprocal = 0;
    heap->space.occupied_blocks -= count;
}

// --- Giving memory back

static void discard_blocks(rgc_heap *heap, rgc_region *region, uint64_t blocks)
{
    region->zeroed |= blocks;
    region->discarded |= blocks;
    while (blocks != 0) {
        size_t first = rgc_take_lowest(&blocks);
        size_t end = first + 1;
        while (end < RGC_REGION_BLOCKS && (blocks & rgc_bit(end))) {
            end = rgc_take_lowest(&blocks) + 1;
        }
        size_t size = (end - first) * RGC_BLOCK_SIZE;
        heap->config.discard_pages(heap->config.host, (void *)rgc_block_address(region, first),
                                   size);
        rgc_add_size(&heap->discarded_bytes, size);
    }
}

static void start_period(rgc_space *space)
{
    for (rgc_region *region = space->regions; region != NULL; region = region->next) {
        region->used_lately[1] = region->used_lately[0];
        region->used_lately[0] = 0;
    }
}

// The blocks that are kept are those that allocation will come to first. Large objects leave gaps,
// so a heap may need more than was planned: it also keeps what it has used lately.
void rgc_space_trim(rgc_heap *heap, size_t spare_bytes)
{
    rgc_space *space = &heap->space;
    size_t spare_blocks = spare_bytes / RGC_BLOCK_SIZE;
    bool is_unasked = heap->current.reason == RGC_REASON_BUDGET;
    if (!RGC_MINIMAL && ++space->trims % TRIMS_IN_PERIOD == 0) {
        start_period(space);
    }
    if (space->owned_blocks - space->occupied_blocks <= spare_blocks) {
        restart_searches(space);
        return;
    }
    for (rgc_region *region = space->regions; region != NULL; region = region->next) {
        uint64_t surplus = region->empty;
        for (; surplus != 0 && spare_blocks > 0; spare_blocks--) {
            rgc_take_lowest(&surplus);
        }
        if (!RGC_MINIMAL && is_unasked) {
            surplus &= ~(region->used_lately[0] | region->used_lately[1]);
        }
        for (uint64_t left = surplus; left != 0;) {
            rgc_block *block = &region->blocks[rgc_take_lowest(&left)];
            size_t length = block->chunk_blocks;
            if (length != 0 && empty_run(space, block->start, length) == length) {
                release_chunk(heap, block);
            }
        }
        if (!RGC_MINIMAL && heap->config.discard_pages != NULL) {
            discard_blocks(heap, region, surplus & region->empty & ~region->discarded);
        }
    }
    drop_unowned_regions(heap);
}

void rgc_space_destroy(rgc_heap *heap)
{
    for (rgc_region *region = heap->space.regions; region != NULL; region = region->next) {
        for (uint64_t owned = region->owned; owned != 0;) {
            rgc_block *block = &region->blocks[rgc_take_lowest(&owned)];
            if (block->chunk_blocks != 0) {
                release_chunk(heap, block);
            }
        }
    }
    drop_unowned_regions(heap);
}

bool rgc_space_contains(rgc_heap *heap, uintptr_t address)
{
    const rgc_region *region = rgc_region_at(&heap->space, address);
    return region != NULL && (region->owned & rgc_bit(rgc_block_index(address)));
}

size_t rgc_space_occupied_bytes(const rgc_heap *heap)
{
    return heap->space.occupied_blocks * RGC_BLOCK_SIZE;
}

#endif
