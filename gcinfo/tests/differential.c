// Usage: differential [[--bodies LIST] FILE]...
// Compares gcinfo with the stock runtime that is linked in: on constructed blobs, and at every
// address of the files' managed code. Unless RIGEL_FULL is set, large files are sampled.
#include "compare.h"
#include "fixture.h"
#include "model.h"
#include "our_decoder.h"
#include "stock_decoder.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLED_MODELS = 200,
    ALL_MODELS = 2000,
    WINDOW_SIZE = 1024,
    SAMPLED_WINDOWS = 200,
    MARGIN = 8, // the stock decoder reads whole words around a blob
};

static stock_decoder stock;
static our_decoder ours;

static void report(const char *subject, const comparison *pair)
{
    if (pair->slots == 0) {
        errx(EXIT_FAILURE, "%s: nothing was compared", subject);
    }
    printf("%s: %" PRIu64 " bodies, %" PRIu64 " queries, %" PRIu64 " slots, no difference\n",
           subject, pair->bodies, pair->queries, pair->slots);
}

// Defect "set-pointers-and-ranges".
static bool stock_can_decode(const method_model *model)
{
    const gcinfo_header *header = &model->base.outline.header;
    return !model->has_set_pointers || header->safepoint_count == 0 || header->range_count == 0;
}

static void compare_constructed_blobs(void)
{
    static method_model model;
    static uint8_t memory[MARGIN + MODEL_BLOB_SIZE + MARGIN];
    seeded random = seeded_start(STOCK_RELEASE);
    comparison pair = {.reference = &stock.base, .tested = &ours.base};
    for (uint32_t number = 0; number < (full_run() ? ALL_MODELS : SAMPLED_MODELS); number++) {
        gcinfo_target target = stock_target();
        target.abi = number % 2 ? GCINFO_WINDOWS : GCINFO_SYSTEM_V;
        do {
            make_random_model(&model, target, &random);
        } while (!stock_can_decode(&model));
        gcinfo_sizes sizes;
        our_open_blob(&ours, encode_model(&model, &random, memory + MARGIN, &sizes));
        stock_open_record(&stock, memory + MARGIN - 1, model.base.outline.header.code_length,
                          target.abi);
        if (!compare_method(&pair, number % (GCINFO_BODY_FILTER + 1))) {
            errx(EXIT_FAILURE, "constructed blob %u differs", number);
        }
    }
    report("constructed blobs", &pair);
}

static bool compare_code(comparison *pair, gcinfo_bytes code)
{
    uint64_t windows = code.size / WINDOW_SIZE;
    if (full_run() || windows <= SAMPLED_WINDOWS) {
        return compare_addresses(pair, code.address, code.address + code.size);
    }
    seeded random = seeded_start(code.size);
    bool same = true;
    for (uint32_t left = SAMPLED_WINDOWS; same && left > 0; left--) {
        uint64_t start = code.address + seeded_below(&random, windows) * WINDOW_SIZE;
        same = compare_addresses(pair, start, start + WINDOW_SIZE);
    }
    return same;
}

// Every method, even in a sampled run.
static void check_all_blobs(const gcinfo_image *image)
{
    for (uint32_t position = 0; position < gcinfo_function_count(image); position++) {
        gcinfo_function function;
        gcinfo_sizes sizes;
        if (gcinfo_function_at(image, position, &function).status ||
            (function.is_managed && gcinfo_check_blob(&function.blob, &sizes).status)) {
            errx(EXIT_FAILURE, "the function at 0x%" PRIx64 " is refused", function.start);
        }
    }
}

static void compare_file(const char *path, const char *bodies)
{
    fixture file;
    if (fixture_open(&file, path).status || fixture_build_index(&file).status ||
        file.image.target.version != stock_target().version) {
        errx(EXIT_FAILURE, "%s: does not open as .NET %d", path, STOCK_RELEASE);
    }
    check_all_blobs(&file.image);
    if (bodies) {
        // Nothing marks a PE's managed code, so where ours ends needs comparing too.
        gcinfo_bytes listed = stock_open_foreign(&stock, &file.foreign, bodies);
        if (file.foreign.is_pe &&
            (listed.address != file.image.code.address || listed.size != file.image.code.size)) {
            errx(EXIT_FAILURE, "%s: the managed code that was found is not the linker's", path);
        }
    } else {
        stock_open_elf(&stock, &file.elf);
    }
    our_open_image(&ours, &file.image);
    comparison pair = {.reference = &stock.base, .tested = &ours.base};
    if (!compare_code(&pair, file.image.code)) {
        errx(EXIT_FAILURE, "%s differs", path);
    }
    report(path, &pair);
    fixture_close(&file);
}

int main(int argc, char **argv)
{
    for (int index = 1; index < argc; index++) {
        const char *bodies = NULL;
        if (strcmp(argv[index], "--bodies") == 0 && index + 2 < argc) {
            bodies = argv[index + 1];
            index += 2;
        }
        compare_file(argv[index], bodies);
    }
    compare_constructed_blobs();
    return EXIT_SUCCESS;
}
