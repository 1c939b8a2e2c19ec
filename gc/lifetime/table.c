#include "table.h"

#include "../barrier/cards.h"

enum {
    LONGEST_EXTENT_PAGES = 64,
    // A new extent is this part of the table. It is added in place of a search through a table
    // that has no larger a part free, so finding an entry takes constant time on average.
    SLACK_DIVISOR = 8,
};

static size_t entry_size_of(uint32_t kind)
{
    return kind == RGC_HANDLE_DEPENDENT ? sizeof(rgc_ephemeron) : sizeof(rgc_handle);
}

static size_t entries_in_page(size_t entry_size)
{
    return (RGC_PAGE_SIZE - sizeof(rgc_entry_page)) / entry_size;
}

static rgc_entry_page *page_after(const rgc_entry_page *page, size_t distance)
{
    return (rgc_entry_page *)((uintptr_t)page + distance * RGC_PAGE_SIZE);
}

// The bits in one word of a bitmap that stand for an entry.
static uint64_t entries_in_word(size_t entry_count, size_t word)
{
    size_t left = rgc_excess(entry_count, word * RGC_WORD_BITS);
    return left != 0 ? rgc_low_bits(rgc_min(left, RGC_WORD_BITS)) : 0;
}

// --- Growing

static void format_extent(rgc_entry_page *extent, size_t length, uint32_t kind)
{
    for (size_t index = 0; index < length; index++) {
        rgc_entry_page *page = page_after(extent, index);
        page->pages_left = (uint16_t)(length - index);
        page->kind = (uint8_t)kind;
        page->entry_size = (uint8_t)entry_size_of(kind);
        for (size_t word = 0; word < RGC_ENTRY_BITMAP_WORDS; word++) {
            page->free[word] = entries_in_word(entries_in_page(page->entry_size), word);
        }
    }
}

static void set_next_extent(rgc_entry_page *extent, rgc_entry_page *next)
{
    for (size_t index = 0; index < extent->pages_left; index++) {
        page_after(extent, index)->next_extent = next;
    }
}

static rgc_entry_page *add_extent(rgc_table *table, uint32_t kind, rgc_pages *pages)
{
    size_t page_entries = entries_in_page(entry_size_of(kind));
    size_t wanted = RGC_LOAD(&table->capacity) / SLACK_DIVISOR / page_entries + 1;
    size_t size = rgc_min(wanted, LONGEST_EXTENT_PAGES) * RGC_PAGE_SIZE;
    rgc_entry_page *extent = rgc_acquire(pages, size);
    if (extent == NULL) {
        size = RGC_PAGE_SIZE;
        extent = rgc_acquire(pages, size);
    }
    if (extent == NULL) {
        return NULL;
    }
    size_t length = rgc_whole_pages(pages->config, size) / RGC_PAGE_SIZE;
    format_extent(extent, length, kind);
    rgc_entry_page *newest = RGC_ACQUIRE(&table->extents);
    do {
        set_next_extent(extent, newest);
    } while (!RGC_REPLACE(&table->extents, &newest, extent));
    RGC_ADD(&table->capacity, length * page_entries);
    return extent;
}

// --- Taking and giving

rgc_handle *rgc_take_from_bitmap(const rgc_entry_page *page, uint64_t *bitmap)
{
    for (size_t word = 0; word < RGC_ENTRY_BITMAP_WORDS; word++) {
        for (uint64_t bits = RGC_LOAD(&bitmap[word]); bits != 0;) {
            if (RGC_REPLACE(&bitmap[word], &bits, bits & (bits - 1))) {
                return rgc_entry_at(page, word * RGC_WORD_BITS + rgc_take_lowest(&bits));
            }
        }
    }
    return NULL;
}

// Where to look after a page that is full, or at first after null. Returns null if all are full.
static rgc_entry_page *next_to_search(rgc_table *table, const rgc_entry_page *full, uint32_t kind,
                                      rgc_pages *pages)
{
    if (full != NULL && full->pages_left > 1) {
        return page_after(full, 1);
    }
    size_t capacity = RGC_ACQUIRE(&table->capacity);
    size_t free = rgc_excess(capacity, RGC_LOAD(&table->taken));
    if (free <= capacity / SLACK_DIVISOR) {
        rgc_entry_page *added = add_extent(table, kind, pages);
        if (added != NULL || free == 0) {
            return added;
        }
    }
    return full != NULL && full->next_extent != NULL ? full->next_extent
                                                     : RGC_ACQUIRE(&table->extents);
}

rgc_handle *rgc_take_entry(rgc_table *table, uint32_t kind, rgc_pages *pages)
{
    rgc_entry_page *page = RGC_ACQUIRE(&table->current);
    rgc_handle *entry = NULL;
    while (page == NULL || (entry = rgc_take_from_bitmap(page, page->free)) == NULL) {
        page = next_to_search(table, page, kind, pages);
        if (page == NULL) {
            return NULL;
        }
        RGC_PUBLISH(&table->current, page);
    }
    RGC_ADD(&table->taken, 1);
    RIGEL_ASSERT(page->kind == kind && RGC_LOAD(&entry->target) == NULL);
    return entry;
}

