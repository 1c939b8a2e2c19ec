// The addresses that the user asks about, as addresses in the file.
#ifndef TOOL_REQUESTS_H
#define TOOL_REQUESTS_H

#include "paste/paste.h"
#include "program/answer.h"

typedef struct pasted_request {
    request asked;
    const pasted_frame *frame; // or null, for an entry of a list
    bool is_foreign;           // the frame is in native code or another module, so nothing is asked
} pasted_request;

typedef struct request_list {
    VECTOR(pasted_request) requests;
    uint64_t slide; // a run-time address less the address in the file
} request_list;

// A list that cannot be understood ends the program as wrong usage, and a backtrace that names
// other methods than this build has at its addresses ends it as an error.
void read_requests(program *app, const paste_options *chosen, request_list *list);

#endif
