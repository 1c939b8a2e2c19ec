#include "names/names.h"

#include "support/text.h"

#include <ctype.h>
#include <fnmatch.h>

enum {
    // Reading all entries this many times costs less than indexing them.
    LOOKUPS_WITHOUT_INDEX = 24
};

void names_add(name_table *names, name_entry entry)
{
    VECTOR_PUSH(&names->entries, entry);
}

void names_report_damage(name_table *names)
{
    if (!names->is_damaged) {
        report_error("damaged metadata; some names are missing");
    }
    names->is_damaged = true;
}

// Labels that assemblers and linkers put beside a function's own name.
static bool is_marker(const char *name)
{
    static const char *const prefixes[] = {"$",    ".",     "__start_", "__stop_", "__managedcode",
                                           "ltmp", "_lsda", "_unwind",  "lsection"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (*name == *prefixes[i] && has_prefix(name, prefixes[i])) {
            return true;
        }
    }
    return !*name;
}

void names_take_symbols(name_table *names)
{
    symbol_list *symbols = &names->incoming;
    for (size_t i = 0; i < symbols->count; i++) {
        const symbol *found = &symbols->items[i];
        if (!is_marker(found->name)) {
            names_add(names, (name_entry){.address = found->address, .text = found->name});
        }
    }
    free(symbols->items);
    *symbols = (symbol_list){0};
}

void names_free(name_table *names)
{
    free(names->entries.items);
    address_map_free(&names->by_address);
    address_map_free(&names->by_hash);
    address_map_free(&names->by_mangled_type);
    address_map_free(&names->full_names);
    address_map_free(&names->by_full_name);
    free((void *)names->texts.items);
}

static name_entry *entry_at(const name_table *names, uint32_t position)
{
    return position ? &names->entries.items[position - 1] : NULL;
}

static void index_by_address(name_table *names)
{
    address_map_reserve(&names->by_address, names->entries.count);
    while (names->indexed < names->entries.count) {
        name_entry *entry = &names->entries.items[names->indexed++];
        entry->same_address = address_map_set(&names->by_address, entry->address, names->indexed);
    }
}

static uint32_t link_entries_of(name_table *names, uint64_t address)
{
    uint32_t latest = 0;
    for (uint32_t i = 0; i < names->entries.count; i++) {
        if (names->entries.items[i].address == address) {
            names->entries.items[i].same_address = latest;
            latest = i + 1;
        }
    }
    return latest;
}

// The latest entry for an address, linked to the earlier ones.
static name_entry *first_entry(name_table *names, uint64_t address)
{
    if (names->lookups < LOOKUPS_WITHOUT_INDEX) {
        names->lookups++;
        return entry_at(names, link_entries_of(names, address));
    }
    if (names->indexed < names->entries.count) {
        index_by_address(names);
    }
    return entry_at(names, address_map_get(&names->by_address, address));
}

// Empty if the metadata is damaged.
static const char *text_of(name_table *names, name_entry *entry)
{
    if (!entry->text) {
        entry->text = metadata_format_name(&names->metadata, entry->type, entry->member);
    }
    if (!entry->text) {
        entry->text = "";
        names_report_damage(names);
    }
    return entry->text;
}

bool is_method_symbol(const char *name)
{
    return *name != '?' && strstr(name + strspn(name, "_"), "__") != NULL;
}

// ILC's symbol for a method says more than its label for the unwind table, and that more than an
// alias. Of two for a method, the longer says more.
static size_t symbol_worth(const char *name)
{
    if (!is_method_symbol(name)) {
        return 0;
    }
    return has_prefix(name, "_fram") ? 1 : strlen(name);
}

const char *names_lookup_symbol(name_table *names, uint64_t address)
{
    const char *best = NULL;
    for (name_entry *entry = first_entry(names, address); entry;
         entry = entry_at(names, entry->same_address)) {
        if (!entry->type && (!best || symbol_worth(entry->text) >= symbol_worth(best))) {
            best = entry->text;
        }
    }
    return best;
}

bool names_has_method(name_table *names, uint64_t address)
{
    for (name_entry *entry = first_entry(names, address); entry;
         entry = entry_at(names, entry->same_address)) {
        if (entry->member) {
            return true;
        }
    }
    return false;
}

const name_entry *names_lookup_metadata(name_table *names, uint64_t address)
{
    for (name_entry *entry = first_entry(names, address); entry;
         entry = entry_at(names, entry->same_address)) {
        if (entry->type && *text_of(names, entry)) {
            return entry;
        }
    }
    return NULL;
}

const char *names_lookup(name_table *names, uint64_t address)
{
    const name_entry *entry = names_lookup_metadata(names, address);
    return entry ? entry->text : names_lookup_symbol(names, address);
}

const char *names_lookup_type(name_table *names, uint64_t address)
{
    const name_entry *entry = names_lookup_metadata(names, address);
    return entry && !entry->member ? entry->text : NULL;
}

bool names_any(name_table *names, uint64_t address,
               bool (*test)(const char *argument, const char *name), const char *argument)
{
    for (name_entry *entry = first_entry(names, address); entry;
         entry = entry_at(names, entry->same_address)) {
        if (test(argument, text_of(names, entry))) {
            return true;
        }
    }
    return false;
}

bool name_matches(const char *pattern, const char *name)
{
    return strpbrk(pattern, "*?") ? fnmatch(pattern, name, FNM_CASEFOLD) == 0
                                  : strcasestr(name, pattern) != NULL;
}

// Debuggers leave out the underscore that Mach-O puts before every symbol.
static const char *without_underscores(const char *name)
{
    return name + strspn(name, "_");
}

static uint64_t hash_name(const char *name)
{
    uint64_t hash = EMPTY_TEXT_HASH;
    for (name = without_underscores(name); *name; name++) {
        hash = hash_letter(hash, (char)tolower((unsigned char)*name));
    }
    return hash;
}

static void index_by_hash(name_table *names)
{
    address_map_reserve(&names->by_hash, names->entries.count);
    for (uint32_t position = 1; position <= names->entries.count; position++) {
        name_entry *entry = entry_at(names, position);
        uint64_t hash = hash_name(text_of(names, entry));
        entry->same_hash = address_map_set(&names->by_hash, hash, position);
    }
}

static int compare_loosely(const char *left, const char *right)
{
    return strcasecmp(without_underscores(left), without_underscores(right));
}

static int compare_addresses(const void *left, const void *right)
{
    return compare_numbers(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void collect_addresses(const name_table *names, const char *name,
                              int (*compare)(const char *, const char *), address_list *addresses)
{
    for (name_entry *entry = entry_at(names, address_map_get(&names->by_hash, hash_name(name)));
         entry; entry = entry_at(names, entry->same_hash)) {
        if (compare(entry->text, name) == 0) {
            VECTOR_PUSH(addresses, entry->address);
        }
    }
}

void names_find(name_table *names, const char *name, address_list *addresses)
{
    if (!names->by_hash.entries) {
        index_by_hash(names);
    }
    addresses->count = 0;
    collect_addresses(names, name, strcmp, addresses);
    if (addresses->count == 0) {
        collect_addresses(names, name, compare_loosely, addresses);
    }
    keep_distinct_addresses(addresses);
}

void keep_distinct_addresses(address_list *addresses)
{
    VECTOR_SORT(addresses, compare_addresses);
    size_t distinct = 0;
    for (size_t i = 0; i < addresses->count; i++) {
        if (distinct == 0 || addresses->items[distinct - 1] != addresses->items[i]) {
            addresses->items[distinct++] = addresses->items[i];
        }
    }
    addresses->count = distinct;
}
