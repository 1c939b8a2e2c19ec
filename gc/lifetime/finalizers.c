#include "finalizers.h"

#include "../objects/objects.h"

void rgc_suppress_finalizer(void *object)
{
    RGC_FETCH_OR(rgc_suppression_byte(object), RGC_SUPPRESSION_BIT);
}

bool rgc_take_suppression(void *object)
{
    uint8_t *byte = rgc_suppression_byte(object);
    // Few objects are suppressed, and a load is cheaper than an atomic change.
    if (!(RGC_LOAD(byte) & RGC_SUPPRESSION_BIT)) {
        return false;
    }
    return (RGC_FETCH_AND(byte, (uint8_t)~RGC_SUPPRESSION_BIT) & RGC_SUPPRESSION_BIT) != 0;
}

static rgc_handle *dequeue_from(rgc_finalizer_queues *queues, size_t queue)
{
    rgc_entry_page *page = RGC_ACQUIRE(&queues->first_pages[queue]);
    while (page != NULL) {
        rgc_queue_link *link = &page->queues[queue];
        rgc_handle *entry = rgc_take_from_bitmap(page, link->queued);
        if (entry != NULL) {
            return entry;
        }
        if (RGC_REPLACE(&queues->first_pages[queue], &page, link->next)) {
            link->is_linked = false;
            page = link->next;
        }
    }
    return NULL;
}

rgc_handle *rgc_dequeue_finalizer(rgc_finalizer_queues *queues)
{
    for (size_t queue = 0; queue < RGC_QUEUE_COUNT; queue++) {
        rgc_handle *entry = dequeue_from(queues, queue);
        if (entry != NULL) {
            RGC_ADD(&queues->length, -(size_t)1);
            return entry;
        }
    }
    return NULL;
}

void rgc_queue_finalizer(rgc_finalizer_queues *queues, rgc_handle *entry)
{
    RIGEL_ASSERT(!rgc_is_queued(entry));
    size_t queue = rgc_type_is_critical(((const rgc_object *)entry->target)->type) ? 1 : 0;
    rgc_entry_page *page = rgc_page_of(entry);
    rgc_queue_link *link = &page->queues[queue];
    uint32_t index = rgc_entry_index(entry);
    link->queued[index / RGC_WORD_BITS] |= rgc_bit(index);
    if (!link->is_linked) {
        link->is_linked = true;
        link->next = queues->first_pages[queue];
        queues->first_pages[queue] = page;
    }
    RGC_STORE(&queues->length, queues->length + 1);
}

bool rgc_is_queued(const rgc_handle *entry)
{
    const rgc_queue_link *links = rgc_page_of(entry)->queues;
    uint32_t index = rgc_entry_index(entry);
    size_t word = index / RGC_WORD_BITS;
    return ((links[0].queued[word] | links[1].queued[word]) & rgc_bit(index)) != 0;
}
