// Look-ups in the method table, for every container.
//
// A look-up finds the last function that starts at or before the address, and then checks that it
// reaches that far. It searches the sorted rows if the image or its index has them, or else uses
// the format's own search, or else reads every record. The format (format.h) decodes what it finds.
#include "format.h"

// The last row that starts at or before `address`, or else the first that was searched.
static uint32_t search_rows(const gcinfo_image *image, uint64_t address)
{
    uint32_t first = 0;
    uint32_t count = image->rows.count;
    if (image->buckets && bytes_contain(&image->code, address)) {
        const uint32_t *bucket =
            &image->buckets[(address - image->code.address) >> image->bucket_shift];
        first = bucket[0];
        count = bucket[1] - first + 1;
    }
    for (; count > 1; count -= count / 2) {
        uint32_t middle = first + count / 2;
        first = row_start(&image->rows, middle) <= address ? middle : first;
    }
    return first;
}

static bool function_covers(const gcinfo_function *function, uint64_t address)
{
    return address - function->start < function->size;
}

static gcinfo_error find_in_rows(const gcinfo_image *image, uint64_t address,
                                 gcinfo_function *function)
{
    uint32_t position = search_rows(image, address);
    if (row_start(&image->rows, position) > address) {
        return error_at(GCINFO_NO_FUNCTION, address);
    }
    gcinfo_error error = image->format->read_row(image, row_at(&image->rows, position), function);
    if (error.status || function_covers(function, address)) {
        return error;
    }
    return error_at(GCINFO_NO_FUNCTION, address);
}

// A damaged record is the answer if it covers the address, or if no sound one does and it might.
static gcinfo_error find_by_reading_all(const gcinfo_image *image, uint64_t address,
                                        gcinfo_function *function)
{
    gcinfo_error failure = error_at(GCINFO_NO_FUNCTION, address);
    if (!image->format->read_next) {
        return failure;
    }
    uint64_t cursor = 0;
    do {
        gcinfo_error error = image->format->read_next(image, &cursor, function);
        if (function_covers(function, address)) {
            return error;
        }
        if (error.status && function->size == 0 && failure.status == GCINFO_NO_FUNCTION) {
            failure = error;
        }
    } while (function->unwind_record != 0);
    return failure;
}

gcinfo_error gcinfo_find_function(const gcinfo_image *image, uint64_t address,
                                  gcinfo_function *function)
{
    if (LIKELY(image->rows.count > 0)) {
        return find_in_rows(image, address, function);
    }
    if (!image->format->search) {
        return find_by_reading_all(image, address, function);
    }
    gcinfo_error error = image->format->search(image, address, function);
    if (error.status || function_covers(function, address)) {
        return error;
    }
    return error_at(GCINFO_NO_FUNCTION, address);
}

gcinfo_error gcinfo_find_method(const gcinfo_image *image, uint64_t address,
                                gcinfo_function *function)
{
    if (!bytes_contain(&image->code, address)) {
        return error_at(GCINFO_NOT_MANAGED, address);
    }
    gcinfo_error error = gcinfo_find_function(image, address, function);
    if (!error.status && !function->is_managed) {
        return error_at(GCINFO_BAD_UNWIND_RECORD, function->unwind_record);
    }
    return error;
}

uint32_t gcinfo_function_count(const gcinfo_image *image)
{
    return image->rows.count;
}

gcinfo_error gcinfo_function_at(const gcinfo_image *image, uint32_t position,
                                gcinfo_function *function)
{
    if (position >= image->rows.count) {
        return error_at(image->rows.count ? GCINFO_NO_FUNCTION : GCINFO_NO_INDEX, position);
    }
    gcinfo_error error = image->format->read_row(image, row_at(&image->rows, position), function);
    uint64_t start = row_start(&image->rows, position);
    // In a table that is out of order, a row may lead to another function's record.
    if (!error.status && function->start != start) {
        error = error_at(GCINFO_BAD_SEARCH_TABLE, start);
    }
    function->start = start;
    return error;
}
