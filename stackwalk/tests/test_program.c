// The walker in the program that it is linked into, and the rules that only native code has.
#include <fixture.h>
#include <rigel/stackwalk_entry.h>
#include <rigel/stackwalk_program.h>
#include <rigel/stackwalk_rule.h>
#include <stdlib.h>
#include <testing.h>

static fixture file;
static stackwalk_sections sections;
static stackwalk_program program;

static stackwalk_range range_of(gcinfo_bytes bytes)
{
    return (stackwalk_range){.start = bytes.data, .end = bytes.data + bytes.size};
}

static const void *symbol(const char *name)
{
    return fixture_pointer(&file, fixture_symbol(&file, name));
}

// The tables hold only relative addresses, so the captured kernel serves wherever it is loaded.
static void load_kernel(void)
{
    ck_assert(!fixture_open(&file, FIXTURE_PATH("net10-kernel-x64.elf")).status);
    sections = (stackwalk_sections){
        .module_header = symbol("__ReadyToRunHeader"),
        .managed_code = range_of(file.tables.code),
        .text = range_of(file.memory),
        .eh_frame = range_of(file.tables.eh_frame),
        .eh_table = range_of(file.tables.records),
    };
}

static void unload_kernel(void)
{
    fixture_close(&file);
}

static uint32_t open_with(const stackwalk_stub *stub, void *memory, size_t size)
{
    stackwalk_config config = {.stubs = stub, .stub_count = stub != NULL};
    return stackwalk_open_program(&program, &sections, &config, memory, size).status;
}

START_TEST(the_index_takes_exactly_the_size_that_is_asked_for)
{
    size_t size = stackwalk_program_index_size(&sections);
    void *memory = malloc(size);
    ck_assert_uint_eq(open_with(NULL, memory, size - 1), GCINFO_SMALL_BUFFER);
    ck_assert_uint_eq(open_with(NULL, memory, size), GCINFO_OK);
    ck_assert(!fixture_build_index(&file).status);
    ck_assert_uint_eq(gcinfo_function_count(&program.methods), gcinfo_function_count(&file.image));
    free(memory);

    sections.module_header = NULL;
    ck_assert_uint_eq(stackwalk_program_index_size(&sections), 0);
    ck_assert_uint_eq(open_with(NULL, NULL, 0), GCINFO_NO_MODULE_HEADER);
}
END_TEST

START_TEST(an_unsafe_method_takes_in_its_funclets)
{
    const void *method = symbol("app_Funclets__Catch");
    stackwalk_stub stub = stackwalk_unsafe_method(&sections, method);
    ck_assert_uint_eq(stub.start, (uintptr_t)method);
    ck_assert_uint_eq(open_with(&stub, NULL, 0), GCINFO_OK);
    gcinfo_function last;
    ck_assert(!gcinfo_find_method(&program.methods, stub.end - 1, &last).status);
    ck_assert_uint_eq(last.body, GCINFO_BODY_HANDLER);
    ck_assert_uint_eq(last.start + last.size, stub.end);

    stub = stackwalk_unsafe_method(&sections, symbol("native_stub"));
    ck_assert_uint_eq(open_with(&stub, NULL, 0), STACKWALK_BAD_CONFIG);
}
END_TEST

// Calls stackwalk_capture with 0x5a in rbx, and returns the SP that the call returns with.
uint64_t capture_with_known_registers(stackwalk_registers *registers);
extern const char after_capture[];
STACKWALK_ASM_FUNCTION(capture_with_known_registers, "push %rbx\n"
                                                     "mov $0x5a, %ebx\n"
                                                     "call stackwalk_capture\n"
                                                     "after_capture: mov %rsp, %rax\n"
                                                     "pop %rbx\n"
                                                     "ret\n");

START_TEST(a_capture_is_of_its_caller)
{
    enum {
        RBX = 3
    };
    stackwalk_registers registers;
    uint64_t sp = capture_with_known_registers(&registers);
    ck_assert_uint_eq(registers.pc, (uintptr_t)after_capture);
    ck_assert_uint_eq(registers.general[GCINFO_X64_RSP], sp);
    ck_assert_uint_eq(registers.general[RBX], 0x5a);
}
END_TEST

// Neither is ever run.
STACKWALK_ASM_FUNCTION(signal_return, ".cfi_startproc\n"
                                      ".cfi_signal_frame\n"
                                      // DW_CFA_expression: rbx is saved at rbp + 16
                                      ".cfi_escape 0x10, 3, 2, 0x76, 16\n"
                                      "nop\n"
                                      ".cfi_endproc\n");
STACKWALK_ASM_FUNCTION(thread_top, ".cfi_startproc\n"
                                   ".cfi_undefined rip\n"
                                   "nop\n"
                                   ".cfi_endproc\n");

static stackwalk_rule own_rule_of(const char *name)
{
    fixture_elf own;
    fixture_elf_load(&own, "/proc/self/exe");
    gcinfo_elf_tables tables = {.eh_frame = fixture_elf_section(&own, ".eh_frame")};
    gcinfo_image methods;
    gcinfo_function function;
    stackwalk_rule rule;
    uint64_t start = fixture_elf_symbol(&own, name);
    ck_assert(!gcinfo_open_elf(&methods, file.image.target, &tables).status);
    ck_assert(!gcinfo_find_function(&methods, start, &function).status);
    stackwalk_image image = {.methods = &methods};
    ck_assert(!stackwalk_find_rule(&image, &function, start + 1, false, &rule).status);
    fixture_elf_unload(&own);
    return rule;
}

START_TEST(a_rule_says_what_the_assembler_was_told)
{
    stackwalk_rule rule = own_rule_of("signal_return");
    ck_assert_uint_eq(rule.flags, STACKWALK_RULE_SIGNAL_FRAME);
    ck_assert_uint_eq(rule.from_base, 1 << 3);
    ck_assert_uint_eq(rule.base_register, GCINFO_X64_RBP);
    ck_assert_int_eq(rule.offsets[3], 16);
    ck_assert_uint_eq(rule.lost, 0);

    rule = own_rule_of("thread_top");
    ck_assert_uint_eq(rule.flags, 0);
    ck_assert_uint_eq(rule.lost, 1 << STACKWALK_X64_RETURN_ADDRESS);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("program");
    TCase *tests = test_case(suite, "program");
    tcase_add_checked_fixture(tests, load_kernel, unload_kernel);
    tcase_add_test(tests, the_index_takes_exactly_the_size_that_is_asked_for);
    tcase_add_test(tests, an_unsafe_method_takes_in_its_funclets);
    tcase_add_test(tests, a_capture_is_of_its_caller);
    tcase_add_test(tests, a_rule_says_what_the_assembler_was_told);
    return suite;
}
