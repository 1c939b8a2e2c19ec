// The addresses that the user asks about, as addresses in the file.
#ifndef TOOL_REQUESTS_H
#define TOOL_REQUESTS_H

#include "paste/paste.h"
#include "program/answer.h"

typedef struct request_list {
    VECTOR(request) asked;
    uint64_t slide; // a run-time address less the address in the file
} request_list;

// Text that cannot be understood ends the program as wrong usage.
void read_requests(program *app, const paste_options *chosen, request_list *requests);

#endif
