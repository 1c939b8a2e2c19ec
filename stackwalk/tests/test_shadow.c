// The shadow stack, natively and as WebAssembly.
#include <rigel/stackwalk_shadow.h>
#include <testing.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#ifdef __aarch64__
#define TRAP_SIGNAL SIGTRAP
#else
#define TRAP_SIGNAL SIGILL
#endif

enum {
    DIRT = 0xa5,
    LARGER_THAN_A_CHUNK = 40000,
    MODEL_DEPTH = 300,
};

static stackwalk_shadow shadow;
static size_t held_bytes;
static size_t requests;
static bool refuses;

static void *acquire(void *host, size_t size, size_t alignment)
{
    ck_assert(host == &shadow && alignment == STACKWALK_SHADOW_PAGE && size % alignment == 0);
    requests++;
    held_bytes += refuses ? 0 : size;
    return refuses ? NULL : memset(aligned_alloc(alignment, size), DIRT, size);
}

static void release(void *host, void *memory, size_t size)
{
    ck_assert(host == &shadow && size <= held_bytes);
    held_bytes -= size;
    free(memory);
}

static void set_up(void)
{
    shadow = (stackwalk_shadow){
        .acquire = acquire, .release = release, .host = &shadow, .flags = STACKWALK_ROOT_INTERIOR};
    requests = 0;
    refuses = false;
}

static void tear_down(void)
{
    stackwalk_clear_shadow(&shadow);
    ck_assert_uint_eq(held_bytes, 0);
}

// A set of places with their values, in any order.
typedef struct tally {
    size_t count;
    uint64_t hash;
    bool has_wrong_flags;
} tally;

static void add_root(void *context, void **slot, uint32_t flags)
{
    tally *roots = context;
    roots->count++;
    roots->hash += seeded_next(&(seeded){(uint64_t)(uintptr_t)slot << 16 ^ (uintptr_t)*slot});
    roots->has_wrong_flags |= flags != STACKWALK_ROOT_INTERIOR;
}

static tally scan(void)
{
    tally roots = {0};
    stackwalk_scan_shadow(&shadow, add_root, &roots);
    ck_assert(!roots.has_wrong_flags);
    return roots;
}

START_TEST(memory_is_taken_on_first_use_and_kept_until_trimmed)
{
    ck_assert(scan().count == 0 && held_bytes == 0);
    void **outer = stackwalk_enter_roots(&shadow, 1);
    size_t first_chunk = held_bytes;
    for (int round = 0; round < 3; round++) {
        void **inner = stackwalk_enter_roots(&shadow, LARGER_THAN_A_CHUNK);
        stackwalk_leave_roots(&shadow, inner, LARGER_THAN_A_CHUNK);
        stackwalk_leave_roots(&shadow, outer, 1);
        ck_assert_ptr_eq(stackwalk_enter_roots(&shadow, 1), outer);
    }
    ck_assert_uint_eq(requests, 2);
    stackwalk_trim_shadow(&shadow);
    ck_assert_uint_eq(held_bytes, first_chunk);
}
END_TEST

START_TEST(a_million_frames_are_scanned_and_dropped)
{
    const size_t depth = 1000000;
    const uintptr_t second_word = 2;
    stackwalk_shadow_mark before_first_use = stackwalk_mark_shadow(&shadow);
    for (size_t index = 0; index < depth; index++) {
        stackwalk_enter_roots(&shadow, 1);
        stackwalk_enter_mapped(&shadow, 2 * sizeof(void *), &second_word);
    }
    ck_assert_uint_eq(scan().count, 2 * depth);
    stackwalk_restore_shadow(&shadow, &before_first_use);
    ck_assert_uint_eq(scan().count, 0);
}
END_TEST

