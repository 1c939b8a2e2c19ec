// ILC's record for a method body on Unix: a flags byte, then the method's GCInfo or, for a funclet,
// the way to its method.
#ifndef GCINFO_IMAGES_METHOD_RECORD_H
#define GCINFO_IMAGES_METHOD_RECORD_H

#include "format.h"

enum {
    RECORD_BODY_MASK = 0x03,
    RECORD_FLAGS_MASK = GCINFO_METHOD_HAS_EH_INFO | GCINFO_METHOD_REVERSE_PINVOKE |
                        GCINFO_METHOD_HAS_ASSOCIATED_DATA,
};

// Completes a managed function whose `start` is set.
HOT_INLINE gcinfo_error read_unix_record(const gcinfo_image *image, uint64_t record,
                                         gcinfo_function *function)
{
    byte_reader reader = bytes_from(&image->records, record);
    uint8_t flags = take_u8(&reader);
    function->body = flags & RECORD_BODY_MASK;
    function->flags = flags & RECORD_FLAGS_MASK;
    function->record = function->main_record = record;
    function->method_start = function->start;
    bool is_sound = function->body <= GCINFO_BODY_FILTER;

    if (function->body != GCINFO_BODY_MAIN) {
        function->main_record = take_self_relative(&reader);
        function->method_start -= take_u32(&reader);
        is_sound &= !reader.failed && bytes_contain(&image->code, function->method_start);
        reader = bytes_from(&image->records, function->main_record);
        flags = take_u8(&reader);
    }
    take_bytes(&reader, flags & GCINFO_METHOD_HAS_ASSOCIATED_DATA ? sizeof(int32_t) : 0);
    function->eh_info = flags & GCINFO_METHOD_HAS_EH_INFO ? take_self_relative(&reader) : 0;
    function->blob = (gcinfo_blob){reader.rest, image->target};

    is_sound &= !reader.failed && (flags & ~RECORD_FLAGS_MASK) == 0;
    return is_sound ? no_error() : error_at(GCINFO_BAD_METHOD_RECORD, record);
}

#endif
