// Lengauer and Tarjan's algorithm, in its simple form with path compression (A Fast Algorithm for
// Finding Dominators in a Flowgraph, 1979). The shorter Semi-NCA is quadratic for a long list whose
// items are also held elsewhere, which heaps have.
//
// Vertices are numbered in depth-first order. The semidominator of w is the lowest vertex with a
// path to w through higher vertices only. An edge from a lower vertex is therefore used up as the
// search meets it, and only edges from higher ones are stored. The heap itself is the forward
// graph. To stay small, arrays whose uses do not overlap in time are shared.
#include "heap/dominators.h"

#include "support/input_limits.h"
#include "support/progress.h"

typedef struct dominator_search {
    snapshot *shot;
    dominator_tree *tree;
    // By vertex.
    uint32_t *ancestor; // its parent in the search, until paths are compressed
    uint32_t *semidominator;
    // During the search, its next edge. Then the first vertex that it semidominates, until it is
    // handled itself. Then the vertex with the lowest semidominator on its compressed path.
    uint32_t *label;
    uint32_t *first_source; // where those of the higher vertices that refer to it start
    uint32_t *sources;
    uint64_t source_count;
    VECTOR(uint32_t) path;
} dominator_search;

static uint32_t *new_numbers(uint64_t count)
{
    return allocate_zeroed(count, sizeof(uint32_t));
}

// --- The depth-first search

static uint32_t add_vertex(dominator_search *search, uint32_t object, uint32_t parent)
{
    dominator_tree *tree = search->tree;
    uint32_t vertex = tree->vertex_of[object] = tree->count++;
    tree->object_of[vertex] = object;
    search->ancestor[vertex] = search->semidominator[vertex] = parent;
    progress_step("Following references", vertex, heap_object_count(&search->shot->objects));
    return vertex;
}

// Follows a vertex's edges to a new vertex, and returns that; or else returns its parent.
static uint32_t advance(dominator_search *search, uint32_t vertex)
{
    dominator_tree *tree = search->tree;
    edge_list edges = edges_of(search->shot, tree->object_of[vertex]);
    require_at_most(edges.count, UINT32_MAX, "references in one object");
    for (uint32_t position = search->label[vertex]; position < edges.count; position++) {
        uint32_t object = edge_target(search->shot, &edges, position);
        if (object == NO_OBJECT) {
            continue;
        }
        uint32_t target = tree->vertex_of[object];
        if (target == 0) {
            search->label[vertex] = position + 1;
            return add_vertex(search, object, vertex);
        }
        if (target < vertex) {
            search->first_source[target]++;
            search->source_count++;
        } else if (target > vertex && vertex < search->semidominator[target]) {
            search->semidominator[target] = vertex;
        }
    }
    search->label[vertex] = 0;
    return search->ancestor[vertex];
}

static void search_from_roots(dominator_search *search)
{
    for (size_t i = 0; i < search->shot->roots.count; i++) {
        uint32_t object = search->shot->roots.items[i].object;
        if (object == NO_OBJECT) {
            continue;
        }
        uint32_t vertex = search->tree->vertex_of[object];
        search->semidominator[vertex] = 0;
        for (vertex = vertex ? 0 : add_vertex(search, object, 0); vertex != 0;) {
            vertex = advance(search, vertex);
        }
    }
}

// Turns the counts into the ends of the lists, which filling then turns into their starts.
static void list_sources(dominator_search *search)
{
    const dominator_tree *tree = search->tree;
    require_at_most(search->source_count, UINT32_MAX, "references");
    search->sources = new_numbers(search->source_count);
    for (uint32_t vertex = 1; vertex <= tree->count; vertex++) {
        search->first_source[vertex] += search->first_source[vertex - 1];
    }
    for (uint32_t vertex = 1; vertex < tree->count; vertex++) {
        progress_step("Listing referrers", vertex, tree->count);
        edge_list edges = edges_of(search->shot, tree->object_of[vertex]);
        for (uint64_t position = 0; position < edges.count; position++) {
            uint32_t object = edge_target(search->shot, &edges, position);
            if (object != NO_OBJECT && tree->vertex_of[object] < vertex) {
                search->sources[--search->first_source[tree->vertex_of[object]]] = vertex;
            }
        }
    }
}

// --- Dominators

// The vertex with the lowest semidominator among `vertex` and its ancestors above `limit`.
static uint32_t evaluate(dominator_search *search, uint32_t vertex, uint32_t limit)
{
    uint32_t *ancestor = search->ancestor;
    uint32_t *label = search->label;
    for (uint32_t next = vertex; ancestor[next] > limit; next = ancestor[next]) {
        VECTOR_PUSH(&search->path, next);
    }
    while (search->path.count > 0) {
        uint32_t next = search->path.items[--search->path.count];
        if (search->semidominator[label[ancestor[next]]] < search->semidominator[label[next]]) {
            label[next] = label[ancestor[next]];
        }
        ancestor[next] = ancestor[ancestor[next]];
    }
    return label[vertex];
}

// Gives each vertex that `vertex` semidominates its dominator, or a vertex that has the same one.
// Until then, `dominator` links them in a list.
static void settle_semidominated(dominator_search *search, uint32_t vertex)
{
    uint32_t *dominator = search->tree->dominator;
    for (uint32_t waiting = search->label[vertex], next; waiting != 0; waiting = next) {
        next = dominator[waiting];
        uint32_t lowest = evaluate(search, waiting, vertex);
        dominator[waiting] = search->semidominator[lowest] < vertex ? lowest : vertex;
    }
}

