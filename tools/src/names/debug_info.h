// What ILC's DWARF says of managed code: lines of source, variables and fields. elfutils' libdw
// reads it. Without DWARF, as for PE and Mach-O, every question gets no answer.
#ifndef TOOL_DEBUG_INFO_H
#define TOOL_DEBUG_INFO_H

#include "support/address_map.h"
#include "support/memory.h"

#include <rigel/gcinfo.h>

// Starts zeroed, but for the first three fields. The DWARF is opened at the first question.
typedef struct debug_info {
    gcinfo_bytes file; // an ELF image or its debug file, or none
    gcinfo_cpu cpu;
    uint64_t code_address; // of any managed code
    struct debug_reader *reader;
} debug_info;

void debug_info_free(debug_info *info);

typedef struct source_line {
    const char *file; // null if it is not known
    int number;
} source_line;

source_line debug_info_line(debug_info *info, uint64_t method_start, uint64_t code_address);

typedef struct code_span {
    uint64_t start;
    uint64_t end;
} code_span;

typedef VECTOR(code_span) code_span_list;

// Replaces the list with the code of a line. `file` is a path, or the end of one.
void debug_info_find_line(debug_info *info, const char *file, int number, code_span_list *spans);

// The variable or parameter of a method that is in a slot at an instruction, or null.
const char *debug_info_variable(debug_info *info, uint64_t method_start, uint64_t code_address,
                                gcinfo_slot slot);

typedef enum field_kind {
    FIELD_REFERENCE,
    FIELD_SIGNED,
    FIELD_UNSIGNED,
    FIELD_FLOAT,
    FIELD_BOOLEAN,
    FIELD_CHARACTER,
    FIELD_POINTER,
} field_kind;

typedef struct class_field {
    const char *name; // one of a struct in a field is OUTER.INNER
    uint32_t offset;
    uint8_t size;
    uint8_t kind; // a field_kind
} class_field;

typedef VECTOR(class_field) class_fields;

// Each of these replaces the list. A class is named as in its symbol. An array's fields are those
// of its element, with offsets from the start of that.
void debug_info_fields(debug_info *info, const char *class_name, class_fields *fields);

// The static references in the object that the cell at an address points to.
void debug_info_static_fields(debug_info *info, uint64_t cell, class_fields *fields);

#endif
