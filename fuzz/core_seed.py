"""A core of a few kilobytes, of a made-up .NET 10 process that has loaded a captured library.

A real one is too large to mutate. This has one of each record that the tools read.
"""

import struct
from pathlib import Path

SLIDE = 0x1000_0000
# In net10-linux-x64.so: its managed code, a return address in that, and its variables.
CODE, RETURN_ADDRESS = 0x2de0, 0x2e16
DATA, DATA_OFFSET, DATA_SIZE = 0x7f30, 0x4f30, 0x4e0
ARENA = 0x2000_0000
DESCRIPTION_SIZE = 176  # Rigel's, which starts the arena

DYNAMIC, HAS_REFERENCES, HAS_COMPONENTS = 0x80000, 0x1000000, 0x8000_0000
CLASS, VECTOR = 0x14 << 26, 0x18 << 26 | 0x20000 | HAS_COMPONENTS
NT_PRSTATUS, NT_AUXV, NT_FILE = 1, 6, 0x46494c45
PT_LOAD, PT_NOTE = 1, 4
AT_ENTRY = 9


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *(value % 2 ** 64 for value in values))


def record(size: int, fields: dict[int, int]) -> bytes:
    data = bytearray(size)
    for offset, value in fields.items():
        data[offset:offset + 8] = words(value)
    return bytes(data)


class Memory:
    def __init__(self) -> None:
        self.data = bytearray(DESCRIPTION_SIZE)

    @property
    def next(self) -> int:
        return ARENA + len(self.data)

    def add(self, data: bytes) -> int:
        self.data += data
        return self.next - len(data)

    def add_type(self, flags: int, size: int, related: int, *series: int) -> int:
        self.add(words(*series))
        flags |= DYNAMIC | (HAS_REFERENCES if series else 0)
        return self.add(struct.pack("<IIQQ", flags, size, related, 0))


def add_objects(memory: Memory) -> int:
    """Returns the address of the first. It refers to the others, and has been locked."""
    base = memory.add_type(CLASS, 24, 0)
    pair = memory.add_type(CLASS, 32, base, 16 - 32, 8, 1)
    text = memory.add_type(CLASS | HAS_COMPONENTS | 2, 22, base)
    array = memory.add_type(VECTOR | 8, 24, pair, -24, 16, 1)
    structs = memory.add_type(VECTOR | 16, 24, base, 8 << 32 | 1, 16, -1)
    free = memory.add_type(VECTOR | 1, 24, 0)
    first = memory.add(words(1 << 32)) + 8
    memory.add(words(pair, first + 32, first + 72, 0))
    memory.add(words(array, 2, first, first + 112, 0))
    memory.add(words(structs, 1, first + 32, 7, 0))
    memory.add(words(text, ord("a") << 32 | 1, 0))
    memory.add(words(free, 0, 0))
    return first


def add_handles(memory: Memory, target: int) -> int:
    """Returns the map's array of buckets."""
    table = memory.add(record(64, {56: memory.next + 64}))
    strong, dependent, second_words = 2, 6, 12
    memory.add(record(4096, {1560: strong | dependent << 8 | second_words << 16, 1680: 2 << 8,
                             2006: table, 2016: 3}))
    for value in (target, target + 32, target + 112):
        memory.add(record(512, {0: value}))
    return memory.add(words(memory.add(words(memory.add(words(table))))))


def describe_as_rigel(memory: Memory, first: int) -> None:
    """The same objects in three blocks, of which the second has one in a thread's buffer."""
    bitmap = memory.add(words(1))
    zone = memory.add(words(0, 0b111, first - 8, 32, 1, bitmap, first + 24, 40, 2, bitmap,
                            first + 104, 24, 1, bitmap))
    thread = memory.add(words(0, first + 104, first + 112, 1))
    page = memory.add(record(4096, {8: 1, 16: 16, 24: 1, 64: first, 72: first + 32}))
    ranges = memory.add(words(page + 64, 8, 0, 0))
    heads = memory.add(words(zone, thread, 0, ranges, page))
    memory.data[:DESCRIPTION_SIZE] = struct.pack(
        "<8sIIQIIQQ Q10I Q6I Q10I", b"RigelGC", 1, DESCRIPTION_SIZE, ARENA, 0, 8, heads + 16,
        heads + 24, heads, 0, 8, 16, 32, 0, 8, 16, 24, 0, 0, heads + 8, 0, 8, 24, 1, 8, 0,
        heads + 32, 1, 8, 0, 7, 0, 8, 16, 64, 24, 32)


def note(kind: int, data: bytes) -> bytes:
    return struct.pack("<III8s", 5, len(data), kind, b"CORE") + data


def core_of(library: Path, is_rigel: bool) -> bytes:
    memory = Memory()
    first = add_objects(memory)
    end = memory.next
    region = memory.add(record(56, {0: end, 32: first}))
    regions = [region, *(memory.add(bytes(56)) for _ in range(4))]
    generations = memory.add(b"".join(record(64, {56: region}) for region in regions))
    due = memory.add(words(first + 72))
    queue = memory.add(words(memory.add(record(56, {32: due, 48: due + 8}))))
    buckets = 0 if is_rigel else add_handles(memory, first)
    if is_rigel:
        describe_as_rigel(memory, first)
    stack = memory.add(words(first, SLIDE + RETURN_ADDRESS) * 8)
    statics = memory.add(words(first, 0))
    thread = memory.add(record(208, {152: statics, 168: stack, 176: stack + 128, 184: 1}))
    store = memory.add(words(thread, memory.next + 16))
    instance = memory.add(record(40, {0: store, 32: SLIDE + CODE}))

    data = SLIDE + DATA
    variables = record(272, {0: ARENA if is_rigel else 2, 8: 64, 16: 5, 48: generations,
                             144: queue, 192: data + 248, 232: data + 256, 256: buckets,
                             264: instance})
    variables += library.read_bytes()[DATA_OFFSET + len(variables):DATA_OFFSET + DATA_SIZE]
    status = record(336, {12: 6, 32: 1, 112: first, 240: SLIDE + RETURN_ADDRESS, 264: stack})
    notes = (note(NT_PRSTATUS, status) + note(NT_AUXV, words(AT_ENTRY, SLIDE)) +
             note(NT_FILE, words(1, 4096, SLIDE, SLIDE + 4096, 0) + b"program\0"))
    segments = [(PT_LOAD, ARENA, bytes(memory.data)), (PT_LOAD, data, variables),
                (PT_NOTE, 0, notes)]

    core = b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HHIQQQIHHH6x", 4, 62, 1, 0, 64, 0, 0,
                                                           64, 56, len(segments))
    offset = len(core) + 56 * len(segments)
    for kind, address, contents in segments:
        core += words(kind, offset, address, 0, len(contents), len(contents), 0)
        offset += len(contents)
    return core + b"".join(contents for _, _, contents in segments)
