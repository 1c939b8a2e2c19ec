// The first part of a blob: its header. The first bit chooses its form. A slim one has only a frame
// register's presence, the code's length and a count of safepoints. A fat one has flags, which say
// which further fields follow.
#ifndef GCINFO_BLOB_HEADER_H
#define GCINFO_BLOB_HEADER_H

#include "bit_reader.h"
#include "encoding.h"

#include <rigel/gcinfo.h>

// Each base is a constant in its own branch, which makes the reading much shorter.
HOT_INLINE uint32_t read_count(bit_reader *bits, uint64_t *window, gcinfo_target target)
{
    return is_arm64(target) ? window_mixed(bits, window, ARM64_COUNT_BASE)
                            : window_mixed(bits, window, X64_COUNT_BASE);
}

HOT_INLINE uint32_t read_code_length(bit_reader *bits, uint64_t *window, gcinfo_target target)
{
    uint32_t units = window_mixed(bits, window, CODE_LENGTH_BASE);
    if (UNLIKELY(units == 0)) {
        bits_fail(bits, GCINFO_BAD_HEADER);
    }
    return is_arm64(target) ? units << ARM64_INSTRUCTION_SHIFT : units;
}

HOT_INLINE int32_t read_header_slot(bit_reader *bits, bool is_present)
{
    return is_present ? bits_signed(bits, HEADER_SLOT_BASE) * STACK_UNIT : 0;
}

// The fields that only a GS cookie, a PSPSym or a generics context brings.
HOT_INLINE void read_special_slots(bit_reader *bits, gcinfo_target target, gcinfo_header *header)
{
    bool has_cookie = header->flags & GCINFO_HEADER_GS_COOKIE;
    bool has_generics = header->flags & GCINFO_HEADER_GENERICS_MASK;
    bool has_psp_sym = has_old_layout(target) && (header->flags & GCINFO_HEADER_PSP_SYM);
    uint32_t shift = code_unit_shift(target);

    if (has_cookie || has_generics) {
        header->prolog_size = (bits_unsigned(bits, PROLOG_SIZE_BASE) + 1) << shift;
    }
    if (has_cookie) {
        header->epilog_size = bits_unsigned(bits, EPILOG_SIZE_BASE) << shift;
    }
    header->gs_cookie_slot = read_header_slot(bits, has_cookie);
    header->psp_sym_slot = read_header_slot(bits, has_psp_sym);
    header->generics_context_slot = read_header_slot(bits, has_generics);
}

HOT_INLINE uint8_t read_frame_register(bit_reader *bits, uint64_t *window, gcinfo_target target)
{
    uint32_t number = is_arm64(target) ? window_unsigned(bits, window, ARM64_FRAME_REGISTER_BASE)
                                       : window_unsigned(bits, window, X64_FRAME_REGISTER_BASE);
    if (UNLIKELY(number >= register_count(target))) {
        bits_fail(bits, GCINFO_BAD_HEADER);
    }
    return (uint8_t)(number ^ usual_frame_register(target));
}

// The fields that only edit-and-continue or a reverse P/Invoke brings.
HOT_INLINE void read_special_frame(bit_reader *bits, gcinfo_target target, gcinfo_header *header)
{
    if (header->flags & GCINFO_HEADER_EDIT_AND_CONTINUE) {
        header->edit_and_continue_size = bits_unsigned(bits, EDIT_AND_CONTINUE_BASE);
        if (is_arm64(target)) {
            header->edit_and_continue_frame_size = bits_unsigned(bits, EDIT_AND_CONTINUE_BASE);
        }
    }
    header->reverse_pinvoke_slot =
        read_header_slot(bits, header->flags & GCINFO_HEADER_REVERSE_PINVOKE);
}

HOT_INLINE void read_fat_header(bit_reader *bits, uint64_t window, gcinfo_target target,
                                gcinfo_header *header)
{
    header->flags = window_read(bits, &window, HEADER_FLAG_BITS);
    if (has_old_layout(target)) {
        header->return_kind = (uint8_t)window_read(bits, &window, FAT_RETURN_KIND_BITS);
    }
    header->code_length = read_code_length(bits, &window, target);
    if (UNLIKELY(header->flags &
                 (GCINFO_HEADER_GS_COOKIE | GCINFO_HEADER_PSP_SYM | GCINFO_HEADER_GENERICS_MASK))) {
        read_special_slots(bits, target, header);
    }
    window = bits_peek(bits);
    if (header->flags & GCINFO_HEADER_FRAME_REGISTER) {
        header->frame_register = read_frame_register(bits, &window, target);
    }
    if (UNLIKELY(header->flags &
                 (GCINFO_HEADER_EDIT_AND_CONTINUE | GCINFO_HEADER_REVERSE_PINVOKE))) {
        read_special_frame(bits, target, header);
        window = bits_peek(bits);
    }
    header->outgoing_area_size = window_unsigned(bits, &window, OUTGOING_AREA_BASE) * STACK_UNIT;
    header->safepoint_count = read_count(bits, &window, target);
    header->range_count = window_unsigned(bits, &window, RANGE_COUNT_BASE);
}

HOT_INLINE void read_slim_header(bit_reader *bits, uint64_t window, gcinfo_target target,
                                 gcinfo_header *header)
{
    bool has_frame = window_read(bits, &window, 1);
    header->flags = has_frame ? GCINFO_HEADER_FRAME_REGISTER : 0;
    header->frame_register = has_frame ? (uint8_t)usual_frame_register(target) : GCINFO_NO_REGISTER;
    if (has_old_layout(target)) {
        header->return_kind = (uint8_t)window_read(bits, &window, SLIM_RETURN_KIND_BITS);
    }
    header->code_length = read_code_length(bits, &window, target);
    header->safepoint_count = read_count(bits, &window, target);
}

// Returns a reader that stands just past the header.
HOT_INLINE bit_reader read_header(const gcinfo_blob *blob, gcinfo_header *header)
{
    bit_reader bits = bits_open(&blob->bytes);
    if (UNLIKELY(!target_is_known(blob->target))) {
        bits_fail(&bits, GCINFO_UNKNOWN_TARGET);
    }
    *header = (gcinfo_header){.frame_register = GCINFO_NO_REGISTER};
    uint64_t window = bits_peek(&bits);
    header->is_fat = (uint8_t)window_read(&bits, &window, 1);
    if (header->is_fat) {
        read_fat_header(&bits, window, blob->target, header);
    } else {
        read_slim_header(&bits, window, blob->target, header);
    }
    return bits;
}

#endif
