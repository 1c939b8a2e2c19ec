// Damaged input, under the sanitizers: no stray read, no hang, and no wrong answer to a cut blob.
#include "checks.h"
#include "model.h"

enum {
    SAMPLED_ROUNDS = 12,
    ALL_ROUNDS = 600,
    MUTANTS_PER_BLOB = 60,
    IMAGES_PER_ROUND = 25,
    QUERIES = 24,
    MAX_EDITS = 4,
};

static seeded generator;

static uint64_t below(uint64_t limit)
{
    return seeded_below(&generator, limit);
}

static int rounds(void)
{
    return full_run() ? ALL_ROUNDS : SAMPLED_ROUNDS;
}

// Edits favour the start, where the headers are.
static gcinfo_bytes mutate(gcinfo_bytes sound)
{
    bool is_cut = below(8) == 0;
    gcinfo_bytes mutant = copy_exactly(sound, is_cut ? below(sound.size + 1) : sound.size);
    uint8_t *data = (uint8_t *)mutant.data;
    for (uint64_t edits = 1 + below(MAX_EDITS); edits > 0 && mutant.size > 0; edits--) {
        uint64_t place = below(1 + below(mutant.size));
        if (below(4) == 0) {
            memset(data + place, below(2) ? UINT8_MAX : 0, below(mutant.size - place) % 16);
        } else {
            data[place] ^= below(2) ? 1U << below(8) : below(256);
        }
    }
    return mutant;
}

// --- Blobs

typedef struct digest {
    gcinfo_target target;
    uint64_t hash;
    uint32_t slot_count;
} digest;

static void digest_slot(void *context, gcinfo_slot slot)
{
    digest *seen = context;
    quietly_assert(slot.kind == GCINFO_SLOT_CALLER_SP ||
                   gcinfo_register_name(seen->target.cpu, slot.reg));
    uint64_t word;
    memcpy(&word, &slot, sizeof word);
    seen->hash = seen->hash * 31 + word;
    seen->slot_count++;
}

static void check_safepoint(void *header, uint32_t offset)
{
    quietly_assert(offset <= ((gcinfo_header *)header)->code_length);
}

static void check_range(void *header, uint32_t start, uint32_t end)
{
    quietly_assert(start < end && end <= ((gcinfo_header *)header)->code_length);
}

static void keep_highest_slot(void *highest, uint32_t offset, uint32_t slot_index, bool live)
{
    (void)offset;
    (void)live;
    int64_t *index = highest;
    *index = slot_index > *index ? slot_index : *index;
}

static gcinfo_query random_query(const method_model *model)
{
    const method_outline *outline = &model->base.outline;
    gcinfo_query query = {below(outline->header.code_length), below(FRAME_KINDS), 0};
    if (outline->header.safepoint_count > 0 && below(2)) {
        query.offset = outline->safepoints[below(outline->header.safepoint_count)];
    }
    return query;
}

static gcinfo_error digest_query(const gcinfo_blob *blob, gcinfo_query query, digest *seen)
{
    uint32_t state;
    *seen = (digest){.target = blob->target};
    gcinfo_error error = gcinfo_live_slots(blob, query, digest_slot, seen, &state);
    seen->hash += state;
    return error;
}

// Calls every function. None may fail if gcinfo_check_blob does not.
static void exercise_blob(const gcinfo_blob *blob, const method_model *model)
{
    gcinfo_header header;
    digest table = {.target = blob->target};
    int64_t highest_slot = -1;
    uint32_t failures = gcinfo_read_header(blob, &header).status;
    failures |= gcinfo_list_safepoints(blob, check_safepoint, &header).status;
    failures |= gcinfo_list_ranges(blob, check_range, &header).status;
    failures |= gcinfo_list_slots(blob, digest_slot, &table).status;
    failures |= gcinfo_list_changes(blob, keep_highest_slot, &highest_slot).status;
    for (int number = 0; number < QUERIES; number++) {
        gcinfo_query query = model ? random_query(model) : (gcinfo_query){below(64), below(3), 0};
        query.offset %= header.code_length + 1;
        digest seen;
        bool can_scan;
        failures |= digest_query(blob, query, &seen).status;
        failures |= gcinfo_can_scan(blob, query.offset, &can_scan).status;
    }
    gcinfo_sizes sizes;
    gcinfo_error error = gcinfo_check_blob(blob, &sizes);
    if (error.status == GCINFO_OK) {
        quietly_assert(failures == 0 && sizes.total_bytes <= blob->bytes.size);
        quietly_assert(highest_slot < table.slot_count);
    } else {
        quietly_assert(error.status < GCINFO_STATUS_COUNT);
        quietly_assert(error.address - blob->bytes.address <= blob->bytes.size);
    }
}

static method_model model;

static gcinfo_blob random_blob(gcinfo_target target)
{
    static uint8_t memory[MODEL_BLOB_SIZE];
    gcinfo_sizes sizes;
    make_random_model(&model, target, &generator);
    return encode_model(&model, &generator, memory, &sizes);
}

