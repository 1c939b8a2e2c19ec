// V8's heap snapshot, which Chromium's developer tools open: one JSON object with flat arrays of
// numbers for nodes and edges, a description of their fields, and a table of strings. Each node's
// edges follow those of the node before. The first node is the root; here one for each kind of root
// comes next, and then the objects.
#include "inspect/commands.h"

#include "loader/mapping.h"
#include "support/progress.h"
#include "support/text.h"

static const char meta[] =
    "{\"snapshot\":{\"meta\":{"
    "\"node_fields\":[\"type\",\"name\",\"id\",\"self_size\",\"edge_count\",\"trace_node_id\","
    "\"detachedness\"],"
    "\"node_types\":[[\"hidden\",\"array\",\"string\",\"object\",\"code\",\"closure\",\"regexp\","
    "\"number\","
    "\"native\",\"synthetic\",\"concatenated string\",\"sliced "
    "string\",\"symbol\",\"bigint\",\"object shape\"],"
    "\"string\",\"number\",\"number\",\"number\",\"number\",\"number\"],"
    "\"edge_fields\":[\"type\",\"name_or_index\",\"to_node\"],"
    "\"edge_types\":[[\"context\",\"element\",\"property\",\"internal\",\"hidden\",\"shortcut\","
    "\"weak\"],"
    "\"string_or_number\",\"node\"],"
    "\"trace_function_info_fields\":[\"function_id\",\"name\",\"script_name\",\"script_id\","
    "\"line\",\"column\"],"
    "\"trace_node_fields\":[\"id\",\"function_info_index\",\"count\",\"size\",\"children\"],"
    "\"sample_fields\":[\"timestamp_us\",\"last_assigned_id\"],"
    "\"location_fields\":[\"object_index\",\"script_id\",\"line\",\"column\"]},";

static const char *const root_groups[] = {"Static fields", "Thread-static fields", "Stacks",
                                          "Handles", "Finalizer queue"};

enum {
    // Positions in the lists above.
    NODE_STRING = 2,
    NODE_OBJECT = 3,
    NODE_SYNTHETIC = 9,
    EDGE_ELEMENT = 1,
    EDGE_PROPERTY = 2,
    NODE_FIELDS = 7,

    FIRST_OBJECT_NODE = 1 + COUNT_OF(root_groups),
    LONGEST_STRING = 200,
};

typedef struct exporter {
    inspector *view;
    string_list strings;
    address_map positions; // of the strings, from 1, by their hash
    uint64_t roots[COUNT_OF(root_groups)];
    uint64_t nodes_written;
    uint64_t edges_written;
} exporter;

static uint64_t string_number(exporter *state, const char *text)
{
    uint32_t position = address_map_get(&state->positions, hash_text(text));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the position is that of a string
    if (position && strcmp(state->strings.items[position - 1], text) == 0) {
        return position - 1;
    }
    VECTOR_PUSH(&state->strings, text);
    address_map_set(&state->positions, hash_text(text), (uint32_t)state->strings.count);
    return state->strings.count - 1;
}

static void put_row(const uint64_t *numbers, size_t count, uint64_t *rows_written)
{
    for (size_t i = 0; i < count; i++) {
        put(i > 0 || *rows_written > 0 ? "," : "");
        put_decimal((int64_t)numbers[i]);
    }
    put_char('\n');
    ++*rows_written;
}

// V8 gives the objects of its own heap odd ids.
static void put_node(exporter *state, uint64_t type, const char *name, uint64_t size,
                     uint64_t edges)
{
    const uint64_t row[NODE_FIELDS] = {type, string_number(state, name),
                                       2 * state->nodes_written + 1, size, edges};
    put_row(row, COUNT_OF(row), &state->nodes_written);
}

static void put_edge(exporter *state, uint64_t type, uint64_t name_or_index, uint64_t node)
{
    const uint64_t row[] = {type, name_or_index, node * NODE_FIELDS};
    put_row(row, COUNT_OF(row), &state->edges_written);
}

static uint64_t count_edges(snapshot *shot, uint32_t number)
{
    edge_list edges = edges_of(shot, number);
    uint64_t count = 0;
    for (uint64_t position = 0; position < edges.count; position++) {
        count += edge_target(shot, &edges, position) != NO_OBJECT;
    }
    return count;
}

