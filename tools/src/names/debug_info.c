// ILC writes one compilation unit, with every class, method and static field at its top level. That
// level is indexed once, when something other than a line is first asked for.
#include "names/debug_info.h"

#include "support/text.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
    // Both keep the time for a class constant, whatever the DWARF says.
    DEEPEST_NESTING = 32,
    MOST_MEMBERS_READ = 1 << 16,
};

typedef struct static_field {
    class_field described;
    uint32_t previous; // of the same cell, as a position from 1
} static_field;

typedef struct debug_reader {
    Elf *elf;
    Dwarf *dwarf;
    Dwarf_Die unit;
    bool has_unit;
    bool is_indexed;
    // Offsets of entries, by a method's address and by the hash of a class's name.
    address_map methods;
    address_map classes;
    address_map cells;
    VECTOR(static_field) statics;
} debug_reader;

// Null if there is no unit for managed code.
static debug_reader *reader_of(debug_info *info)
{
    if (!info->reader && info->file.data) {
        debug_reader *reader = info->reader = allocate_zeroed(1, sizeof *reader);
        elf_version(EV_CURRENT);
        reader->elf = elf_memory((char *)info->file.data, info->file.size);
        reader->dwarf = reader->elf ? dwarf_begin_elf(reader->elf, DWARF_C_READ, NULL) : NULL;
        for (Dwarf_CU *unit = NULL;
             !reader->has_unit && reader->dwarf &&
             dwarf_get_units(reader->dwarf, unit, &unit, NULL, NULL, &reader->unit, NULL) == 0;) {
            reader->has_unit = dwarf_haspc(&reader->unit, info->code_address) > 0;
        }
    }
    return info->reader && info->reader->has_unit ? info->reader : NULL;
}

void debug_info_free(debug_info *info)
{
    debug_reader *reader = info->reader;
    if (reader) {
        dwarf_end(reader->dwarf);
        elf_end(reader->elf);
        address_map_free(&reader->methods);
        address_map_free(&reader->classes);
        address_map_free(&reader->cells);
        free(reader->statics.items);
        free(reader);
    }
}

// --- Lines

source_line debug_info_line(debug_info *info, uint64_t method_start, uint64_t code_address)
{
    debug_reader *reader = reader_of(info);
    Dwarf_Line *line = reader ? dwarf_getsrc_die(&reader->unit, code_address) : NULL;
    source_line found = {0};
    // A method that the compiler made has no rows, and would get the last of the one before it.
    Dwarf_Addr start;
    if (line && dwarf_lineaddr(line, &start) == 0 && start >= method_start &&
        dwarf_lineno(line, &found.number) == 0 && found.number > 0) {
        found.file = dwarf_linesrc(line, NULL, NULL);
    }
    return found;
}

static bool ends_with_path(const char *path, const char *wanted)
{
    size_t length = path ? strlen(path) : 0;
    if (length < strlen(wanted) || !path) {
        return false;
    }
    const char *end = path + length - strlen(wanted);
    return strcasecmp(end, wanted) == 0 && (end == path || strchr("/\\", end[-1]));
}

void debug_info_find_line(debug_info *info, const char *file, int number, code_span_list *spans)
{
    debug_reader *reader = reader_of(info);
    Dwarf_Lines *lines;
    size_t count = 0;
    spans->count = 0;
    if (!reader || dwarf_getsrclines(&reader->unit, &lines, &count) != 0) {
        return;
    }
    bool is_in_run = false;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        int found;
        bool is_end;
        Dwarf_Addr address = 0;
        bool is_wanted = dwarf_lineno(line, &found) == 0 && found == number &&
                         dwarf_lineendsequence(line, &is_end) == 0 && !is_end &&
                         ends_with_path(dwarf_linesrc(line, NULL, NULL), file);
        dwarf_lineaddr(line, &address);
        if (is_in_run) {
            spans->items[spans->count - 1].end = address;
        } else if (is_wanted) {
            VECTOR_PUSH(spans, (code_span){address, address});
        }
        is_in_run = is_wanted;
    }
}

// --- The index

