// Windows arm64 records of kinds that the captured binaries lack. Each expected rule
// is that of the prolog beside it.
#include <rigel/stackwalk_rule.h>
#include <string.h>
#include <testing.h>

enum {
    START = 0x1000,
    RECORD = 0x2000,
    INSTRUCTION = 4,
    BODY = 16, // an instruction past every prolog here
    CODE_WORDS = 4,
    CODE_WORDS_SHIFT = 27,
    FP = GCINFO_ARM64_FP,
    LR = GCINFO_ARM64_LR,
};

static stackwalk_rule rule;

static uint32_t find_rule(gcinfo_function function, gcinfo_bytes unwind, uint32_t instruction)
{
    const uint32_t call = 0x94000000;
    uint32_t code[BODY + 1];
    for (size_t index = 0; index <= BODY; index++) {
        code[index] = call;
    }
    gcinfo_image methods = {.target = {GCINFO_ARM64, GCINFO_WINDOWS, GCINFO_NET10},
                            .unwind = unwind};
    stackwalk_image image = {&methods, {(const uint8_t *)code, sizeof code, START}};
    function.start = START;
    function.size = sizeof code;
    uint64_t pc = START + (uint64_t)instruction * INSTRUCTION;
    return stackwalk_find_rule(&image, &function, pc, true, &rule).status;
}

// `codes` list the prolog from its last instruction to its first.
static uint32_t rule_of_codes(const uint8_t codes[CODE_WORDS * sizeof(uint32_t)],
                              uint32_t instruction)
{
    uint32_t record[1 + CODE_WORDS] = {(uint32_t)CODE_WORDS << CODE_WORDS_SHIFT};
    memcpy(&record[1], codes, CODE_WORDS * sizeof(uint32_t));
    gcinfo_function function = {.unwind_kind = GCINFO_UNWIND_WINDOWS, .unwind_record = RECORD};
    return find_rule(function, (gcinfo_bytes){(uint8_t *)record, sizeof record, RECORD},
                     instruction);
}

START_TEST(the_pair_after_x28_is_the_frame_record)
{
    const uint8_t codes[16] = {
        0xe2, 0x1c,             // add x29, sp, 0xe0
        0xe6,                   // stp x29, x30, [sp, 0xe0]
        0xe6, 0xe6, 0xe6, 0xe6, // x27 and x28, down to x21 and x22
        0xc8, 0x12,             // stp x19, x20, [sp, 0x90]
        0x0f,                   // sub sp, sp, 0xf0
        0xe4,
    };
    ck_assert_uint_eq(rule_of_codes(codes, BODY), GCINFO_OK);
    ck_assert_uint_eq(rule.cfa_register, FP);
    ck_assert_int_eq(rule.cfa_offset, 16);
    ck_assert_uint_eq(rule.saved, 0xfffU << 19);
    ck_assert_int_eq(rule.offsets[28], -24);
    ck_assert_int_eq(rule.offsets[FP], -16);
    ck_assert_int_eq(rule.offsets[LR], -8);

    const uint32_t before_frame_record = 6;
    ck_assert_uint_eq(rule_of_codes(codes, before_frame_record), GCINFO_OK);
    ck_assert_uint_eq(rule.saved, 0x3ffU << 19);
}
END_TEST

START_TEST(that_pair_is_d8_and_d9_if_the_frame_record_lies_elsewhere)
{
    const uint8_t codes[16] = {
        0x81,       // stp x29, x30, [sp, -16]!
        0xe6,       // stp d8, d9, [sp, 32]
        0xe6,       // stp x27, x28, [sp, 16]
        0xcd, 0x85, // stp x25, x26, [sp, -48]!
        0xe4,
    };
    ck_assert_uint_eq(rule_of_codes(codes, BODY), GCINFO_OK);
    ck_assert_int_eq(rule.cfa_offset, 64);
    ck_assert_int_eq(rule.offsets[28], -24);
    ck_assert_int_eq(rule.offsets[FP], -64);
    ck_assert_int_eq(rule.offsets[LR], -56);
}
END_TEST

START_TEST(a_save_of_any_register_is_one_instruction_of_three_bytes)
{
    const uint8_t codes[16] = {
        0xe7, 0x15, 0x03, // str x21, [sp, 24]
        0xe7, 0x73, 0x01, // stp x19, x20, [sp, -32]!
        0xe7, 0x66, 0x81, // stp q6, q7, [sp, -32]!
        0xe4,
    };
    const int32_t sizes[] = {0, 32, 64, 64};
    const uint32_t saved[] = {0, 0, 3U << 19, 7U << 19};
    for (uint32_t instruction = 0; instruction < sizeof sizes / sizeof sizes[0]; instruction++) {
        ck_assert_uint_eq(rule_of_codes(codes, instruction), GCINFO_OK);
        ck_assert_int_eq(rule.cfa_offset, sizes[instruction]);
        ck_assert_uint_eq(rule.saved, saved[instruction]);
    }
    ck_assert_int_eq(rule.offsets[20], -56);
    ck_assert_int_eq(rule.offsets[21], -40);
}
END_TEST

START_TEST(a_return_address_is_signed_only_once_the_prolog_has_signed_it)
{
    const uint8_t codes[16] = {
        0x81, // stp x29, x30, [sp, -16]!
        0xfc, // pacibsp
        0xe4,
    };
    ck_assert_uint_eq(rule_of_codes(codes, _i), GCINFO_OK);
    ck_assert_uint_eq(rule.flags, _i > 0 ? STACKWALK_RULE_SIGNED_RETURN : 0);
}
END_TEST

// It describes what the processor has pushed, so it stands for no instruction.
START_TEST(a_machine_frame_is_refused_even_at_the_first_instruction)
{
    const uint8_t codes[16] = {0x81, 0xe9, 0xe4};
    ck_assert_uint_eq(rule_of_codes(codes, 0), STACKWALK_UNSUPPORTED_UNWIND);
}
END_TEST

START_TEST(a_packed_fragment_has_its_whole_frame_from_the_start)
{
    // A fragment, two saved registers, a frame record, 48 bytes in all.
    const uint32_t word = 2 | 2 << 16 | 3 << 21 | 3 << 23;
    gcinfo_function fragment = {.unwind_kind = GCINFO_UNWIND_PACKED, .unwind_word = word};
    ck_assert_uint_eq(find_rule(fragment, (gcinfo_bytes){0}, _i * BODY), GCINFO_OK);
    ck_assert_uint_eq(rule.cfa_register, FP);
    ck_assert_int_eq(rule.cfa_offset, 48);
    ck_assert_int_eq(rule.offsets[19], -16);
    ck_assert_int_eq(rule.offsets[LR], -40);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("windows-arm64");
    TCase *tests = test_case(suite, "records");
    tcase_add_test(tests, the_pair_after_x28_is_the_frame_record);
    tcase_add_test(tests, that_pair_is_d8_and_d9_if_the_frame_record_lies_elsewhere);
    tcase_add_test(tests, a_save_of_any_register_is_one_instruction_of_three_bytes);
    tcase_add_test(tests, a_machine_frame_is_refused_even_at_the_first_instruction);
    tcase_add_loop_test(tests, a_packed_fragment_has_its_whole_frame_from_the_start, 0, 2);
    tcase_add_loop_test(tests, a_return_address_is_signed_only_once_the_prolog_has_signed_it, 0, 3);
    return suite;
}
