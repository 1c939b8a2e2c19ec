// The method table, module headers and names.
#include "checks.h"

#include <elf.h>

static fixture file;

static void open_captured(int number)
{
    assert_ok(fixture_open(&file, captured_path(number, NULL)));
}

static void close_captured(void)
{
    fixture_close(&file);
}

static gcinfo_error reopen(void)
{
    return gcinfo_open_elf(&file.image, file.image.target, &file.tables);
}

static uint8_t *byte_at(uint64_t address)
{
    return fixture_elf_pointer(&file.elf, address);
}

// The three ways to find a function.
enum {
    BY_SEARCH_TABLE,
    BY_OWN_ROWS,
    BY_READING_ALL,
    LOOK_UP_MODES
};

static void use_mode(int mode)
{
    if (mode != BY_SEARCH_TABLE) {
        file.tables.eh_frame_hdr = (gcinfo_bytes){0};
    }
    assert_ok(reopen());
    if (mode == BY_OWN_ROWS) {
        assert_ok(fixture_build_index(&file));
    }
}

START_TEST(native_code_and_gaps_are_told_apart)
{
    open_captured(NET10_X64);
    use_mode(_i);
    gcinfo_function function;
    uint64_t native = fixture_elf_symbol(&file.elf, "native_stub");
    assert_ok(gcinfo_find_function(&file.image, native, &function));
    ck_assert(function.start == native && function.size == 1 && !function.is_managed);

    gcinfo_bytes code = file.image.code;
    const uint64_t outside[] = {0, native, code.address - 1, code.address + code.size, UINT64_MAX};
    for (size_t index = 0; index < COUNT_OF(outside); index++) {
        gcinfo_error error = gcinfo_find_method(&file.image, outside[index], &function);
        assert_status(error, GCINFO_NOT_MANAGED);
        ck_assert_uint_eq(error.address, outside[index]);
    }
    gcinfo_function leaf = method_named(&file, "app_Roots__Leaf");
    assert_status(gcinfo_find_method(&file.image, leaf.start + leaf.size, &function),
                  GCINFO_NO_FUNCTION);
    assert_status(gcinfo_find_function(&file.image, 0, &function), GCINFO_NO_FUNCTION);
    assert_status(gcinfo_find_function(&file.image, UINT64_MAX, &function), GCINFO_NO_FUNCTION);
}
END_TEST

START_TEST(one_damaged_record_spoils_only_its_method)
{
    open_captured(NET10_X64);
    gcinfo_function damaged = method_named(&file, "app_Roots__Tree");
    *byte_at(damaged.record) = UINT8_MAX;
    use_mode(_i);
    gcinfo_function function;
    gcinfo_error error = gcinfo_find_method(&file.image, damaged.start, &function);
    assert_status(error, GCINFO_BAD_METHOD_RECORD);
    ck_assert_uint_eq(error.address, damaged.record);
    method_named(&file, "app_Roots__Interior");
}
END_TEST

START_TEST(an_index_notes_the_record_that_it_leaves_out)
{
    open_captured(KERNEL_X64);
    gcinfo_function damaged = method_named(&file, "app_Roots__Tree");
    memset(byte_at(damaged.unwind_record + sizeof(uint32_t)), UINT8_MAX, sizeof(uint32_t));
    use_mode(BY_OWN_ROWS);
    assert_status(file.image.damage, GCINFO_BAD_UNWIND_RECORD);
    ck_assert_uint_eq(file.image.damage.address, damaged.unwind_record);
    method_named(&file, "app_Roots__Interior");
}
END_TEST

START_TEST(functions_are_listed_in_order_and_funclets_follow_their_method)
{
    open_captured(_i);
    assert_ok(fixture_build_index(&file));
    uint32_t count = gcinfo_function_count(&file.image);
    uint32_t kinds_seen = 0;
    gcinfo_function previous = {0};
    for (uint32_t position = 0; position < count; position++) {
        gcinfo_function function;
        assert_ok(gcinfo_function_at(&file.image, position, &function));
        ck_assert_uint_ge(function.start, previous.start + previous.size);
        if (function.is_managed && function.body != GCINFO_BODY_MAIN) {
            ck_assert_uint_eq(function.method_start, previous.method_start);
            ck_assert(function.eh_info != 0 && function.eh_info == previous.eh_info);
        }
        kinds_seen |= function.is_managed ? 2 << function.body : 1;
        previous = function;
    }
    ck_assert_uint_eq(kinds_seen, 0xf); // native, main, handler and filter
    assert_status(gcinfo_function_at(&file.image, count, &previous), GCINFO_NO_FUNCTION);
    ck_assert_uint_le(gcinfo_index_size(&file.image), 16 * (size_t)count);
}
END_TEST

