// Constructed blobs, against the tables that they were encoded from.
#include "bit_writer.h"
#include "checks.h"
#include "compare.h"
#include "model.h"
#include "our_decoder.h"

enum {
    SAMPLED_MODELS = 40,
    ALL_MODELS = 2000,
    RBX = 3,
    RSI = 6,
    X19 = 19,
    BLOB_ADDRESS = 0x1000,
};

static const gcinfo_target x64 = {GCINFO_X64, GCINFO_SYSTEM_V, GCINFO_NET10};

static method_model model;
static gcinfo_header *const header = &model.base.outline.header;
static our_decoder ours;
static live_answer answer;
static uint8_t memory[MODEL_BLOB_SIZE];

static gcinfo_blob encode(void)
{
    seeded random = seeded_start(0);
    gcinfo_sizes sizes;
    gcinfo_blob blob = encode_model(&model, &random, memory, &sizes);
    blob.bytes.address = BLOB_ADDRESS;
    our_open_blob(&ours, blob);
    return blob;
}

static void assert_decodes_to_model(const gcinfo_sizes *written, uint32_t body_kind)
{
    comparison pair = {.reference = &model.base, .tested = &ours.base};
    ck_assert(compare_method(&pair, body_kind));
    ck_assert(same_header(&ours.base.outline.header, header));
    ck_assert(changes_match_queries(&ours));

    answer.count = 0;
    assert_ok(gcinfo_list_slots(&ours.blob, add_slot, &answer));
    ck_assert_uint_eq(answer.count, model.slot_count);
    ck_assert(memcmp(answer.slots, model.slots, model.slot_count * sizeof(gcinfo_slot)) == 0);

    gcinfo_sizes measured;
    assert_ok(gcinfo_check_blob(&ours.blob, &measured));
    ck_assert_mem_eq(&measured, written, sizeof measured);
}

START_TEST(random_methods_decode_to_their_models)
{
    seeded random = seeded_start(_i);
    for (int number = 0; number < (full_run() ? ALL_MODELS : SAMPLED_MODELS); number++) {
        gcinfo_sizes written;
        make_random_model(&model, target_number(_i), &random);
        gcinfo_blob blob = encode_model(&model, &random, memory, &written);
        blob.bytes = copy_exactly(blob.bytes, blob.bytes.size);
        our_open_blob(&ours, blob);
        assert_decodes_to_model(&written, number % (GCINFO_BODY_FILTER + 1));
        free_copy(blob.bytes);
    }
}
END_TEST

// --- Cases written out by hand

static void add_tracked(gcinfo_slot slot)
{
    model.register_count += slot.kind == GCINFO_SLOT_REGISTER;
    model.tracked_count++;
    model.slots[model.slot_count++] = slot;
}

static gcinfo_slot register_slot(uint8_t number)
{
    return (gcinfo_slot){0, GCINFO_SLOT_REGISTER, number, 0};
}

static uint32_t count_live(uint32_t offset, uint8_t frame)
{
    ours.base.ask(&ours.base, (gcinfo_query){offset, frame, GCINFO_BODY_MAIN}, &answer);
    return answer.count;
}

// A register that survives calls is live from 32 up to 48, in a range from 16 up to 64.
static void start_method_with_range(gcinfo_target target)
{
    start_model(&model, target, 128);
    header->is_fat = true;
    add_range(&model.base.outline, 16, 64);
    add_tracked(register_slot(target.cpu == GCINFO_X64 ? RBX : X19));
    for (uint32_t offset = 32; offset < 48; offset++) {
        model.live_in_ranges[joined_units(&model, offset)][0] = true;
    }
}

