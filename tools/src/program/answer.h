// What is live at one address. The answer comes from the tables alone, never from the code.
#ifndef TOOL_ANSWER_H
#define TOOL_ANSWER_H

#include "program/method.h"

typedef struct request {
    uint64_t address;
    gcinfo_frame_kind frame;
    const char *fault; // why a name gave no address, or null
} request;

typedef struct answer {
    request asked;
    bool has_method;
    gcinfo_function function;
    uint32_t offset;
    live_set live;
    const char *reason; // why there is no live set, or null
    bool is_failure;    // the address is outside managed code, or its method is damaged
    uint64_t nearest[2];
    size_t nearest_count;
} answer;

// Keeps what one answer can save the next.
typedef struct answerer {
    program *app;
    address_map sound_methods;
    method scratch;
    answer latest;
} answerer;

const answer *find_answer(answerer *source, request asked);

// The method of the latest answer, which has not failed.
method *load_answered_method(answerer *source);

void answerer_free(answerer *source);

#endif
