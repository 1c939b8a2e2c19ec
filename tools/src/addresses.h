// Addresses as people paste them.
#ifndef TOOL_ADDRESSES_H
#define TOOL_ADDRESSES_H

#include "options.h"

typedef struct request {
    uint64_t address;
    gcinfo_frame_kind frame;
} request;

typedef VECTOR(request) request_list;

// Reads the addresses on the command line, and standard input for "-". Text that is no address
// ends the program as wrong usage.
void read_requests(const options *chosen, request_list *requests);

#endif