START_TEST(exception_clauses_are_found)
{
    open_captured(NET10_X64);
    ck_assert_uint_eq(method_named(&file, "app_Funclets__Catch").eh_info,
                      fixture_elf_symbol(&file.elf, "__ehinfo_app_Funclets__Catch"));
    ck_assert_uint_eq(method_named(&file, "app_Funclets__Catch").flags, GCINFO_METHOD_HAS_EH_INFO);
    ck_assert_uint_eq(method_named(&file, "app_Roots__Tree").eh_info, 0);
    ck_assert_uint_eq(method_named(&file, "app_Roots__Tree").flags, 0);
}
END_TEST

START_TEST(associated_data_comes_between_the_flags_and_the_blob)
{
    open_captured(NET10_X64);
    gcinfo_function plain = method_named(&file, "app_Roots__Tree");
    *byte_at(plain.record) = 0x10; // the runtime's UBF_FUNC_HAS_ASSOCIATED_DATA
    gcinfo_function function = method_named(&file, "app_Roots__Tree");
    ck_assert_uint_eq(function.flags, GCINFO_METHOD_HAS_ASSOCIATED_DATA);
    ck_assert_uint_eq(function.blob.bytes.address, plain.blob.bytes.address + sizeof(int32_t));
}
END_TEST

static uint8_t return_kind_of(const char *symbol)
{
    gcinfo_function method = method_named(&file, symbol);
    gcinfo_header header;
    assert_ok(gcinfo_read_header(&method.blob, &header));
    return header.return_kind;
}

START_TEST(before_net10_a_header_says_what_the_method_returns)
{
    open_captured(_i);
    ck_assert_uint_eq(return_kind_of("app_Frames__StackAlloc"), GCINFO_RETURN_OBJECT);
    ck_assert_uint_eq(return_kind_of("app_Roots__ReturnsByref"), GCINFO_RETURN_BYREF);
    ck_assert_uint_eq(return_kind_of("app_Crowds__Untracked"), GCINFO_RETURN_SCALAR);
    // In a slim header, the kind follows the bits that say "slim" and "has a frame register".
    gcinfo_function slim = method_named(&file, "app_Roots__Tree");
    *byte_at(slim.blob.bytes.address) |= 3 << 2;
    ck_assert_uint_eq(return_kind_of("app_Roots__Tree"), GCINFO_RETURN_UNSET);
}
END_TEST

START_TEST(code_that_lies_too_far_from_its_tables_is_refused)
{
    open_captured(FIRST_PE);
    file.pe.code.address += (uint64_t)1 << 31;
    assert_status(gcinfo_open_pe(&file.image, file.image.target, &file.pe), GCINFO_IMAGE_TOO_LARGE);
}
END_TEST

START_TEST(a_bad_index_buffer_leaves_the_image_as_it_was)
{
    open_captured(KERNEL_X64);
    size_t size = gcinfo_index_size(&file.image);
    uint8_t *memory = malloc(size + 1);
    assert_status(gcinfo_build_index(&file.image, memory, size - 1), GCINFO_SMALL_BUFFER);
    assert_status(gcinfo_build_index(&file.image, memory + 1, size), GCINFO_SMALL_BUFFER);
    assert_status(gcinfo_build_index(&file.image, NULL, size), GCINFO_SMALL_BUFFER);
    free(memory);
    gcinfo_function function = method_named(&file, "app_Roots__Tree");
    ck_assert_uint_eq(gcinfo_function_count(&file.image), 0);
    assert_status(gcinfo_function_at(&file.image, 0, &function), GCINFO_NO_INDEX);
}
END_TEST

START_TEST(an_index_can_be_built_again_in_the_same_memory)
{
    open_captured(KERNEL_X64);
    size_t size = gcinfo_index_size(&file.image);
    assert_ok(fixture_build_index(&file));
    assert_ok(gcinfo_build_index(&file.image, file.index, size));
    method_named(&file, "app_Roots__Leaf");
    method_named(&file, "app_Roots__Tree");
}
END_TEST

