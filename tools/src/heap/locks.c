// An object that one thread has locked has the owner's managed id in its header. Once another
// thread wants it, the header has a position in the sync table instead, whose entry has a Lock
// object. A thread waits for that Lock in one of its methods, with the Lock in a live slot.
//
// These are classes of CoreLib, found by name. Their offsets are the same in .NET 8 to 11.
#include "heap/locks.h"

#include "support/progress.h"
#include "support/text.h"

#define LOCK_TYPE "System.Threading.Lock"
#define SYNC_TABLE_TYPE "System.Threading.SyncTable.Entry[]"
#define THREAD_ID_TYPE "System.Threading.ManagedThreadId"

enum {
    HEADER_HAS_INDEX_OR_HASH = 1 << 27,
    HEADER_HAS_HASH = 1 << 26,
    HEADER_INDEX_MASK = HEADER_HAS_HASH - 1,
    HEADER_OWNER_MASK = 0xffff,

    LOCK_OWNER = 16,
    THREAD_ID_VALUE = 8,
};

typedef struct lock_finder {
    snapshot *shot;
    lock_table *table;
    const heap_type *lock_type;
    const heap_type *sync_table_type;
    address_map threads; // their positions from 1, by managed id
    address_map locks;   // their positions from 1, by the number of the Lock object
} lock_finder;

static const heap_type *type_named(type_table *types, const char *name)
{
    for (size_t i = 0; i < types->all.count; i++) {
        if (strcmp(type_name(types, types->all.items[i]), name) == 0) {
            return types->all.items[i];
        }
    }
    return NULL;
}

// A thread's managed id is in an object among its statics.
static void find_managed_ids(lock_finder *finder)
{
    snapshot *shot = finder->shot;
    const heap_type *id_type = type_named(&shot->objects.types, THREAD_ID_TYPE);
    for (size_t i = 0; i < shot->roots.count; i++) {
        const heap_root *root = &shot->roots.items[i];
        edge_list edges = root->kind == ROOT_THREAD_STATIC && root->object != NO_OBJECT
                              ? edges_of(shot, root->object)
                              : (edge_list){0};
        for (uint64_t position = 0; position < edges.count; position++) {
            uint32_t number = edge_target(shot, &edges, position);
            if (number != NO_OBJECT && heap_object_at(&shot->objects, number).type == id_type) {
                uint64_t id = object_field(heap_object_at(&shot->objects, number), THREAD_ID_VALUE,
                                           sizeof(uint32_t));
                address_map_set(&finder->threads, id, thread_position(shot, root->owner) + 1);
            }
        }
    }
}

static void add_lock(lock_finder *finder, uint32_t object, uint32_t managed_id)
{
    uint32_t position = address_map_get(&finder->threads, managed_id);
    const thread *owner = position ? &finder->shot->threads.threads.items[position - 1] : NULL;
    VECTOR_PUSH(&finder->table->locks, (held_lock){object, managed_id, owner});
}

// The header lies before the object, and so may be outside the memory that the core has.
static uint32_t header_of(const heap *objects, heap_object object)
{
    gcinfo_bytes area = objects->recent_area.bytes;
    return bytes_u32(area, object.address - area.address - sizeof(uint32_t));
}

// Lists the locks in headers and in Lock objects. Returns the sync table, of which the heap may
// also have older and shorter ones, or NO_OBJECT.
static uint32_t find_held_locks(lock_finder *finder, object_list *with_entries)
{
    heap *objects = &finder->shot->objects;
    uint32_t sync_table = NO_OBJECT;
    uint32_t longest = 0;
    for (uint32_t number = 0; number < heap_object_count(objects); number++) {
        progress_step("Finding locks", number, heap_object_count(objects));
        heap_object object = heap_object_at(objects, number);
        uint32_t header = header_of(objects, object);
        if (!(header & HEADER_HAS_INDEX_OR_HASH) && (header & HEADER_OWNER_MASK)) {
            add_lock(finder, number, header & HEADER_OWNER_MASK);
        } else if ((header & HEADER_HAS_INDEX_OR_HASH) && !(header & HEADER_HAS_HASH)) {
            VECTOR_PUSH(with_entries, number);
        }
        if (object.type == finder->lock_type &&
            object_field(object, LOCK_OWNER, sizeof(uint32_t))) {
            add_lock(finder, number, (uint32_t)object_field(object, LOCK_OWNER, sizeof(uint32_t)));
            address_map_set(&finder->locks, number, (uint32_t)finder->table->locks.count);
        } else if (object.type == finder->sync_table_type && object.length > longest) {
            sync_table = number;
            longest = object.length;
        }
    }
    return sync_table;
}

