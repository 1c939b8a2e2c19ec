// The count and size of each type.
#include "inspect/commands.h"

enum {
    COUNT_WIDTH = 12,
    BYTES_WIDTH = 16,
};

// Types with the same name, such as those of static fields, share a row.
typedef struct type_row {
    const char *name;
    uint32_t number; // of a type, until the rows are merged
    uint64_t count;
    uint64_t bytes;
    type_totals totals;
} type_row;

typedef VECTOR(type_row) type_rows;

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const type_row *)left)->name, ((const type_row *)right)->name);
}

static int compare_sizes(const void *left, const void *right)
{
    int order = compare_numbers(((const type_row *)right)->bytes, ((const type_row *)left)->bytes);
    return order ? order : compare_names(left, right);
}

static void list_rows(type_table *types, type_rows *rows, uint32_t *row_of)
{
    for (size_t i = 0; i < types->all.count; i++) {
        heap_type *type = types->all.items[i];
        if (type->count > 0) {
            VECTOR_PUSH(
                rows,
                (type_row){type_name(types, type), type->number, type->count, type->bytes, {0}});
        }
    }
    VECTOR_SORT(rows, compare_names);
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        type_row row = rows->items[i];
        if (count > 0 && compare_names(&rows->items[count - 1], &row) == 0) {
            rows->items[count - 1].count += row.count;
            rows->items[count - 1].bytes += row.bytes;
        } else {
            rows->items[count++] = row;
        }
        row_of[row.number] = (uint32_t)count - 1;
    }
    rows->count = count;
}

static void add_totals(snapshot *shot, const dominator_tree *tree, const uint32_t *row_of,
                       type_rows *rows)
{
    type_totals *totals = allocate_zeroed(rows->count, sizeof *totals);
    total_by_type(shot, tree, row_of, totals);
    for (size_t i = 0; i < rows->count; i++) {
        rows->items[i].totals = totals[i];
    }
    free(totals);
}

static void json_row(const type_row *row, bool has_totals)
{
    json_begin_record("type");
    json_string("name", row->name);
    json_number("count", (int64_t)row->count);
    json_number("bytes", (int64_t)row->bytes);
    if (has_totals) {
        json_number("reachable_count", (int64_t)row->totals.reachable_count);
        json_number("retained_bytes", (int64_t)row->totals.retained_bytes);
    }
    json_end_record();
}

static void put_row(const type_row *row, bool has_totals)
{
    put_count(row->count, COUNT_WIDTH);
    put_count(row->bytes, BYTES_WIDTH);
    if (has_totals) {
        put_count(row->totals.reachable_count, COUNT_WIDTH);
        put_count(row->totals.retained_bytes, BYTES_WIDTH);
    }
    put("  ");
    put_escaped(row->name);
    put_char('\n');
}

const char *show_type_table(inspector *view, const dominator_tree *tree)
{
    type_rows rows = {0};
    uint32_t *row_of = allocate_zeroed(view->objects->types.all.count, sizeof *row_of);
    list_rows(&view->objects->types, &rows, row_of);
    if (tree) {
        add_totals(view->shot, tree, row_of, &rows);
    }
    VECTOR_SORT(&rows, compare_sizes);
    if (!view->chosen->json) {
        put_format("%*s%*s", COUNT_WIDTH, "count", BYTES_WIDTH, "bytes");
        put(tree ? keep_format("%*s%*s", COUNT_WIDTH, "reachable", BYTES_WIDTH, "retained bytes")
                 : "");
        put("  type\n");
    }
    for (size_t i = 0; i < rows_shown(view, rows.count); i++) {
        (view->chosen->json ? json_row : put_row)(&rows.items[i], tree != NULL);
    }
    if (view->chosen->command == COMMAND_TYPES) {
        put_left_out(view, rows.count);
    }
    const char *largest = rows.count > 0 ? rows.items[0].name : NULL;
    free(row_of);
    free(rows.items);
    return largest;
}

void show_types(inspector *view)
{
    if (view->chosen->counts_only) {
        show_type_table(view, NULL);
        return;
    }
    dominator_tree tree;
    find_dominators(view->shot, &tree);
    show_type_table(view, &tree);
    dominator_tree_free(&tree);
}
