#include "start.h"

#include "heap.h"
#include "history.h"
#include "modes.h"
#include "regions.h"

enum {
    FIRST_DOTNET_RELEASE = 8,
    RESERVE_SHARE_OF_LIMIT = 64,
    // With 512 KiB, Microsoft's class library cannot always print an unhandled exception.
    RESERVE_FOR_ONE_THROW = 768 << 10,
    RESERVE_SHARE_OF_TINY_LIMIT = 8,
};

static void (*hosts_on_event)(void *host, const rgc_event *event);

static void follow_collections(void *host, const rgc_event *event)
{
    const rgc_collection *collection = event->collection;
    if (event->kind == RGC_EVENT_START) {
        rgc_dotnet_open_record(collection);
        rgc_dotnet_break_region(collection);
        rgc_dotnet_spend_compaction_mode(collection);
    } else if (event->kind == RGC_EVENT_END) {
        // A host that knows the whole machine's load has closed the record by now.
        rgc_dotnet_close_record(collection->committed_bytes);
    }
    if (hosts_on_event != NULL) {
        hosts_on_event(host, event);
    }
}

uint32_t rgc_dotnet_release_of(const gcinfo_image *methods)
{
    return FIRST_DOTNET_RELEASE + (uint32_t)(methods->target.version - GCINFO_NET8);
}

static size_t reserve_within(size_t limit, size_t largest_reserve)
{
    if (limit == 0) {
        return largest_reserve;
    }
    size_t reserve = limit / RESERVE_SHARE_OF_LIMIT;
    reserve = reserve > RESERVE_FOR_ONE_THROW ? reserve : RESERVE_FOR_ONE_THROW;
    reserve = reserve < largest_reserve ? reserve : largest_reserve;
    size_t most = limit / RESERVE_SHARE_OF_TINY_LIMIT;
    return reserve < most ? reserve : most;
}

void rgc_dotnet_configure(rgc_config *config, const gcinfo_image *methods, size_t largest_reserve)
{
    if (config->reserve == 0) {
        config->reserve = reserve_within(config->limit, largest_reserve);
    }
#if RGC_GENERATIONS
    config->cards = rgc_abi_cards;
#else
    config->cards = NULL;
#endif
    config->dotnet_version = rgc_dotnet_release_of(methods);
    hosts_on_event = config->on_event;
    config->on_event = follow_collections;
}

void rgc_dotnet_start(rgc_heap *heap)
{
    rgc_dotnet_set_heap(heap);
    rgc_dotnet_start_history();
}
