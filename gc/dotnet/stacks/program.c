#include "program.h"

#include <rigel/stackwalk_stock_link.h>

stackwalk_program rgc_dotnet_program;

static uint64_t frame_cache[STACKWALK_CACHE_SIZE / sizeof(uint64_t)];

static const char *message_of(gcinfo_error error)
{
    return error.status ? stackwalk_status_message(error.status) : NULL;
}

const char *rgc_dotnet_open_program(void)
{
    stackwalk_program *program = &rgc_dotnet_program;
    program->image.methods = &program->methods;
    return message_of(stackwalk_open_linked_image(&program->methods, &program->image.text));
}

const char *rgc_dotnet_start_walker(stackwalk_config config)
{
    stackwalk_program *program = &rgc_dotnet_program;
    config.images = &program->image;
    config.image_count = 1;
    return message_of(stackwalk_init(&program->walker, &config, frame_cache, sizeof frame_cache));
}

const void *rgc_dotnet_module(void)
{
    return stackwalk_linked_modules[0];
}
