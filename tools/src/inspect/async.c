// Async methods that have not finished. One that has had to wait lives in a box, which is also its
// Task. A task's continuation is the box of the method that awaits it, so the boxes form stacks.
//
// Task's offsets are the same in .NET 8 to 11.
#include "inspect/commands.h"

#include "support/text.h"

#define BOX_MARK ".AsyncStateMachineBox<"

enum {
    TASK_CONTINUATION = 32,
    TASK_STATE = 52,
    TASK_IS_DONE = 0x1600000, // it ran to its end, faulted or was cancelled
    DEEPEST_STACK = 64,
};

// Alike stacks, by the innermost box of the first.
typedef struct async_stack {
    uint32_t innermost;
    uint64_t count;
} async_stack;

typedef struct async_view {
    inspector *view;
    const char **methods; // by type: the async method that it is a box for, or null
    VECTOR(async_stack) stacks;
} async_view;

// The compiler calls the state machine of Orders.Ship, in the box's last argument,
// Orders.<Ship>d__0.
static const char *method_of_box(const char *name)
{
    const char *machine = strstr(name, BOX_MARK);
    if (!machine || !has_prefix(name, "System.Runtime.CompilerServices.") ||
        name[strlen(name) - 1] != '>') {
        return NULL;
    }
    machine += strlen(BOX_MARK);
    const char *close = strstr(machine, ">d");
    const char *open = close;
    // A lambda's or a local function's own name has brackets in it.
    for (int depth = 1; open && open > machine && depth > 0;
         depth += (*open == '>') - (*open == '<')) {
        open--;
    }
    if (!open || *open != '<') {
        return keep_string(machine, strlen(machine) - 1);
    }
    return keep_format("%.*s%.*s", (int)(open - machine), machine, (int)(close - open - 1),
                       open + 1);
}

static const char *pending_method(const async_view *state, uint32_t number)
{
    if (number == NO_OBJECT) {
        return NULL;
    }
    heap_object box = heap_object_at(state->view->objects, number);
    const char *method = state->methods[box.type->number];
    return method && !(object_field(box, TASK_STATE, sizeof(uint32_t)) & TASK_IS_DONE) ? method
                                                                                       : NULL;
}

// NO_OBJECT unless one async method awaits it.
static uint32_t awaiter_of(const async_view *state, uint32_t box)
{
    heap *objects = state->view->objects;
    uint32_t number = heap_find(
        objects, object_field(heap_object_at(objects, box), TASK_CONTINUATION, WORD_SIZE));
    return pending_method(state, number) ? number : NO_OBJECT;
}

static uint64_t hash_of_stack(const async_view *state, uint32_t box)
{
    uint64_t hash = 0;
    for (int depth = 0; box != NO_OBJECT && depth < DEEPEST_STACK;
         depth++, box = awaiter_of(state, box)) {
        hash = hash_bits(hash + 1, 64) ^ hash_text(pending_method(state, box));
    }
    return hash;
}

static int compare_stacks(const void *left, const void *right)
{
    const async_stack *first = left;
    const async_stack *second = right;
    return first->count != second->count ? compare_numbers(second->count, first->count)
                                         : compare_numbers(first->innermost, second->innermost);
}

static void find_stacks(async_view *state)
{
    object_list pending = {0};
    address_map awaiters = {0};
    for (uint32_t number = 0; number < heap_object_count(state->view->objects); number++) {
        if (pending_method(state, number)) {
            VECTOR_PUSH(&pending, number);
            address_map_set(&awaiters, awaiter_of(state, number), true);
        }
    }
    address_map positions = {0};
    for (size_t i = 0; i < pending.count; i++) {
        if (address_map_get(&awaiters, pending.items[i])) {
            continue;
        }
        uint64_t hash = hash_of_stack(state, pending.items[i]);
        if (!address_map_get(&positions, hash)) {
            VECTOR_PUSH(&state->stacks, (async_stack){.innermost = pending.items[i]});
            address_map_set(&positions, hash, (uint32_t)state->stacks.count);
        }
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the position is that of a stack
        state->stacks.items[address_map_get(&positions, hash) - 1].count++;
    }
    VECTOR_SORT(&state->stacks, compare_stacks);
    address_map_free(&positions);
    address_map_free(&awaiters);
    free(pending.items);
}

static void show_box(const async_view *state, uint32_t box, bool is_innermost)
{
    if (state->view->chosen->json) {
        json_open(NULL, '{');
        json_object_fields(state->view, box);
        json_string("method", pending_method(state, box));
        json_close('}');
        return;
    }
    put("  ");
    put_address(state->view->objects->addresses.items[box]);
    put(is_innermost ? "  " : "  awaited by ");
    put_colored(COLOR_NAME, pending_method(state, box));
    put_char('\n');
}

static void show_stack(const async_view *state, async_stack stack)
{
    bool is_json = state->view->chosen->json;
    if (is_json) {
        json_begin_record("async");
        json_string("method", pending_method(state, stack.innermost));
        json_number("count", (int64_t)stack.count);
        json_open("stack", '[');
    } else {
        put_count(stack.count, 0);
        put(stack.count > 1 ? " pending, like this one:\n" : " pending:\n");
    }
    uint32_t box = stack.innermost;
    for (int depth = 0; box != NO_OBJECT && depth < DEEPEST_STACK;
         depth++, box = awaiter_of(state, box)) {
        show_box(state, box, depth == 0);
    }
    if (is_json) {
        json_close(']');
        json_end_record();
    }
}

void show_async(inspector *view)
{
    type_table *types = &view->objects->types;
    async_view state = {.view = view,
                        .methods = keep_zeroed(types->all.count * sizeof *state.methods)};
    for (size_t i = 0; i < types->all.count; i++) {
        state.methods[i] = method_of_box(type_name(types, types->all.items[i]));
    }
    find_stacks(&state);
    for (size_t i = 0; i < rows_shown(view, state.stacks.count); i++) {
        show_stack(&state, state.stacks.items[i]);
    }
    put_left_out(view, state.stacks.count);
    put(state.stacks.count == 0 && !view->chosen->json ? "No async method is pending.\n" : "");
    free(state.stacks.items);
}
