// The six workloads. The header of a collector, which provides what objects.h lists, comes first.
#ifndef RIGEL_BENCH_WORKLOADS_H
#define RIGEL_BENCH_WORKLOADS_H

#include "objects.h"

// NOLINTBEGIN(misc-no-recursion): trees are built and counted recursively

// The same numbers on every collector.
static uint64_t random_state = 1;

ALWAYS_INLINE uint32_t random_below(uint32_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((random_state >> 32) * limit >> 32);
}

// A pointer to the start of a long-lived object must stay in sight for the tuned Boehm collector.
static void *volatile long_lived[2];

static void *keep(size_t index, void *object)
{
    return long_lived[index] = hold(enter_frame(1), 0, object);
}

// --- Trees

ALWAYS_INLINE tree *join_trees(kind of, tree *(*build)(int depth), int depth)
{
    if (depth == 0) {
        return new_object(of, 0);
    }
    void **frame = enter_frame(2);
    tree *left = hold(frame, 0, build(depth - 1));
    tree *right = hold(frame, 1, build(depth - 1));
    tree *parent = new_object(of, 0);
    initialize(&parent->left, left);
    initialize(&parent->right, right);
    leave_frame(frame, 2);
    return parent;
}

static tree *bottom_up(int depth)
{
    return join_trees(TREE, bottom_up, depth);
}

static tree *wide_bottom_up(int depth)
{
    return join_trees(WIDE_TREE, wide_bottom_up, depth);
}

static tree *bottom_up_among_strings(int depth)
{
    new_object(STRING, 1 + random_below(40));
    return join_trees(TREE, bottom_up_among_strings, depth);
}

static void fill_top_down(tree *parent, int depth)
{
    if (depth > 0) {
        store(&parent->left, new_object(WIDE_TREE, 0));
        store(&parent->right, new_object(WIDE_TREE, 0));
        fill_top_down(parent->left, depth - 1);
        fill_top_down(parent->right, depth - 1);
    }
}

static uint64_t count_nodes(const tree *root)
{
    return root->left == NULL ? 1 : 1 + count_nodes(root->left) + count_nodes(root->right);
}

// NOLINTEND(misc-no-recursion)

static uint64_t many_trees(tree *(*build)(int depth), int deepest, int depth_step)
{
    const int shallowest = 4;
    const tree *kept = keep(0, build(deepest));
    uint64_t sum = 0;
    for (int depth = shallowest; depth <= deepest; depth += depth_step) {
        for (int count = 1 << (deepest - depth + shallowest); count > 0; count--) {
            sum += count_nodes(build(depth));
        }
    }
    return sum + count_nodes(kept);
}

static uint64_t trees(void)
{
    const int depth = 18;
    uint64_t stretched = count_nodes(bottom_up(depth + 1));
    return stretched + many_trees(bottom_up, depth, 2);
}

static uint64_t frag(void)
{
    return many_trees(bottom_up_among_strings, 17, 2);
}

static uint64_t gcbench(void)
{
    const int stretch_depth = 18;
    const int deepest = 16;
    const uint32_t array_length = 500000;
    uint64_t sum = count_nodes(wide_bottom_up(stretch_depth));
    tree *kept = keep(0, new_object(WIDE_TREE, 0));
    fill_top_down(kept, deepest);
    doubles *array = keep(1, new_object(DOUBLES, array_length));
    for (uint32_t index = 0; index < array_length / 2; index++) {
        array->values[index] = index;
    }
    for (int depth = 4; depth <= deepest; depth += 2) {
        int count = 2 * ((2 << stretch_depth) - 1) / ((2 << depth) - 1);
        for (int done = 0; done < count; done++) {
            void **frame = enter_frame(1);
            tree *root = hold(frame, 0, new_object(WIDE_TREE, 0));
            fill_top_down(root, depth);
            sum += root->left != NULL;
            leave_frame(frame, 1);
        }
        for (int done = 0; done < count; done++) {
            sum += wide_bottom_up(depth)->left != NULL;
        }
    }
    return sum + count_nodes(kept) + (uint64_t)array->values[1000];
}

// --- Entries with strings

ALWAYS_INLINE entry *new_entry(uint64_t key)
{
    uint32_t length = 8 + random_below(16);
    void **frame = enter_frame(1);
    string *name = hold(frame, 0, new_object(STRING, length));
    name->characters[0] = (uint16_t)key;
    name->characters[length - 1] = (uint16_t)length;
    entry *item = new_object(ENTRY, 0);
    initialize(&item->name, name);
    item->key = key;
    leave_frame(frame, 1);
    return item;
}

static uint64_t sum_entries(const entries *table)
{
    uint64_t sum = 0;
    for (uint32_t index = 0; index < table->length; index++) {
        const entry *item = table->items[index];
        const string *name = item->name;
        sum = sum * 31 + item->key + name->characters[0] + name->characters[name->length - 1];
    }
    return sum;
}

// Fills a table, then makes `more` entries, of which every eighth replaces one.
ALWAYS_INLINE uint64_t replace_entries(uint32_t kept, uint64_t more, bool at_random)
{
    entries *table = keep(0, new_object(ENTRIES, kept));
    for (uint32_t index = 0; index < kept; index++) {
        store(&table->items[index], new_entry(index));
    }
    uint64_t sum = 0;
    for (uint64_t key = 0; key < more; key++) {
        entry *item = new_entry(key);
        sum += item->name->length;
        if (key % 8 == 0) {
            store(&table->items[at_random ? random_below(kept) : key / 8 % kept], item);
        }
    }
    return sum + sum_entries(table);
}

static uint64_t churn(void)
{
    const uint64_t frames = 30000;
    return replace_entries(2048, frames * 512, false);
}

static uint64_t cache(void)
{
    return replace_entries(1000000, 20000000, true);
}

static uint64_t retain(void)
{
    return replace_entries(3000000, 0, false);
}

static const struct {
    const char *name;
    uint64_t (*run)(void); // returns a checksum
} workloads[] = {{"trees", trees}, {"gcbench", gcbench}, {"churn", churn},
                 {"cache", cache}, {"retain", retain},   {"frag", frag}};

#endif
