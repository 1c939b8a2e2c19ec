#include "views/views.h"

#include "support/json.h"
#include "target.h"

static void json_image(const program *app)
{
    gcinfo_target target = app->image.target;
    json_begin_record("image");
    json_string("file", app->file.path);
    json_word("format", binary_format_name(&app->file));
    json_word("cpu", cpu_name(target.cpu));
    json_word("abi", abi_name(target.abi));
    json_number("dotnet", release_of(target));
    json_number("gcinfo_version", target.version);
    json_string("readytorun", app->module.major
                                  ? keep_format("%u.%u", app->module.major, app->module.minor)
                                  : NULL);
    json_address("base", app->file.base);
    json_address("code_start", app->image.code.address);
    json_address("code_end", app->image.code.address + app->image.code.size);
    json_end_record();
}

static void put_image(const program *app)
{
    gcinfo_target target = app->image.target;
    put_escaped(app->file.path);
    put_format(": %s %s, .NET %d (GCInfo %u), managed code ", binary_format_name(&app->file),
               cpu_name(target.cpu), release_of(target), target.version);
    put_hex(app->image.code.address);
    put("..");
    put_hex(app->image.code.address + app->image.code.size);
    put_char('\n');
}

void show_image(const program *app, const options *chosen)
{
    if (chosen->json) {
        json_image(app);
    } else if (chosen->address_count == 0) {
        put_image(app);
    }
}
