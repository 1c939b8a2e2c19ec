// Real compiler output, against what the stock runtime and ILC's map said about it.
#include "checks.h"
#include "our_decoder.h"
#include "transcript.h"

static fixture file;
static our_decoder ours;

static void open_captured(int number)
{
    assert_ok(fixture_open(&file, captured_path(number, NULL)));
    our_open_image(&ours, &file.image);
}

static void assert_transcript(int number)
{
    FILE *expected = fopen(captured_path(number, ".expected"), "r");
    FILE *found = tmpfile();
    ck_assert(expected && found);
    print_transcript(found, &ours.base, file.image.code);
    rewind(found);
    char lines[2][BUFSIZ];
    for (int line = 1; fgets(lines[0], BUFSIZ, expected); line++) {
        if (!fgets(lines[1], BUFSIZ, found) || strcmp(lines[0], lines[1]) != 0) {
            ck_abort_msg("%s:%d: expected\n%sfound\n%s", captured_path(number, ".expected"), line,
                         lines[0], lines[1]);
        }
    }
    ck_assert_int_eq(fgetc(found), EOF);
    fclose(expected);
    fclose(found);
    fixture_close(&file);
}

START_TEST(answers_as_stock_with_the_images_own_tables)
{
    open_captured(_i);
    ck_assert_uint_eq(gcinfo_function_count(&file.image) > 0,
                      _i < SHARED_LIBRARIES || file.foreign.is_pe);
    assert_transcript(_i);
}
END_TEST

START_TEST(answers_as_stock_with_an_index)
{
    open_captured(_i);
    assert_ok(fixture_build_index(&file));
    assert_transcript(_i);
}
END_TEST

START_TEST(blobs_end_where_the_compiler_says)
{
    open_captured(_i);
    FILE *map = fopen(captured_path(_i, ".sizes"), "r");
    ck_assert_ptr_nonnull(map);
    int methods = 0;
    for (char line[BUFSIZ]; fgets(line, sizeof line, map); methods++) {
        char *name;
        uint64_t size = strtoull(line, &name, 10);
        gcinfo_blob blob = method_named(&file, strtok(name, " \n")).blob;
        gcinfo_sizes sizes;
        assert_ok(gcinfo_check_blob(&blob, &sizes));
        ck_assert_msg(sizes.total_bytes == size, "%s has %d bytes", name, (int)sizes.total_bytes);
    }
    ck_assert_int_gt(methods, 30);
    fclose(map);
    fixture_close(&file);
}
END_TEST

START_TEST(changes_replay_to_the_live_sets)
{
    open_captured(_i);
    for (uint32_t position = 0; position < gcinfo_function_count(&file.image); position++) {
        gcinfo_function function;
        assert_ok(gcinfo_function_at(&file.image, position, &function));
        if (function.is_managed && function.body == GCINFO_BODY_MAIN) {
            our_open_blob(&ours, function.blob);
            ours.base.read_outline(&ours.base);
            ck_assert(changes_match_queries(&ours));
        }
    }
    fixture_close(&file);
}
END_TEST

static uint32_t count_slots(const char *symbol, bool untracked)
{
    static live_answer table;
    table.count = 0;
    gcinfo_blob blob = method_named(&file, symbol).blob;
    assert_ok(gcinfo_list_slots(&blob, add_slot, &table));
    uint32_t count = 0;
    for (uint32_t index = 0; index < table.count; index++) {
        count += (bool)(table.slots[index].flags & GCINFO_SLOT_UNTRACKED) == untracked;
    }
    return count;
}

// The transcripts prove these methods; this proves that they are as large as they are meant to be.
START_TEST(methods_have_hundreds_of_slots)
{
    open_captured(_i);
    ck_assert_uint_eq(count_slots("app_Crowds__Untracked", true), 300);
    ck_assert_uint_gt(count_slots("app_Crowds__Safepoints", false), 256);
    ck_assert_uint_gt(count_slots("app_Crowds__Ranges", false), 64);
    fixture_close(&file);
}
END_TEST

// Defect "fault-untracked": the method may fault before it has written its untracked slots.
START_TEST(a_faulted_frame_without_ranges_has_no_roots)
{
    static live_answer answer;
    open_captured(_i);
    ck_assert_uint_eq(count_slots("app_Roots__Untracked", true), 2);
    gcinfo_function method = method_named(&file, "app_Roots__Untracked");
    our_open_blob(&ours, method.blob);
    for (uint32_t offset = 0; offset < method.size; offset++) {
        ours.base.ask(&ours.base, (gcinfo_query){offset, GCINFO_FRAME_FAULTED, 0}, &answer);
        ck_assert(answer.state == GCINFO_UNRECORDED && answer.count == 0);
    }
    fixture_close(&file);
}
END_TEST

// Apple's frames keep their locals below the frame pointer.
START_TEST(apple_frames_have_negative_offsets)
{
    static live_answer table;
    open_captured(FIRST_MACHO + NET10_ARM64);
    gcinfo_blob blob = method_named(&file, "app_Roots__Untracked").blob;
    assert_ok(gcinfo_list_slots(&blob, add_slot, &table));
    gcinfo_slot last = table.slots[table.count - 1];
    ck_assert(last.kind == GCINFO_SLOT_FRAME && last.reg == GCINFO_ARM64_FP && last.offset < 0);
    fixture_close(&file);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("captured");
    TCase *tests = test_case(suite, "captured");
    tcase_add_loop_test(tests, answers_as_stock_with_the_images_own_tables, 0, ALL_IMAGES);
    tcase_add_loop_test(tests, answers_as_stock_with_an_index, 0, ALL_IMAGES);
    tcase_add_loop_test(tests, blobs_end_where_the_compiler_says, 0, SHARED_LIBRARIES);
    tcase_add_loop_test(tests, blobs_end_where_the_compiler_says, FIRST_PE, ALL_IMAGES);
    tcase_add_loop_test(tests, changes_replay_to_the_live_sets, 0, SHARED_LIBRARIES);
    tcase_add_loop_test(tests, methods_have_hundreds_of_slots, 0, SHARED_LIBRARIES);
    tcase_add_loop_test(tests, a_faulted_frame_without_ranges_has_no_roots, 0, SHARED_LIBRARIES);
    tcase_add_test(tests, apple_frames_have_negative_offsets);
    return suite;
}