// A static reference lies at: the cell's address, one or two loads, and an offset.
static void index_static_field(debug_reader *reader, Dwarf_Die *entry)
{
    Dwarf_Attribute location;
    Dwarf_Op *steps;
    size_t count;
    const char *name = dwarf_diename(entry);
    if (!name ||
        dwarf_getlocation(dwarf_attr(entry, DW_AT_location, &location), &steps, &count) != 0 ||
        count < 3 || steps[0].atom != DW_OP_addr || steps[1].atom != DW_OP_deref ||
        steps[count - 1].atom != DW_OP_plus_uconst) {
        return;
    }
    class_field described = {name, (uint32_t)steps[count - 1].number, sizeof(uint64_t),
                             FIELD_REFERENCE};
    uint32_t previous =
        address_map_set(&reader->cells, steps[0].number, (uint32_t)reader->statics.count + 1);
    VECTOR_PUSH(&reader->statics, (static_field){described, previous});
}

static debug_reader *indexed_reader_of(debug_info *info)
{
    debug_reader *reader = reader_of(info);
    Dwarf_Die entry;
    if (!reader || reader->is_indexed) {
        return reader;
    }
    reader->is_indexed = true;
    for (int end = dwarf_child(&reader->unit, &entry); !end;
         end = dwarf_siblingof(&entry, &entry)) {
        uint32_t offset = (uint32_t)dwarf_dieoffset(&entry);
        Dwarf_Addr start;
        int tag = dwarf_tag(&entry);
        bool is_class = tag == DW_TAG_class_type || tag == DW_TAG_structure_type;
        if (tag == DW_TAG_subprogram && dwarf_lowpc(&entry, &start) == 0) {
            address_map_set(&reader->methods, start, offset);
        } else if (is_class && dwarf_diename(&entry) && !dwarf_hasattr(&entry, DW_AT_declaration)) {
            address_map_set(&reader->classes, hash_text(dwarf_diename(&entry)), offset);
        } else if (tag == DW_TAG_variable) {
            index_static_field(reader, &entry);
        }
    }
    return reader;
}

static bool find_entry(debug_reader *reader, const address_map *index, uint64_t key,
                       Dwarf_Die *entry)
{
    uint32_t offset = address_map_get(index, key);
    return offset && dwarf_offdie(reader->dwarf, offset, entry);
}

static bool type_of(Dwarf_Die *entry, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr(entry, DW_AT_type, &attribute), type) != NULL;
}

// --- Variables

static uint32_t dwarf_register(gcinfo_cpu cpu, uint32_t number)
{
    // DWARF has x64's first eight in another order than its instructions do.
    static const uint8_t x64_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return cpu == GCINFO_X64 && number < COUNT_OF(x64_numbers) ? x64_numbers[number] : number;
}

// A variable on the stack may be a struct, with the slot anywhere in it.
static bool is_in_slot(gcinfo_cpu cpu, Dwarf_Die *variable, const Dwarf_Op *step, gcinfo_slot slot)
{
    uint32_t number = dwarf_register(cpu, slot.reg);
    if (slot.kind == GCINFO_SLOT_REGISTER) {
        return step->atom == DW_OP_reg0 + number;
    }
    Dwarf_Die type;
    int size = type_of(variable, &type) ? dwarf_bytesize(&type) : 0;
    return slot.kind != GCINFO_SLOT_CALLER_SP && step->atom == DW_OP_breg0 + number &&
           (uint64_t)(int64_t)slot.offset - step->number < (size > 0 ? (uint64_t)size : 1);
}

