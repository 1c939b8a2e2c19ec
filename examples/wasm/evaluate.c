// The evaluator. Bindings are a list of (symbol . value) pairs.
#include "lisp.h"

// NOLINTBEGIN(misc-no-recursion): as deep as DEEPEST

enum {
    // The engine's own limit must not be met, as it could strike inside the collector.
    DEEPEST = 2000
};

// The slots of an evaluation's root frame.
enum {
    EXPRESSION,
    BINDINGS,
    FUNCTION,
    ARGUMENTS,
    // Places in two lists. The lists keep them alive, but only a frame keeps them from moving.
    FIRST_CURSOR,
    SECOND_CURSOR,
    SLOT_COUNT,
};

static stackwalk_shadow *const shadow = &rgc_wasm_shadow;
static uint32_t depth;

// Calls evaluate_frame inside a JavaScript `try`. Returns whether it returned.
IMPORT(attempt) bool attempt(void **frame);
EXPORT(evaluateFrame) void evaluate_frame(void **frame);

static object *evaluate(object *expression, object *bindings);

// --- Objects

static void *checked(void *memory)
{
    if (memory == NULL) {
        fail(OUT_OF_MEMORY, 0);
    }
    return memory;
}

static object *expect(kind wanted, object *value)
{
    if (kind_of(value) != wanted) {
        fail(wanted == NUMBER ? NOT_A_NUMBER : wanted == SYMBOL ? NOT_A_SYMBOL : NOT_A_PAIR, 0);
    }
    return value;
}

static object *make_number(double value)
{
    object *number = checked(rgc_wasm_allocate(NUMBER, 0, sizeof(object), 0));
    number->number = value;
    return number;
}

// Unlike other functions, this holds its arguments itself.
static object *join(kind of, object *first, object *rest)
{
    void **held = checked(stackwalk_enter_roots(shadow, 2));
    held[0] = first;
    held[1] = rest;
    object *pair = checked(rgc_wasm_allocate(of, 0, sizeof(object), RGC_REFERENCES));
    // The newest object needs no barrier.
    pair->first = first;
    pair->rest = rest;
    stackwalk_leave_roots(shadow, held, 2);
    return pair;
}

static object *item(object *list, int index)
{
    for (; index > 0 && kind_of(list) == PAIR; index--) {
        list = list->rest;
    }
    if (kind_of(list) != PAIR) {
        fail(WRONG_ARGUMENT_COUNT, 0);
    }
    return list->first;
}

static object *look_up(object *symbol, const object *bindings)
{
    for (; bindings != NULL; bindings = bindings->rest) {
        if (bindings->first->first == symbol) {
            return bindings->first->rest;
        }
    }
    if (symbol->first == NULL) {
        fail(UNDEFINED_SYMBOL, symbol->id);
    }
    return symbol->first->first;
}

// --- Operators

// A local whose address is taken lives in a value frame, where a collection sees what the callee
// has stored so far.
typedef struct operands {
    object *left;
    object *right;
    uint32_t count;
} operands;

static const uintptr_t operands_map = 1 << offsetof(operands, left) / sizeof(void *) |
                                      1 << offsetof(operands, right) / sizeof(void *);

static void evaluate_operands(operands *values, object *call, object *bindings)
{
    values->left = evaluate(item(call, 1), bindings);
    if (values->count > 1) {
        values->right = evaluate(item(call, 2), bindings);
    }
}

static object *calculate(keyword name, const operands *values)
{
    if (name == CONS) {
        return join(PAIR, values->left, values->right);
    }
    if (name == FIRST || name == REST) {
        const object *pair = expect(PAIR, values->left);
        return name == FIRST ? pair->first : pair->rest;
    }
    double left = expect(NUMBER, values->left)->number;
    double right = expect(NUMBER, values->right)->number;
    switch (name) {
    case ADD:
        return make_number(left + right);
    case SUBTRACT:
        return make_number(left - right);
    case MULTIPLY:
        return make_number(left * right);
    default:
        return left < right ? values->right : NULL;
    }
}

static object *operate(keyword name, object *call, object *bindings)
{
    operands *values = checked(stackwalk_enter_mapped(shadow, sizeof *values, &operands_map));
    values->count = name == FIRST || name == REST ? 1 : 2;
    evaluate_operands(values, call, bindings);
    object *result = calculate(name, values);
    stackwalk_leave_mapped(shadow, values, sizeof *values);
    return result;
}

// --- Errors

void evaluate_frame(void **frame)
{
    frame[EXPRESSION] = evaluate(frame[EXPRESSION], frame[BINDINGS]);
}

// The landing pad: what only the skipped frames held can now die.
static bool catch_errors(void **frame)
{
    stackwalk_shadow_mark mark = stackwalk_mark_shadow(shadow);
    uint32_t depth_at_mark = depth;
    if (attempt(frame)) {
        return true;
    }
    stackwalk_restore_shadow(shadow, &mark);
    depth = depth_at_mark;
    return false;
}

