"""What the tests of the tools share: running them, and the outside sources of truth."""

import bisect
import json
import os
import re
import subprocess
import tempfile
import unittest
from dataclasses import dataclass, field
from pathlib import Path

import foreign
import toolchain

CAPTURED = toolchain.FIXTURES / "captured"
SAMPLE = CAPTURED / "net10-linux-x64.so"
TARGETS = [toolchain.Target(release, cpu, system) for system in foreign.IMAGE_SUFFIXES
           for release in toolchain.RELEASES for cpu in toolchain.CPUS]
FAST = os.environ["GCINFO_DUMP"]
SANITIZED = os.environ["GCINFO_DUMP_SANITIZED"]
FAST_HEAP = os.environ["RIGEL_HEAP"]
SANITIZED_HEAP = os.environ["RIGEL_HEAP_SANITIZED"]
FULL_RUN = os.environ.get("RIGEL_FULL") == "1"
SEED = int(os.environ.get("RIGEL_SEED", "1"), 0)
SANITIZER_STATUS = 99
HANG_SECONDS = 120

REGISTERS = {
    "x64": "rax rcx rdx rbx rsp rbp rsi rdi".split() + [f"r{number}" for number in range(8, 16)],
    "arm64": [f"x{number}" for number in range(31)] + ["sp"],
}


@dataclass
class Result:
    status: int
    output: str
    errors: str

    def records(self, kind=None):
        records = [json.loads(line) for line in self.output.split("\n")[:-1]]
        return [record for record in records if kind in (None, record["kind"])]


def dump(*arguments, stdin=b"", tool=SANITIZED):
    """Runs the tool. Whatever the input, its output is UTF-8."""
    environment = {**os.environ, "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
                   "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}"}
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    result = subprocess.run([tool, *arguments], input=stdin, capture_output=True, env=environment,
                            timeout=HANG_SECONDS)
    return Result(result.returncode, result.stdout.decode(), result.stderr.decode())


class ToolTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)

    def write(self, contents, name="file"):
        (self.scratch / name).write_bytes(contents)
        return self.scratch / name

    def succeed(self, *arguments, **options):
        result = dump(*arguments, **options)
        self.assertEqual((result.status, result.errors), (0, ""))
        return result

    def methods(self, file, *arguments, **options):
        return self.succeed(file, "--json", *arguments, **options).records("method")

    def method_named(self, file, name, *arguments):
        (method,) = self.methods(file, "-m", f"*{name}", *arguments)
        return method

    def assert_refused(self, file, cause, *arguments):
        result = dump(file, *arguments)
        self.assertEqual((result.status, result.output), (1, ""), result.errors)
        self.assertRegex(result.errors, rf"\Agcinfo-dump: {re.escape(str(file))}: .*{cause}.*\n\Z")


def image_of(target):
    return CAPTURED / f"{target}{foreign.IMAGE_SUFFIXES[target.os]}"


def object_of(target):
    return CAPTURED / f"{target}.o"


def link_elf(managed, output, *flags):
    imports = (f"--defsym={name}=reverse_pinvoke" for name in foreign.imports_of(managed))
    toolchain.run("ld.lld-19", "-shared", "-Bsymbolic", "--eh-frame-hdr", managed, *imports, *flags,
                  "-o", output)
    return output


def portable(value):
    """JSON less what depends on the link."""
    linked = ("address", "record", "encoding", "type", "type_name", "name", "full_name", "symbol")
    if isinstance(value, dict):
        return {key: portable(item) for key, item in value.items() if key not in linked}
    return [portable(item) for item in value] if isinstance(value, list) else value


def is_same_method(name, symbol):
    """Whether a symbol has a name's words in order. It adds an assembly and type arguments."""
    rest = symbol
    for word in re.findall("[A-Za-z]+", name):
        _, found, rest = rest.partition(word)
        if not found:
            return False
    return True


