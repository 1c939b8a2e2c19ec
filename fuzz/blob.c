// The GCInfo decoder. Input: a target, then a blob.
//
// Once gcinfo_check_blob accepts a blob, nothing may fail on it, bytes after its end may change no
// answer, and the live slots in a range must be those that the list of changes leads to.
#include "fuzz.h"

#include <rigel/gcinfo.h>

enum {
    MOST_PLACES = 12,
    MOST_SLOTS = 1024,
    FRAME_KINDS = GCINFO_FRAME_FAULTED + 1,
    BODY_KINDS = GCINFO_BODY_FILTER + 1,
    HASH_FACTOR = 31,
};

typedef struct outline {
    gcinfo_blob blob;
    gcinfo_header header;
    uint32_t places[MOST_PLACES]; // offsets worth asking about
    uint32_t place_count;
    gcinfo_slot slots[MOST_SLOTS];
    uint32_t slot_count;
} outline;

typedef struct answer {
    uint32_t status;
    uint32_t state;
    uint64_t hash;
} answer;

typedef struct replay {
    uint32_t offset;
    uint32_t slot_count;
    uint32_t latest_change;
    bool is_live[MOST_SLOTS];
} replay;

static void add_place(outline *method, uint32_t offset)
{
    method->places[method->place_count++ % MOST_PLACES] = offset;
}

static void add_safepoint(void *context, uint32_t offset)
{
    outline *method = context;
    REQUIRE(offset <= method->header.code_length);
    add_place(method, offset);
}

static void add_range(void *context, uint32_t start, uint32_t end)
{
    outline *method = context;
    REQUIRE(start < end && end <= method->header.code_length);
    add_place(method, start + (end - start) / 2);
    add_place(method, end - 1);
}

static void add_slot(void *context, gcinfo_slot slot)
{
    outline *method = context;
    REQUIRE(slot.kind == GCINFO_SLOT_CALLER_SP ||
            gcinfo_register_name(method->blob.target.cpu, slot.reg));
    method->slots[method->slot_count++ % MOST_SLOTS] = slot;
}

static void hash_slot(void *hash, gcinfo_slot slot)
{
    uint64_t word;
    memcpy(&word, &slot, sizeof word);
    *(uint64_t *)hash = *(uint64_t *)hash * HASH_FACTOR + word + 1;
}

static answer ask(const gcinfo_blob *blob, gcinfo_query query)
{
    answer given = {0};
    given.status = gcinfo_live_slots(blob, query, hash_slot, &given.hash, &given.state).status;
    return given;
}

static void apply_change(void *context, uint32_t offset, uint32_t slot_index, bool live)
{
    replay *changes = context;
    REQUIRE(offset >= changes->latest_change);
    changes->latest_change = offset;
    if (offset <= changes->offset) {
        changes->is_live[slot_index % MOST_SLOTS] = live;
    }
    if (slot_index >= changes->slot_count) {
        changes->slot_count = slot_index + 1;
    }
}

static void compare_with_changes(const outline *method, uint32_t offset)
{
    answer given = ask(&method->blob, (gcinfo_query){offset, GCINFO_FRAME_INTERRUPTED, 0});
    replay changes = {.offset = offset};
    REQUIRE(gcinfo_list_changes(&method->blob, apply_change, &changes).status == GCINFO_OK);
    REQUIRE(changes.slot_count <= method->slot_count);
    if (given.state != GCINFO_IN_RANGE || method->slot_count > MOST_SLOTS) {
        return;
    }
    uint64_t expected = 0;
    for (uint32_t index = 0; index < method->slot_count; index++) {
        if (changes.is_live[index] || method->slots[index].flags & GCINFO_SLOT_UNTRACKED) {
            hash_slot(&expected, method->slots[index]);
        }
    }
    REQUIRE(given.hash == expected);
}

// `exact` is null unless the blob is sound.
static void ask_at(const outline *method, const gcinfo_blob *exact, uint32_t offset)
{
    bool can_scan;
    uint32_t status = gcinfo_can_scan(&method->blob, offset, &can_scan).status;
    bool must_answer = exact && offset < method->header.code_length;
    REQUIRE(!must_answer || status == GCINFO_OK);
    for (uint32_t frame = 0; frame < FRAME_KINDS; frame++) {
        gcinfo_query query = {offset, frame, (offset + frame) % BODY_KINDS};
        answer given = ask(&method->blob, query);
        if (must_answer) {
            answer other = ask(exact, query);
            REQUIRE(given.status == GCINFO_OK && memcmp(&given, &other, sizeof given) == 0);
            REQUIRE(frame != GCINFO_FRAME_INTERRUPTED ||
                    can_scan == (given.state != GCINFO_UNRECORDED));
        }
    }
}

static bool read_outline(outline *method)
{
    const gcinfo_blob *blob = &method->blob;
    method->place_count = method->slot_count = 0;
    uint32_t failures = gcinfo_read_header(blob, &method->header).status;
    add_place(method, method->header.code_length / 2);
    failures |= gcinfo_list_safepoints(blob, add_safepoint, method).status;
    failures |= gcinfo_list_ranges(blob, add_range, method).status;
    failures |= gcinfo_list_slots(blob, add_slot, method).status;
    return failures == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static outline method;
    fuzz_input input = {data, size};
    method.blob.target = next_target(&input);
    method.blob.bytes = next_bytes(&input, size);
    bool is_listed = read_outline(&method);

    gcinfo_sizes sizes;
    gcinfo_error error = gcinfo_check_blob(&method.blob, &sizes);
    bool is_sound = error.status == GCINFO_OK;
    gcinfo_blob exact = method.blob;
    if (is_sound) {
        REQUIRE(is_listed && sizes.total_bytes <= method.blob.bytes.size);
        exact.bytes.size = sizes.total_bytes;
        compare_with_changes(&method, method.places[(method.place_count - 1) % MOST_PLACES]);
    } else {
        REQUIRE(error.status < GCINFO_STATUS_COUNT && error.address <= method.blob.bytes.size);
        gcinfo_list_changes(&method.blob, apply_change, &(replay){0});
    }
    for (uint32_t i = 0; i < method.place_count && i < MOST_PLACES; i++) {
        ask_at(&method, is_sound ? &exact : NULL, method.places[i]);
    }
    return 0;
}
