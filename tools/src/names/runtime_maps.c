// The runtime's maps from code and types to metadata. Stack traces name most methods; those that
// reflection can invoke are left out there, and are found in the invoke map instead.
#include "names/names.h"

enum section_id {
    TYPE_MAP = 301,
    INVOKE_MAP = 306,
    FIXUPS = 308,
    EMBEDDED_METADATA = 313,
    STACK_TRACE_MAP = 327,
};

enum {
    // A row of the stack-trace map has only the fields that differ from the row before.
    ROW_HAS_TYPE = 0x1,
    ROW_HAS_NAME = 0x2,
    ROW_HAS_SIGNATURE = 0x4,
    ROW_HAS_GENERIC_SIGNATURE = 0x8,

    INVOKE_HAS_METADATA = 0x04, // always, from .NET 10
    INVOKE_HAS_ENTRY_POINT = 0x20,

    SEVERAL_OWNERS = 1, // no token, as its kind is zero
};

typedef struct map_reader {
    name_table *names;
    const binary *file;
    const gcinfo_module *module;
    gcinfo_bytes fixups;
    address_map types;  // by their number among the fixups
    address_map owners; // of method records, by offset
    bool failed;
} map_reader;

// A row is (id, flags, start, end) up to .NET 10, and (id, length, start) in 11.
static gcinfo_bytes find_section(map_reader *reader, enum section_id id)
{
    enum {
        LENGTH_FIELD = 4,
        START_FIELD = 8,
        END_FIELD = 16,
    };
    const gcinfo_module *module = reader->module;
    gcinfo_bytes rows =
        binary_bytes_from(reader->file, module->address + GCINFO_MODULE_HEADER_SIZE);
    for (uint64_t i = 0; i < module->section_count; i++) {
        gcinfo_bytes row = bytes_slice(rows, i * module->section_size, module->section_size);
        if (bytes_u32(row, 0) != id) {
            continue;
        }
        uint64_t start = binary_pointer(reader->file, row.address + START_FIELD);
        uint64_t size = row.size > END_FIELD
                            ? binary_pointer(reader->file, row.address + END_FIELD) - start
                            : bytes_u32(row, LENGTH_FIELD);
        gcinfo_bytes bytes = binary_bytes(reader->file, start, size);
        reader->failed |= size > 0 && !bytes.data;
        return bytes;
    }
    return (gcinfo_bytes){0};
}

static void read_stack_trace_map(map_reader *reader, gcinfo_bytes map)
{
    cursor rows = {.bytes = map, .offset = sizeof(uint32_t)}; // past the count
    name_entry entry = {0};
    while (rows.offset < map.size && !rows.failed) {
        uint8_t command = take_u8(&rows);
        entry.type = command & ROW_HAS_TYPE ? take_u32(&rows) : entry.type;
        entry.member = command & ROW_HAS_NAME ? take_varint(&rows) : entry.member;
        if (command & ROW_HAS_SIGNATURE) {
            entry.signature = (metadata_signature){.offset = take_varint(&rows)};
        }
        if (command & ROW_HAS_GENERIC_SIGNATURE) {
            entry.signature.offset = take_varint(&rows);
            entry.signature.type_parameters = take_varint(&rows);
        }
        entry.address = take_relative_pointer(&rows);
        if (!rows.failed && entry.type && entry.member) {
            names_add(reader->names, entry);
        }
    }
    reader->failed |= rows.failed;
}

// A hash table is a byte of sizes, the offsets of its buckets, and the buckets: for each entry a
// byte of its hash and the distance to it.
static void read_hash_table(map_reader *reader, gcinfo_bytes table,
                            void (*read_entry)(map_reader *, cursor *))
{
    if (table.size == 0) {
        return;
    }
    cursor buckets = {.bytes = bytes_from(table, 1)};
    unsigned offset_size = 1U << (table.data[0] & 3);
    uint64_t bucket_count = (uint64_t)1 << smaller(table.data[0] >> 2, 32);
    uint64_t start = take_number(&buckets, offset_size);
    buckets.offset = bucket_count * offset_size;
    uint64_t end = take_number(&buckets, offset_size);
    for (buckets.offset = start; buckets.offset < end && !buckets.failed;) {
        take_u8(&buckets);
        cursor entry = buckets;
        entry.offset += (uint64_t)take_signed_varint(&buckets);
        read_entry(reader, &entry);
        buckets.failed |= entry.failed;
    }
    reader->failed |= buckets.failed;
}

static uint64_t fixup_address(const map_reader *reader, uint64_t number, cursor *entry)
{
    entry->failed |= number >= reader->fixups.size / sizeof(int32_t);
    return bytes_relative_pointer(reader->fixups, number * sizeof(int32_t));
}

static void read_type_entry(map_reader *reader, cursor *entry)
{
    uint32_t number = take_varint(entry);
    name_entry type = {.type = take_varint(entry)};
    type.address = fixup_address(reader, number, entry);
    if (!entry->failed && type.type) {
        address_map_set(&reader->types, number, type.type);
        names_add(reader->names, type);
    }
}

static void note_owner(void *context, metadata_token type, uint32_t method_offset)
{
    map_reader *reader = context;
    if (address_map_set(&reader->owners, method_offset, type)) {
        address_map_set(&reader->owners, method_offset, SEVERAL_OWNERS);
    }
}

// The type map lacks instances of generic types, whose methods are known by their owner alone.
static void read_invoke_entry(map_reader *reader, cursor *entry)
{
    uint32_t flags = take_varint(entry);
    bool has_metadata =
        (flags & INVOKE_HAS_METADATA) || reader->module->gcinfo_version > GCINFO_NET9;
    if (!has_metadata || !(flags & INVOKE_HAS_ENTRY_POINT)) {
        return;
    }
    uint32_t method_offset = take_varint(entry);
    name_entry named = {.member = metadata_method_name(&reader->names->metadata, method_offset)};
    named.signature = metadata_method_signature(&reader->names->metadata, method_offset);
    named.type = address_map_get(&reader->types, take_varint(entry));
    named.type = named.type ? named.type : address_map_get(&reader->owners, method_offset);
    named.address = fixup_address(reader, take_varint(entry), entry);
    if (!entry->failed && named.member && named.type > SEVERAL_OWNERS) {
        names_add(reader->names, named);
    }
}

void names_add_metadata(name_table *names, const binary *file, const gcinfo_module *module,
                        gcinfo_target target)
{
    map_reader reader = {.names = names, .file = file, .module = module};
    gcinfo_bytes bytes = find_section(&reader, EMBEDDED_METADATA);
    if (metadata_open(&names->metadata, bytes, target)) {
        reader.fixups = find_section(&reader, FIXUPS);
        read_stack_trace_map(&reader, find_section(&reader, STACK_TRACE_MAP));
        read_hash_table(&reader, find_section(&reader, TYPE_MAP), read_type_entry);
        reader.failed |= !metadata_list_methods(&names->metadata, note_owner, &reader);
        read_hash_table(&reader, find_section(&reader, INVOKE_MAP), read_invoke_entry);
    } else {
        reader.failed |= bytes.size > 0;
    }
    address_map_free(&reader.types);
    address_map_free(&reader.owners);
    if (reader.failed) {
        names_report_damage(names);
    }
}