START_TEST(a_corrupt_link_is_noticed_at_set_up)
{
    const char *path = captured_path(KERNEL_X64 + _i, "-mislinked.elf");
    assert_status(fixture_open(&file, path), GCINFO_MISLINKED);
}
END_TEST

START_TEST(bad_tables_are_refused)
{
    open_captured(NET10_X64);
    gcinfo_elf_tables sound = file.tables;
    file.tables.eh_frame_hdr.size /= 2;
    assert_status(reopen(), GCINFO_BAD_SEARCH_TABLE);
    file.tables = sound;
    *byte_at(sound.eh_frame_hdr.address) = 2;
    assert_status(reopen(), GCINFO_BAD_SEARCH_TABLE);
    file.tables.eh_frame.size = 0;
    assert_status(reopen(), GCINFO_NO_FUNCTION);
    file.image.target.version = GCINFO_NET11 + 1;
    assert_status(reopen(), GCINFO_UNKNOWN_TARGET);
}
END_TEST

START_TEST(a_search_table_may_omit_its_pointer_to_eh_frame)
{
    open_captured(NET10_X64);
    uint32_t count = gcinfo_function_count(&file.image);
    uint8_t *header = byte_at(file.tables.eh_frame_hdr.address);
    header[1] = 0xff; // DW_EH_PE_omit
    memmove(header + 4, header + 8, file.tables.eh_frame_hdr.size - 8);
    assert_ok(reopen());
    ck_assert_uint_eq(gcinfo_function_count(&file.image), count);
    method_named(&file, "app_Roots__Tree");
}
END_TEST

static gcinfo_loaded_elf loaded_image(void)
{
    const gcinfo_bytes *code = &file.tables.code;
    return (gcinfo_loaded_elf){
        .elf_header = byte_at(0),
        .code_start = code->data,
        .code_end = code->data + code->size,
        .module_header = byte_at(fixture_symbol(&file, "__ReadyToRunHeader")),
    };
}

START_TEST(a_loaded_image_needs_its_search_table)
{
    open_captured(NET10_X64);
    const Elf64_Ehdr *header = (Elf64_Ehdr *)byte_at(0);
    Elf64_Phdr *segment = (Elf64_Phdr *)byte_at(header->e_phoff);
    while (segment->p_type != PT_GNU_EH_FRAME) {
        segment++;
    }
    segment->p_type = PT_NULL;
    gcinfo_loaded_elf loaded = loaded_image();
    gcinfo_image image;
    gcinfo_bytes text;
    assert_status(gcinfo_open_loaded_elf(&image, &loaded, &text), GCINFO_NO_EH_FRAME_HDR);
}
END_TEST

START_TEST(a_segment_of_zeros_does_not_move_a_loaded_image)
{
    open_captured(NET10_X64);
    const Elf64_Ehdr *header = (Elf64_Ehdr *)byte_at(0);
    Elf64_Phdr *last = (Elf64_Phdr *)byte_at(header->e_phoff) + header->e_phnum - 1;
    ck_assert_uint_eq(last->p_type, PT_GNU_STACK);
    *last = (Elf64_Phdr){.p_type = PT_LOAD, .p_vaddr = 0x100000, .p_memsz = 0x1000};
    gcinfo_loaded_elf loaded = loaded_image();
    gcinfo_image image;
    gcinfo_bytes text;
    gcinfo_function method;
    uintptr_t tree = (uintptr_t)byte_at(fixture_symbol(&file, "app_Roots__Tree"));
    assert_ok(gcinfo_open_loaded_elf(&image, &loaded, &text));
    assert_ok(gcinfo_find_method(&image, tree, &method));
    ck_assert_uint_eq(method.start, tree);
}
END_TEST

// --- Module headers

static gcinfo_bytes module_bytes(void)
{
    uint64_t address = fixture_elf_symbol(&file.elf, "__ReadyToRunHeader");
    return (gcinfo_bytes){byte_at(address), 64, address};
}

START_TEST(the_module_header_names_the_release)
{
    static const uint16_t majors[] = {9, 10, 16, 26};
    open_captured(_i);
    gcinfo_module read;
    gcinfo_module found;
    assert_ok(gcinfo_read_module(module_bytes(), &read));
    assert_ok(gcinfo_find_module(file.elf.memory, &found));
    ck_assert_uint_eq(found.address, module_bytes().address);
    ck_assert_uint_eq(read.major, majors[_i / 2]);
    ck_assert_uint_eq(read.gcinfo_version, GCINFO_NET8 + _i / 2);
    ck_assert_uint_eq(read.section_size, read.gcinfo_version == GCINFO_NET11 ? 16 : 24);
}
END_TEST

