// A class's static constructor stores to its cell, and most other methods that use the cell are its
// own too, though any method may inline them. So the guess is the class of the one constructor that
// uses the cell, or else that of most of the methods that do. Only x64's instructions have an
// address whole, so on arm64 there is no guess.
#include "heap/static_owners.h"

#include "program/method.h"

#define CONSTRUCTOR "..cctor"

typedef struct class_name {
    const char *text;
    size_t length;
} class_name;

// Boyer and Moore's majority vote, for constructors and for all methods.
typedef struct owner_votes {
    class_name leaders[2];
    uint32_t leads[2];
} owner_votes;

static void cast_vote(owner_votes *votes, size_t ballot, class_name name)
{
    class_name *leader = &votes->leaders[ballot];
    *leader = votes->leads[ballot] == 0 ? name : *leader;
    bool agrees =
        leader->length == name.length && memcmp(leader->text, name.text, name.length) == 0;
    votes->leads[ballot] += agrees ? 1 : -1U;
}

static void count_use(owner_table *table, const method *user, uint32_t position)
{
    const name_entry *entry = names_lookup_metadata(&table->shot->target.app->names, user->address);
    if (!entry || !strchr(entry->text, '.')) {
        return;
    }
    const char *constructor = strstr(entry->text, CONSTRUCTOR);
    const char *end = constructor ? constructor : strrchr(entry->text, '.');
    class_name name = {entry->text, (size_t)(end - entry->text) -
                                        (!constructor && end > entry->text && end[-1] == '.')};
    if (constructor) {
        cast_vote(&table->votes.items[position - 1], 0, name);
    }
    cast_vote(&table->votes.items[position - 1], 1, name);
}

static void read_uses(void *context, method *user, fault found)
{
    owner_table *table = context;
    uint32_t last = 0;
    for (code_walk walk = {.subject = user};
         !found.message && walk.offset < user->header.code_length;) {
        stackwalk_instruction current = next_instruction(&walk);
        uint32_t position =
            current.has_target ? address_map_get(&table->by_cell, current.target) : 0;
        if (position && position != last) {
            count_use(table, user, last = position);
        }
    }
}

static void hold_votes(owner_table *table)
{
    const snapshot *shot = table->shot;
    table->has_votes = true;
    for (size_t i = 0; i < shot->roots.count && shot->roots.items[i].kind == ROOT_STATIC; i++) {
        VECTOR_PUSH(&table->votes, (owner_votes){0});
        address_map_set(&table->by_cell, shot->roots.items[i].cell, (uint32_t)table->votes.count);
    }
    for_each_method(shot->target.app, &(string_list){0}, read_uses, table);
}

const char *static_owner(owner_table *table, uint64_t cell, bool *is_guess)
{
    const char *name = class_of_static_cell(&table->shot->target.app->names, cell);
    *is_guess = false;
    if (name) {
        return name;
    }
    if (!table->has_votes) {
        hold_votes(table);
    }
    const owner_votes *votes = &table->votes.items[address_map_get(&table->by_cell, cell) - 1];
    size_t ballot = votes->leads[0] > 0 ? 0 : 1;
    *is_guess = votes->leads[ballot] > 0;
    return *is_guess ? keep_string(votes->leaders[ballot].text, votes->leaders[ballot].length)
                     : NULL;
}

void owner_table_free(owner_table *table)
{
    address_map_free(&table->by_cell);
    free(table->votes.items);
}
