#include "reserve.h"

#if RGC_RATIONING

static size_t piece_size(const rgc_pages *pages)
{
    return (pages->config->reserve + RGC_RESERVE_PIECES - 1) / RGC_RESERVE_PIECES;
}

static bool is_whole(const rgc_reserve *reserve, const rgc_pages *pages)
{
    return reserve->held == RGC_RESERVE_PIECES || piece_size(pages) == 0;
}

static void restrict_growth(const rgc_reserve *reserve, rgc_pages *pages)
{
    pages->largest_growth = is_whole(reserve, pages) ? SIZE_MAX : 0;
}

static void release_piece(rgc_reserve *reserve, rgc_pages *pages)
{
    RGC_STORE(&reserve->held, reserve->held - 1);
    rgc_release(pages, reserve->pieces[reserve->held], piece_size(pages));
}

size_t rgc_reserve_bytes(const rgc_reserve *reserve, const rgc_pages *pages)
{
    return RGC_LOAD(&reserve->held) * piece_size(pages);
}

bool rgc_fill_reserve(rgc_reserve *reserve, rgc_pages *pages)
{
    while (!is_whole(reserve, pages)) {
        void *piece = rgc_acquire(pages, piece_size(pages));
        if (piece == NULL) {
            break;
        }
        reserve->pieces[reserve->held] = piece;
        RGC_STORE(&reserve->held, reserve->held + 1);
    }
    restrict_growth(reserve, pages);
    return is_whole(reserve, pages);
}

void rgc_release_reserve(rgc_reserve *reserve, rgc_pages *pages)
{
    while (reserve->held != 0) {
        release_piece(reserve, pages);
    }
}

bool rgc_draw_on_reserve(rgc_reserve *reserve, rgc_pages *pages, size_t slot_size,
                         bool (*try_to_allocate)(void *context), void *context)
{
    // An object too large for the whole reserve would only empty it.
    if (slot_size > pages->config->reserve) {
        return false;
    }
    // The page allows for a header that a space puts before the slot.
    pages->largest_growth = rgc_round_up(slot_size + RGC_PAGE_SIZE, RGC_BLOCK_SIZE);
    bool has_allocated = try_to_allocate(context);
    while (!has_allocated && reserve->held != 0) {
        release_piece(reserve, pages);
        has_allocated = try_to_allocate(context);
    }
    restrict_growth(reserve, pages);
    return has_allocated;
}

#endif
