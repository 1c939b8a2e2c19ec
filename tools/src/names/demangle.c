// ILC writes a type as ASSEMBLY_NAME<ARGUMENT__ARGUMENT> and a method as TYPE__NAME<ARGUMENTS>,
// with
// '_' for each character that is no letter or digit. That loses too much to be undone by rule. So
// the types of the metadata are mangled in the same way, and looked for in the symbol.
#include "names/demangle.h"

#include "support/text.h"

#include <ctype.h>

enum {
    // Both keep the time for a symbol constant.
    LONGEST_SYMBOL = 4096,
    MOST_ASSEMBLY_WORDS = 8,
    DEEPEST_NESTING = 16,
};

// --- Type arguments

size_t count_type_parameters(const char *name)
{
    size_t count = 0;
    for (; (name = strchr(name, '`')); name++) {
        count += smaller(strtoul(name + 1, NULL, 10), MOST_TYPE_ARGUMENTS);
    }
    return smaller(count, MOST_TYPE_ARGUMENTS);
}

static void append_arguments(text_builder *text, const char *const *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        text_append(text, i == 0 ? "<" : ", ");
        text_append(text, arguments[i]);
    }
    text_append(text, count > 0 ? ">" : "");
}

static void append_instance(text_builder *text, const char *name, const char *const *arguments,
                            size_t count)
{
    for (const char *mark; count > 0 && (mark = strchr(name, '`'));) {
        text_append_part(text, name, (size_t)(mark - name));
        char *end;
        size_t own = smaller(strtoul(mark + 1, &end, 10), count);
        append_arguments(text, arguments, own);
        arguments += own;
        count -= own;
        name = end;
    }
    text_append(text, name);
}

const char *with_type_arguments(const char *name, const char *const *arguments, size_t count)
{
    text_builder text;
    text.length = 0;
    append_instance(&text, name, arguments, count);
    return keep_string(text.letters, text.length);
}

// --- The dictionary of types

static uint64_t hash_mangled(uint64_t hash, char letter)
{
    return hash_letter(hash, isalnum((unsigned char)letter) ? letter : '_');
}

static void index_mangled_types(name_table *names)
{
    address_map seen = {0};
    address_map_reserve(&names->by_mangled_type, 1);
    for (size_t i = 0; i < names->entries.count; i++) {
        metadata_token type = names->entries.items[i].type;
        const char *name = type && !address_map_set(&seen, type, true)
                               ? metadata_format_name(&names->metadata, type, 0)
                               : NULL;
        uint64_t hash = EMPTY_TEXT_HASH;
        for (const char *letter = name; letter && *letter; letter++) {
            hash = hash_mangled(hash, *letter);
        }
        if (name) {
            VECTOR_PUSH(&names->texts, name);
            address_map_set(&names->by_mangled_type, hash, (uint32_t)names->texts.count);
        }
    }
    address_map_free(&seen);
}

static bool ends_name(const char *text)
{
    return strchr("<>,", *text) || has_prefix(text, "__");
}

// The longest name that the text starts with, past which it moves; or null.
static const char *take_known_name(name_table *names, const char **text)
{
    const char *found = NULL;
    uint64_t hash = EMPTY_TEXT_HASH;
    for (const char *next = *text; !strchr("<>,", *next);) {
        hash = hash_mangled(hash, *next++);
        uint32_t position = ends_name(next) ? address_map_get(&names->by_mangled_type, hash) : 0;
        if (position) {
            found = names->texts.items[position - 1];
            *text = next;
        }
    }
    return found;
}

