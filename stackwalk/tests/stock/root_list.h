// Lists of roots, gathered from our walker and from the stock one.
#ifndef RIGEL_ROOT_LIST_H
#define RIGEL_ROOT_LIST_H

#include "process.h"

typedef struct root_list {
    stackwalk_root *roots;
    size_t count;
    size_t capacity;
} root_list;

void root_list_add(root_list *list, stackwalk_root root);

// These three replace the list's contents. Any capacity but zero selects the buffer form.
void gather_our_roots(root_list *list, stackwalk_walk *walk, size_t capacity);
void gather_stock_roots(root_list *list, void *thread);
// Our roots as the stock walk would pass them on.
void normalise_roots(root_list *list, const root_list *ours, const void *thread);

// In the same order too.
bool root_lists_equal(const root_list *first, const root_list *second);

// Leaves in each list only what the other lacks.
void remove_common_roots(root_list *first, root_list *second);

#endif
