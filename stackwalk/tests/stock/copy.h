// Walks a thread as a reader of core files would: in a read-only copy at another address.
#ifndef RIGEL_COPY_H
#define RIGEL_COPY_H

#include "root_list.h"

// Ends the process unless the copy has the same roots as `start`, a walk that has just begun.
void check_copy_of_thread(const root_list *ours, const stackwalk_walk *start);

#endif