START_TEST(locals_lie_below_an_apple_frame_pointer)
{
    start_model(&model, (gcinfo_target){GCINFO_ARM64, GCINFO_SYSTEM_V, GCINFO_NET10}, 64);
    header->flags = GCINFO_HEADER_FRAME_REGISTER;
    add_safepoint(&model.base.outline, 16);
    add_tracked((gcinfo_slot){-4104, GCINFO_SLOT_FRAME, GCINFO_ARM64_FP, GCINFO_SLOT_INTERIOR});
    add_tracked((gcinfo_slot){-24, GCINFO_SLOT_FRAME, GCINFO_ARM64_FP, 0});
    add_tracked((gcinfo_slot){-8, GCINFO_SLOT_FRAME, GCINFO_ARM64_FP, 0});
    memset(model.live_at_safepoint[0], true, model.tracked_count);
    encode();
    ck_assert_uint_eq(count_live(16, GCINFO_FRAME_CALLER), 3);
    ck_assert_mem_eq(answer.slots, model.slots, 3 * sizeof(gcinfo_slot));
}
END_TEST

START_TEST(rsi_survives_a_call_only_on_windows)
{
    start_model(&model, x64, 64);
    add_safepoint(&model.base.outline, 16);
    add_tracked(register_slot(RSI));
    model.live_at_safepoint[0][0] = true;
    encode();
    ck_assert_uint_eq(count_live(16, GCINFO_FRAME_CALLER), 0);
    ours.blob.target.abi = GCINFO_WINDOWS;
    ck_assert_uint_eq(count_live(16, GCINFO_FRAME_CALLER), 1);
}
END_TEST

// Defect "fault-offset".
START_TEST(a_fault_is_looked_up_at_its_own_offset)
{
    start_method_with_range(target_number(_i));
    encode();
    ck_assert_uint_eq(count_live(32, GCINFO_FRAME_FAULTED), 1);
    ck_assert_uint_eq(count_live(48, GCINFO_FRAME_FAULTED), 0);
}
END_TEST

// Defect "outside-ranges".
START_TEST(nothing_is_live_outside_the_ranges)
{
    start_method_with_range(target_number(_i));
    model.live_in_ranges[0][0] = true;
    encode();
    ck_assert_uint_eq(count_live(8, GCINFO_FRAME_CALLER), 0);
    ck_assert_uint_eq(answer.state, GCINFO_UNRECORDED);
}
END_TEST

// Defects "set-pointers-and-ranges" and "safepoint-beside-ranges".
START_TEST(safepoints_with_pointers_may_stand_beside_ranges)
{
    start_method_with_range(target_number(_i));
    add_safepoint(&model.base.outline, 80);
    add_safepoint(&model.base.outline, 96);
    model.has_set_pointers = true;
    model.live_at_safepoint[1][0] = true;
    encode();
    ck_assert_uint_eq(count_live(80, GCINFO_FRAME_CALLER), 0);
    ck_assert_uint_eq(count_live(96, GCINFO_FRAME_CALLER), 1);
    ck_assert_uint_eq(count_live(28, GCINFO_FRAME_INTERRUPTED), 0);
    ck_assert_uint_eq(count_live(32, GCINFO_FRAME_INTERRUPTED), 1);
    bool stops_there = model.base.target.version >= GCINFO_NET10;
    ck_assert_uint_eq(count_live(96, GCINFO_FRAME_INTERRUPTED), stops_there);
    ck_assert(answer.can_scan == stops_there);
}
END_TEST

START_TEST(a_method_may_have_megabytes_of_code)
{
    const uint32_t length = 40 << 20;
    start_model(&model, target_number(_i), length);
    add_safepoint(&model.base.outline, 8);
    add_safepoint(&model.base.outline, length - 4);
    add_tracked(register_slot(model.base.target.cpu == GCINFO_X64 ? RBX : X19));
    model.live_at_safepoint[1][0] = true;
    encode();
    ck_assert_uint_eq(count_live(8, GCINFO_FRAME_CALLER), 0);
    ck_assert_uint_eq(count_live(length - 4, GCINFO_FRAME_CALLER), 1);
}
END_TEST

