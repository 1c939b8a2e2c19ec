// What concerns the tables of all kinds together.
#include "lifetime.h"

rgc_handle *rgc_new_entry(rgc_lifetime *lifetime, uint32_t kind)
{
    RIGEL_ASSERT(kind < RGC_ENTRY_KINDS);
    rgc_table *table = &lifetime->tables[kind];
    rgc_handle *entry = rgc_take_entry(table, kind, lifetime->pages);
    if (entry != NULL && kind == RGC_HANDLE_DEPENDENT &&
        !rgc_fit_buckets(&lifetime->ephemerons, lifetime->pages, RGC_LOAD(&table->capacity))) {
        rgc_give_entry(table, entry);
        return NULL;
    }
    return entry;
}

void rgc_free_entry(rgc_lifetime *lifetime, rgc_handle *entry)
{
    rgc_give_entry(&lifetime->tables[rgc_page_of(entry)->kind], entry);
}

#if RGC_LIFETIME

typedef struct place_walk {
    rgc_place_visitor visit;
    void *context;
} place_walk;

static void visit_entry_places(void *context, rgc_handle *entry)
{
    const place_walk *walk = context;
    walk->visit(walk->context, &entry->target);
    if (rgc_page_of(entry)->kind == RGC_HANDLE_DEPENDENT) {
        walk->visit(walk->context, &((rgc_ephemeron *)entry)->secondary);
    }
}

void rgc_each_entry_place(rgc_lifetime *lifetime, rgc_place_visitor visit, void *context)
{
    place_walk walk = {visit, context};
    for (size_t kind = 0; kind < RGC_ENTRY_KINDS; kind++) {
        rgc_each_entry(&lifetime->tables[kind], NULL, visit_entry_places, &walk);
    }
}

void rgc_clean_entry_cards(rgc_lifetime *lifetime)
{
    for (size_t kind = 0; kind < RGC_ENTRY_KINDS; kind++) {
        rgc_clean_table_cards(&lifetime->tables[kind], lifetime->pages->config->cards);
    }
}

void rgc_trim_tables(rgc_lifetime *lifetime, bool keeps_recent)
{
    for (size_t kind = 0; kind < RGC_ENTRY_KINDS; kind++) {
        size_t kept_capacity = keeps_recent ? lifetime->taken_before[kind] : 0;
        rgc_trim_table(&lifetime->tables[kind], lifetime->pages, kept_capacity);
    }
    rgc_fit_buckets(&lifetime->ephemerons, lifetime->pages,
                    lifetime->tables[RGC_HANDLE_DEPENDENT].capacity);
}

void rgc_destroy_tables(rgc_lifetime *lifetime)
{
    for (size_t kind = 0; kind < RGC_ENTRY_KINDS; kind++) {
        rgc_destroy_table(&lifetime->tables[kind], lifetime->pages);
    }
    rgc_fit_buckets(&lifetime->ephemerons, lifetime->pages, 0);
}

#endif