// --- Steps. Each returns whether the frame's EXPRESSION is now a value; if not, it is a tail call.

static bool step_keyword(void **frame, keyword name)
{
    object *form = frame[FUNCTION] = frame[EXPRESSION];
    object *bindings = frame[BINDINGS];
    switch (name) {
    case QUOTE:
        frame[EXPRESSION] = item(form, 1);
        return true;
    case IF:
        frame[EXPRESSION] = item(form, evaluate(item(form, 1), bindings) != NULL ? 2 : 3);
        return false;
    case DEFINE: {
        object *symbol = frame[EXPRESSION] = expect(SYMBOL, item(form, 1));
        rgc_wasm_store(&symbol->first, join(PAIR, evaluate(item(form, 2), bindings), NULL));
        return true;
    }
    case LAMBDA:
        frame[EXPRESSION] = join(CLOSURE, form->rest, bindings);
        return true;
    case TRY:
        frame[EXPRESSION] = item(form, 1);
        if (catch_errors(frame)) {
            return true;
        }
        frame[EXPRESSION] = item(form, 2);
        return false;
    default:
        frame[EXPRESSION] = operate(name, form, bindings);
        return true;
    }
}

static void evaluate_arguments(void **frame)
{
    object *last = NULL;
    frame[ARGUMENTS] = NULL;
    for (object *rest = ((object *)frame[EXPRESSION])->rest; rest != NULL; rest = rest->rest) {
        frame[FIRST_CURSOR] = rest;
        frame[SECOND_CURSOR] = last;
        object *link = join(PAIR, evaluate(expect(PAIR, rest)->first, frame[BINDINGS]), NULL);
        rgc_wasm_store(last != NULL ? (void *)&last->rest : &frame[ARGUMENTS], link);
        last = link;
    }
}

static void bind_arguments(void **frame, const object *closure)
{
    object *argument = frame[ARGUMENTS];
    object *parameter = item(closure->first, 0);
    frame[BINDINGS] = closure->rest;
    for (; parameter != NULL && argument != NULL; parameter = parameter->rest) {
        frame[FIRST_CURSOR] = parameter;
        frame[SECOND_CURSOR] = argument;
        object *binding = join(PAIR, expect(PAIR, parameter)->first, argument->first);
        frame[BINDINGS] = join(PAIR, binding, frame[BINDINGS]);
        argument = argument->rest;
    }
    if (parameter != NULL || argument != NULL) {
        fail(WRONG_ARGUMENT_COUNT, 0);
    }
}

static bool step_call(void **frame)
{
    object *function = frame[FUNCTION] = evaluate(item(frame[EXPRESSION], 0), frame[BINDINGS]);
    evaluate_arguments(frame);
    if (kind_of(function) == CLOSURE) {
        bind_arguments(frame, function);
        frame[EXPRESSION] = item(function->first, 1);
        return false;
    }
    if (kind_of(function) != FOREIGN) {
        fail(NOT_A_FUNCTION, 0);
    }
    rgc_handle *result = call_foreign(function->id, checked(new_handle(frame[ARGUMENTS])));
    frame[EXPRESSION] = rgc_handle_get(result);
    rgc_handle_free(rgc_wasm_thread.heap, result);
    return true;
}

static bool step(void **frame)
{
    object *expression = frame[EXPRESSION];
    if (kind_of(expression) == SYMBOL) {
        frame[EXPRESSION] = look_up(expression, frame[BINDINGS]);
    }
    if (kind_of(expression) != PAIR) {
        return true;
    }
    const object *head = expression->first;
    bool is_keyword = kind_of(head) == SYMBOL && head->id < KEYWORD_COUNT;
    return is_keyword ? step_keyword(frame, (keyword)head->id) : step_call(frame);
}

static object *evaluate(object *expression, object *bindings)
{
    if (++depth > DEEPEST) {
        fail(TOO_DEEP, 0);
    }
    void **frame = checked(stackwalk_enter_roots(shadow, SLOT_COUNT));
    frame[EXPRESSION] = expression;
    frame[BINDINGS] = bindings;
    while (!step(frame)) {
    }
    object *value = frame[EXPRESSION];
    stackwalk_leave_roots(shadow, frame, SLOT_COUNT);
    depth--;
    return value;
}

// NOLINTEND(misc-no-recursion)

bool try_to_evaluate(rgc_handle *expression)
{
    void **frame = checked(stackwalk_enter_roots(shadow, SLOT_COUNT));
    frame[EXPRESSION] = rgc_handle_get(expression);
    bool has_value = catch_errors(frame);
    rgc_handle_set(rgc_wasm_thread.heap, expression, frame[EXPRESSION]);
    stackwalk_leave_roots(shadow, frame, SLOT_COUNT);
    return has_value;
}