static void find_semidominator(dominator_search *search, uint32_t vertex)
{
    uint32_t *semidominator = search->semidominator;
    uint32_t lowest = semidominator[vertex];
    for (uint32_t i = search->first_source[vertex]; i < search->first_source[vertex + 1]; i++) {
        lowest =
            (uint32_t)smaller(lowest, semidominator[evaluate(search, search->sources[i], vertex)]);
    }
    semidominator[vertex] = lowest;
    search->label[vertex] = vertex;
    if (lowest == search->ancestor[vertex]) { // as for most objects
        search->tree->dominator[vertex] = lowest;
    } else {
        search->tree->dominator[vertex] = search->label[lowest];
        search->label[lowest] = vertex;
    }
}

static void settle_dominators(dominator_search *search)
{
    dominator_tree *tree = search->tree;
    for (uint32_t vertex = tree->count - 1; vertex > 0; vertex--) {
        progress_step("Finding dominators", tree->count - vertex, tree->count);
        settle_semidominated(search, vertex);
        find_semidominator(search, vertex);
    }
    settle_semidominated(search, 0);
    tree->dominator[0] = 0;
    for (uint32_t vertex = 1; vertex < tree->count; vertex++) {
        if (tree->dominator[vertex] != search->semidominator[vertex]) {
            tree->dominator[vertex] = tree->dominator[tree->dominator[vertex]];
        }
    }
}

static void add_up_sizes(heap *objects, dominator_tree *tree)
{
    tree->object_of = new_numbers(tree->count);
    tree->retained = allocate_zeroed(tree->count, sizeof *tree->retained);
    for (uint32_t object = 0; object < heap_object_count(objects); object++) {
        uint32_t vertex = tree->vertex_of[object];
        tree->object_of[vertex] = object;
        if (vertex != 0 && !heap_is_frozen(objects, object)) {
            tree->retained[vertex] = heap_object_size(heap_object_at(objects, object));
            tree->reachable_objects++;
        }
    }
    for (uint32_t vertex = tree->count - 1; vertex > 0; vertex--) {
        tree->retained[tree->dominator[vertex]] += tree->retained[vertex];
    }
}

void find_dominators(snapshot *shot, dominator_tree *tree)
{
    uint64_t most = (uint64_t)heap_object_count(&shot->objects) + 1;
    *tree = (dominator_tree){
        .count = 1, .vertex_of = new_numbers(most), .object_of = new_numbers(most)};
    dominator_search search = {.shot = shot,
                               .tree = tree,
                               .ancestor = new_numbers(most),
                               .semidominator = new_numbers(most),
                               .label = new_numbers(most),
                               .first_source = new_numbers(most + 1)};
    search_from_roots(&search);
    list_sources(&search);
    tree->dominator = tree->object_of; // which is made again afterwards
    settle_dominators(&search);
    free(search.ancestor);
    free(search.semidominator);
    free(search.label);
    free(search.first_source);
    free(search.sources);
    free(search.path.items);
    add_up_sizes(&shot->objects, tree);
}

void dominator_tree_free(dominator_tree *tree)
{
    free(tree->vertex_of);
    free(tree->object_of);
    free(tree->dominator);
    free(tree->retained);
}

// --- Totals

// Returns the vertices in an order in which each is followed by all that it dominates, and sets
// `spans` to how many those are.
static uint32_t *order_by_subtree(const dominator_tree *tree, uint32_t *spans)
{
    for (uint32_t vertex = tree->count - 1; vertex > 0; vertex--) {
        spans[tree->dominator[vertex]] += spans[vertex] + 1;
    }
    uint32_t *order = new_numbers(tree->count);
    uint32_t *last_taken = new_numbers(tree->count); // of the positions in a vertex's span
    for (uint32_t vertex = 1; vertex < tree->count; vertex++) {
        uint32_t position = last_taken[vertex] = last_taken[tree->dominator[vertex]] + 1;
        last_taken[tree->dominator[vertex]] = position + spans[vertex];
        order[position] = vertex;
    }
    free(last_taken);
    return order;
}

void total_by_type(snapshot *shot, const dominator_tree *tree, const uint32_t *row_of,
                   type_totals *rows)
{
    heap *objects = &shot->objects;
    uint32_t *spans = new_numbers(tree->count);
    uint32_t *order = order_by_subtree(tree, spans);
    // By row: the end of the span of the last object that was counted.
    uint32_t *counted_to = new_numbers(objects->types.all.count);
    for (uint32_t position = 1; position < tree->count; position++) {
        progress_step("Adding up types", position, tree->count);
        uint32_t vertex = order[position];
        if (heap_is_frozen(objects, tree->object_of[vertex])) {
            continue;
        }
        uint32_t row = row_of[heap_object_at(objects, tree->object_of[vertex]).type->number];
        rows[row].reachable_count++;
        if (position > counted_to[row]) {
            rows[row].retained_bytes += tree->retained[vertex];
            counted_to[row] = position + spans[vertex];
        }
    }
    free(counted_to);
    free(order);
    free(spans);
}