def text_slot(slot):
    place = slot.get("register") or f"[{slot['base']}{slot['offset']:+#x}]"
    flags = ",".join(flag for flag in ("interior", "pinned") if slot[flag])
    return f"{place}({flags})" if flags else place


def patched(data, offset, replacement):
    return data[:offset] + replacement + data[offset + len(replacement):]


def without_names(methods):
    return [{key: value for key, value in method.items() if "name" not in key and key != "symbol"}
            for method in methods]


# --- The stock decoder's answers


@dataclass
class Body:
    """A main body or funclet in a transcript of the stock decoder."""
    kind: str
    start: int
    method: int
    fields: dict
    header: list = field(default_factory=list)
    places: list = field(default_factory=list)
    answers: str = ""

    @property
    def length(self):
        return int(self.header[self.header.index("length") + 1], 16)


def read_transcript(file):
    bodies = []
    for line in file.with_suffix(".expected").read_text().splitlines(keepends=True):
        first, *rest = line.split()
        if not line.startswith(" "):
            fields = {name: int(value, 16) for name, value in zip(rest[1::2], rest[2::2])}
            bodies.append(Body(first, int(rest[0], 16), int(rest[2], 16), fields))
        elif first in ("header", "places"):
            setattr(bodies[-1], first, rest)
        else:
            bodies[-1].answers += line
    return bodies


def summarized(answers):
    """What a transcript has in place of answers that are too long to keep: their FNV-1a hash."""
    value = 0xcbf29ce484222325
    for byte in answers.encode():
        value = (value ^ byte) * 0x100000001b3 % (1 << 64)
    return f" {len(answers)} bytes of answers, hash {value:016x}\n"


def transcript_slot(slot, cpu):
    number = REGISTERS[cpu].index
    if "register" in slot:
        place = f"r{number(slot['register'])}"
    else:
        base = "sp" if slot["base"].endswith("sp") else f"r{number(slot['base'])}"
        place = f"[{base}{slot['offset']:+}]"
    flags = "".join(flag[0] for flag in ("interior", "pinned", "untracked") if slot[flag])
    return f"{place}:{flags}" if flags else place


def transcript_answer(site, method, cpu, frame="caller"):
    """One of our return addresses or queries in the form of a transcript."""
    state = site["state"]
    if frame == "caller" and state == "unrecorded" and not method["ranges"]:
        state = "unlisted"
    if frame == "interrupted" and site["live"] is not None:
        state += "+scan"
    return " ".join([state, *(transcript_slot(slot, cpu) for slot in site["live"] or [])])


# --- LLVM's view of a file


def objdump_returns(file, image, methods):
    """The address after each call that llvm-objdump finds inside the methods."""
    with tempfile.NamedTemporaryFile() as copy:
        if image["format"] == "ELF":  # .NET 8 marks its arm64 code as data with a symbol
            toolchain.run("llvm-objcopy", "--wildcard", "--strip-symbol=$d*", file, copy.name)
            file = copy.name
        listing = toolchain.run("llvm-objdump-19", "-d", f"--start-address={image['code_start']}",
                                f"--stop-address={image['code_end']}", file)
    calls = re.findall(r"^ *([0-9a-f]+): ([0-9a-f ]+)\t(?:callq?|bl|blr)\t", listing, re.MULTILINE)
    starts = [int(method["address"], 16) for method in methods]

    def is_code(address):
        position = bisect.bisect_right(starts, address) - 1
        return address - starts[position] < methods[position]["size"]

    return {int(address, 16) + len(code.replace(" ", "")) // 2 for address, code in calls
            if is_code(int(address, 16))}


def elf_sections(file):
    """Each section's address, offset in the file and size."""
    rows = re.findall(r"\] (\S+) +\w+ +([0-9a-f]{16}) ([0-9a-f]+) ([0-9a-f]+)",
                      toolchain.run("llvm-readelf", "-SW", file))
    return {name: tuple(int(number, 16) for number in numbers) for name, *numbers in rows}
