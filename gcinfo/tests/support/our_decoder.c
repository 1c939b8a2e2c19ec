#include "our_decoder.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

static void require(gcinfo_error error)
{
    if (error.status != GCINFO_OK) {
        errx(EXIT_FAILURE, "0x%" PRIx64 ": %s", error.address, gcinfo_status_message(error.status));
    }
}

static bool find(decoder *self, uint64_t address, body_place *body)
{
    our_decoder *ours = (our_decoder *)self;
    gcinfo_function function;
    gcinfo_error error = gcinfo_find_method(ours->image, address, &function);
    if (error.status == GCINFO_NO_FUNCTION || error.status == GCINFO_NOT_MANAGED) {
        return false;
    }
    require(error);
    ours->blob = function.blob;
    *body = (body_place){
        .start = function.start,
        .method_start = function.method_start,
        // LLVM's tools, which speak for the stock side, give a compact entry's encoding only.
        .unwind_record = function.unwind_kind == GCINFO_UNWIND_COMPACT ? function.unwind_word
                                                                       : function.unwind_record,
        .record = function.record,
        .main_record = function.main_record,
        .blob = function.blob.bytes.address,
        .kind = function.body,
        .flags = function.flags,
    };
    return true;
}

static void read_outline(decoder *self)
{
    const gcinfo_blob *blob = &((our_decoder *)self)->blob;
    gcinfo_sizes sizes;
    require(gcinfo_check_blob(blob, &sizes));
    self->outline.header = (gcinfo_header){0};
    require(gcinfo_list_safepoints(blob, add_safepoint, &self->outline));
    require(gcinfo_list_ranges(blob, add_range, &self->outline));
    gcinfo_header listed = self->outline.header;
    require(gcinfo_read_header(blob, &self->outline.header));
    if (listed.safepoint_count != self->outline.header.safepoint_count ||
        listed.range_count != self->outline.header.range_count) {
        errx(EXIT_FAILURE, "the lists of places disagree with the header");
    }
}

static void ask(decoder *self, gcinfo_query query, live_answer *answer)
{
    const gcinfo_blob *blob = &((our_decoder *)self)->blob;
    answer->count = 0;
    answer->can_scan = false;
    require(gcinfo_live_slots(blob, query, add_slot, answer, &answer->state));
    if (query.frame == GCINFO_FRAME_INTERRUPTED) {
        require(gcinfo_can_scan(blob, query.offset, &answer->can_scan));
    }
}

static void open_decoder(our_decoder *ours, gcinfo_target target)
{
    ours->base.target = target;
    ours->base.find = find;
    ours->base.read_outline = read_outline;
    ours->base.ask = ask;
}

void our_open_image(our_decoder *ours, const gcinfo_image *image)
{
    open_decoder(ours, image->target);
    ours->image = image;
}

void our_open_blob(our_decoder *ours, gcinfo_blob blob)
{
    open_decoder(ours, blob.target);
    ours->blob = blob;
}

typedef struct change_replay {
    decoder *source;
    live_answer table;
    bool is_live[MAX_SLOTS];
    uint32_t offset; // all before it is compared
    bool matches;
} change_replay;

static void compare_until(change_replay *replay, uint32_t end)
{
    static live_answer queried;
    static live_answer replayed = {.state = GCINFO_IN_RANGE, .can_scan = true};
    replayed.count = 0;
    for (uint32_t index = 0; replay->offset < end && index < replay->table.count; index++) {
        if (replay->is_live[index]) {
            add_slot(&replayed, replay->table.slots[index]);
        }
    }
    for (; replay->offset < end; replay->offset += instruction_step(replay->source->target)) {
        gcinfo_query query = {replay->offset, GCINFO_FRAME_INTERRUPTED, GCINFO_BODY_FILTER};
        ask(replay->source, query, &queried);
        replay->matches &= queried.state != GCINFO_IN_RANGE || same_answer(&queried, &replayed);
    }
}

static void replay_change(void *context, uint32_t offset, uint32_t slot_index, bool live)
{
    change_replay *replay = context;
    compare_until(replay, offset);
    replay->matches &= replay->is_live[slot_index] != live;
    replay->is_live[slot_index] = live;
}

bool changes_match_queries(our_decoder *ours)
{
    change_replay replay = {.source = &ours->base, .matches = true};
    require(gcinfo_list_slots(&ours->blob, add_slot, &replay.table));
    require(gcinfo_list_changes(&ours->blob, replay_change, &replay));
    compare_until(&replay, ours->base.outline.header.code_length);
    return replay.matches;
}
