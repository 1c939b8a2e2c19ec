// How a method's frames are unwound.
#ifndef TOOL_FRAMES_H
#define TOOL_FRAMES_H

#include "dump/views/views.h"

// One for each body, and one for the marked instruction if there is one.
size_t unwind_row_count(const method_view *view, const method *shown);
void put_unwind_row(const method_view *view, const method *shown, size_t number);
void json_unwind_row(const method_view *view, const method *shown, size_t number);

#endif
