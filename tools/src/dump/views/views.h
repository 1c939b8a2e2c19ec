// What the tool prints.
#ifndef TOOL_VIEWS_H
#define TOOL_VIEWS_H

#include "dump/options.h"
#include "paste/requests.h"
#include "program/clauses.h"

// The first line about any file.
void show_image(const program *app, const options *chosen);

void show_methods(program *app, const options *chosen);
void show_queries(program *app, const options *chosen, const request_list *list);
void show_threads(program *app, const options *chosen);
void show_statistics(program *app, const options *chosen);
void verify_program(program *app, const options *chosen);

// --- One method, in the form that the options ask for

typedef struct method_view {
    program *app;
    const options *chosen;
    live_set live;
    clause_list clauses;
    struct listing *listing;
    const request *marked; // an instruction to point at, or null
} method_view;

void show_method(method_view *view, method *shown);
void method_view_free(method_view *view);

// Says on standard error, and in JSON, that a method is damaged.
void show_damage(program *app, const options *chosen, uint64_t address, const char *damage);

// Parts of show_method.
void put_name(program *app, uint64_t address); // or else the address
// Both leave out a line that is not known.
void put_source_line(program *app, uint64_t code_address);
void json_source_line(program *app, uint64_t code_address);
void put_funclet(const method *shown, const gcinfo_function *body);
void load_clauses(method_view *view, const method *shown);
void put_details(method_view *view, const method *shown);
void json_details(method_view *view, const method *shown);
void put_listing(method_view *view, const method *shown);
void json_listing(method_view *view, const method *shown);
void listing_free(struct listing *rows);

#endif
