// The locks that are held: C#'s `lock` on any object, and System.Threading.Lock.
#ifndef TOOL_LOCKS_H
#define TOOL_LOCKS_H

#include "heap/snapshot.h"

#define NO_LOCK UINT32_MAX

typedef struct held_lock {
    uint32_t object;
    uint32_t managed_id; // of its owner
    const thread *owner; // null if that has ended
} held_lock;

typedef struct lock_table {
    VECTOR(held_lock) locks;
    uint32_t *awaited; // by thread: the position of the lock that it waits for, or NO_LOCK
    // Of each cycle of threads that wait for each other, the position of one.
    VECTOR(uint32_t) deadlocks;
} lock_table;

void find_locks(snapshot *shot, lock_table *table);
void lock_table_free(lock_table *table);

static inline uint32_t thread_position(const snapshot *shot, const thread *listed)
{
    return (uint32_t)(listed - shot->threads.threads.items);
}

#endif