START_TEST(each_ready_to_run_version_has_its_gcinfo_version)
{
    static const struct {
        uint16_t major_and_minor[2];
        uint8_t version;
    } cases[] = {
        {{8, 0}, 0},
        {{9, 2}, GCINFO_NET8},
        {{9, 3}, GCINFO_NET9},
        {{10, 9}, GCINFO_NET9},
        {{11, 0}, GCINFO_NET10},
        {{20, 5}, GCINFO_NET10},
        {{21, 0}, GCINFO_NET11},
        {{27, 0}, 0},
        {{UINT16_MAX, 1}, 0},
    };
    open_captured(NET10_X64);
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        gcinfo_module module;
        memcpy(byte_at(module_bytes().address + 4), cases[index].major_and_minor, 4);
        assert_status(gcinfo_find_module(file.elf.memory, &module),
                      cases[index].version ? GCINFO_OK : GCINFO_UNKNOWN_VERSION);
        ck_assert_uint_eq(module.gcinfo_version, cases[index].version);
        ck_assert_uint_eq(module.major, cases[index].major_and_minor[0]);
        ck_assert_uint_eq(module.minor, cases[index].major_and_minor[1]);
    }
}
END_TEST

START_TEST(a_stray_signature_is_no_module_header)
{
    open_captured(NET10_X64);
    gcinfo_module module;
    memcpy(byte_at(file.image.code.address), "RTR", sizeof "RTR");
    assert_status(gcinfo_find_module(file.image.code, &module), GCINFO_NO_MODULE_HEADER);
    assert_ok(gcinfo_find_module(file.elf.memory, &module));
    ck_assert_uint_eq(module.address, module_bytes().address);
    for (uint64_t size = 0; size < GCINFO_MODULE_HEADER_SIZE; size++) {
        gcinfo_bytes cut = copy_exactly(module_bytes(), size);
        assert_status(gcinfo_read_module(cut, &module), GCINFO_NO_MODULE_HEADER);
        assert_status(gcinfo_find_module(cut, &module), GCINFO_NO_MODULE_HEADER);
        free_copy(cut);
    }
}
END_TEST

static uint64_t relocated_pointer(void *context, uint64_t address)
{
    gcinfo_bytes table = fixture_elf_section(context, ".rela.dyn");
    const Elf64_Rela *relocations = (const Elf64_Rela *)table.data;
    for (size_t index = 0; index < table.size / sizeof *relocations; index++) {
        if (relocations[index].r_offset == address) {
            return (uint64_t)relocations[index].r_addend;
        }
    }
    return 0;
}

START_TEST(a_section_is_found_where_its_symbol_is)
{
    open_captured(_i);
    gcinfo_bytes header = module_bytes();
    header.size = file.memory.address + file.memory.size - header.address;
    gcinfo_pointer_reader reader = _i < SHARED_LIBRARIES ? relocated_pointer : NULL;
    gcinfo_section frozen;
    assert_ok(
        gcinfo_find_section(header, GCINFO_SECTION_FROZEN_OBJECTS, reader, &file.elf, &frozen));
    ck_assert_uint_eq(frozen.address, fixture_symbol(&file, "__FrozenSegmentStart"));
    // The program has no frozen object, so there is only the null type that ends them.
    ck_assert_uint_eq(frozen.size, sizeof(uint64_t));

    gcinfo_section missing = frozen;
    assert_ok(gcinfo_find_section(header, UINT32_MAX, reader, &file.elf, &missing));
    ck_assert_uint_eq(missing.address | missing.size, 0);

    gcinfo_module module;
    assert_ok(gcinfo_read_module(header, &module));
    uint64_t size =
        GCINFO_MODULE_HEADER_SIZE + (uint64_t)module.section_count * module.section_size;
    gcinfo_bytes cut = copy_exactly(header, size - 1);
    assert_status(gcinfo_find_section(cut, UINT32_MAX, NULL, NULL, &missing),
                  GCINFO_NO_MODULE_HEADER);
    free_copy(cut);
}
END_TEST

