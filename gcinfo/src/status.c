#include "../../base/errors.h"

const char *gcinfo_status_message(uint32_t status)
{
    static const char messages[] = GCINFO_STATUS_LIST(STATUS_MESSAGE) "unknown status";
    return nth_string(messages, status < GCINFO_STATUS_COUNT ? status : GCINFO_STATUS_COUNT);
}
