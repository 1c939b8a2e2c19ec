// What the checks of --verify share.
#ifndef TOOL_VERIFY_H
#define TOOL_VERIFY_H

#include "dump/views/views.h"

typedef struct verifier {
    program *app;
    const options *chosen;
    uint64_t findings;
    uint64_t methods;
    uint64_t safepoints;
    uint64_t ranges;
    address_map unlisted; // managed code that no unwind record covers, once it is reported
    clause_list clauses;
} verifier;

// `owner` is the method that the finding is in, or null.
PRINTF_LIKE(5)
void report_finding(verifier *state, const char *check, const method *owner, uint64_t address,
                    const char *format, ...);

// Something that is worth a look, but that Microsoft's own binaries have too. It is no finding.
void report_oddity(verifier *state, const method *owner, const char *message);

// The tables as a whole: did they survive the link?
void verify_tables(verifier *state);

// Reports an address that `evidence` shows to be managed code, if no unwind record covers it.
void verify_is_listed(verifier *state, uint64_t address, const char *evidence);

// A method against its instructions.
void verify_code(verifier *state, const method *checked);

// A method against its unwind rules.
void verify_frame(verifier *state, const method *checked);

#endif
