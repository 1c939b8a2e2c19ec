#include "zones.h"

// The link that leads to the zone, or the one at the end of its chain if there is no such zone.
static rgc_zone **link_to(rgc_space *space, uintptr_t number)
{
    rgc_zone **link = &space->directory[number % RGC_DIRECTORY_SIZE];
    while (*link != NULL && (*link)->number != number) {
        link = &(*link)->chain;
    }
    return link;
}

bool rgc_add_zone(rgc_space *space, uintptr_t address)
{
    rgc_zone **link = link_to(space, address >> RGC_ZONE_SHIFT);
    if (*link != NULL) {
        return true;
    }
    rgc_zone *zone = rgc_acquire(space->pages, sizeof *zone);
    if (zone == NULL) {
        return false;
    }
    zone->number = address >> RGC_ZONE_SHIFT;
    for (size_t index = 0; index < RGC_ZONE_BLOCKS; index++) {
        zone->blocks[index].bits = &zone->bitmaps[index];
    }
    // rgc_is_old reads the directory without the lock.
    RGC_PUBLISH(link, zone);
    if (space->newest != NULL) {
        space->newest->next = zone;
    } else {
        space->zones = zone;
    }
    space->newest = zone;
    return true;
}

void rgc_drop_unowned_zones(rgc_space *space)
{
    space->newest = NULL;
    for (rgc_zone **link = &space->zones; *link != NULL;) {
        rgc_zone *zone = *link;
        if (zone->owned != 0) {
            space->newest = zone;
            link = &zone->next;
            continue;
        }
        *link_to(space, zone->number) = zone->chain;
        *link = zone->next;
        rgc_release(space->pages, zone, sizeof *zone);
    }
}
