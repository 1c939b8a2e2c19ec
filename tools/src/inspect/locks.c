// Locks, their owners and waiters, and deadlocks.
#include "inspect/commands.h"

#include "support/text.h"

#include <inttypes.h>

// The innermost method that is not the class library's, or null.
static const char *own_method(const inspector *view, const thread *waiter)
{
    for (size_t i = 0; i < waiter->frames.count; i++) {
        const char *name = frame_full_name(&view->shot->target, &waiter->frames.items[i]);
        if (name && !has_prefix(name, "System.") && !has_prefix(name, "Interop.")) {
            return name;
        }
    }
    return NULL;
}

static void put_waiter(const inspector *view, const thread *waiter)
{
    put("  ");
    put_thread(waiter);
    put(" waits");
    if (own_method(view, waiter)) {
        put(" in ");
        put_colored(COLOR_NAME, own_method(view, waiter));
    }
}

static const held_lock *awaited_by(const inspector *view, const lock_table *table,
                                   const thread *waiter)
{
    return &table->locks.items[table->awaited[thread_position(view->shot, waiter)]];
}

static void json_deadlock(inspector *view, const lock_table *table, const thread *first)
{
    const thread *waiter = first;
    json_begin_record("deadlock");
    json_open("threads", '[');
    do {
        json_number(NULL, (int64_t)waiter->id);
    } while ((waiter = awaited_by(view, table, waiter)->owner) != first);
    json_close(']');
    json_open("waits", '[');
    do {
        json_open(NULL, '{');
        json_object_fields(view, awaited_by(view, table, waiter)->object);
        json_string("method", own_method(view, waiter));
        json_close('}');
    } while ((waiter = awaited_by(view, table, waiter)->owner) != first);
    json_close(']');
    json_end_record();
}

static void put_deadlock(inspector *view, const lock_table *table, const thread *first)
{
    const thread *waiter = first;
    put_colored(COLOR_ALERT, "Deadlock:");
    put_char('\n');
    do {
        const held_lock *lock = awaited_by(view, table, waiter);
        put_waiter(view, waiter);
        put("\n    for ");
        put_object(view, lock->object);
        put(", which ");
        put_thread(waiter = lock->owner);
        put(" holds\n");
    } while (waiter != first);
}

void show_deadlocks(inspector *view, const lock_table *table)
{
    for (size_t i = 0; i < table->deadlocks.count; i++) {
        const thread *first = &view->shot->threads.threads.items[table->deadlocks.items[i]];
        (view->chosen->json ? json_deadlock : put_deadlock)(view, table, first);
    }
}

static void show_waiters(inspector *view, const lock_table *table, size_t position)
{
    for (size_t i = 0; i < view->shot->threads.threads.count; i++) {
        const thread *waiter = &view->shot->threads.threads.items[i];
        if (table->awaited[i] == position && view->chosen->json) {
            json_number(NULL, (int64_t)waiter->id);
        } else if (table->awaited[i] == position) {
            put_waiter(view, waiter);
            put_char('\n');
        }
    }
}

static void json_lock(inspector *view, const lock_table *table, size_t position)
{
    const held_lock *lock = &table->locks.items[position];
    json_begin_record("lock");
    json_object_fields(view, lock->object);
    if (lock->owner) {
        json_number("owner", (int64_t)lock->owner->id);
    } else {
        json_null("owner");
    }
    json_number("managed_id", lock->managed_id);
    json_open("waiters", '[');
    show_waiters(view, table, position);
    json_close(']');
    json_end_record();
}

static void put_lock(inspector *view, const lock_table *table, size_t position)
{
    const held_lock *lock = &table->locks.items[position];
    put_object(view, lock->object);
    put(", held by ");
    if (lock->owner) {
        put_thread(lock->owner);
    } else {
        put_format("a thread that has ended, with the managed id %" PRIu32, lock->managed_id);
    }
    put_char('\n');
    show_waiters(view, table, position);
}

void show_locks(inspector *view)
{
    lock_table table;
    find_locks(view->shot, &table);
    for (size_t i = 0; i < rows_shown(view, table.locks.count); i++) {
        (view->chosen->json ? json_lock : put_lock)(view, &table, i);
    }
    put_left_out(view, table.locks.count);
    if (!view->chosen->json) {
        put(table.locks.count == 0 ? "No lock is held.\n" : "");
        put(table.deadlocks.count > 0 ? "\n" : "");
    }
    show_deadlocks(view, &table);
    lock_table_free(&table);
}
