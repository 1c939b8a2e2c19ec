// The method table of PE images. Their methods' answers are compared in test_captured.c.
#include "checks.h"

enum {
    NET10_WINDOWS_X64 = FIRST_PE + NET10_X64,
    NET10_WINDOWS_ARM64 = FIRST_PE + NET10_ARM64,
};

static fixture file;

static void open_captured(int number)
{
    assert_ok(fixture_open(&file, captured_path(number, NULL)));
}

static gcinfo_function function_named(const char *symbol)
{
    gcinfo_function function;
    assert_ok(gcinfo_find_function(&file.image, fixture_symbol(&file, symbol), &function));
    return function;
}

START_TEST(managed_code_is_found_between_the_runtimes_markers)
{
    open_captured(_i);
    uint64_t start = fixture_symbol(&file, "__managedcode_a");
    uint64_t end = fixture_symbol(&file, "__managedcode_z");
    uint32_t managed = 0;
    for (uint32_t position = 0; position < gcinfo_function_count(&file.image); position++) {
        gcinfo_function function;
        assert_ok(gcinfo_function_at(&file.image, position, &function));
        ck_assert_int_eq(function.is_managed, function.start > start && function.start < end);
        managed += function.is_managed;
    }
    ck_assert(managed > 0 && managed < gcinfo_function_count(&file.image));
    fixture_close(&file);
}
END_TEST

// This shows that the test above has something to resist.
START_TEST(a_native_neighbour_reads_as_a_method_by_itself)
{
    open_captured(FIRST_PE + 2 * _i);
    bool has_old_layout = file.image.target.version < GCINFO_NET10;
    gcinfo_function decoy = function_named(has_old_layout ? "native_after_16" : "native_after_64");
    assert_ok(gcinfo_open_pe(&file.image, file.image.target, &file.pe));
    gcinfo_function function;
    gcinfo_header header;
    gcinfo_sizes sizes;
    assert_ok(gcinfo_find_method(&file.image, decoy.start, &function));
    assert_ok(gcinfo_check_blob(&function.blob, &sizes));
    assert_ok(gcinfo_read_header(&function.blob, &header));
    ck_assert_uint_eq(header.code_length, decoy.size);
    fixture_close(&file);
}
END_TEST

START_TEST(a_damaged_method_does_not_cut_the_code_short)
{
    open_captured(NET10_WINDOWS_X64);
    gcinfo_bytes sound = file.image.code;
    gcinfo_function victim = function_named("app_Roots__Tree");
    *fixture_pointer(&file, victim.record) = UINT8_MAX;
    assert_ok(gcinfo_open_pe(&file.image, file.image.target, &file.pe));
    assert_ok(gcinfo_find_pe_code(&file.image));
    ck_assert(file.image.code.address == sound.address && file.image.code.size == sound.size);
    assert_status(gcinfo_find_method(&file.image, victim.start, &victim), GCINFO_BAD_METHOD_RECORD);
    fixture_close(&file);
}
END_TEST

START_TEST(native_code_alone_has_no_methods)
{
    open_captured(NET10_WINDOWS_X64);
    uint64_t start = fixture_symbol(&file, "__managedcode_z");
    file.pe.code = (gcinfo_bytes){fixture_pointer(&file, start), BUFSIZ, start};
    assert_ok(gcinfo_open_pe(&file.image, file.image.target, &file.pe));
    assert_status(gcinfo_find_pe_code(&file.image), GCINFO_NO_MANAGED_CODE);
    fixture_close(&file);
}
END_TEST

START_TEST(functions_say_how_they_are_unwound)
{
    open_captured(_i);
    gcinfo_function method = function_named("app_Funclets__Catch");
    ck_assert_uint_eq(method.unwind_kind, GCINFO_UNWIND_WINDOWS);
    ck_assert_uint_eq(method.eh_info, fixture_symbol(&file, "__ehinfo_app_Funclets__Catch"));

    gcinfo_function native = function_named("native_first");
    bool is_packed = _i == NET10_WINDOWS_ARM64;
    ck_assert(!native.is_managed && native.size == 32);
    ck_assert_uint_eq(native.unwind_kind, is_packed ? GCINFO_UNWIND_PACKED : GCINFO_UNWIND_WINDOWS);
    ck_assert_uint_eq(native.unwind_word & 3, is_packed);
    assert_status(gcinfo_find_function(&file.image, fixture_symbol(&file, "native_stub"), &native),
                  GCINFO_NO_FUNCTION);
    fixture_close(&file);
}
END_TEST

START_TEST(a_funclet_needs_a_method_just_before_it)
{
    open_captured(NET10_WINDOWS_X64);
    gcinfo_function first = function_named("app_Roots__Leaf");
    gcinfo_function after_padding = function_named("app_Roots__Interior");
    *fixture_pointer(&file, first.record) = GCINFO_BODY_HANDLER;
    *fixture_pointer(&file, after_padding.record) = GCINFO_BODY_FILTER;
    assert_status(gcinfo_find_method(&file.image, first.start, &first), GCINFO_BAD_METHOD_RECORD);
    assert_status(gcinfo_find_method(&file.image, after_padding.start, &first),
                  GCINFO_BAD_METHOD_RECORD);
    fixture_close(&file);
}
END_TEST

START_TEST(a_missing_or_cut_table_is_refused)
{
    open_captured(NET10_WINDOWS_X64);
    file.pe.pdata.size--;
    assert_status(gcinfo_open_pe(&file.image, file.image.target, &file.pe),
                  GCINFO_BAD_SEARCH_TABLE);
    file.pe.pdata.size = 0;
    assert_status(gcinfo_open_pe(&file.image, file.image.target, &file.pe), GCINFO_NO_FUNCTION);
    fixture_close(&file);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("pe");
    TCase *tests = test_case(suite, "pe");
    tcase_add_loop_test(tests, managed_code_is_found_between_the_runtimes_markers, FIRST_PE,
                        FIRST_MACHO);
    tcase_add_loop_test(tests, a_native_neighbour_reads_as_a_method_by_itself, 1, 4);
    tcase_add_test(tests, a_damaged_method_does_not_cut_the_code_short);
    tcase_add_test(tests, native_code_alone_has_no_methods);
    tcase_add_loop_test(tests, functions_say_how_they_are_unwound, NET10_WINDOWS_X64,
                        NET10_WINDOWS_ARM64 + 1);
    tcase_add_test(tests, a_funclet_needs_a_method_just_before_it);
    tcase_add_test(tests, a_missing_or_cut_table_is_refused);
    return suite;
}
