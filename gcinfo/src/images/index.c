// The index: sorted rows, where the image has none, and buckets that narrow the search.
//
// Managed code is cut into equal buckets, no more of them than there are functions. Each holds the
// last row that starts at or before it, so an address lies between its bucket's row and the next's.
#include "format.h"

static uint32_t count_unsorted(const gcinfo_image *image)
{
    uint32_t count = 0;
    uint64_t cursor = 0;
    gcinfo_function function;
    do {
        image->format->read_next(image, &cursor, &function);
        count += function.size > 0;
    } while (function.unwind_record != 0);
    return count;
}

// A new index replaces all of an old one, whose memory the caller may be reusing.
static bool needs_rows(const gcinfo_image *image)
{
    return (image->rows.count == 0 || image->rows_are_in_index) && image->format->read_next;
}

typedef struct index_plan {
    uint32_t row_count; // that we have to make
    uint32_t bucket_shift;
    uint32_t bucket_count;
    size_t size;
} index_plan;

static index_plan plan_index(const gcinfo_image *image)
{
    index_plan plan = {.row_count = needs_rows(image) ? count_unsorted(image) : 0};
    uint32_t function_count = needs_rows(image) ? plan.row_count : image->rows.count;
    while (plan.bucket_shift < 63 && image->code.size >> plan.bucket_shift > function_count) {
        plan.bucket_shift++;
    }
    // One for the last part of a bucket, and one that ends it.
    plan.bucket_count = (uint32_t)(image->code.size >> plan.bucket_shift) + 2;
    plan.size = plan.row_count * sizeof(index_row) + plan.bucket_count * sizeof(uint32_t);
    return plan;
}

size_t gcinfo_index_size(const gcinfo_image *image)
{
    return plan_index(image).size;
}

static void sift_row_down(index_row *rows, uint32_t parent, uint32_t count)
{
    index_row moving = rows[parent];
    while (parent < count / 2) {
        uint32_t child = 2 * parent + 1;
        child += child + 1 < count && rows[child + 1].start > rows[child].start;
        if (rows[child].start <= moving.start) {
            break;
        }
        rows[parent] = rows[child];
        parent = child;
    }
    rows[parent] = moving;
}

// Heapsort: no memory, no recursion, and no input that makes it slow.
static void sort_rows(index_row *rows, uint32_t count)
{
    for (uint32_t parent = count / 2; parent-- > 0;) {
        sift_row_down(rows, parent, count);
    }
    for (uint32_t last = count; last-- > 1;) {
        index_row largest = rows[0];
        rows[0] = rows[last];
        rows[last] = largest;
        sift_row_down(rows, 0, last);
    }
}

static bool fits_row(uint64_t distance)
{
    return (int64_t)distance == (int32_t)distance;
}

// A function whose extent is known gets a row even if the rest of its record is damaged, so that
// looking it up names the damage.
static void make_rows(gcinfo_image *image, index_row *rows)
{
    uint64_t base = image->unwind.address;
    uint32_t count = 0;
    uint64_t cursor = 0;
    gcinfo_function function;
    do {
        gcinfo_error error = image->format->read_next(image, &cursor, &function);
        uint64_t start = function.start - base;
        uint64_t record = function.unwind_record - base;
        if (function.size > 0 && fits_row(start) && fits_row(record)) {
            rows[count++] = (index_row){(int32_t)start, (int32_t)record};
        } else if (!image->damage.status) {
            image->damage = function.size > 0
                                ? error_at(GCINFO_IMAGE_TOO_LARGE, function.unwind_record)
                                : error;
        }
    } while (function.unwind_record != 0);
    sort_rows(rows, count);
    image->rows = (gcinfo_rows){(const uint8_t *)rows, base, count, sizeof(index_row)};
    image->rows_are_in_index = true;
}

static void fill_buckets(const gcinfo_image *image, const index_plan *plan, uint32_t *buckets)
{
    const gcinfo_rows *rows = &image->rows;
    uint32_t position = 0;
    for (uint32_t bucket = 0; bucket < plan->bucket_count; bucket++) {
        uint64_t start = image->code.address + ((uint64_t)bucket << plan->bucket_shift);
        while (position + 1 < rows->count && row_start(rows, position + 1) <= start) {
            position++;
        }
        buckets[bucket] = position;
    }
}

// Rows that the image brought may be out of order, but ours may not.
RIGEL_CHECK_FUNCTION bool is_sound_index(const gcinfo_image *image, uint32_t bucket_count)
{
    const gcinfo_rows *rows = &image->rows;
    bool is_sound = true;
    for (uint32_t row = 1; image->rows_are_in_index && row < rows->count; row++) {
        is_sound &= (int64_t)(row_start(rows, row) - row_start(rows, row - 1)) >= 0;
    }
    for (uint32_t bucket = 1; bucket < bucket_count; bucket++) {
        uint32_t row = image->buckets[bucket];
        is_sound &= row >= image->buckets[bucket - 1] && (row < rows->count || row == 0);
    }
    return is_sound;
}

gcinfo_error gcinfo_build_index(gcinfo_image *image, void *memory, size_t size)
{
    index_plan plan = plan_index(image);
    if (!memory || size < plan.size || (uintptr_t)memory % _Alignof(index_row) != 0) {
        return error_at(GCINFO_SMALL_BUFFER, (uintptr_t)memory);
    }
    index_row *rows = memory;
    uint32_t *buckets = (uint32_t *)(rows + plan.row_count);
    if (needs_rows(image)) {
        make_rows(image, rows);
    }
    fill_buckets(image, &plan, buckets);
    image->buckets = buckets;
    image->bucket_shift = plan.bucket_shift;
    RIGEL_ASSERT(is_sound_index(image, plan.bucket_count));
    return no_error();
}
