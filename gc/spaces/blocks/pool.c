#include "pool.h"

#include "../space.h"

#include "discarding.h"

enum {
    SMALLEST_CHUNK_BLOCKS = 8,
    CHUNK_GROWTH_DIVISOR = 2, // a new chunk is at most this part of the heap
    LARGEST_REMAINDER_DIVISOR = 8,
    TRIMS_IN_PERIOD = 16,
    // Most of a larger object may never be touched, and then takes no memory on small pages.
    LARGEST_DENSE_SLOT = RGC_BLOCK_SIZE / 2,
};

// --- Finding empty blocks

static void restart_searches(rgc_space *space)
{
    space->block_search.zone = space->zones;
    space->span_search.zone = space->zones;
}

// How many empty blocks follow one another from `address`, counting no further than `enough`.
static size_t count_empty(const rgc_space *space, uintptr_t address, size_t enough)
{
    size_t length = 0;
    for (; length < enough; length++, address += RGC_BLOCK_SIZE) {
        const rgc_zone *zone = rgc_zone_at(space, address);
        if (zone == NULL || !(zone->empty & rgc_block_bit(address))) {
            break;
        }
    }
    return length;
}

static uintptr_t find_empty(rgc_space *space, size_t count)
{
    rgc_pool_search *search = count == 1 ? &space->block_search : &space->span_search;
    if (count < search->length) {
        search->zone = space->zones;
    }
    search->length = count;
    for (; search->zone != NULL; search->zone = search->zone->next) {
        uint64_t empty = search->zone->empty;
        for (uint64_t starts = empty & ~(empty << 1); starts != 0;) {
            uintptr_t address = rgc_block_address(search->zone, rgc_take_lowest(&starts));
            if (count_empty(space, address, count) == count) {
                return address;
            }
        }
    }
    return 0;
}

// --- Chunks

static bool add_zones(rgc_space *space, uintptr_t start, size_t size)
{
    for (size_t offset = 0; offset < size; offset += RGC_BLOCK_SIZE) {
        if (!rgc_add_zone(space, start + offset)) {
            return false;
        }
    }
    return true;
}

static void own_blocks(rgc_space *space, uintptr_t start, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        uintptr_t address = start + index * RGC_BLOCK_SIZE;
        rgc_zone *zone = rgc_zone_at(space, address);
        zone->owned |= rgc_block_bit(address);
        zone->empty |= rgc_block_bit(address);
        zone->zeroed |= rgc_block_bit(address);
        zone->blocks[rgc_block_index(address)].start = address;
    }
    rgc_block_at(space, start)->chunk_blocks = (uint32_t)count;
    space->owned_blocks += count;
}

// A chunk whose zones are all new changes nothing in the older ones, so a growing heap's searches
// need not pass those again.
static void resume_searches(rgc_space *space, uintptr_t chunk, bool has_new_zones)
{
#if RGC_FAST_PATHS
    if (has_new_zones) {
        rgc_zone *first = rgc_zone_at(space, chunk);
        rgc_zone **zones[] = {&space->block_search.zone, &space->span_search.zone};
        for (size_t index = 0; index < sizeof zones / sizeof *zones; index++) {
            *zones[index] = *zones[index] != NULL ? *zones[index] : first;
        }
        return;
    }
#endif
    (void)chunk, (void)has_new_zones;
    restart_searches(space);
}

static uintptr_t add_chunk(rgc_space *space, size_t count, bool is_dense)
{
    size_t size = count * RGC_BLOCK_SIZE;
    uintptr_t start =
        (uintptr_t)rgc_acquire_for_objects(space->pages, size, RGC_BLOCK_SIZE, is_dense);
    if (start == 0) {
        return 0;
    }
    bool has_new_zones =
        rgc_zone_at(space, start) == NULL && rgc_zone_at(space, start + size - 1) == NULL;
    if (!add_zones(space, start, size)) {
        rgc_release(space->pages, (void *)start, size);
        rgc_drop_unowned_zones(space);
        return 0;
    }
    own_blocks(space, start, count);
    resume_searches(space, start, has_new_zones);
    return start;
}