// --- Refusals

static gcinfo_error query_at(const gcinfo_blob *blob, uint32_t offset)
{
    gcinfo_query query = {offset, GCINFO_FRAME_CALLER, GCINFO_BODY_MAIN};
    return gcinfo_live_slots(blob, query, add_slot, &answer, &answer.state);
}

static void assert_refused(gcinfo_blob blob, uint32_t status)
{
    gcinfo_sizes sizes;
    gcinfo_error error = gcinfo_check_blob(&blob, &sizes);
    assert_status(error, status);
    ck_assert_uint_le(error.address - blob.bytes.address, blob.bytes.size);
}

START_TEST(an_unknown_target_is_refused)
{
    static const gcinfo_target unknown[] = {
        {0, GCINFO_SYSTEM_V, GCINFO_NET10},
        {GCINFO_ARM64 + 1, GCINFO_SYSTEM_V, GCINFO_NET10},
        {GCINFO_X64, 0, GCINFO_NET10},
        {GCINFO_X64, GCINFO_WINDOWS + 1, GCINFO_NET10},
        {GCINFO_X64, GCINFO_SYSTEM_V, GCINFO_NET8 - 1},
        {GCINFO_X64, GCINFO_SYSTEM_V, GCINFO_NET11 + 1},
    };
    start_method_with_range(x64);
    gcinfo_blob blob = encode();
    ck_assert(gcinfo_target_supported(blob.target));
    for (size_t index = 0; index < COUNT_OF(unknown); index++) {
        blob.target = unknown[index];
        ck_assert(!gcinfo_target_supported(blob.target));
        assert_refused(blob, GCINFO_UNKNOWN_TARGET);
        assert_status(query_at(&blob, 32), GCINFO_UNKNOWN_TARGET);
    }
}
END_TEST

START_TEST(an_offset_past_the_method_is_refused)
{
    start_method_with_range(x64);
    gcinfo_blob blob = encode();
    bool can_scan = true;
    assert_ok(query_at(&blob, header->code_length));
    assert_status(query_at(&blob, header->code_length + 1), GCINFO_OUTSIDE_METHOD);
    assert_status(gcinfo_can_scan(&blob, UINT32_MAX, &can_scan), GCINFO_OUTSIDE_METHOD);
    ck_assert(!can_scan);
}
END_TEST

START_TEST(impossible_places_are_refused)
{
    start_model(&model, x64, 0);
    assert_refused(encode(), GCINFO_BAD_HEADER);
    start_model(&model, x64, UINT32_MAX);
    assert_refused(encode(), GCINFO_BAD_NUMBER);

    start_model(&model, x64, 100);
    add_safepoint(&model.base.outline, 20);
    add_safepoint(&model.base.outline, 10);
    assert_refused(encode(), GCINFO_BAD_SAFEPOINT);
    model.base.outline.safepoints[1] = 101;
    assert_refused(encode(), GCINFO_BAD_SAFEPOINT);

    start_method_with_range(x64);
    header->code_length = 63;
    assert_refused(encode(), GCINFO_BAD_RANGE);
}
END_TEST

START_TEST(impossible_slots_are_refused)
{
    static const gcinfo_slot impossible[] = {
        {0, GCINFO_SLOT_REGISTER, GCINFO_X64_REGISTERS, 0},
        {8, GCINFO_SLOT_FRAME, GCINFO_X64_RBP, 0}, // the method has no frame register
    };
    for (size_t index = 0; index < COUNT_OF(impossible); index++) {
        start_model(&model, x64, 100);
        add_safepoint(&model.base.outline, 20);
        add_tracked(impossible[index]);
        model.live_at_safepoint[0][0] = true;
        gcinfo_blob blob = encode();
        assert_refused(blob, GCINFO_BAD_SLOT);
        assert_status(query_at(&blob, 20), GCINFO_BAD_SLOT);
    }
}
END_TEST