void rgc_give_entry(rgc_table *table, rgc_handle *entry)
{
    rgc_entry_page *page = rgc_page_of(entry);
    uint32_t index = rgc_entry_index(entry);
    RIGEL_ASSERT(!(RGC_LOAD(&page->free[index / RGC_WORD_BITS]) & rgc_bit(index)));
    RGC_STORE(&entry->target, NULL);
    if (page->kind == RGC_HANDLE_DEPENDENT) {
        RGC_STORE(&((rgc_ephemeron *)entry)->secondary, NULL);
    }
    RGC_FETCH_OR(&page->free[index / RGC_WORD_BITS], rgc_bit(index));
    // Last, so that the count never promises a search an entry that is not there.
    RGC_ADD(&table->taken, -(size_t)1);
}

// --- Collections

static void each_entry_in(rgc_entry_page *page, uint8_t *cards, rgc_entry_visitor visit,
                          void *context)
{
    size_t count = entries_in_page(page->entry_size);
    for (size_t word = 0; word < RGC_ENTRY_BITMAP_WORDS; word++) {
        uint64_t taken = entries_in_word(count, word) & ~RGC_LOAD(&page->free[word]);
        while (taken != 0) {
            rgc_handle *entry = rgc_entry_at(page, word * RGC_WORD_BITS + rgc_take_lowest(&taken));
            if (cards == NULL || *rgc_card_of(cards, entry) != 0) {
                visit(context, entry);
            }
        }
    }
}

void rgc_each_entry(const rgc_table *table, uint8_t *cards, rgc_entry_visitor visit, void *context)
{
    for (rgc_entry_page *extent = table->extents; extent != NULL; extent = extent->next_extent) {
        for (size_t index = 0; index < extent->pages_left; index++) {
            rgc_entry_page *page = page_after(extent, index);
            if (cards == NULL || rgc_has_dirty_card(cards, (uintptr_t)page, RGC_PAGE_SIZE)) {
                each_entry_in(page, cards, visit, context);
            }
        }
    }
}

void rgc_clean_table_cards(const rgc_table *table, uint8_t *cards)
{
    for (rgc_entry_page *extent = table->extents; extent != NULL; extent = extent->next_extent) {
        for (size_t index = 0; index < extent->pages_left; index++) {
            rgc_clean_cards(cards, (uintptr_t)page_after(extent, index), RGC_PAGE_SIZE);
        }
    }
}

static bool is_unused_page(const rgc_entry_page *page)
{
    size_t free = 0;
    for (size_t word = 0; word < RGC_ENTRY_BITMAP_WORDS; word++) {
        free += count_bits(RGC_ACQUIRE(&page->free[word]));
    }
    return free == entries_in_page(page->entry_size) && !page->queues[0].is_linked &&
           !page->queues[1].is_linked;
}

static bool is_unused_extent(const rgc_entry_page *extent)
{
    size_t index = 0;
    while (index < extent->pages_left && is_unused_page(page_after(extent, index))) {
        index++;
    }
    return index == extent->pages_left;
}

static size_t extent_capacity(const rgc_entry_page *extent)
{
    return extent->pages_left * entries_in_page(extent->entry_size);
}

// `newer` is the extent before it on the list, or null.
static void release_extent(rgc_table *table, rgc_pages *pages, rgc_entry_page *extent,
                           rgc_entry_page *newer)
{
    if (newer != NULL) {
        set_next_extent(newer, extent->next_extent);
    } else {
        table->extents = extent->next_extent;
    }
    table->capacity -= extent_capacity(extent);
    table->current = table->extents;
    rgc_release(pages, extent, (size_t)extent->pages_left * RGC_PAGE_SIZE);
}

void rgc_trim_table(rgc_table *table, rgc_pages *pages, size_t kept_capacity)
{
    rgc_entry_page *newer = NULL;
    for (rgc_entry_page *extent = table->extents, *older = NULL; extent != NULL; extent = older) {
        older = extent->next_extent;
        if (table->capacity - extent_capacity(extent) >= kept_capacity &&
            is_unused_extent(extent)) {
            release_extent(table, pages, extent, newer);
        } else {
            newer = extent;
        }
    }
}

void rgc_destroy_table(rgc_table *table, rgc_pages *pages)
{
    while (table->extents != NULL) {
        release_extent(table, pages, table->extents, NULL);
    }
}

#if RIGEL_ASSERTIONS

static void count_entry(void *count, rgc_handle *entry)
{
    (void)entry;
    ++*(size_t *)count;
}

void rgc_check_table(const rgc_table *table)
{
    size_t capacity = 0;
    for (rgc_entry_page *extent = table->extents; extent != NULL; extent = extent->next_extent) {
        RIGEL_ASSERT(page_after(extent, extent->pages_left - 1)->next_extent ==
                     extent->next_extent);
        capacity += extent_capacity(extent);
    }
    RIGEL_ASSERT(capacity == table->capacity);
    // A thread may have been stopped between freeing an entry and counting that.
    size_t counted = RGC_ACQUIRE(&table->taken);
    size_t taken = 0;
    rgc_each_entry(table, NULL, count_entry, &taken);
    RIGEL_ASSERT(taken <= counted);
}

#endif
