#include <rigel/gcinfo_base.h>

// One string, not a table of pointers: that needs no relocation.
#define STATUS_MESSAGE(name, message) message "\0"
static const char status_messages[] = GCINFO_STATUS_LIST(STATUS_MESSAGE) "unknown status";

const char *gcinfo_status_message(uint32_t status)
{
    const char *message = status_messages;
    for (uint32_t skipped = 0; skipped < status && skipped < GCINFO_STATUS_COUNT; message++) {
        skipped += *message == '\0';
    }
    return message;
}