static uintptr_t grow_pool(rgc_space *space, size_t needed, bool is_dense)
{
    size_t count = SMALLEST_CHUNK_BLOCKS;
    while (2 * count * CHUNK_GROWTH_DIVISOR <= space->owned_blocks) {
        count *= 2;
    }
    count = rgc_min(count, space->pages->config->chunk_size / RGC_BLOCK_SIZE);
    for (; count > needed; count /= 2) {
        // Objects of one large size would leave the remainder of each chunk unused.
        size_t remainder = count % needed;
        size_t unwanted = remainder > count / LARGEST_REMAINDER_DIVISOR ? remainder : 0;
        uintptr_t start = add_chunk(space, count - unwanted, is_dense);
        if (start != 0) {
            return start;
        }
    }
    return add_chunk(space, needed, is_dense);
}

static void release_chunk(rgc_space *space, rgc_block *first)
{
    size_t count = first->chunk_blocks;
    rgc_forget_discarding(space, first->start, count);
    for (size_t index = 0; index < count; index++) {
        uintptr_t address = first->start + index * RGC_BLOCK_SIZE;
        rgc_zone *zone = rgc_zone_at(space, address);
        zone->owned &= ~rgc_block_bit(address);
        zone->empty &= zone->owned;
        zone->zeroed &= zone->owned;
    }
    space->owned_blocks -= count;
    first->chunk_blocks = 0;
    rgc_release(space->pages, (void *)first->start, count * RGC_BLOCK_SIZE);
}

// --- Blocks that have been used lately, which would be slow to give back and ask for again

#if RGC_FAST_PATHS

static void note_use(rgc_zone *zone, uint64_t block)
{
    zone->used_in_period |= block;
}

static uint64_t used_lately(const rgc_zone *zone)
{
    return zone->used_in_period | zone->used_in_period_before;
}

static void count_trim(rgc_space *space)
{
    if (++space->trims % TRIMS_IN_PERIOD != 0) {
        return;
    }
    for (rgc_zone *zone = space->zones; zone != NULL; zone = zone->next) {
        zone->used_in_period_before = zone->used_in_period;
        zone->used_in_period = 0;
    }
}

#else

static void note_use(rgc_zone *zone, uint64_t block)
{
    (void)zone, (void)block;
}

static uint64_t used_lately(const rgc_zone *zone)
{
    (void)zone;
    return 0;
}

static void count_trim(rgc_space *space)
{
    (void)space;
}

#endif

// --- Taking and giving spans

static void leave_pool(rgc_space *space, rgc_block *span, uintptr_t address)
{
    rgc_zone *zone = rgc_zone_at(space, address);
    uint64_t bit = rgc_block_bit(address);
    RIGEL_ASSERT((zone->empty & bit) && !(zone->discarded & bit));
    span->is_zeroed &= (zone->zeroed & bit) != 0;
    zone->empty &= ~bit;
    zone->zeroed &= ~bit;
    note_use(zone, bit);
    if (span->use == RGC_BLOCK_REFERENCES) {
        zone->scanned |= bit;
    }
    if (address == span->start) {
        zone->in_use |= bit;
    } else {
        zone->blocks[rgc_block_index(address)].head = span;
    }
}

rgc_block *rgc_take_span(rgc_space *space, rgc_size_class size_class, size_t list)
{
    size_t count = size_class.blocks;
    uintptr_t start = find_empty(space, count);
    if (start == 0) {
        start = grow_pool(space, count, size_class.slot_size <= LARGEST_DENSE_SLOT);
    }
    if (start == 0 || !rgc_recommit_blocks(space, start, count)) {
        return NULL;
    }
    rgc_block *span = rgc_block_at(space, start);
    span->use = list & RGC_REFERENCES ? RGC_BLOCK_REFERENCES : RGC_BLOCK_LEAVES;
    span->list = (uint16_t)list;
    span->slot_size = size_class.slot_size;
    span->slot_count = (uint16_t)(count * RGC_BLOCK_SIZE / size_class.slot_size);
    if (span->slot_count > 1) {
        span->reciprocal = (((uint64_t)1 << RGC_RECIPROCAL_SHIFT) - 1) / span->slot_size + 1;
    }
    span->is_zeroed = true;
    span->bits->marked[0] = 0; // see rgc_mark_slot
    for (size_t index = 0; index < count; index++) {
        leave_pool(space, span, start + index * RGC_BLOCK_SIZE);
    }
    space->occupied_blocks += count;
    return span;
}