START_TEST(a_frame_without_memory_is_null_and_changes_nothing)
{
    const uintptr_t none[LARGER_THAN_A_CHUNK / STACKWALK_MAP_BITS] = {0};
    void **frame = stackwalk_enter_roots(&shadow, 3);
    ck_assert_ptr_null(stackwalk_enter_roots(&shadow, SIZE_MAX / sizeof(void *) + 2));
    ck_assert_ptr_null(stackwalk_enter_values(&shadow, SIZE_MAX));
    ck_assert_ptr_null(stackwalk_enter_mapped(&shadow, SIZE_MAX, none));
    refuses = true;
    // The host is asked for the largest frame, and not for one byte more.
    size_t requests_before = requests;
    ck_assert_ptr_null(stackwalk_enter_values(&shadow, STACKWALK_LARGEST_FRAME + 1));
    ck_assert_uint_eq(requests, requests_before);
    ck_assert_ptr_null(stackwalk_enter_values(&shadow, STACKWALK_LARGEST_FRAME));
    ck_assert_uint_eq(requests, requests_before + 1);
    ck_assert_ptr_null(stackwalk_enter_roots(&shadow, LARGER_THAN_A_CHUNK));
    ck_assert_ptr_null(stackwalk_enter_values(&shadow, 0));
    ck_assert_ptr_null(stackwalk_enter_mapped(&shadow, LARGER_THAN_A_CHUNK, none));
    ck_assert_uint_eq(scan().count, 3);
    stackwalk_leave_roots(&shadow, frame, 3);
}
END_TEST

// --- Random programs, beside a plain array of their frames

typedef enum frame_kind {
    ROOTS,
    VALUES,
    MAPPED,
    KIND_COUNT,
} frame_kind;

typedef struct model_frame {
    frame_kind kind;
    size_t size;
    void **words;
    uintptr_t map[LARGER_THAN_A_CHUNK / sizeof(void *) / STACKWALK_MAP_BITS + 1];
    stackwalk_shadow_mark before;
} model_frame;

static model_frame frames[MODEL_DEPTH];

static void enter(model_frame *frame, seeded *random)
{
    size_t limit = seeded_below(random, 20) == 0 ? LARGER_THAN_A_CHUNK : 700;
    frame->kind = (frame_kind)seeded_below(random, KIND_COUNT);
    frame->size = (size_t)seeded_below(random, seeded_below(random, 2) ? limit : 20);
    frame->before = stackwalk_mark_shadow(&shadow);
    for (size_t index = 0; index < sizeof frame->map / sizeof *frame->map; index++) {
        frame->map[index] = frame->kind == MAPPED  ? (uintptr_t)seeded_next(random)
                            : frame->kind == ROOTS ? UINTPTR_MAX
                                                   : 0;
    }
    if (frame->kind == ROOTS) {
        frame->size -= frame->size % sizeof(void *);
        frame->words = stackwalk_enter_roots(&shadow, frame->size / sizeof(void *));
    } else {
        frame->words = frame->kind == VALUES
                           ? stackwalk_enter_values(&shadow, frame->size)
                           : stackwalk_enter_mapped(&shadow, frame->size, frame->map);
        ck_assert_uint_eq((uintptr_t)frame->words % STACKWALK_VALUE_ALIGNMENT, 0);
    }
    static const char zeros[LARGER_THAN_A_CHUNK];
    ck_assert(frame->words != NULL && memcmp(frame->words, zeros, frame->size) == 0);
    memset(frame->words, (int)(frame - frames) | 1, frame->size);
}

static void leave(const model_frame *frame)
{
    const uint8_t *bytes = (const uint8_t *)frame->words;
    uint8_t filling = (uint8_t)((frame - frames) | 1);
    ck_assert(frame->size == 0 || (bytes[0] == filling && bytes[frame->size - 1] == filling));
    if (frame->kind == ROOTS) {
        stackwalk_leave_roots(&shadow, frame->words, frame->size / sizeof(void *));
    } else if (frame->kind == VALUES) {
        stackwalk_leave_values(&shadow, frame->words, frame->size);
    } else {
        stackwalk_leave_mapped(&shadow, frame->words, frame->size);
    }
}

