// Sets up a walker, and searches what it was told of the host's code.
#include "../cache/cache.h"
#include "../frames/code_map.h"

const char *stackwalk_status_message(uint32_t status)
{
    static const char messages[] = STACKWALK_STATUS_LIST(STATUS_MESSAGE);
    if (status <= STACKWALK_BEFORE_FIRST_STATUS || status >= STACKWALK_AFTER_LAST_STATUS) {
        return gcinfo_status_message(status);
    }
    return nth_string(messages, status - STACKWALK_BEFORE_FIRST_STATUS - 1);
}

static bool is_sound_stub(const stackwalk_config *config, const stackwalk_stub *stub)
{
    bool needs_layout =
        stub->kind == STACKWALK_STUB_FRAME_AT_CALL || stub->kind == STACKWALK_STUB_INTERRUPT;
    // Any other description of managed code would hide its roots.
    bool is_misplaced =
        stub->kind != STACKWALK_STUB_UNSAFE &&
        (find_managed_image(config, stub->start) || find_managed_image(config, stub->end - 1));
    return stub->kind <= STACKWALK_STUB_UNSAFE && stub->start < stub->end && !is_misplaced &&
           (!needs_layout || (stub->layout && stub->layout->pc));
}

static gcinfo_error check_config(const stackwalk_config *config)
{
    if (config->image_count == 0) {
        return error_at(STACKWALK_BAD_CONFIG, 0);
    }
    gcinfo_target first = config->images[0].methods->target;
    for (uint32_t index = 0; index < config->image_count; index++) {
        const gcinfo_image *methods = config->images[index].methods;
        if (!target_is_known(methods->target) || methods->target.cpu != first.cpu ||
            methods->target.abi != first.abi) {
            return error_at(STACKWALK_BAD_CONFIG, methods->code.address);
        }
    }
    for (uint32_t index = 0; index < config->stub_count; index++) {
        if (!is_sound_stub(config, &config->stubs[index])) {
            return error_at(STACKWALK_BAD_CONFIG, config->stubs[index].start);
        }
    }
    return no_error();
}

// A walker that was refused knows no code, so its walks are conservative and say why.
gcinfo_error stackwalk_init(stackwalk_walker *walker, const stackwalk_config *config, void *cache,
                            size_t cache_size)
{
    *walker = (stackwalk_walker){0};
    if (config->image_count > 0) {
        walker->target = config->images[0].methods->target;
    }
    gcinfo_error error = check_config(config);
    if (!error.status) {
        walker->config = *config;
        stackwalk_cache_init(walker, cache, cache_size);
    }
    return error;
}