void rgc_give_span(rgc_space *space, rgc_block *span)
{
    RIGEL_ASSERT(span->survivors == 0 && span->frontier == 0 && !span->is_listed);
    size_t count = rgc_span_blocks(span);
    for (size_t index = 0; index < count; index++) {
        uintptr_t address = span->start + index * RGC_BLOCK_SIZE;
        rgc_zone *zone = rgc_zone_at(space, address);
        zone->empty |= rgc_block_bit(address);
        zone->in_use &= ~zone->empty;
        zone->scanned &= ~zone->empty;
        zone->blocks[rgc_block_index(address)].head = NULL;
    }
    span->use = RGC_BLOCK_UNUSED;
    span->reciprocal = 0;
    space->occupied_blocks -= count;
}

// --- Giving memory back

static void release_empty_chunks(rgc_space *space, rgc_zone *zone, uint64_t candidates)
{
    while (candidates != 0) {
        rgc_block *block = &zone->blocks[rgc_take_lowest(&candidates)];
        size_t length = block->chunk_blocks;
        if (length != 0 && count_empty(space, block->start, length) == length) {
            release_chunk(space, block);
        }
    }
}

// The spare blocks are those that allocation will come to first. Large objects leave gaps between
// them, so a heap may need more than was planned; what it has used lately shows how much more.
static void give_back_surplus(rgc_space *space, size_t spare_blocks, bool keeps_recent)
{
    for (rgc_zone *zone = space->zones; zone != NULL; zone = zone->next) {
        uint64_t surplus = zone->empty;
        for (; surplus != 0 && spare_blocks > 0; spare_blocks--) {
            rgc_take_lowest(&surplus);
        }
        if (keeps_recent) {
            surplus &= ~used_lately(zone);
        }
        release_empty_chunks(space, zone, surplus);
        rgc_discard_blocks(space, zone, surplus & zone->empty);
    }
    rgc_drop_unowned_zones(space);
}

void rgc_space_trim(rgc_space *space, size_t spare_bytes, bool keeps_recent)
{
    count_trim(space);
    size_t spare_blocks = spare_bytes / RGC_BLOCK_SIZE;
    if (space->owned_blocks - space->occupied_blocks > spare_blocks) {
        give_back_surplus(space, spare_blocks, keeps_recent);
    }
    restart_searches(space);
}

void rgc_space_destroy(rgc_space *space)
{
    for (rgc_zone *zone = space->zones; zone != NULL; zone = zone->next) {
        zone->empty = zone->owned;
    }
    for (rgc_zone *zone = space->zones; zone != NULL; zone = zone->next) {
        release_empty_chunks(space, zone, zone->owned);
    }
    rgc_drop_unowned_zones(space);
}

bool rgc_space_contains(rgc_space *space, uintptr_t address)
{
    const rgc_zone *zone = rgc_zone_at(space, address);
    return zone != NULL && (zone->owned & rgc_block_bit(address));
}

size_t rgc_space_empty_bytes(const rgc_space *space)
{
    size_t blocks = 0;
    for (const rgc_zone *zone = space->zones; zone != NULL; zone = zone->next) {
        blocks += count_bits(zone->empty & ~zone->discarded);
    }
    return blocks * RGC_BLOCK_SIZE;
}

size_t rgc_space_occupied_bytes(const rgc_space *space)
{
    return rgc_space_tied_bytes(space);
}
