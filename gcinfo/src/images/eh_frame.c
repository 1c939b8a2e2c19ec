// CIEs and FDEs, as the Linux Standard Base describes .eh_frame.
#include "../../../base/errors.h"
#include "../../../base/tables/eh_pointer.h"

#include <rigel/gcinfo_eh_frame.h>

#define EXTENDED_LENGTH UINT32_MAX

enum {
    // Each FDE may have its CIE read again. Compilers write under 40 bytes.
    LONGEST_CIE = 1024
};

// Returns a reader of just the record's contents, and moves `reader` past the record.
HOT_INLINE byte_reader take_eh_record(byte_reader *reader)
{
    uint64_t length = take_u32(reader);
    if (UNLIKELY(length == EXTENDED_LENGTH)) {
        length = take_u64(reader);
    }
    gcinfo_bytes contents = take_bytes(reader, length);
    return (byte_reader){contents, reader->failed};
}

// Returns false for a letter that we do not know, since what follows it cannot be found.
static bool read_augmentation_letter(uint8_t letter, byte_reader *data, gcinfo_cie *cie)
{
    switch (letter) {
    case 'L':
        cie->lsda_encoding = take_u8(data);
        return cie->lsda_encoding == DW_EH_PE_OMIT || is_plain_pointer_encoding(cie->lsda_encoding);
    case 'R':
        cie->code_encoding = take_u8(data);
        return is_plain_pointer_encoding(cie->code_encoding);
    case 'P':
        cie->has_personality = true;
        take_encoded_value(data, take_u8(data));
        return true;
    case 'S':
        cie->is_signal_frame = true;
        return true;
    case 'B': // arm64: return addresses are signed with the B key
    case 'G': // arm64: the frame's memory is tagged
        return true;
    default:
        return false;
    }
}

static uint32_t read_augmentation(byte_reader letters, byte_reader *record, gcinfo_cie *cie)
{
    uint8_t first = take_u8(&letters);
    if (first != 'z') {
        return first == '\0' ? GCINFO_OK : GCINFO_UNSUPPORTED_UNWIND_RECORD;
    }
    cie->has_augmentation_data = true;
    byte_reader data = {take_bytes(record, take_uleb128(record)), false};
    for (uint8_t letter; (letter = take_u8(&letters)) != '\0';) {
        if (!read_augmentation_letter(letter, &data, cie)) {
            return GCINFO_UNSUPPORTED_UNWIND_RECORD;
        }
    }
    return data.failed ? GCINFO_BAD_UNWIND_RECORD : GCINFO_OK;
}

__attribute__((noinline)) static gcinfo_error read_cie(const gcinfo_bytes *eh_frame,
                                                       uint64_t address, gcinfo_cie *cie)
{
    *cie = (gcinfo_cie){.address = address, .lsda_encoding = DW_EH_PE_OMIT};
    byte_reader table = bytes_from(eh_frame, address);
    byte_reader record = take_eh_record(&table);
    uint32_t id = take_u32(&record);
    uint8_t version = take_u8(&record);
    if (record.failed || id != 0) {
        return error_at(GCINFO_BAD_UNWIND_RECORD, address);
    }
    if ((version != 1 && version != 3) || record.rest.size > LONGEST_CIE) {
        return error_at(GCINFO_UNSUPPORTED_UNWIND_RECORD, address);
    }
    byte_reader letters = record;
    while (take_u8(&record) != '\0') {
    }
    cie->code_alignment = (uint32_t)take_uleb128(&record);
    cie->data_alignment = (int32_t)take_sleb128(&record);
    cie->return_column = version == 1 ? take_u8(&record) : (uint32_t)take_uleb128(&record);
    uint32_t status = read_augmentation(letters, &record, cie);
    if (record.failed) {
        status = GCINFO_BAD_UNWIND_RECORD;
    }
    cie->instructions = record.rest;
    cie->is_valid = status == GCINFO_OK;
    return error_at(status, address);
}

gcinfo_error gcinfo_read_fde(const gcinfo_bytes *eh_frame, uint64_t address, gcinfo_cie *cie,
                             gcinfo_fde *fde)
{
    byte_reader table = bytes_from(eh_frame, address);
    byte_reader record = take_eh_record(&table);
    uint64_t cie_field = record.rest.address;
    uint32_t cie_distance = take_u32(&record);
    if (UNLIKELY(cie_distance == 0 || !bytes_contain(eh_frame, cie_field - cie_distance))) {
        return error_at(GCINFO_BAD_UNWIND_RECORD, address);
    }
    if (UNLIKELY(!cie->is_valid || cie->address != cie_field - cie_distance)) {
        gcinfo_error error = read_cie(eh_frame, cie_field - cie_distance, cie);
        if (error.status) {
            return error;
        }
    }
    fde->address = address;
    fde->code_start = take_encoded_pointer(&record, cie->code_encoding);
    fde->code_size = take_encoded_value(&record, cie->code_encoding);
    fde->lsda = 0;
    if (cie->has_augmentation_data) {
        byte_reader data = {take_bytes(&record, take_uleb128(&record)), false};
        if (cie->lsda_encoding != DW_EH_PE_OMIT) {
            fde->lsda = take_encoded_pointer(&data, cie->lsda_encoding);
        }
        record.failed |= data.failed;
    }
    fde->instructions = record.rest;
    bool is_sound = !record.failed && fde->code_size <= UINT64_MAX - fde->code_start;
    return is_sound ? no_error() : error_at(GCINFO_BAD_UNWIND_RECORD, address);
}

gcinfo_error gcinfo_next_fde(const gcinfo_bytes *eh_frame, uint64_t *cursor, uint64_t *address)
{
    *address = 0;
    while (*cursor < eh_frame->size) {
        uint64_t start = eh_frame->address + *cursor;
        byte_reader table = bytes_from(eh_frame, start);
        byte_reader record = take_eh_record(&table);
        if (!record.failed && record.rest.size == 0) {
            break;
        }
        bool is_fde = take_u32(&record) != 0;
        if (record.failed) {
            return error_at(GCINFO_BAD_UNWIND_RECORD, start);
        }
        *cursor = table.rest.address - eh_frame->address;
        if (is_fde) {
            *address = start;
            break;
        }
    }
    return no_error();
}
