// A PDB is a small file system: streams made of blocks, and a directory that is a stream too.
#include "loader/pdb.h"

#include "loader/mapping.h"

static const char pdb_magic[] = "Microsoft C/C++ MSF 7.00\r\n\032DS\0\0";

enum {
    SMALLEST_BLOCK = 512,
    INFO_STREAM = 1,
    INFO_GUID_FIELD = 12,
    GUID_SIZE = 16,
    DEBUG_STREAM = 3,
    DEBUG_SYMBOLS_FIELD = 20,
    NO_STREAM = 0xffff,
    PUBLIC_SYMBOL = 0x110e,
    RELEASE_INTERVAL = 1 << 20, // a PDB is many times the size of its program
};

typedef struct superblock {
    char magic[sizeof pdb_magic];
    uint32_t block_size;
    uint32_t unused[2];
    uint32_t directory_size;
    uint32_t reserved;
    uint32_t directory_blocks;
} superblock;

typedef struct __attribute__((packed)) record_header {
    uint16_t size; // of what follows this field
    uint16_t kind;
} record_header;

typedef struct __attribute__((packed)) public_symbol {
    record_header header;
    uint32_t flags;
    uint32_t offset;
    uint16_t section; // from 1
} public_symbol;

typedef struct stream {
    gcinfo_bytes file;
    gcinfo_bytes blocks; // their numbers
    uint64_t block_size;
    uint64_t size;
} stream;

bool is_pdb(gcinfo_bytes contents)
{
    return contents.size >= sizeof pdb_magic &&
           memcmp(contents.data, pdb_magic, sizeof pdb_magic) == 0;
}

static void require(bool condition)
{
    if (!condition) {
        report_fatal("truncated or damaged PDB");
    }
}

static void read_stream(const stream *source, uint64_t offset, void *buffer, uint64_t size)
{
    require(source->size <= source->file.size && offset + size <= source->size);
    for (uint64_t done = 0, piece; done < size; done += piece) {
        uint64_t position = (offset + done) / source->block_size * sizeof(uint32_t);
        uint64_t skip = (offset + done) % source->block_size;
        uint64_t start = bytes_u32(source->blocks, position) * source->block_size + skip;
        piece = smaller(size - done, source->block_size - skip);
        require(position < source->blocks.size &&
                bytes_read(source->file, start, (uint8_t *)buffer + done, piece));
    }
}

static uint32_t stream_u32(const stream *source, uint64_t offset)
{
    uint32_t value = 0;
    read_stream(source, offset, &value, sizeof value);
    return value;
}

// The directory is a count, each stream's size, and each stream's blocks.
static stream open_stream(gcinfo_bytes contents, uint32_t number)
{
    superblock header;
    require(bytes_read(contents, 0, &header, sizeof header) && header.block_size >= SMALLEST_BLOCK);
    uint64_t block_size = header.block_size;
    stream directory = {contents, bytes_from(contents, header.directory_blocks * block_size),
                        block_size, header.directory_size};
    uint64_t count = stream_u32(&directory, 0);
    require(number < count);
    stream found = {.file = contents, .block_size = block_size};
    uint64_t list = (1 + count) * sizeof(uint32_t);
    for (uint64_t i = 0; i <= number; i++) {
        uint32_t size = stream_u32(&directory, (1 + i) * sizeof(uint32_t));
        list += found.blocks.size;
        found.size = size == UINT32_MAX ? 0 : size;
        found.blocks.size = (found.size + block_size - 1) / block_size * sizeof(uint32_t);
    }
    uint8_t *blocks = keep_zeroed(found.blocks.size);
    read_stream(&directory, list, blocks, found.blocks.size);
    found.blocks.data = blocks;
    return found;
}

gcinfo_bytes pdb_guid(gcinfo_bytes contents)
{
    stream info = open_stream(contents, INFO_STREAM);
    uint8_t *guid = keep_zeroed(GUID_SIZE);
    read_stream(&info, INFO_GUID_FIELD, guid, GUID_SIZE);
    return (gcinfo_bytes){guid, GUID_SIZE, 0};
}

static void read_public_symbol(const stream *symbols, uint64_t offset, const binary *program,
                               gcinfo_bytes wanted, symbol_list *list)
{
    public_symbol record = {0};
    read_stream(symbols, offset, &record, sizeof record);
    uint64_t size = sizeof record.header.size + record.header.size;
    if (record.section == 0 || record.section > program->sections.count || size <= sizeof record) {
        return;
    }
    uint64_t address = program->sections.items[record.section - 1].bytes.address + record.offset;
    if (bytes_contain(wanted, address)) {
        char *name = keep_zeroed(size - sizeof record + 1);
        read_stream(symbols, offset + sizeof record, name, size - sizeof record);
        VECTOR_PUSH(list, (symbol){address, name});
    }
}

void pdb_list_symbols(gcinfo_bytes contents, const binary *program, gcinfo_bytes wanted,
                      symbol_list *list)
{
    stream debug = open_stream(contents, DEBUG_STREAM);
    uint16_t number = (uint16_t)stream_u32(&debug, DEBUG_SYMBOLS_FIELD);
    if (number == NO_STREAM) {
        return;
    }
    stream symbols = open_stream(contents, number);
    record_header header = {0};
    uint64_t next_release = RELEASE_INTERVAL;
    for (uint64_t offset = 0; offset < symbols.size; offset += sizeof header.size + header.size) {
        if (offset >= next_release) {
            release_file(contents);
            next_release += RELEASE_INTERVAL;
        }
        read_stream(&symbols, offset, &header, sizeof header);
        if (header.kind == PUBLIC_SYMBOL) {
            read_public_symbol(&symbols, offset, program, wanted, list);
        }
    }
}
