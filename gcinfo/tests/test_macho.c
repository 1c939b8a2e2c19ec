// The method table of Mach-O images and objects, in the shapes that the captured files lack.
#include "checks.h"

#define FDE_OFFSET_LIMIT 0x1000000U
#define UNUSED_ADDRESS 0x4000000U
#define ARM64_DWARF_MODE 0x03000000U

enum {
    NET10_OSX_ARM64 = FIRST_MACHO + NET10_ARM64, // it has both compact frames and FDEs
    MOST_FUNCTIONS = 64,
    ENTRIES_PER_PAGE = 7,
};

static fixture file;
static gcinfo_function functions[MOST_FUNCTIONS];
static uint32_t function_count;

static void open_and_list(void)
{
    assert_ok(fixture_open(&file, captured_path(NET10_OSX_ARM64, NULL)));
    assert_ok(fixture_build_index(&file));
    function_count = 0;
    for (uint32_t position = 0; position < gcinfo_function_count(&file.image); position++) {
        assert_ok(gcinfo_function_at(&file.image, position, &functions[function_count]));
        function_count += functions[function_count].is_managed;
    }
}

static void close_file(void)
{
    fixture_close(&file);
}

static void assert_finds_all(const gcinfo_image *image)
{
    for (const gcinfo_function *known = functions; known < functions + function_count; known++) {
        gcinfo_function found;
        assert_ok(gcinfo_find_method(image, known->start + known->size - 1, &found));
        ck_assert(found.start == known->start && found.size == known->size &&
                  found.record == known->record && found.unwind_kind == known->unwind_kind &&
                  found.unwind_word == known->unwind_word);
    }
}

static void assert_tables_work(void)
{
    assert_ok(gcinfo_open_macho(&file.image, file.image.target, &file.macho));
    assert_finds_all(&file.image);
    free(file.index);
    assert_ok(fixture_build_index(&file));
    assert_finds_all(&file.image);
}

static uint32_t encoding_of(const gcinfo_function *function)
{
    uint32_t fde_offset = (uint32_t)(function->unwind_record - file.image.unwind.address);
    return function->unwind_kind == GCINFO_UNWIND_FDE ? ARM64_DWARF_MODE | fde_offset
                                                      : function->unwind_word;
}

typedef struct regular_page {
    uint32_t kind;
    uint16_t entries_offset;
    uint16_t count;
    uint32_t entries[ENTRIES_PER_PAGE][2];
} regular_page;

static struct {
    uint32_t version, encodings[2], personalities[2], index_offset, index_count;
    uint32_t index[MOST_FUNCTIONS][3];
    uint32_t lsdas[MOST_FUNCTIONS][2];
    regular_page pages[MOST_FUNCTIONS];
} table;

static uint32_t offset_in_table(const void *field)
{
    return (uint32_t)((const uint8_t *)field - (const uint8_t *)&table);
}

// Replaces __unwind_info with one of many pages that are not compressed.
static void write_regular_pages(uint32_t fde_offset_mask)
{
    uint32_t page_count = (function_count + ENTRIES_PER_PAGE - 1) / ENTRIES_PER_PAGE;
    for (uint32_t number = 0; number < function_count; number++) {
        const gcinfo_function *function = &functions[number];
        regular_page *page = &table.pages[number / ENTRIES_PER_PAGE];
        uint32_t *row = table.index[number / ENTRIES_PER_PAGE];
        if (number % ENTRIES_PER_PAGE == 0) {
            *page = (regular_page){2, offsetof(regular_page, entries), 0, {{0}}};
            row[0] = (uint32_t)function->start;
            row[1] = offset_in_table(page);
            row[2] = offset_in_table(table.lsdas[number]);
        }
        uint32_t dropped = function->unwind_kind == GCINFO_UNWIND_FDE ? ~fde_offset_mask : 0;
        table.lsdas[number][0] = page->entries[page->count][0] = (uint32_t)function->start;
        table.lsdas[number][1] = (uint32_t)function->record;
        page->entries[page->count++][1] = encoding_of(function) & ~(dropped % FDE_OFFSET_LIMIT);
    }
    table.index[page_count][0] = (uint32_t)(file.image.code.address + file.image.code.size);
    table.index[page_count][2] = offset_in_table(table.lsdas[function_count]);
    table.version = 1;
    table.index_offset = offset_in_table(table.index);
    table.index_count = page_count + 1;
    file.macho.unwind_info = (gcinfo_bytes){(const uint8_t *)&table, sizeof table, UNUSED_ADDRESS};
}

START_TEST(regular_pages_are_searched)
{
    write_regular_pages(UINT32_MAX);
    assert_tables_work();
}
END_TEST