START_TEST(a_run_past_the_last_slot_is_refused)
{
    start_model(&model, x64, 100);
    add_safepoint(&model.base.outline, 20);
    add_tracked(register_slot(RBX));
    model.has_set_pointers = true;
    gcinfo_blob blob = encode();
    // The set is the blob's last byte. Make it run-length coded, with five dead slots.
    bit_writer set = {memory, (blob.bytes.size - 1) * 8};
    put_bits(&set, 1, 2);
    put_unsigned(&set, 5, 4);
    assert_refused(blob, GCINFO_BAD_LIVE_SET);
    assert_status(query_at(&blob, 20), GCINFO_BAD_LIVE_SET);
}
END_TEST

// All safepoints point at one set, in which no slot is live.
static gcinfo_blob blob_with_a_shared_set(uint32_t safepoints, uint32_t slots)
{
    enum {
        OFFSET_BITS = 17
    };
    static uint8_t bytes[1 << 18];
    bit_writer out = {bytes, 0};
    put_bits(&out, 0, 2); // a slim header
    put_unsigned(&out, 1 << OFFSET_BITS, 8);
    put_unsigned(&out, safepoints, 2);
    for (uint32_t offset = 0; offset < safepoints; offset++) {
        put_bits(&out, offset, OFFSET_BITS);
    }
    put_bits(&out, 2, 2); // stack slots alone
    put_unsigned(&out, slots, 2);
    put_unsigned(&out, 0, 1);
    put_bits(&out, GCINFO_SLOT_SP, 2 + 7 + 2);
    for (uint32_t slot = 1; slot < slots; slot++) {
        put_bits(&out, GCINFO_SLOT_SP, 2);
        put_unsigned(&out, 1, 4);
    }
    put_bits(&out, 1, 1 + 4); // pointers of one bit
    put_bits(&out, 0, safepoints);
    put_bits(&out, 0, -out.position % 8);
    put_bits(&out, 1, 2); // run lengths
    put_unsigned(&out, slots, 4);
    return (gcinfo_blob){{bytes, (out.position + 7) / 8, 0}, x64};
}

START_TEST(checking_has_a_limit_and_queries_have_none)
{
    gcinfo_sizes sizes;
    gcinfo_blob blob = blob_with_a_shared_set(1 << 16, 1 << 12);
    assert_ok(gcinfo_check_blob(&blob, &sizes));
    blob = blob_with_a_shared_set((1 << 16) + 1, 1 << 12);
    assert_refused(blob, GCINFO_TOO_MANY_LIVE_SETS);
    assert_ok(query_at(&blob, 1 << 16));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("constructed");
    TCase *tests = test_case(suite, "sound");
    tcase_add_loop_test(tests, random_methods_decode_to_their_models, 0, TARGET_COUNT);
    tcase_add_test(tests, locals_lie_below_an_apple_frame_pointer);
    tcase_add_test(tests, rsi_survives_a_call_only_on_windows);
    tcase_add_loop_test(tests, a_fault_is_looked_up_at_its_own_offset, 0, TARGET_COUNT);
    tcase_add_loop_test(tests, nothing_is_live_outside_the_ranges, 0, TARGET_COUNT);
    tcase_add_loop_test(tests, safepoints_with_pointers_may_stand_beside_ranges, 0, TARGET_COUNT);
    tcase_add_loop_test(tests, a_method_may_have_megabytes_of_code, 0, TARGET_COUNT);
    tests = test_case(suite, "refused");
    tcase_add_test(tests, an_unknown_target_is_refused);
    tcase_add_test(tests, an_offset_past_the_method_is_refused);
    tcase_add_test(tests, impossible_places_are_refused);
    tcase_add_test(tests, impossible_slots_are_refused);
    tcase_add_test(tests, a_run_past_the_last_slot_is_refused);
    tcase_add_test(tests, checking_has_a_limit_and_queries_have_none);
    return suite;
}
