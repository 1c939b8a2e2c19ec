// What gcinfo-dump reads beside a program: pasted addresses and backtraces, a blob in hexadecimal,
// a PDB, and name metadata. See names.h for the input.
#include "names.h"
#include "tool.h"

#include "loader/pdb.h"
#include "names/metadata.h"

#include <fixture.h>

enum {
    MOST_NAMES = 64
};

typedef struct name_lister {
    metadata tables;
    uint32_t count;
} name_lister;

static void read_pdb(const tool_input *input)
{
    section sections[2] = {0};
    binary program = {.sections = {sections, LENGTH_OF(sections), LENGTH_OF(sections)}};
    symbol_list symbols = {0};
    if (is_pdb(input->debug)) {
        pdb_guid(input->debug);
        pdb_list_symbols(input->debug, &program, ALL_ADDRESSES, &symbols);
    }
    for (size_t i = 0; i < symbols.count; i++) {
        REQUIRE(strlen(symbols.items[i].name) < input->debug.size);
    }
}

static void format_name(void *context, metadata_token type, uint32_t method_offset)
{
    name_lister *lister = context;
    if (lister->count++ < MOST_NAMES) {
        uint32_t member = metadata_method_name(&lister->tables, method_offset);
        metadata_format_name(&lister->tables, type, member);
        metadata_signature signature = metadata_method_signature(&lister->tables, method_offset);
        signature.type_parameters = member;
        metadata_append_parameters(&lister->tables, type, signature, &(text_builder){0});
    }
}

static void read_metadata(const tool_input *input)
{
    fuzz_input rest = {input->debug.data, input->debug.size};
    gcinfo_target target = next_target(&rest);
    name_lister lister = {0};
    if (metadata_open(&lister.tables, next_bytes(&rest, rest.size), target)) {
        // The runtime's maps may name a record of any kind, and the input's last word does so here.
        format_name(&lister, bytes_u32(input->debug, input->debug.size - sizeof(uint32_t)), 0);
        metadata_list_methods(&lister.tables, format_name, &lister);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static gcinfo_bytes program;
    if (!program.data) {
        program = fixture_map_file(FIXTURE_PATH("net10-linux-x64.so"));
    }
    fuzz_input input = {data, size};
    uint8_t kind = next_byte(&input);
    gcinfo_bytes rest = next_bytes(&input, size);
    tool_input files = {program, rest, rest};
    if (kind == NAMES_PASTE) {
        run_tool(size % 2 ? PROGRAM_PATH " --no-debug-file -"
                          : PROGRAM_PATH " --no-debug-file --json --interrupted -",
                 &files);
    } else if (kind == NAMES_HEX) {
        run_tool(size % 2 ? "--target net10-linux-x64 --blob -"
                          : "--target net8-win-arm64 --json --blob -",
                 &files);
    } else if (kind == NAMES_PDB) {
        run_in_tool(read_pdb, &files);
    } else if (kind == NAMES_METADATA) {
        run_in_tool(read_metadata, &files);
    }
    return 0;
}
