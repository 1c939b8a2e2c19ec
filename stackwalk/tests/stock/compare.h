// Checks one scan of one thread. A difference ends the process, with the frames and the roots.
#ifndef RIGEL_COMPARE_H
#define RIGEL_COMPARE_H

#include "kinds.h"

// What proof_leave_junk writes, and no root of ours may hold.
#define JUNK ((void *)0x6a756e6b6a756e68)

void compare_start(void);

// Gathers the roots of a walk that has just begun, through every form of the walk, which must all
// agree. Returns the kinds that the scan shows.
kind_set gather_checked_roots(root_list *ours, const stackwalk_walk *start);

// Returns the known defects of the stock walk that explain a difference.
kind_set compare_with_stock(const root_list *ours, const stackwalk_walk *start, kind_set kinds);

#endif
