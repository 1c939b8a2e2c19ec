// The decoder of instructions that tools share. The bytes are llvm-mc's for the text beside them.
#include <rigel/stackwalk_instruction.h>
#include <testing.h>

enum {
    ADDRESS = 0x1000
};

typedef struct sample {
    const char *bytes;
    uint8_t length;
    uint8_t kind;
    bool is_relative;
    uint64_t target;
} sample;

static const sample x64_samples[] = {
    {"\x48\x89\xe5", 3, STACKWALK_INSTRUCTION_OTHER, false, 0},                  // mov rbp, rsp
    {"\xe8\x10\x00\x00\x00", 5, STACKWALK_INSTRUCTION_CALL, true, ADDRESS + 21}, // call .+21
    {"\xff\xd0", 2, STACKWALK_INSTRUCTION_CALL, false, 0},                       // call rax
    {"\xeb\xfe", 2, STACKWALK_INSTRUCTION_JUMP, true, ADDRESS},                  // jmp .
    {"\x48\x8d\x05\x08\0\0\0", 7, STACKWALK_INSTRUCTION_OTHER, true,
     ADDRESS + 15},                                           // lea rax, [rip+8]
    {"\xd5\x10\x50", 3, STACKWALK_INSTRUCTION_APX, false, 0}, // push r16
    {"\x06", 1, STACKWALK_INSTRUCTION_INVALID, false, 0},     // 32-bit only
};

static const sample arm64_samples[] = {
    {"\xfd\x03\x00\x91", 4, STACKWALK_INSTRUCTION_OTHER, false, 0},          // mov x29, sp
    {"\x04\x00\x00\x94", 4, STACKWALK_INSTRUCTION_CALL, true, ADDRESS + 16}, // bl .+16
    {"\xff\xff\xff\x17", 4, STACKWALK_INSTRUCTION_JUMP, true, ADDRESS - 4},  // b .-4
    {"\xe0\xff\x07\x36", 4, STACKWALK_INSTRUCTION_OTHER, true, ADDRESS - 4}, // tbz w0, 0, .-4
    {"\x40\x00\x00\x54", 4, STACKWALK_INSTRUCTION_OTHER, true, ADDRESS + 8}, // b.eq .+8
    {"\x00\x00\x00\x90", 4, STACKWALK_INSTRUCTION_OTHER, true, 0},           // adrp x0, .
    {"\x00\x00", 2, STACKWALK_INSTRUCTION_INVALID, false, 0},                // cut short
};

static void check(stackwalk_instruction (*decode)(const gcinfo_bytes *), const sample *expected)
{
    stackwalk_instruction found =
        decode(&(gcinfo_bytes){(const uint8_t *)expected->bytes, expected->length, ADDRESS});
    ck_assert_uint_eq(found.length, expected->length);
    ck_assert_uint_eq(found.kind, expected->kind);
    ck_assert_uint_eq(found.is_relative, expected->is_relative);
    ck_assert_uint_eq(found.has_target ? found.target : 0, expected->target);
}

START_TEST(an_x64_instruction_is_described)
{
    check(stackwalk_x64_instruction, &x64_samples[_i]);
}
END_TEST

START_TEST(an_arm64_instruction_is_described)
{
    check(stackwalk_arm64_instruction, &arm64_samples[_i]);
}
END_TEST

START_TEST(an_arm64_frame_is_as_large_as_its_prolog_lowers_sp)
{
    const uint32_t code[] = {
        0xa9be7bfd, // stp x29, x30, [sp, -32]!
        0x910003fd, // mov x29, sp
        0xd10103ff, // sub sp, sp, 64
        0x94000004, // bl
    };
    gcinfo_bytes bytes = {(const uint8_t *)code, sizeof code, ADDRESS};
    ck_assert_uint_eq(stackwalk_arm64_frame_size(&bytes), 32 + 64);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("instruction");
    TCase *tests = test_case(suite, "instruction");
    tcase_add_loop_test(tests, an_x64_instruction_is_described, 0,
                        sizeof x64_samples / sizeof(sample));
    tcase_add_loop_test(tests, an_arm64_instruction_is_described, 0,
                        sizeof arm64_samples / sizeof(sample));
    tcase_add_test(tests, an_arm64_frame_is_as_large_as_its_prolog_lowers_sp);
    return suite;
}