// These have no assembly and no namespace.
static const char *take_short_name(const char **text)
{
    static const char *const names[][2] = {{"Bool", "Boolean"},
                                           {"UInt8", "Byte"},
                                           {"Int8", "SByte"},
                                           {"Char"},
                                           {"Int16"},
                                           {"UInt16"},
                                           {"Int32"},
                                           {"UInt32"},
                                           {"Int64"},
                                           {"UInt64"},
                                           {"IntPtr"},
                                           {"UIntPtr"},
                                           {"Single"},
                                           {"Double"},
                                           {"String"},
                                           {"Object"},
                                           {"Void"},
                                           {"System___Canon", "__Canon"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (has_prefix(*text, names[i][0]) && ends_name(*text + strlen(names[i][0]))) {
            *text += strlen(names[i][0]);
            return keep_format("System.%s", names[i][1] ? names[i][1] : names[i][0]);
        }
    }
    return NULL;
}

// Where the assembly's name ends is not marked, so each of its first words is tried.
static const char *take_plain_name(name_table *names, const char **text)
{
    const char *name = take_short_name(text);
    if (!names->by_mangled_type.entries) {
        index_mangled_types(names);
    }
    const char *start = *text;
    for (int words = 0; !name && words < MOST_ASSEMBLY_WORDS; words++) {
        start += strcspn(start, "_<>,");
        if (*start++ != '_' || (words > 0 && start[-2] == '_')) {
            break;
        }
        const char *end = start;
        name = take_known_name(names, &end);
        *text = name ? end : *text;
    }
    return name;
}

// --- Symbols

typedef struct type_arguments {
    const char *names[MOST_TYPE_ARGUMENTS];
    size_t count;
} type_arguments;

static const char *take_type(name_table *names, const char **text, int depth);

// What is not known is kept as it is, up to the next argument.
static const char *take_unknown(const char **text)
{
    const char *start = *text;
    for (int depth = 0;
         **text && (depth > 0 || *text == start || **text == '<' || !ends_name(*text)); ++*text) {
        depth += (**text == '<') - (**text == '>');
    }
    return keep_string(start, (size_t)(*text - start));
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST_NESTING
static void take_arguments(name_table *names, const char **text, int depth,
                           type_arguments *arguments)
{
    arguments->count = 0;
    for (bool has_more = **text == '<'; has_more && arguments->count < MOST_TYPE_ARGUMENTS;) {
        *text += arguments->count == 0 ? strlen("<") : strlen("__");
        const char *name = take_type(names, text, depth + 1);
        arguments->names[arguments->count++] = name ? name : take_unknown(text);
        has_more = has_prefix(*text, "__");
    }
    *text += arguments->count > 0 && **text == '>';
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST_NESTING
static const char *take_type(name_table *names, const char **text, int depth)
{
    static const char *const wrappers[][2] = {
        {"__Array<", "[]"}, {"__Pointer<", "*"}, {"__ByRef<", "&"}};
    type_arguments arguments;
    if (depth > DEEPEST_NESTING) {
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        if (has_prefix(*text, wrappers[i][0])) {
            *text += strlen(wrappers[i][0]) - 1;
            take_arguments(names, text, depth, &arguments);
            return arguments.count == 1 ? keep_format("%s%s", arguments.names[0], wrappers[i][1])
                                        : NULL;
        }
    }
    const char *name = take_plain_name(names, text);
    if (name) {
        take_arguments(names, text, depth, &arguments);
    }
    return name ? with_type_arguments(name, arguments.names, arguments.count) : NULL;
}

const char *class_of_type_symbol(const char *symbol_name)
{
    const char *name = symbol_name + strspn(symbol_name, "_");
    return has_prefix(name, "ZTV") ? name + strlen("ZTV") + strspn(name + strlen("ZTV"), DIGITS)
                                   : NULL;
}

const char *demangle_type(name_table *names, const char *mangled)
{
    const char *rest = mangled + (has_prefix(mangled, "Boxed_") ? strlen("Boxed_") : 0);
    const char *name = strlen(rest) <= LONGEST_SYMBOL ? take_type(names, &rest, 0) : NULL;
    return name && !*rest ? name : mangled;
}

// Mach-O puts one more underscore before every symbol.
static const char *after_prefix(const char *symbol_name, const char *prefix)
{
    const char *name = symbol_name + strspn(symbol_name, "_");
    return has_prefix(name, prefix) ? name + strlen(prefix) : NULL;
}

const char *class_of_static_cell(name_table *names, uint64_t cell)
{
    const char *symbol_name = names_lookup_symbol(names, cell);
    const char *mangled = symbol_name ? after_prefix(symbol_name, "GCSTATICS") : NULL;
    return mangled ? demangle_type(names, mangled) : NULL;
}

// TYPE, TYPE__METHOD or TYPE__METHOD<ARGUMENTS>; or null.
static const char *demangle_member(name_table *names, const char *rest)
{
    const char *type = take_type(names, &rest, 0);
    if (!type || !has_prefix(rest, "__")) {
        return *rest ? NULL : type;
    }
    text_builder text;
    text.length = 0;
    text_append(&text, type);
    text_append(&text, ".");
    rest += strlen("__");
    text_append_part(&text, rest, strcspn(rest, "<"));
    rest += strcspn(rest, "<");
    type_arguments arguments;
    take_arguments(names, &rest, 0, &arguments);
    append_arguments(&text, arguments.names, arguments.count);
    text_append(&text, rest);
    return keep_string(text.letters, text.length);
}

const char *demangle_symbol(name_table *names, const char *symbol_name)
{
    static const char *const kinds[][2] = {
        {"GCSTATICS", "static references of "},
        {"NONGCSTATICS", "static values of "},
        {"GetGCStaticBase_", "get static references of "},
        {"GetNonGCStaticBase_", "get static values of "},
        {"GetThreadStaticBase_", "get thread statics of "},
        {"FrozenObj_", "frozen object of "},
        {"RuntimeType_", "typeof "},
        {"GenericDict_", "generic dictionary of "},
        {"VirtualCall_", "virtual call of "},
        {"InterfaceDispatchCell_", "interface call of "},
        {"unbox_", "unbox and call "},
        {"", ""},
    };
    if (class_of_type_symbol(symbol_name)) {
        return demangle_type(names, class_of_type_symbol(symbol_name));
    }
    for (size_t i = 0; i < COUNT_OF(kinds) && strlen(symbol_name) <= LONGEST_SYMBOL; i++) {
        const char *rest = after_prefix(symbol_name, kinds[i][0]);
        if (rest) {
            const char *name = demangle_member(names, rest);
            return name ? keep_format("%s%s", kinds[i][1], name) : symbol_name;
        }
    }
    return symbol_name;
}

// --- Full names

// A symbol has the arguments of this instance. Metadata has only the names of the parameters.
static void find_arguments(name_table *names, const name_entry *method, type_arguments *of_type,
                           type_arguments *of_method)
{
    of_type->count = metadata_type_parameters(&names->metadata, method->type, of_type->names,
                                              MOST_TYPE_ARGUMENTS);
    of_method->count = metadata_method_parameters(&names->metadata, method->signature,
                                                  of_method->names, MOST_TYPE_ARGUMENTS);
    bool is_generic_type = strchr(method->text, '`') != NULL;
    const char *rest = is_generic_type || of_method->count > 0
                           ? names_lookup_symbol(names, method->address)
                           : NULL;
    if (!rest || strlen(rest) > LONGEST_SYMBOL) {
        return;
    }
    type_arguments found;
    rest += strcspn(rest, "<");
    if (is_generic_type) {
        take_arguments(names, &rest, 0, &found);
        *of_type = found.count == count_type_parameters(method->text) ? found : *of_type;
        rest += strcspn(rest, "<");
    }
    take_arguments(names, &rest, 0, &found);
    *of_method = found.count == of_method->count ? found : *of_method;
}

static const char *describe_method(name_table *names, const name_entry *method)
{
    type_arguments of_type;
    type_arguments of_method;
    find_arguments(names, method, &of_type, &of_method);
    text_builder text;
    text.length = 0;
    append_instance(&text, method->text, of_type.names, of_type.count);
    append_arguments(&text, of_method.names, of_method.count);
    metadata_append_parameters(&names->metadata, method->type, method->signature, &text);
    return keep_string(text.letters, text.length);
}

const char *full_name_of(name_table *names, uint64_t address)
{
    uint32_t position = address_map_get(&names->full_names, address);
    if (position) {
        return names->texts.items[position - 1];
    }
    const name_entry *entry = names_lookup_metadata(names, address);
    const char *name = entry ? entry->text : names_lookup_symbol(names, address);
    if (!name) {
        return NULL;
    }
    if (!entry) {
        name = demangle_symbol(names, name);
    } else if (entry->member) {
        name = describe_method(names, entry);
    }
    VECTOR_PUSH(&names->texts, name);
    address_map_set(&names->full_names, address, (uint32_t)names->texts.count);
    return name;
}

static uint64_t hash_without_spaces(const char *text)
{
    uint64_t hash = EMPTY_TEXT_HASH;
    for (; *text; text++) {
        hash = *text == ' ' ? hash : hash_letter(hash, *text);
    }
    return hash;
}

static void index_full_names(name_table *names)
{
    address_map_reserve(&names->by_full_name, names->entries.count + 1);
    for (uint32_t position = 1; position <= names->entries.count; position++) {
        name_entry *entry = &names->entries.items[position - 1];
        const char *name = full_name_of(names, entry->address);
        if (name) {
            entry->same_full_name =
                address_map_set(&names->by_full_name, hash_without_spaces(name), position);
        }
    }
}

void find_full_name(name_table *names, const char *name, address_list *addresses)
{
    if (!names->by_full_name.entries) {
        index_full_names(names);
    }
    addresses->count = 0;
    for (uint32_t position = address_map_get(&names->by_full_name, hash_without_spaces(name));
         position; position = names->entries.items[position - 1].same_full_name) {
        VECTOR_PUSH(addresses, names->entries.items[position - 1].address);
    }
    keep_distinct_addresses(addresses);
}
