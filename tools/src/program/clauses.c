#include "program/clauses.h"

#include "support/varint.h"

enum {
    KIND_BITS = 2
};

static clause take_clause(const program *app, cursor *table)
{
    clause found = {.try_start = take_varint(table)};
    uint32_t length_and_kind = take_varint(table);
    found.kind = length_and_kind & ((1U << KIND_BITS) - 1);
    found.try_end = found.try_start + (length_and_kind >> KIND_BITS);
    found.handler = take_varint(table);
    if (found.kind == CLAUSE_FILTER) {
        found.filter = take_varint(table);
    } else if (found.kind == CLAUSE_CATCH) {
        found.type = app->file.abi == GCINFO_WINDOWS ? app->file.base + take_u32(table)
                                                     : take_relative_pointer(table);
    }
    table->failed |= found.kind > CLAUSE_FILTER;
    return found;
}

static bool starts_funclet(const method *loaded, uint32_t offset, gcinfo_body_kind kind)
{
    const gcinfo_function *body = method_body_at(loaded, offset);
    return body->start == loaded->address + offset && body->body == kind;
}

static bool fits_method(const method *loaded, const clause *found)
{
    return found->try_start <= found->try_end && found->try_end <= loaded->header.code_length &&
           starts_funclet(loaded, found->handler, GCINFO_BODY_HANDLER) &&
           (found->kind != CLAUSE_FILTER ||
            starts_funclet(loaded, found->filter, GCINFO_BODY_FILTER));
}

const char *read_clauses(const program *app, const method *loaded, clause_list *list)
{
    list->clauses.count = list->size = 0;
    uint64_t address = loaded->bodies.items[0].eh_info;
    if (address == 0) {
        return NULL;
    }
    cursor table = {.bytes = binary_bytes_from(&app->file, address)};
    for (uint32_t left = take_varint(&table); left > 0 && !table.failed; left--) {
        clause found = take_clause(app, &table);
        // An empty clause only separates two try blocks that cover the same code.
        if (table.failed || (found.try_end == 0 && found.handler == 0)) {
            continue;
        }
        if (!fits_method(loaded, &found)) {
            return "an exception clause does not fit the method and its funclets";
        }
        VECTOR_PUSH(&list->clauses, found);
    }
    list->size = table.offset;
    return table.failed ? "damaged exception clauses" : NULL;
}
