// What the tool prints.
#ifndef TOOL_VIEWS_H
#define TOOL_VIEWS_H

#include "addresses.h"
#include "method.h"

// The first line about any file.
void show_image(const program *app, const options *chosen);

void show_methods(program *app, const options *chosen);
void show_queries(program *app, const options *chosen, const request_list *requests);

#endif
