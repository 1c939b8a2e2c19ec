#include "work_list.h"

enum {
    WORK_LIST_GROWTH = 4
};

static size_t work_list_size(const rgc_work_list *work)
{
    return (uintptr_t)work->end - (uintptr_t)work->base;
}

void rgc_reset_work_list(rgc_work_list *work, rgc_pages *pages)
{
    if (work->base != work->built_in) {
        rgc_release(pages, work->base, work_list_size(work));
    }
    work->base = work->built_in;
    work->top = work->base;
    work->end = work->base + RGC_BUILT_IN_ENTRIES;
}

bool rgc_grow_work_list(rgc_work_list *work, rgc_pages *pages)
{
    size_t old_size = work_list_size(work);
    size_t size = WORK_LIST_GROWTH * old_size;
    uintptr_t *larger = work->cannot_grow ? NULL : rgc_acquire(pages, size);
    if (larger == NULL) {
        work->cannot_grow = true;
        return false;
    }
    __builtin_memcpy(larger, work->base, old_size);
    rgc_reset_work_list(work, pages);
    work->base = larger;
    work->top = larger + old_size / sizeof *larger;
    work->end = larger + size / sizeof *larger;
    return true;
}
