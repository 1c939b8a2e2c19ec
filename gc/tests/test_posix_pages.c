// The posix host's pages, as the kernel reports them.
#include "types.h"

#include <rigel/gc_posix.h>
#include <testing.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

static const size_t mib = 1 << 20;

// A field of /proc/self/statm.
static size_t process_bytes(int field)
{
    size_t pages[2] = {0};
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert_int_eq(fscanf(file, "%zu %zu", &pages[0], &pages[1]), 2);
    fclose(file);
    return pages[field] * rgc_posix_page_size();
}

static size_t mapped_bytes(void)
{
    return process_bytes(0);
}

static size_t resident_bytes(void)
{
    return process_bytes(1);
}

// Whether the kernel is forbidden to make huge pages there, by the mapping's flag "nh".
static bool is_closed_to_huge_pages(const void *address)
{
    FILE *file = fopen("/proc/self/smaps", "r");
    bool is_inside = false;
    bool is_closed = false;
    for (char line[BUFSIZ]; fgets(line, sizeof line, file) != NULL;) {
        uintptr_t start = 0;
        uintptr_t end = 0;
        if (sscanf(line, "%lx-%lx ", &start, &end) == 2) {
            is_inside = (uintptr_t)address >= start && (uintptr_t)address < end;
        }
        is_closed |= is_inside && strstr(line, "VmFlags:") != NULL && strstr(line, " nh") != NULL;
    }
    fclose(file);
    return is_closed;
}

START_TEST(discarded_pages_are_zero_and_cannot_be_refilled_unasked)
{
    char *pages = rgc_posix_acquire_dense_pages(NULL, 16 * mib, RGC_BLOCK_SIZE);
    memset(pages, 1, 16 * mib);
    size_t before = resident_bytes();
    for (size_t offset = 0; offset < 16 * mib; offset += 2 * mib) {
        rgc_posix_discard_pages(NULL, pages + offset, mib);
    }
    ck_assert_uint_lt(resident_bytes(), before - 7 * mib);
    ck_assert(pages[0] == 0 && pages[mib] == 1);
    // A kernel without huge pages refuses the advice, and has no need of it.
    ck_assert(is_closed_to_huge_pages(pages) || madvise(pages, mib, MADV_NOHUGEPAGE) != 0);
}
END_TEST

static void scan_nothing(void *argument, const rgc_posix_stack *stack, stackwalk_visitor visit,
                         void *context)
{
    (void)argument, (void)stack, (void)visit, (void)context;
}

START_TEST(a_sparse_array_takes_only_the_pages_that_are_written)
{
    rgc_posix_create(&(rgc_config){.smallest_budget = 256 * mib});
    rgc_thread *thread = rgc_posix_attach(&(rgc_posix_options){.scan = scan_nothing});
    size_t before = resident_bytes();
    // The second reuses the memory of the first.
    for (int round = 0; round < 2; round++) {
        char *bytes = elements(rgc_new_array(thread, type_of(BYTES), 64 * mib, 0));
        for (size_t offset = 0; offset < 64 * mib; offset += mib) {
            ck_assert_int_eq(bytes[offset]++, 0);
        }
        ck_assert_uint_lt(resident_bytes(), before + 2 * mib + 64 * rgc_posix_page_size());
        rgc_collect(thread, RGC_FULL);
    }
}
END_TEST

START_TEST(the_heap_leaves_the_process_some_address_space)
{
    rlim_t limit = mapped_bytes() + 64 * mib;
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
    void *last = NULL;
    for (void *pages; (pages = rgc_posix_map_pages(mib, RGC_BLOCK_SIZE)) != NULL;) {
        last = pages;
    }
    ck_assert_ptr_ne(mmap(NULL, 10 * mib, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                     MAP_FAILED);
    ck_assert_ptr_nonnull(rgc_posix_map_pages(RGC_PAGE_SIZE, RGC_PAGE_SIZE));
    // What it gives back it can have again.
    rgc_host_release_pages(NULL, last, mib);
    ck_assert_ptr_nonnull(rgc_posix_map_pages(mib, RGC_BLOCK_SIZE));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("posix pages");
    TCase *tests = test_case(suite, "pages");
    tcase_add_test(tests, discarded_pages_are_zero_and_cannot_be_refilled_unasked);
    tcase_add_test(tests, a_sparse_array_takes_only_the_pages_that_are_written);
    tcase_add_test(tests, the_heap_leaves_the_process_some_address_space);
    return suite;
}