// The kernel is linked at a fixed address, so its pointers need no relocation.
START_TEST(a_loaded_header_needs_no_size)
{
    open_captured(KERNEL_X64);
    gcinfo_module module;
    gcinfo_section section;
    assert_ok(gcinfo_read_loaded_module(module_bytes().data, &module));
    ck_assert_uint_eq(module.gcinfo_version, GCINFO_NET10);
    assert_ok(
        gcinfo_find_loaded_section(module_bytes().data, GCINFO_SECTION_FROZEN_OBJECTS, &section));
    ck_assert_uint_eq(section.address, fixture_symbol(&file, "__FrozenSegmentStart"));
    assert_ok(gcinfo_find_loaded_section(module_bytes().data, GCINFO_SECTION_GC_STATICS, &section));
    ck_assert_uint_eq(section.size, 0); // it has no static reference
    assert_status(gcinfo_read_loaded_module(NULL, &module), GCINFO_NO_MODULE_HEADER);
    assert_status(gcinfo_find_loaded_section(NULL, 0, &section), GCINFO_NO_MODULE_HEADER);
}
END_TEST

// --- Names

#define CHECK_MESSAGE(name, message) ck_assert_str_eq(gcinfo_status_message(name), message);

START_TEST(statuses_and_registers_have_names)
{
    GCINFO_STATUS_LIST(CHECK_MESSAGE)
    ck_assert_str_eq(gcinfo_status_message(UINT32_MAX), "unknown status");
    ck_assert_str_eq(gcinfo_register_name(GCINFO_X64, GCINFO_X64_RSP), "rsp");
    ck_assert_str_eq(gcinfo_register_name(GCINFO_X64, 15), "r15");
    ck_assert_str_eq(gcinfo_register_name(GCINFO_ARM64, GCINFO_ARM64_FP), "x29");
    ck_assert_str_eq(gcinfo_register_name(GCINFO_ARM64, GCINFO_ARM64_SP), "sp");
    ck_assert_ptr_null(gcinfo_register_name(GCINFO_X64, GCINFO_X64_REGISTERS));
    ck_assert_ptr_null(gcinfo_register_name(GCINFO_ARM64, GCINFO_ARM64_REGISTERS));
    ck_assert_ptr_null(gcinfo_register_name(0, 0));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("image");
    TCase *tests = test_case(suite, "files");
    tcase_add_checked_fixture(tests, NULL, close_captured);
    tcase_add_loop_test(tests, native_code_and_gaps_are_told_apart, 0, LOOK_UP_MODES);
    tcase_add_loop_test(tests, one_damaged_record_spoils_only_its_method, 0, LOOK_UP_MODES);
    tcase_add_test(tests, an_index_notes_the_record_that_it_leaves_out);
    tcase_add_loop_test(tests, functions_are_listed_in_order_and_funclets_follow_their_method, 0,
                        CAPTURED_IMAGES);
    tcase_add_test(tests, exception_clauses_are_found);
    tcase_add_test(tests, associated_data_comes_between_the_flags_and_the_blob);
    tcase_add_loop_test(tests, before_net10_a_header_says_what_the_method_returns, 0, NET10_X64);
    tcase_add_test(tests, code_that_lies_too_far_from_its_tables_is_refused);
    tcase_add_test(tests, a_loaded_image_needs_its_search_table);
    tcase_add_test(tests, a_bad_index_buffer_leaves_the_image_as_it_was);
    tcase_add_test(tests, an_index_can_be_built_again_in_the_same_memory);
    tcase_add_loop_test(tests, a_corrupt_link_is_noticed_at_set_up, 0, 2);
    tcase_add_test(tests, bad_tables_are_refused);
    tcase_add_test(tests, a_search_table_may_omit_its_pointer_to_eh_frame);
    tcase_add_test(tests, a_segment_of_zeros_does_not_move_a_loaded_image);
    tcase_add_loop_test(tests, the_module_header_names_the_release, 0, SHARED_LIBRARIES);
    tcase_add_test(tests, each_ready_to_run_version_has_its_gcinfo_version);
    tcase_add_test(tests, a_stray_signature_is_no_module_header);
    tcase_add_loop_test(tests, a_section_is_found_where_its_symbol_is, 0, CAPTURED_IMAGES);
    tcase_add_test(tests, a_loaded_header_needs_no_size);
    tcase_add_test(test_case(suite, "names"), statuses_and_registers_have_names);
    return suite;
}