// A Lock in the sync table stands for the object that the program has locked.
static void name_locked_objects(lock_finder *finder, uint32_t sync_table,
                                const object_list *with_entries)
{
    heap *objects = &finder->shot->objects;
    for (size_t i = 0; sync_table != NO_OBJECT && i < with_entries->count; i++) {
        uint64_t index =
            header_of(objects, heap_object_at(objects, with_entries->items[i])) & HEADER_INDEX_MASK;
        heap_object entries = heap_object_at(objects, sync_table);
        uint64_t lock = object_field(
            entries, first_element_offset(entries.type) + index * entries.type->component_size,
            WORD_SIZE);
        uint32_t position = address_map_get(&finder->locks, heap_find(objects, lock));
        if (position) {
            finder->table->locks.items[position - 1].object = with_entries->items[i];
        }
    }
}

static uint32_t lock_awaited_by(lock_finder *finder, const thread *waiter)
{
    snapshot *shot = finder->shot;
    for (size_t i = 0; i < waiter->frames.count; i++) {
        const thread_frame *frame = &waiter->frames.items[i];
        const char *name = frame_name(&shot->target, frame);
        bool is_acquiring = name && has_prefix(name, LOCK_TYPE ".") &&
                            (strstr(name, "Enter") || strstr(name, "Acquire"));
        for (size_t k = 0; is_acquiring && k < frame->root_count; k++) {
            uint32_t object =
                object_of_stack_root(&shot->objects, &waiter->roots.items[frame->first_root + k]);
            uint32_t position = address_map_get(&finder->locks, object);
            if (position && finder->table->locks.items[position - 1].owner != waiter) {
                return position - 1;
            }
        }
    }
    return NO_LOCK;
}

// Each thread waits for at most one other, so following them from each start finds every cycle.
static void find_deadlocks(const snapshot *shot, lock_table *table)
{
    uint32_t count = (uint32_t)shot->threads.threads.count;
    uint32_t *reached_from = allocate_zeroed(count, sizeof *reached_from);
    for (uint32_t start = 0; start < count; start++) {
        for (uint32_t next = start; !reached_from[next] && table->awaited[next] != NO_LOCK;) {
            reached_from[next] = start + 1;
            const thread *owner = table->locks.items[table->awaited[next]].owner;
            if (!owner) {
                break;
            }
            next = thread_position(shot, owner);
            if (reached_from[next] == start + 1) {
                VECTOR_PUSH(&table->deadlocks, next);
            }
        }
    }
    free(reached_from);
}

void find_locks(snapshot *shot, lock_table *table)
{
    size_t thread_count = shot->threads.threads.count;
    *table = (lock_table){.awaited = allocate_zeroed(thread_count, sizeof *table->awaited)};
    lock_finder finder = {.shot = shot,
                          .table = table,
                          .lock_type = type_named(&shot->objects.types, LOCK_TYPE),
                          .sync_table_type = type_named(&shot->objects.types, SYNC_TABLE_TYPE)};
    find_managed_ids(&finder);
    object_list with_entries = {0};
    name_locked_objects(&finder, find_held_locks(&finder, &with_entries), &with_entries);
    for (size_t i = 0; i < thread_count; i++) {
        table->awaited[i] = lock_awaited_by(&finder, &shot->threads.threads.items[i]);
    }
    find_deadlocks(shot, table);
    free(with_entries.items);
    address_map_free(&finder.threads);
    address_map_free(&finder.locks);
}

void lock_table_free(lock_table *table)
{
    free(table->locks.items);
    free(table->awaited);
    free(table->deadlocks.items);
}
