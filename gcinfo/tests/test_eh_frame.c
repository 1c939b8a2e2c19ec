// The .eh_frame reader, on records that ILC does not write. The values follow the Linux Standard
// Base.
#include "checks.h"

enum {
    TABLE_ADDRESS = 0x4000
};

typedef struct piece {
    const char *bytes;
    size_t size;
} piece;

#define PIECE(literal) ((piece){literal, sizeof(literal) - 1})

static uint8_t memory[2048];
static gcinfo_bytes table = {memory, 0, TABLE_ADDRESS};
static gcinfo_cie cie;
static gcinfo_fde fde;

static void put(uint64_t value, size_t size)
{
    memcpy(memory + table.size, &value, size);
    table.size += size;
}

// An FDE refers to the CIE at the table's start. Returns the record's address.
static uint64_t put_record(piece contents, bool is_extended)
{
    uint64_t start = table.size;
    put(UINT32_MAX, is_extended ? sizeof(uint32_t) : 0);
    put(sizeof(uint32_t) + contents.size, is_extended ? sizeof(uint64_t) : sizeof(uint32_t));
    put(start ? table.size : 0, sizeof(uint32_t));
    memcpy(memory + table.size, contents.bytes, contents.size);
    table.size += contents.size;
    return TABLE_ADDRESS + start;
}

static gcinfo_error read_pair(piece cie_contents, piece fde_contents)
{
    table.size = 0;
    cie = (gcinfo_cie){0};
    put_record(cie_contents, false);
    return gcinfo_read_fde(&table, put_record(fde_contents, false), &cie, &fde);
}

START_TEST(every_pointer_format_is_read)
{
    const struct {
        char encoding;
        piece start_and_size;
        uint64_t start;
    } cases[] = {
        {0x00, PIECE("\x01\0\0\0\0\0\0\x80\x20\0\0\0\0\0\0\0\0"), 0x8000000000000001},
        {0x01, PIECE("\x80\x01\x20\0"), 128},
        {0x02, PIECE("\x00\x80\x20\0\0"), 0x8000},
        {0x03, PIECE("\0\0\0\x80\x20\0\0\0\0"), 0x80000000},
        {0x04, PIECE("\0\0\0\0\1\0\0\0\x20\0\0\0\0\0\0\0\0"), 0x100000000},
        // Relative to the field, which is 25 bytes into the table.
        {0x19, PIECE("\x67\x20\0"), TABLE_ADDRESS},
        {0x1a, PIECE("\xe7\xff\x20\0\0"), TABLE_ADDRESS},
        {0x1b, PIECE("\xe7\xff\xff\xff\x20\0\0\0\0"), TABLE_ADDRESS},
        {0x1c, PIECE("\xe7\xff\xff\xff\xff\xff\xff\xff\x20\0\0\0\0\0\0\0\0"), TABLE_ADDRESS},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        char contents[] = "\1zR\0\1\x78\x10\1?";
        contents[sizeof contents - 2] = cases[index].encoding;
        assert_ok(read_pair(PIECE(contents), cases[index].start_and_size));
        ck_assert_uint_eq(fde.code_start, cases[index].start);
        ck_assert(fde.code_size == 0x20 && fde.lsda == 0 && fde.instructions.size == 0);
    }
}
END_TEST

START_TEST(every_field_is_read)
{
    assert_ok(read_pair(PIECE("\3zPLRSB\0\4\x78\x80\x01\7\x9b....\2\2cie"),
                        PIECE("\0\x10\x40\0\2\0\x30more")));
    ck_assert(cie.code_alignment == 4 && cie.data_alignment == -8 && cie.return_column == 128);
    ck_assert(cie.has_personality && cie.is_signal_frame && cie.address == TABLE_ADDRESS);
    ck_assert(cie.is_valid && cie.has_augmentation_data);
    ck_assert(cie.code_encoding == 2 && cie.lsda_encoding == 2);
    ck_assert_uint_eq(cie.instructions.size, 3);
    ck_assert_mem_eq(cie.instructions.data, "cie", 3);
    ck_assert(fde.code_start == 0x1000 && fde.code_size == 0x40 && fde.lsda == 0x3000);
    ck_assert_uint_eq(fde.instructions.size, 4);
    ck_assert_uint_eq(fde.instructions.address, TABLE_ADDRESS + table.size - 4);
}
END_TEST

