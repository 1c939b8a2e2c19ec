// A method's exception clauses. Scanning for roots does not need them, but people do.
#ifndef TOOL_CLAUSES_H
#define TOOL_CLAUSES_H

#include "program/method.h"

typedef enum clause_kind {
    CLAUSE_CATCH,
    CLAUSE_FINALLY, // or a fault clause: the table does not tell them apart
    CLAUSE_FILTER,
} clause_kind;

typedef struct clause {
    clause_kind kind;
    uint32_t try_start;
    uint32_t try_end;
    uint32_t handler;
    uint32_t filter;
    uint64_t type; // the address of the MethodTable that a catch takes
} clause;

typedef struct clause_list {
    VECTOR(clause) clauses;
    uint64_t size; // of the table, in bytes
} clause_list;

// Returns null, or what is wrong with the table.
const char *read_clauses(const program *app, const method *loaded, clause_list *list);

#endif