static void compare(size_t depth)
{
    tally expected = {0};
    for (const model_frame *frame = frames; frame < frames + depth; frame++) {
        for (size_t index = 0; index < frame->size / sizeof(void *); index++) {
            if (frame->map[index / STACKWALK_MAP_BITS] >> index % STACKWALK_MAP_BITS & 1) {
                add_root(&expected, &frame->words[index], 0);
            }
        }
    }
    tally found = scan();
    ck_assert(found.count == expected.count && found.hash == expected.hash);
}

START_TEST(random_programs_report_exactly_their_references)
{
    seeded random = seeded_start((uint64_t)_i);
    size_t depth = 0;
    for (int step = 0; step < (full_run() ? 100000 : 3000); step++) {
        uint64_t choice = seeded_below(&random, 100);
        if (depth == 0 || (choice < 56 && depth < MODEL_DEPTH)) {
            enter(&frames[depth++], &random);
        } else if (choice < 97) {
            leave(&frames[--depth]);
        } else if (choice < 98) {
            depth = (size_t)seeded_below(&random, depth);
            stackwalk_restore_shadow(&shadow, &frames[depth].before);
        } else {
            stackwalk_trim_shadow(&shadow);
        }
        compare(depth);
    }
}
END_TEST

// --- Misuse

enum {
    MISUSE_COUNT = 12
};

START_TEST(a_wrong_leave_traps)
{
    const uintptr_t map = 1;
    void **outer = stackwalk_enter_roots(&shadow, 2);
    void **inner = stackwalk_enter_roots(&shadow, 2);
    void *plain = stackwalk_enter_values(&shadow, 32);
    void *mapped = stackwalk_enter_mapped(&shadow, 32, &map);
    stackwalk_shadow_mark deepest = stackwalk_mark_shadow(&shadow);
    switch (_i) {
    case 0:
        stackwalk_leave_roots(&shadow, outer, 2);
        break;
    case 1:
        stackwalk_leave_roots(&shadow, inner, 1);
        break;
    case 2:
        stackwalk_leave_roots(&shadow, inner, 2);
        stackwalk_leave_roots(&shadow, inner, 2);
        break;
    case 3: // below a frame in a later chunk
        stackwalk_enter_roots(&shadow, LARGER_THAN_A_CHUNK);
        stackwalk_leave_roots(&shadow, inner, 2);
        break;
    case 4:
        stackwalk_leave_values(&shadow, plain, 32);
        break;
    case 5:
        stackwalk_leave_values(&shadow, mapped, 32);
        break;
    case 6:
        stackwalk_leave_mapped(&shadow, mapped, 24);
        break;
    case 7:
        stackwalk_leave_mapped(&shadow, mapped, 32);
        stackwalk_leave_mapped(&shadow, plain, 32);
        break;
    case 8:
        stackwalk_enter_values(&shadow, 1);
        stackwalk_leave_mapped(&shadow, mapped, 32);
        break;
    case 9:
        stackwalk_leave_values(&shadow, inner, 2 * sizeof(void *));
        break;
    case 10:
        stackwalk_leave_roots(&shadow, inner, 2);
        stackwalk_restore_shadow(&shadow, &deepest);
        break;
    default:
        stackwalk_clear_shadow(&shadow);
        stackwalk_leave_roots(&shadow, inner, 2);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("shadow");
    TCase *tests = test_case(suite, "shadow");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, memory_is_taken_on_first_use_and_kept_until_trimmed);
    tcase_add_test(tests, a_million_frames_are_scanned_and_dropped);
    tcase_add_test(tests, a_frame_without_memory_is_null_and_changes_nothing);
    tcase_add_loop_test(tests, random_programs_report_exactly_their_references, 0, 4);
    tcase_add_loop_test_raise_signal(tests, a_wrong_leave_traps, TRAP_SIGNAL, 0, MISUSE_COUNT);
    return suite;
}
