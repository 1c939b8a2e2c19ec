#include "types.h"

#if RGC_OBJECTS == RGC_OBJECTS_METHOD_TABLE

enum {
    DESCRIPTION_WORDS = 5,
    WORD = sizeof(void *),
    NODE_SIZE = RGC_HEADER_SIZE + sizeof(node),
    ARRAY_SIZE = RGC_HEADER_SIZE + ELEMENTS_OFFSET,
};

typedef struct described_type {
    int64_t description[DESCRIPTION_WORDS]; // the GCDesc, which is read from its end
    rgc_method_table table;
} described_type;

#define NODE_SERIES                                                                        \
    {                                                                                      \
        WORD - NODE_SIZE, offsetof(node, right), WORD - NODE_SIZE, offsetof(node, left), 2 \
    }
#define STEP(references, skipped_bytes) ((int64_t)(skipped_bytes) << 32 | (references))

// With `other` set, the flag that means references in the other releases is set on a leaf.
#define TYPES(references, other)                                                                \
    {                                                                                           \
        [LEAF] = {{0}, {(other), RGC_HEADER_SIZE + sizeof(leaf)}},                              \
        [NODE] = {NODE_SERIES, {(references), NODE_SIZE}},                                      \
        [FINALIZABLE] = {NODE_SERIES, {(references) | RGC_TYPE_HAS_FINALIZER, NODE_SIZE}},      \
        [CRITICAL] = {NODE_SERIES,                                                              \
                      {(references) | RGC_TYPE_HAS_FINALIZER | RGC_TYPE_HAS_CRITICAL_FINALIZER, \
                       NODE_SIZE}},                                                             \
        [BYTES] = {{0}, {RGC_TYPE_HAS_ELEMENTS | 1, ARRAY_SIZE}},                               \
        [REFERENCES] = {{0, 0, -ARRAY_SIZE, ELEMENTS_OFFSET, 1},                                \
                        {RGC_TYPE_HAS_ELEMENTS | (references) | WORD, ARRAY_SIZE}},             \
        [RECORDS] = {{0, STEP(1, WORD), STEP(2, WORD), ELEMENTS_OFFSET + WORD, -2},             \
                     {RGC_TYPE_HAS_ELEMENTS | (references) | sizeof(record), ARRAY_SIZE}},      \
    }

static const described_type types[] = TYPES(RGC_TYPE_HAS_REFERENCES, RGC_TYPE_HAS_REFERENCES_IN_8);
static const described_type types_in_8[] =
    TYPES(RGC_TYPE_HAS_REFERENCES_IN_8, RGC_TYPE_HAS_REFERENCES);

rgc_type type_in_release(shape of, uint32_t dotnet_version)
{
    return dotnet_version == 8 ? &types_in_8[of].table : &types[of].table;
}

#elif RGC_OBJECTS == RGC_OBJECTS_TYPE_ID

static const uint32_t node_fields[] = {offsetof(node, left), offsetof(node, right)};
static const uint32_t record_fields[] = {offsetof(record, first), offsetof(record, second),
                                         offsetof(record, third)};
static const uint32_t whole_element[] = {0};

static const rgc_layout layouts[] = {
    [LEAF] = {.base_size = sizeof(leaf)},
    [NODE] = {sizeof(node), 0, NODE_REFERENCES, 0, node_fields, NULL, 0},
    [FINALIZABLE] = {sizeof(node), 0, NODE_REFERENCES, 0, node_fields, NULL, RGC_LAYOUT_FINALIZER},
    [CRITICAL] = {sizeof(node), 0, NODE_REFERENCES, 0, node_fields, NULL,
                  RGC_LAYOUT_CRITICAL_FINALIZER},
    [BYTES] = {.base_size = ELEMENTS_OFFSET, .element_size = 1},
    [REFERENCES] = {ELEMENTS_OFFSET, sizeof(void *), 0, 1, NULL, whole_element, 0},
    [RECORDS] = {.base_size = ELEMENTS_OFFSET,
                 .element_size = sizeof(record),
                 .element_reference_count = RECORD_REFERENCES,
                 .element_references = record_fields},
};

const rgc_layout *rgc_host_layout(rgc_type type)
{
    return &layouts[type - 1];
}

rgc_type type_in_release(shape of, uint32_t dotnet_version)
{
    (void)dotnet_version;
    return of + 1;
}

#endif

rgc_type type_of(shape of)
{
    return type_in_release(of, 10);
}

size_t extent_of(shape of, uint32_t length)
{
    return (size_t)rgc_size_of(type_of(of), length) - RGC_HEADER_SIZE;
}

size_t reference_count(shape of, uint32_t length)
{
    switch (of) {
    case LEAF:
    case BYTES:
        return 0;
    case REFERENCES:
        return length;
    case RECORDS:
        return (size_t)length * RECORD_REFERENCES;
    default:
        return NODE_REFERENCES;
    }
}

void **reference_at(void *object, shape of, size_t index)
{
    if (of == REFERENCES) {
        return (void **)elements(object) + index;
    }
    if (of == RECORDS) {
        record *element = (record *)elements(object) + index / RECORD_REFERENCES;
        void **fields[] = {&element->first, &element->second, &element->third};
        return fields[index % RECORD_REFERENCES];
    }
    return (void **)(index == 0 ? &((node *)object)->left : &((node *)object)->right);
}
