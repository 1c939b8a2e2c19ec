// Every array is checked against the section's size when it is opened, and not at each read.
#include "unwind_info.h"

// An array that does not fit has no data.
static unwind_list unwind_list_at(const gcinfo_bytes *section, uint64_t offset, uint64_t count,
                                  uint32_t stride)
{
    if (offset > section->size || count * stride > section->size - offset) {
        return (unwind_list){0};
    }
    return (unwind_list){section->data + offset, (uint32_t)count, stride, UINT32_MAX, 0};
}

static unwind_list unwind_header_list(const gcinfo_bytes *section, uint32_t field, uint32_t stride)
{
    byte_reader reader = bytes_from(section, section->address + field);
    uint32_t offset = take_u32(&reader);
    return unwind_list_at(section, offset, take_u32(&reader), stride);
}

unwind_list gcinfo_open_unwind_index(const gcinfo_bytes *section)
{
    return unwind_header_list(section, UNWIND_HEADER_INDEX, UNWIND_INDEX_ROW_SIZE);
}

uint32_t gcinfo_search_unwind_list(const unwind_list *list, uint32_t count, uint32_t offset)
{
    uint32_t first = 0;
    for (; count > 1; count -= count / 2) {
        first += unwind_function(list, first + count / 2) <= offset ? count / 2 : 0;
    }
    return first;
}

unwind_page gcinfo_open_unwind_page(const gcinfo_bytes *section, const unwind_list *index,
                                    uint32_t number)
{
    uint64_t offset = unwind_field(index, number, UNWIND_INDEX_PAGE);
    uint32_t first_lsda = unwind_field(index, number, UNWIND_INDEX_LSDAS);
    uint32_t lsda_size = unwind_field(index, number + 1, UNWIND_INDEX_LSDAS) - first_lsda;
    unwind_page page = {
        .lsdas = unwind_list_at(section, first_lsda, lsda_size / UNWIND_LSDA_ROW_SIZE,
                                UNWIND_LSDA_ROW_SIZE),
        .end = unwind_function(index, number + 1),
    };
    byte_reader header = bytes_from(section, section->address + offset);
    uint32_t kind = take_u32(&header);
    uint64_t entries = offset + take_u16(&header);
    uint32_t count = take_u16(&header);
    if (kind == UNWIND_PAGE_REGULAR) {
        page.entries = unwind_list_at(section, entries, count, 2 * sizeof(uint32_t));
    } else if (kind == UNWIND_PAGE_COMPRESSED) {
        uint64_t encodings = offset + take_u16(&header);
        page.encodings = unwind_list_at(section, encodings, take_u16(&header), sizeof(uint32_t));
        page.entries = unwind_list_at(section, entries, count, sizeof(uint32_t));
        page.entries.mask = (uint32_t)low_bits(UNWIND_COMPRESSED_FUNCTION_BITS);
        page.entries.base = unwind_function(index, number);
    }
    return page;
}

unwind_entry gcinfo_read_unwind_entry(const gcinfo_bytes *section, const unwind_page *page,
                                      uint32_t position)
{
    const unwind_list *entries = &page->entries;
    unwind_entry entry = {
        .address = section->address + (uint64_t)(entries->data - section->data) +
                   (uint64_t)position * entries->stride,
        .start = unwind_function(entries, position),
        .end = position + 1 < entries->count ? unwind_function(entries, position + 1) : page->end,
    };
    entry.is_damaged = entry.end < entry.start;
    if (entries->stride > sizeof(uint32_t)) {
        entry.encoding = unwind_field(entries, position, sizeof(uint32_t));
        return entry;
    }
    // Encodings are numbered through the section's list, and then the page's.
    unwind_list common = unwind_header_list(section, UNWIND_HEADER_ENCODINGS, sizeof(uint32_t));
    uint32_t number = unwind_field(entries, position, 0) >> UNWIND_COMPRESSED_FUNCTION_BITS;
    if (number < common.count) {
        entry.encoding = unwind_field(&common, number, 0);
    } else if (number - common.count < page->encodings.count) {
        entry.encoding = unwind_field(&page->encodings, number - common.count, 0);
    } else {
        entry.is_damaged = true;
    }
    return entry;
}

uint32_t gcinfo_find_unwind_lsda(const unwind_page *page, uint32_t function)
{
    uint32_t position = gcinfo_search_unwind_list(&page->lsdas, page->lsdas.count, function);
    bool is_listed = page->lsdas.count > 0 && unwind_function(&page->lsdas, position) == function;
    return is_listed ? unwind_field(&page->lsdas, position, sizeof(uint32_t)) : 0;
}