// Puts 16 MiB that hold no FDE before the table. To keep its pointers right, the image moves up.
static uint8_t *pad_eh_frame(void)
{
    gcinfo_bytes *eh_frame = &file.macho.eh_frame;
    uint8_t *padded = calloc(1, FDE_OFFSET_LIMIT + eh_frame->size);
    const uint32_t length = FDE_OFFSET_LIMIT - sizeof length;
    memcpy(padded, &length, sizeof length);
    memcpy(padded + FDE_OFFSET_LIMIT, eh_frame->data, eh_frame->size);
    *eh_frame = (gcinfo_bytes){padded, FDE_OFFSET_LIMIT + eh_frame->size, eh_frame->address};
    file.macho.base += FDE_OFFSET_LIMIT;
    file.macho.code.address += FDE_OFFSET_LIMIT;
    file.macho.records.address += FDE_OFFSET_LIMIT;
    for (uint32_t number = 0; number < function_count; number++) {
        functions[number].start += FDE_OFFSET_LIMIT;
        functions[number].record += FDE_OFFSET_LIMIT;
    }
    return padded;
}

// Apple's linker keeps the low 24 bits of a larger offset, and lld writes zero.
START_TEST(an_fde_is_found_past_24_bits)
{
    write_regular_pages(_i ? UINT32_MAX : 0);
    uint8_t *padded = pad_eh_frame();
    assert_tables_work();
    free(padded);
}
END_TEST

START_TEST(an_fde_for_other_code_is_refused)
{
    gcinfo_function *first = NULL;
    gcinfo_function *victim = NULL;
    for (gcinfo_function *next = functions; next < functions + function_count; next++) {
        first = !first && next->unwind_kind == GCINFO_UNWIND_FDE ? next : first;
        victim = next->unwind_kind == GCINFO_UNWIND_FDE ? next : victim;
    }
    ck_assert(first && victim && first != victim);
    victim->unwind_record = first->unwind_record;
    write_regular_pages(UINT32_MAX);
    assert_ok(gcinfo_open_macho(&file.image, file.image.target, &file.macho));
    assert_status(gcinfo_find_method(&file.image, victim->start, first), GCINFO_BAD_UNWIND_RECORD);
}
END_TEST

START_TEST(a_method_without_a_record_is_refused)
{
    gcinfo_function found;
    ck_assert_uint_eq(functions[1].unwind_kind, GCINFO_UNWIND_COMPACT);
    write_regular_pages(UINT32_MAX);
    table.lsdas[1][0]++;
    assert_ok(gcinfo_open_macho(&file.image, file.image.target, &file.macho));
    assert_status(gcinfo_find_method(&file.image, functions[1].start, &found),
                  GCINFO_BAD_METHOD_RECORD);
}
END_TEST

START_TEST(a_damaged_table_is_refused)
{
    uint32_t *fields[] = {&table.version,     &table.index_count, &table.index[1][0],
                          &table.index[1][1], &table.index[1][2], &table.pages[2].kind};
    write_regular_pages(UINT32_MAX);
    *fields[_i] = INT32_MAX;
    assert_status(gcinfo_open_macho(&file.image, file.image.target, &file.macho),
                  GCINFO_BAD_SEARCH_TABLE);
}
END_TEST

START_TEST(an_objects_rows_are_read_in_any_order)
{
    static struct {
        uint64_t start;
        uint32_t size, encoding;
        uint64_t personality, lsda;
    } rows[MOST_FUNCTIONS];
    for (uint32_t number = 0; number < function_count; number++) {
        const gcinfo_function *function = &functions[function_count - 1 - number];
        rows[number].start = function->start;
        rows[number].size = (uint32_t)function->size;
        rows[number].encoding = encoding_of(function);
        rows[number].lsda = function->record;
    }
    file.macho.unwind_info = (gcinfo_bytes){0};
    file.macho.compact_unwind =
        (gcinfo_bytes){(const uint8_t *)rows, function_count * sizeof *rows, UNUSED_ADDRESS};
    assert_tables_work();
    ck_assert_uint_eq(gcinfo_function_count(&file.image), function_count);
}
END_TEST

START_TEST(a_native_function_has_its_encoding)
{
    gcinfo_function native;
    assert_ok(gcinfo_find_function(&file.image, fixture_symbol(&file, "native_stub"), &native));
    ck_assert(!native.is_managed && native.unwind_kind == GCINFO_UNWIND_COMPACT);
    ck_assert_uint_eq(native.unwind_word, 0x02000000); // no frame
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("macho");
    TCase *tests = test_case(suite, "macho");
    tcase_add_checked_fixture(tests, open_and_list, close_file);
    tcase_add_test(tests, regular_pages_are_searched);
    tcase_add_loop_test(tests, an_fde_is_found_past_24_bits, 0, 2);
    tcase_add_test(tests, an_fde_for_other_code_is_refused);
    tcase_add_test(tests, a_method_without_a_record_is_refused);
    tcase_add_loop_test(tests, a_damaged_table_is_refused, 0, 6);
    tcase_add_test(tests, an_objects_rows_are_read_in_any_order);
    tcase_add_test(tests, a_native_function_has_its_encoding);
    return suite;
}