static void put_counts(exporter *state)
{
    snapshot *shot = state->view->shot;
    uint64_t edges = COUNT_OF(root_groups);
    for (size_t i = 0; i < shot->roots.count; i++) {
        state->roots[shot->roots.items[i].kind] += shot->roots.items[i].object != NO_OBJECT;
        edges += shot->roots.items[i].object != NO_OBJECT;
    }
    for (uint32_t number = 0; number < heap_object_count(&shot->objects); number++) {
        edges += count_edges(shot, number);
    }
    put("\"node_count\":");
    put_decimal(heap_object_count(&shot->objects) + (int64_t)FIRST_OBJECT_NODE);
    put(",\"edge_count\":");
    put_decimal((int64_t)edges);
    put(",\"trace_function_count\":0},\n");
}

static void put_nodes(exporter *state)
{
    heap *objects = state->view->objects;
    put_node(state, NODE_SYNTHETIC, "", 0, COUNT_OF(root_groups));
    // The tools take what only synthetic nodes hold for the engine's own, and hide it.
    for (size_t i = 0; i < COUNT_OF(root_groups); i++) {
        put_node(state, NODE_OBJECT, root_groups[i], 0, state->roots[i]);
    }
    for (uint32_t number = 0; number < heap_object_count(objects); number++) {
        progress_step("Writing objects", number, heap_object_count(objects));
        heap_object object = heap_object_at(objects, number);
        bool is_text = is_string(object.type);
        put_node(state, is_text ? NODE_STRING : NODE_OBJECT,
                 is_text ? string_text(object, LONGEST_STRING)
                         : type_name(&objects->types, object.type),
                 heap_is_frozen(objects, number) ? 0 : heap_object_size(object),
                 count_edges(state->view->shot, number));
    }
}

static void put_object_edges(exporter *state, uint32_t number)
{
    inspector *view = state->view;
    edge_list edges = edges_of(view->shot, number);
    for (uint64_t position = 0; position < edges.count; position++) {
        uint64_t target = edge_target(view->shot, &edges, position);
        if (target == NO_OBJECT) {
            continue;
        }
        uint64_t index = NO_INDEX;
        const char *name = edge_field(&view->fields, number, &edges, position, &index);
        if (index != NO_INDEX) {
            put_edge(state, EDGE_ELEMENT, index, FIRST_OBJECT_NODE + target);
        } else {
            put_edge(state, EDGE_PROPERTY, string_number(state, name ? name : "?"),
                     FIRST_OBJECT_NODE + target);
        }
    }
}

static void put_edges(exporter *state)
{
    inspector *view = state->view;
    for (size_t i = 0; i < COUNT_OF(root_groups); i++) {
        put_edge(state, EDGE_ELEMENT, i + 1, i + 1);
    }
    for (size_t i = 0; i < view->shot->roots.count; i++) {
        const heap_root *root = &view->shot->roots.items[i];
        if (root->object != NO_OBJECT) {
            put_edge(state, EDGE_PROPERTY, string_number(state, describe_root(view, root, NULL)),
                     FIRST_OBJECT_NODE + (uint64_t)root->object);
        }
    }
    for (uint32_t number = 0; number < heap_object_count(view->objects); number++) {
        progress_step("Writing references", number, heap_object_count(view->objects));
        put_object_edges(state, number);
    }
}

void export_heap(inspector *view)
{
    const heap_options *chosen = view->chosen;
    if (is_same_file(chosen->argument, chosen->core) ||
        is_same_file(chosen->argument, chosen->program.path)) {
        report_usage("export would overwrite its input, %s", chosen->argument);
    }
    exporter state = {.view = view};
    output_redirect(chosen->argument);
    put(meta);
    put_counts(&state);
    put("\"nodes\":[");
    put_nodes(&state);
    put("],\n\"edges\":[");
    put_edges(&state);
    put("],\n\"trace_function_infos\":[],\n\"trace_tree\":[],\n\"samples\":[],\n\"locations\":[],"
        "\n");
    json_after_value = false;
    json_open("strings", '[');
    for (size_t i = 0; i < state.strings.count; i++) {
        json_string(NULL, state.strings.items[i]);
        put_char('\n');
    }
    put("]}\n");
    free((void *)state.strings.items);
    address_map_free(&state.positions);
}
