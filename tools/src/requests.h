// The addresses that the user asks about, as addresses in the file.
#ifndef TOOL_REQUESTS_H
#define TOOL_REQUESTS_H

#include "program.h"

typedef struct request {
    uint64_t address;
    gcinfo_frame_kind frame;
    const char *fault; // why a name gave no address, or null
} request;

typedef struct request_list {
    VECTOR(request) asked;
    uint64_t slide; // a run-time address less the address in the file
} request_list;

// Text that cannot be understood ends the program as wrong usage.
void read_requests(program *app, const options *chosen, request_list *requests);

#endif
