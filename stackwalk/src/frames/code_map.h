// Finds what the host has said about a code address. Both searches return null if it said nothing.
#ifndef STACKWALK_FRAMES_CODE_MAP_H
#define STACKWALK_FRAMES_CODE_MAP_H

#include "../../../base/byte_reader.h"

#include <rigel/stackwalk.h>

static inline const stackwalk_stub *find_stub(const stackwalk_config *config, uint64_t address)
{
    for (uint32_t index = 0; index < config->stub_count; index++) {
        const stackwalk_stub *stub = &config->stubs[index];
        if (address >= stub->start && address < stub->end) {
            return stub;
        }
    }
    return NULL;
}

static inline const stackwalk_image *find_managed_image(const stackwalk_config *config,
                                                        uint64_t address)
{
    for (uint32_t index = 0; index < config->image_count; index++) {
        if (bytes_contain(&config->images[index].methods->code, address)) {
            return &config->images[index];
        }
    }
    return NULL;
}

#endif