const char *debug_info_variable(debug_info *info, uint64_t method_start, uint64_t code_address,
                                gcinfo_slot slot)
{
    debug_reader *reader = indexed_reader_of(info);
    Dwarf_Die entry;
    if (!reader || !find_entry(reader, &reader->methods, method_start, &entry)) {
        return NULL;
    }
    for (int end = dwarf_child(&entry, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        Dwarf_Attribute location;
        Dwarf_Op *steps;
        size_t count;
        if (dwarf_getlocation_addr(dwarf_attr(&entry, DW_AT_location, &location), code_address,
                                   &steps, &count, 1) == 1 &&
            count == 1 && is_in_slot(info->cpu, &entry, steps, slot)) {
            return dwarf_diename(&entry);
        }
    }
    return NULL;
}

// --- Fields

typedef struct field_lister {
    debug_reader *reader;
    class_fields *fields;
    uint32_t members_left;
} field_lister;

static field_kind kind_of_number(Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    Dwarf_Word encoding = 0;
    dwarf_formudata(dwarf_attr(type, DW_AT_encoding, &attribute), &encoding);
    switch (encoding) {
    case DW_ATE_float:
        return FIELD_FLOAT;
    case DW_ATE_boolean:
        return FIELD_BOOLEAN;
    case DW_ATE_UTF:
        return FIELD_CHARACTER;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
        return FIELD_UNSIGNED;
    default:
        return FIELD_SIGNED;
    }
}

static void add_members(field_lister *lister, Dwarf_Die *type, const char *name, uint32_t offset,
                        int depth);

// NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST_NESTING
static void add_value(field_lister *lister, Dwarf_Die *type, const char *name, uint32_t offset,
                      int depth)
{
    int tag = dwarf_tag(type);
    int size = dwarf_bytesize(type);
    if (tag == DW_TAG_class_type || tag == DW_TAG_structure_type) {
        add_members(lister, type, name, offset, depth + 1);
    } else if (tag == DW_TAG_reference_type || tag == DW_TAG_pointer_type) {
        field_kind kind = tag == DW_TAG_reference_type ? FIELD_REFERENCE : FIELD_POINTER;
        VECTOR_PUSH(lister->fields, (class_field){name, offset, sizeof(uint64_t), kind});
    } else if (size > 0 && size <= (int)sizeof(uint64_t)) {
        VECTOR_PUSH(lister->fields,
                    (class_field){name, offset, (uint8_t)size, kind_of_number(type)});
    }
}

// A property's field is <NAME>k__BackingField.
static const char *member_name(const char *outer, const char *name)
{
    const char *suffix = *name == '<' ? strstr(name, ">k__BackingField") : NULL;
    name = suffix ? keep_string(name + 1, (size_t)(suffix - name - 1)) : name;
    return outer ? keep_format("%s.%s", outer, name) : name;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST_NESTING
static void add_members(field_lister *lister, Dwarf_Die *type, const char *name, uint32_t offset,
                        int depth)
{
    // A field's type is often only a declaration, which has the name of the definition.
    Dwarf_Die member;
    if (depth > DEEPEST_NESTING || !dwarf_diename(type) ||
        !find_entry(lister->reader, &lister->reader->classes, hash_text(dwarf_diename(type)),
                    &member)) {
        return;
    }
    for (int end = dwarf_child(&member, &member); !end && lister->members_left > 0;
         end = dwarf_siblingof(&member, &member)) {
        lister->members_left--;
        Dwarf_Attribute attribute;
        Dwarf_Word place;
        Dwarf_Die inner;
        if (dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &place) !=
                0 ||
            !type_of(&member, &inner)) {
            continue;
        }
        const char *own_name = dwarf_diename(&member);
        if (dwarf_tag(&inner) == DW_TAG_array_type && depth == 0 && type_of(&inner, &inner)) {
            lister->fields->count = 0;
            add_value(lister, &inner, NULL, 0, depth);
            return;
        }
        if (!own_name || strcmp(own_name, "m_pEEType") != 0) {
            add_value(lister, &inner, own_name ? member_name(name, own_name) : name,
                      offset + (uint32_t)place, depth);
        }
    }
}

void debug_info_fields(debug_info *info, const char *class_name, class_fields *fields)
{
    field_lister lister = {indexed_reader_of(info), fields, MOST_MEMBERS_READ};
    // A boxed struct has its fields after the method table.
    bool is_boxed = has_prefix(class_name, "Boxed_");
    class_name += is_boxed ? strlen("Boxed_") : 0;
    Dwarf_Die type;
    fields->count = 0;
    if (lister.reader &&
        find_entry(lister.reader, &lister.reader->classes, hash_text(class_name), &type)) {
        add_members(&lister, &type, NULL, is_boxed ? sizeof(uint64_t) : 0, 0);
    }
}

void debug_info_static_fields(debug_info *info, uint64_t cell, class_fields *fields)
{
    debug_reader *reader = indexed_reader_of(info);
    fields->count = 0;
    for (uint32_t position = reader ? address_map_get(&reader->cells, cell) : 0; position;) {
        class_field found = reader->statics.items[position - 1].described;
        found.name = member_name(NULL, found.name);
        VECTOR_PUSH(fields, found);
        position = reader->statics.items[position - 1].previous;
    }
}
