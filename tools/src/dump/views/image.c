#include "dump/views/views.h"

#include "support/json.h"
#include "support/target.h"

static const char *format_name(const program *app)
{
    return app->is_blob ? "blob" : binary_format_name(&app->file);
}

static void json_image(const program *app)
{
    gcinfo_target target = app->image.target;
    json_begin_record("image");
    json_string("file", app->file.path);
    json_word("format", format_name(app));
    json_bool("object", app->file.is_object);
    json_word("cpu", cpu_name(target.cpu));
    json_word("abi", abi_name(target.abi));
    json_number("dotnet", release_of(target));
    json_number("gcinfo_version", target.version);
    json_string("readytorun", app->module.major
                                  ? keep_format("%u.%u", app->module.major, app->module.minor)
                                  : NULL);
    json_string("debug_file", app->debug_file);
    json_address("base", app->file.base);
    json_address("code_start", app->image.code.address);
    json_address("code_end", app->image.code.address + app->image.code.size);
    json_end_record();
}

static void put_image(const program *app)
{
    gcinfo_target target = app->image.target;
    if (!app->is_blob) {
        put_escaped(app->file.path);
        put(": ");
    }
    put_format("%s %s%s, .NET %d (GCInfo %u), managed code ", format_name(app),
               app->file.is_object ? "object, " : "", cpu_name(target.cpu), release_of(target),
               target.version);
    put_hex(app->image.code.address);
    put("..");
    put_hex(app->image.code.address + app->image.code.size);
    put_char('\n');
}

void show_image(const program *app, const options *chosen)
{
    if (chosen->json) {
        json_image(app);
    } else if (chosen->paste.address_count == 0) {
        put_image(app);
    }
}
