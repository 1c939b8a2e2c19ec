// Finds the managed code of a PE image whose link has merged it into .text.
//
// Managed code is one stretch, so it runs from the first method in .pdata to the last. A row is
// taken for a method only if the bytes after its unwind record are a whole, valid blob whose code
// length is exactly that of the row and its funclets. After a native function's record lies the
// next record, which now and then reads as such a blob; so no record may start inside the blob.
#include "pe_record.h"

enum {
    // An end of the stretch also needs another method within this many rows.
    NEIGHBOURHOOD = 64,
    // Each search for an overlapping record reads all rows. Real images need a few.
    MOST_OVERLAP_SEARCHES = 4096,
};

typedef struct code_search {
    const gcinfo_image *image;
    uint32_t searches_left;
} code_search;

static bool is_tiled_by_bodies(const gcinfo_image *image, uint32_t position, pe_row row,
                               uint64_t method_end)
{
    while (row.start + row.size < method_end && ++position < image->rows.count) {
        pe_row next = gcinfo_read_pdata_row(image, row_at(&image->rows, position));
        if (next.start != row.start + row.size || !is_funclet_record(pe_record_flags(next))) {
            return false;
        }
        row = next;
    }
    return row.start + row.size == method_end;
}

// The overlapping record is usually the next row's, so the search starts there.
static bool overlaps_a_record(code_search *search, uint32_t position, uint64_t start, uint64_t end)
{
    const gcinfo_rows *rows = &search->image->rows;
    if (search->searches_left == 0) {
        return true;
    }
    search->searches_left--;
    for (uint32_t left = rows->count; left > 0; left--) {
        position = position + 1 < rows->count ? position + 1 : 0;
        uint64_t record = pe_unwind_address(search->image, row_at(rows, position));
        if (record >= start && record < end) {
            return true;
        }
    }
    return false;
}

// A row that may start a method.
typedef struct method_candidate {
    gcinfo_blob blob;
    uint64_t record;
    uint64_t end;
} method_candidate;

// Not inlined, so that its frame is gone before the whole blob is checked.
__attribute__((noinline)) static bool read_candidate(const gcinfo_image *image, uint32_t position,
                                                     method_candidate *candidate)
{
    pe_row row = gcinfo_read_pdata_row(image, row_at(&image->rows, position));
    gcinfo_function function;
    gcinfo_header header;
    if (!bytes_contain(&image->code, row.start) ||
        !gcinfo_read_pe_main_record(image, row, &function) ||
        gcinfo_read_header(&function.blob, &header).status) {
        return false;
    }
    *candidate =
        (method_candidate){function.blob, function.main_record, row.start + header.code_length};
    return bytes_contain(&image->code, candidate->end - 1) &&
           is_tiled_by_bodies(image, position, row, candidate->end);
}

// The end of the method that starts at this row, or zero if none does.
static uint64_t end_of_pe_method(code_search *search, uint32_t position)
{
    method_candidate candidate;
    gcinfo_sizes sizes;
    bool is_method = read_candidate(search->image, position, &candidate) &&
                     !gcinfo_check_blob(&candidate.blob, &sizes).status &&
                     !overlaps_a_record(search, position, candidate.record,
                                        candidate.blob.bytes.address + sizes.total_bytes);
    return is_method ? candidate.end : 0;
}

// The outermost method that has a neighbour or, failing that, the outermost one. `step` is 1 from
// the front and -1 from the back. Returns the number of rows if there is no method.
static uint32_t find_outermost_method(code_search *search, uint32_t position, int32_t step)
{
    uint32_t count = search->image->rows.count;
    uint32_t outermost = count;
    uint32_t candidate = count;
    for (; position < count; position += (uint32_t)step) {
        if (!end_of_pe_method(search, position)) {
            continue;
        }
        if (candidate != count && (position - candidate) * (uint32_t)step <= NEIGHBOURHOOD) {
            return candidate;
        }
        outermost = outermost == count ? position : outermost;
        candidate = position;
    }
    return outermost;
}

gcinfo_error gcinfo_find_pe_code(gcinfo_image *image)
{
    code_search search = {image, MOST_OVERLAP_SEARCHES};
    uint32_t first = find_outermost_method(&search, 0, 1);
    uint32_t last = find_outermost_method(&search, image->rows.count - 1, -1);
    uint64_t end = first <= last && last < image->rows.count ? end_of_pe_method(&search, last) : 0;
    if (end == 0 || end <= row_start(&image->rows, first) || search.searches_left == 0) {
        return error_at(GCINFO_NO_MANAGED_CODE, image->table.address);
    }
    byte_reader reader = bytes_from(&image->code, row_start(&image->rows, first));
    image->code = take_bytes(&reader, end - reader.rest.address);
    image->buckets = NULL; // they count from the start of the code
    return no_error();
}
