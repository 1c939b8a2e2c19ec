// A type's references are described in the words below its method table, read downwards. The first
// is a count of series. If it is positive, each series is an offset and then a size, less the
// type's base size. If it is negative, the type is an array of structs: an offset follows, and then
// for each series a count of references and the bytes to skip after them.
#include "heap/types.h"

#include "heap/method_table.h"
#include "support/input_limits.h"

enum {
    // The compiler's tables for static fields are not rounded up to the smallest object.
    SMALLEST_BASE_SIZE = 16,
};

#define NO_TYPE UINT32_MAX

typedef struct offset_reader {
    type_table *types;
    uint64_t limit; // an offset must lie before it
    VECTOR(uint32_t) offsets;
    bool failed;
} offset_reader;

static void add_series(offset_reader *reader, uint64_t start, uint64_t count)
{
    reader->failed |= start < WORD_SIZE || start > reader->limit || count == 0 ||
                      count > (reader->limit - start) / WORD_SIZE;
    if (!reader->failed) {
        require_at_most(reader->types->references_read += count, MOST_REFERENCE_FIELDS,
                        "reference fields or more in its types");
    }
    for (uint64_t i = 0; i < count && !reader->failed; i++) {
        VECTOR_PUSH(&reader->offsets, (uint32_t)(start + i * WORD_SIZE));
    }
}

static void read_series(offset_reader *reader, const heap_type *type)
{
    const process *target = reader->types->target;
    uint64_t next = type->address - WORD_SIZE;
    int64_t count = (int64_t)process_word(target, next);
    // An array's series are those of one with a single element.
    uint64_t size = (uint64_t)type->base_size + type->component_size;
    reader->limit = size - WORD_SIZE;
    reader->failed = count == 0 || (count < 0 && !is_array(type));
    for (int64_t i = 0; i < count && !reader->failed; i++) {
        uint64_t start = process_word(target, next -= WORD_SIZE);
        add_series(reader, start, (process_word(target, next -= WORD_SIZE) + size) / WORD_SIZE);
    }
    uint64_t start = count < 0 ? process_word(target, next -= WORD_SIZE) : 0;
    for (int64_t i = 0; i > count && !reader->failed; i--) {
        uint64_t references = process_u32(target, next -= WORD_SIZE);
        add_series(reader, start, references);
        start += references * WORD_SIZE + process_u32(target, next + sizeof(uint32_t));
    }
}

static bool read_references(type_table *types, heap_type *type)
{
    static offset_reader reader; // static, as in main.c
    reader = (offset_reader){.types = types};
    read_series(&reader, type);
    if (!reader.failed) {
        size_t size = reader.offsets.count * sizeof *reader.offsets.items;
        type->references = memcpy(keep_zeroed(size), reader.offsets.items, size);
        type->reference_count = (uint32_t)reader.offsets.count;
    }
    free(reader.offsets.items);
    return !reader.failed;
}

static bool is_among_tables(const process *target, uint64_t address)
{
    return is_in_program(target, address) ||
           (method_table_at(target, address).flags & TABLE_IS_DYNAMIC);
}

// A stray word must not pass for a type, so the table has to lie where tables do, as must the one
// that it is related to. Only System.Object and the free type have none.
static bool describe_type(type_table *types, heap_type *type)
{
    const process *target = types->target;
    method_table table = method_table_at(target, type->address);
    bool is_net8 = target->app->image.target.version == GCINFO_NET8;
    type->base_size = table.base_size;
    type->component_size =
        table.flags & TABLE_HAS_COMPONENTS ? table.flags & TABLE_COMPONENT_SIZE : 0;
    type->element = element_type_of(table);
    type->related = table.related;
    type->is_free = type->component_size == 1 && table.related == 0;
    bool is_plausible =
        table.base_size >= SMALLEST_BASE_SIZE &&
        (type->component_size > 0 || table.base_size % WORD_SIZE == 0) &&
        (table.flags & TABLE_KIND) != TABLE_KIND_GENERIC_DEFINITION &&
        is_among_tables(target, type->address) &&
        (table.related ? is_among_tables(target, table.related) : table.base_size <= 3 * WORD_SIZE);
    bool has_references =
        table.flags & (is_net8 ? TABLE_NET8_HAS_REFERENCES : TABLE_HAS_REFERENCES);
    return is_plausible && (!has_references || read_references(types, type));
}

heap_type *read_type(type_table *types, uint64_t address)
{
    uint32_t position = address_map_get(&types->numbers, address);
    if (!position) {
        heap_type type = {.address = address, .number = (uint32_t)types->all.count};
        position = describe_type(types, &type) ? type.number + 1 : NO_TYPE;
        address_map_set(&types->numbers, address, position);
        if (position != NO_TYPE) {
            // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers
            VECTOR_PUSH(&types->all, memcpy(keep_zeroed(sizeof type), &type, sizeof type));
        }
    }
    return position == NO_TYPE ? NULL
                               : (types->cache[hash_bits(address, TYPE_CACHE_BITS)] =
                                      types->all.items[position - 1]);
}

uint8_t element_type_at(const process *target, uint64_t address)
{
    return element_type_of(method_table_at(target, address));
}

void type_table_free(type_table *types)
{
    free((void *)types->all.items);
    address_map_free(&types->numbers);
}
