// A tiny Lisp on Rigel. JavaScript reads and prints; this side evaluates.
//
// One rule keeps it safe: an object is in a frame, a handle or another live object whenever a call
// may allocate. Callers hold what they pass.
#ifndef LISP_H
#define LISP_H

#include "rigel_wasm.h"

#define IMPORT(name) __attribute__((import_module("lisp"), import_name(#name)))
#define EXPORT(name) __attribute__((export_name(#name)))

// lisp.mjs repeats these three lists.
typedef enum kind {
    NIL, // a null pointer, which is also false
    NUMBER,
    SYMBOL,
    PAIR,
    CLOSURE,
    FOREIGN,
} kind;

// The symbols with these ids.
typedef enum keyword {
    QUOTE,
    IF,
    DEFINE,
    LAMBDA,
    TRY,
    ADD,
    SUBTRACT,
    MULTIPLY,
    LESS,
    CONS,
    FIRST,
    REST,
    KEYWORD_COUNT,
} keyword;

typedef enum failure {
    OUT_OF_MEMORY,
    TOO_DEEP,
    UNDEFINED_SYMBOL,
    NOT_A_NUMBER,
    NOT_A_SYMBOL,
    NOT_A_PAIR,
    NOT_A_FUNCTION,
    WRONG_ARGUMENT_COUNT,
} failure;

typedef struct object {
    rgc_type type; // a kind
    uint32_t id;   // of a symbol's name or a foreign function, in JavaScript's tables
    union {
        double number;
        struct {
            struct object *first; // a closure's (parameters body); a list of a symbol's value
            struct object *rest;  // a closure's bindings
        };
    };
} object;

static inline kind kind_of(const object *value)
{
    return value != NULL ? (kind)value->type : NIL;
}

// Throws a JavaScript exception, which leaves no frame. Whoever catches it restores a mark.
IMPORT(fail) __attribute__((noreturn)) void fail(failure cause, uint32_t symbol_id);

// Takes over the handle that it is given, and gives up the one that it returns.
IMPORT(callForeign) rgc_handle *call_foreign(uint32_t id, rgc_handle *arguments);

static inline rgc_handle *new_handle(object *value)
{
    return rgc_handle_new(rgc_wasm_thread.heap, RGC_HANDLE_STRONG, value, NULL);
}

// Replaces an expression with its value. Returns false if that threw.
EXPORT(tryToEvaluate) bool try_to_evaluate(rgc_handle *expression);

#endif
