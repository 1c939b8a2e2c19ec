// The objects, and what JavaScript can do with them. It sees only handles, each of which it frees.
// A function that returns one returns null if memory runs out.
#include "lisp.h"

IMPORT(dropForeign) void drop_foreign(uint32_t id);

EXPORT(start) bool start(uint32_t limit_mib, bool stress, bool compacts);
EXPORT(collect) double collect(void);
EXPORT(makeNil) rgc_handle *make_nil(void);
EXPORT(makeAtom) rgc_handle *make_atom(kind of, double value);
EXPORT(makePair) rgc_handle *make_pair(rgc_handle *first, rgc_handle *rest);
EXPORT(copy) rgc_handle *copy_handle(rgc_handle *handle);
EXPORT(free) void free_handle(rgc_handle *handle);
EXPORT(kind) kind kind_in(rgc_handle *handle);
EXPORT(atom) double atom_in(rgc_handle *handle);
EXPORT(pop) rgc_handle *pop(rgc_handle *list);

const rgc_layout *rgc_host_layout(rgc_type type)
{
    static const uint32_t links[] = {offsetof(object, first), offsetof(object, rest)};
    static const rgc_layout layouts[] = {
        [NUMBER] = {.base_size = sizeof(object)},
        [SYMBOL] = {sizeof(object), .reference_count = 1, .references = links},
        [PAIR] = {sizeof(object), .reference_count = 2, .references = links},
        [CLOSURE] = {sizeof(object), .reference_count = 2, .references = links},
        [FOREIGN] = {sizeof(object), .flags = RGC_LAYOUT_FINALIZER},
    };
    return &layouts[type];
}

static void finalize(void *foreign)
{
    drop_foreign(((object *)foreign)->id);
}

bool start(uint32_t limit_mib, bool stress, bool compacts)
{
    rgc_config config = {.limit = (size_t)limit_mib << 20,
                         .handles_pass_limit = true,
                         .compacts = compacts,
                         .stress = stress,
                         .verify = stress};
    return rgc_wasm_create(&config, finalize) != NULL;
}

// Returns the bytes that are still in use.
double collect(void)
{
    rgc_statistics statistics;
    rgc_wasm_collect(RGC_FULL);
    rgc_get_statistics(&rgc_wasm_thread, &statistics);
    return (double)statistics.used_bytes;
}

rgc_handle *make_nil(void)
{
    return new_handle(NULL);
}

// `value` is a number, or else an id.
rgc_handle *make_atom(kind of, double value)
{
    object *atom = rgc_wasm_new(of);
    if (atom == NULL) {
        return NULL;
    }
    if (of == NUMBER) {
        atom->number = value;
    } else {
        atom->id = (uint32_t)value;
    }
    return new_handle(atom);
}

rgc_handle *make_pair(rgc_handle *first, rgc_handle *rest)
{
    object *pair = rgc_wasm_new(PAIR);
    if (pair == NULL) {
        return NULL;
    }
    pair->first = rgc_handle_get(first);
    pair->rest = rgc_handle_get(rest);
    return new_handle(pair);
}

rgc_handle *copy_handle(rgc_handle *handle)
{
    return new_handle(rgc_handle_get(handle));
}

void free_handle(rgc_handle *handle)
{
    rgc_handle_free(rgc_wasm_thread.heap, handle);
}

kind kind_in(rgc_handle *handle)
{
    return kind_of(rgc_handle_get(handle));
}

double atom_in(rgc_handle *handle)
{
    const object *atom = rgc_handle_get(handle);
    return atom->type == NUMBER ? atom->number : atom->id;
}

// Returns a pair's first, and moves the handle on to its rest.
rgc_handle *pop(rgc_handle *list)
{
    const object *pair = rgc_handle_get(list);
    rgc_handle_set(rgc_wasm_thread.heap, list, pair->rest);
    return new_handle(pair->first);
}
