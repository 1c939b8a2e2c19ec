#!/usr/bin/env python3
"""Checks that gcinfo needs no C library and no writable data, and uses at most 2 KiB of stack."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

GCINFO = Path(__file__).resolve().parents[1]
STACK_LIMIT = 2048
ALLOWED_IMPORTS = {"memcpy", "memmove", "memset"}
INDIRECT_CALL = "__indirect_call"
# An indirect call in these files may reach any static function that has no direct caller. Those
# elsewhere call the user's visitors.
TABLE_FILES = {"image.c", "index.c"}

# Only gcc can print a call graph.
BUILDS = [
    ("gcc", "-O2", "-mno-red-zone", "-fcallgraph-info=su"),
    ("gcc", "-Os", "-mno-red-zone", "-DGCINFO_ONLY_CPU=GCINFO_X64", "-fcallgraph-info=su"),
    ("aarch64-linux-gnu-gcc", "-O2", "-DGCINFO_ONLY_CPU=GCINFO_ARM64", "-fcallgraph-info=su"),
    ("clang", "-Os"),
]


def output_of(*command, folder=None):
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def build(command, folder):
    headers = output_of(command[0], "-print-file-name=include").strip()
    output_of(*command, "-ffreestanding", "-nostdinc", "-isystem", headers, "-fno-pic",
              "-fno-stack-protector", "-mgeneral-regs-only", "-Wall", "-Wextra", "-Werror",
              f"-I{GCINFO / 'include'}", "-c", *(GCINFO / "src").glob("*.c"), folder=folder)


def symbol_problems(folder):
    listing = output_of("llvm-nm", *folder.glob("*.o"))
    symbols = re.findall(r"^[0-9a-f ]{16} (\w) (\S+)$", listing, re.MULTILINE)
    exports = {name for kind, name in symbols if kind in "TR"}
    assert "gcinfo_live_slots" in exports
    for kind, name in symbols:
        if kind == "U" and name not in exports | ALLOWED_IMPORTS:
            yield f"imports {name}"
        elif kind not in "UTtRr":
            yield f"has writable data: {name}"
        elif name in exports and not name.startswith("gcinfo_"):
            yield f"exports {name}"


def deepest_stack(folder):
    graph = "".join(path.read_text() for path in folder.glob("*.ci"))
    assert "dynamic)" not in graph, "a frame has no fixed size"
    frames = {name: int(size) for name, size
              in re.findall(r'title: "([^"]+)" label: "[^"]*\\n(\d+) bytes', graph)}
    edges = re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"(?: label: "([^":]+))?', graph)
    calls = [(caller, callee) for caller, callee, file in edges
             if callee != INDIRECT_CALL or Path(file).name in TABLE_FILES]
    called = {callee for _, callee in calls}
    calls += [(INDIRECT_CALL, name) for name in frames if ":" in name and name not in called]

    def depth(name, chain):
        assert name not in chain, f"{name} is recursive"
        below = (depth(callee, [*chain, name]) for caller, callee in calls if caller == name)
        return frames.get(name, 0) + max(below, default=0)

    return max(depth(name, []) for name in frames)


def problems_of(command):
    with tempfile.TemporaryDirectory() as scratch:
        build(command, Path(scratch))
        yield from symbol_problems(Path(scratch))
        if "gcc" in command[0]:
            stack = deepest_stack(Path(scratch))
            print(f"{' '.join(command)}: {stack} bytes of stack")
            if stack > STACK_LIMIT:
                yield f"uses {stack} bytes of stack"


if __name__ == "__main__":
    problems = [f"{' '.join(command)}: {problem}"
                for command in BUILDS for problem in problems_of(command)]
    sys.exit("\n".join(problems) or None)