START_TEST(damaged_blobs_are_read_safely)
{
    generator = seeded_start(_i);
    for (int round = 0; round < rounds(); round++) {
        gcinfo_blob sound = random_blob(target_number(_i));
        for (int number = 0; number < MUTANTS_PER_BLOB; number++) {
            gcinfo_blob mutant = {mutate(sound.bytes), sound.target};
            exercise_blob(&mutant, &model);
            free_copy(mutant.bytes);
        }
    }
}
END_TEST

static void assert_fails_or_agrees(const gcinfo_blob *cut, const gcinfo_blob *sound)
{
    gcinfo_sizes sizes;
    assert_status(gcinfo_check_blob(cut, &sizes), GCINFO_TRUNCATED);
    for (int number = 0; number < QUERIES; number++) {
        gcinfo_query query = random_query(&model);
        digest expected;
        digest found;
        digest_query(sound, query, &expected);
        quietly_assert(digest_query(cut, query, &found).status || found.hash == expected.hash);
    }
}

START_TEST(a_cut_blob_never_loses_a_root_silently)
{
    generator = seeded_start(_i);
    for (int round = 0; round < rounds(); round++) {
        gcinfo_blob sound = random_blob(target_number(_i));
        for (uint64_t size = 0; size < sound.bytes.size; size += 1 + below(1 + size / 16)) {
            gcinfo_blob cut = {copy_exactly(sound.bytes, size), sound.target};
            assert_fails_or_agrees(&cut, &sound);
            free_copy(cut.bytes);
        }
    }
}
END_TEST

// --- Images

static void look_up_addresses(const gcinfo_image *image)
{
    for (int number = 0; number < QUERIES; number++) {
        uint64_t address = image->code.address + below(image->code.size);
        gcinfo_function function;
        if (gcinfo_find_method(image, address, &function).status != GCINFO_OK) {
            continue;
        }
        quietly_assert(function.is_managed && address - function.start < function.size);
        quietly_assert(function.body <= GCINFO_BODY_FILTER);
        if (number == 0) {
            exercise_blob(&function.blob, NULL);
        }
    }
}

// Opens the image again from its tables, which a test may have changed.
static gcinfo_error reopen(fixture *file, gcinfo_image *image)
{
    gcinfo_target target = file->image.target;
    if (file->foreign.is_pe) {
        gcinfo_error error = gcinfo_open_pe(image, target, &file->pe);
        return error.status ? error : gcinfo_find_pe_code(image);
    }
    return file->macho.code.size ? gcinfo_open_macho(image, target, &file->macho)
                                 : gcinfo_open_elf(image, target, &file->tables);
}

static void exercise_image(fixture *file)
{
    gcinfo_image image;
    if (reopen(file, &image).status != GCINFO_OK) {
        return;
    }
    look_up_addresses(&image);
    size_t size = gcinfo_index_size(&image);
    void *index = malloc(size);
    quietly_assert(gcinfo_build_index(&image, index, size).status == GCINFO_OK);
    look_up_addresses(&image);
    for (uint32_t position = 0; position < gcinfo_function_count(&image); position++) {
        gcinfo_function function;
        quietly_assert(gcinfo_function_at(&image, position, &function).status <
                       GCINFO_STATUS_COUNT);
    }
    free(index);
}

START_TEST(damaged_images_are_read_safely)
{
    fixture file;
    assert_ok(fixture_open(&file, captured_path(_i, NULL)));
    generator = seeded_start(_i);
    if (file.foreign.is_pe) {
        uint64_t first = method_named(&file, "app_Roots__Leaf").unwind_record;
        gcinfo_bytes data = fixture_foreign_section(&file.foreign, ".rdata");
        file.pe.xdata =
            (gcinfo_bytes){fixture_pointer(&file, first), data.address + data.size - first, first};
    }
    for (int round = 0; round < rounds() * IMAGES_PER_ROUND; round++) {
        fixture mutant = file;
        gcinfo_bytes *parts[] = {
            &mutant.tables.records, &mutant.tables.eh_frame,  &mutant.tables.eh_frame_hdr,
            &mutant.pe.pdata,       &mutant.pe.xdata,         &mutant.macho.records,
            &mutant.macho.eh_frame, &mutant.macho.unwind_info};
        uint64_t damaged;
        do {
            damaged = below(COUNT_OF(parts));
        } while (parts[damaged]->size == 0);
        for (size_t part = 0; part < COUNT_OF(parts); part++) {
            gcinfo_bytes sound = *parts[part];
            *parts[part] = part == damaged ? mutate(sound) : copy_exactly(sound, sound.size);
        }
        exercise_image(&mutant);
        for (size_t part = 0; part < COUNT_OF(parts); part++) {
            free_copy(*parts[part]);
        }
    }
    fixture_close(&file);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("mutation");
    TCase *tests = test_case(suite, "mutation");
    tcase_add_loop_test(tests, damaged_blobs_are_read_safely, 0, TARGET_COUNT);
    tcase_add_loop_test(tests, a_cut_blob_never_loses_a_root_silently, 0, TARGET_COUNT);
    tcase_add_loop_test(tests, damaged_images_are_read_safely, 0, ALL_IMAGES);
    return suite;
}
