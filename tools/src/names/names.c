#include "names/names.h"

#include <fnmatch.h>

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Labels that assemblers and linkers put beside a function's own name.
static bool is_marker(const char *name)
{
    return !*name || *name == '$' || *name == '.' || has_prefix(name, "__start_") ||
           has_prefix(name, "__stop_") || strcmp(name, "__managedcode") == 0;
}

static void add_name(name_table *names, name_entry entry)
{
    entry.next = address_map_set(&names->latest, entry.address, (uint32_t)names->entries.count + 1);
    VECTOR_PUSH(&names->entries, entry);
}

void names_add_symbols(name_table *names, binary *file)
{
    binary_read_symbols(file);
    address_map_reserve(&names->latest, names->entries.count + file->symbols.count);
    for (size_t i = 0; i < file->symbols.count; i++) {
        const symbol *found = &file->symbols.items[i];
        if (!is_marker(found->name)) {
            add_name(names, (name_entry){.address = found->address, .text = found->name});
        }
    }
}

void names_free(name_table *names)
{
    free(names->entries.items);
    address_map_free(&names->latest);
}

static name_entry *entry_at(const name_table *names, uint32_t position)
{
    return position ? &names->entries.items[position - 1] : NULL;
}

static name_entry *first_entry(const name_table *names, uint64_t address)
{
    return entry_at(names, address_map_get(&names->latest, address));
}

// ILC's symbols have the form Assembly_Type__Method, which says more than an alias does.
static bool is_mangled(const char *name)
{
    return strstr(name + strspn(name, "_"), "__") != NULL;
}

const char *names_lookup(name_table *names, uint64_t address)
{
    const char *best = NULL;
    for (name_entry *entry = first_entry(names, address); entry;
         entry = entry_at(names, entry->next)) {
        if (!best || is_mangled(entry->text) || !is_mangled(best)) {
            best = entry->text;
        }
    }
    return best;
}

bool names_match(name_table *names, uint64_t address, const char *pattern)
{
    bool is_glob = strpbrk(pattern, "*?") != NULL;
    for (name_entry *entry = first_entry(names, address); entry;
         entry = entry_at(names, entry->next)) {
        const char *name = entry->text;
        if (is_glob ? fnmatch(pattern, name, FNM_CASEFOLD) == 0
                    : strcasestr(name, pattern) != NULL) {
            return true;
        }
    }
    return false;
}