START_TEST(unknown_and_damaged_records_are_refused)
{
    piece sound = PIECE("\0\x10\x40\0\0");
    assert_ok(read_pair(PIECE("\1zR\0\1\x78\x10\1\2"), sound));
    assert_status(gcinfo_read_fde(&table, TABLE_ADDRESS, &cie, &fde), GCINFO_BAD_UNWIND_RECORD);
    assert_status(gcinfo_read_fde(&table, 0, &cie, &fde), GCINFO_BAD_UNWIND_RECORD);
    assert_status(read_pair(PIECE("\2zR\0\1\x78\x10\1\2"), sound),
                  GCINFO_UNSUPPORTED_UNWIND_RECORD);
    assert_status(read_pair(PIECE("\1zQ\0\1\x78\x10\1\2"), sound),
                  GCINFO_UNSUPPORTED_UNWIND_RECORD);
    assert_status(read_pair(PIECE("\1zR\0\1\x78\x10\1\x82"), sound),
                  GCINFO_UNSUPPORTED_UNWIND_RECORD);
    assert_status(read_pair(PIECE("\1zR\0\1\x78\x10\7\2"), sound), GCINFO_BAD_UNWIND_RECORD);
    ck_assert(!cie.is_valid);
    assert_status(read_pair(PIECE("\1zR\0\1\x78\x10\1\2"), PIECE("\0\x10\x40")),
                  GCINFO_BAD_UNWIND_RECORD);
}
END_TEST

START_TEST(a_cie_has_a_limit)
{
    static const char padded[1100] = "\1zR\0\1\x78\x10\1\2";
    piece sound = PIECE("\0\x10\x40\0\0");
    assert_ok(read_pair((piece){padded, 1000}, sound));
    assert_status(read_pair((piece){padded, sizeof padded}, sound),
                  GCINFO_UNSUPPORTED_UNWIND_RECORD);
}
END_TEST

START_TEST(the_cursor_skips_cies_and_stops_at_a_terminator)
{
    table.size = 0;
    cie = (gcinfo_cie){0};
    put_record(PIECE("\1zR\0\1\x78\x10\1\2"), false);
    const uint64_t expected[] = {put_record(PIECE("\0\x10\x40\0\0"), true), 0};
    put(0, sizeof(uint32_t));
    put_record(PIECE("\0\x20\x40\0\0"), false);
    uint64_t cursor = 0;
    uint64_t address;
    for (size_t index = 0; index < COUNT_OF(expected); index++) {
        assert_ok(gcinfo_next_fde(&table, &cursor, &address));
        ck_assert_uint_eq(address, expected[index]);
    }
    assert_ok(gcinfo_read_fde(&table, expected[0], &cie, &fde));
    ck_assert_uint_eq(fde.code_start, 0x1000);

    table.size = expected[0] - TABLE_ADDRESS + 6;
    cursor = 0;
    assert_status(gcinfo_next_fde(&table, &cursor, &address), GCINFO_BAD_UNWIND_RECORD);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("eh_frame");
    TCase *tests = test_case(suite, "eh_frame");
    tcase_add_test(tests, every_pointer_format_is_read);
    tcase_add_test(tests, every_field_is_read);
    tcase_add_test(tests, unknown_and_damaged_records_are_refused);
    tcase_add_test(tests, a_cie_has_a_limit);
    tcase_add_test(tests, the_cursor_skips_cies_and_stops_at_a_terminator);
    return suite;
}
