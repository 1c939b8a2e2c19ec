#!/usr/bin/env python3
"""Checks that the decoder and the walker need no C library and no writable data, and that they keep
to their limits on stack and code."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
LIBRARIES = ("gcinfo", "stackwalk")
INCLUDES = ("gcinfo/include", "stackwalk/include")
ALLOWED_IMPORTS = {"memcpy", "memmove", "memset"}
INDIRECT_CALL = "__indirect_call"

# An indirect call in the first files may reach any static function of the second that has no
# direct caller. Those elsewhere call the user's visitors and hooks.
INDIRECT_TARGETS = [
    ({"image.c", "index.c"}, "gcinfo/src/"),
    ({"live.c", "list.c"}, "stackwalk/src/frames/managed_frame.c"),
    ({"live.c"}, "stackwalk/src/cache/cache_entry.c"),
    ({"live.c", "list.c"}, "stackwalk/src/runtime/stock_defects.c"),
    ({"walk.c"}, "stackwalk/src/runtime/"),
]
CALLS_VISITOR = "visit_cached_frames"

# What counts as code: an ELF image, and every way to walk it.
ENTRY_POINTS = [
    "gcinfo_open_elf", "stackwalk_init", "stackwalk_begin", "stackwalk_scan", "stackwalk_fill",
    "stackwalk_next_frame", "stackwalk_is_safe_stop", "stackwalk_hijack", "stackwalk_unhijack",
    "stackwalk_hijack_arrived", "stackwalk_status_message",
]

# Only gcc can print a call graph.
X64_GCC = ("gcc", "-mno-red-zone", "-fcallgraph-info=su")
ARM64_GCC = ("aarch64-linux-gnu-gcc", "-mno-outline-atomics", "-fcallgraph-info=su",
             "-DGCINFO_ONLY_CPU=GCINFO_ARM64")
FOR_SIZE = ("-Os", "-DSTACKWALK_ONLY_DWARF")


class Limits(NamedTuple):
    stack_kib: int | None = None
    code_kib: int | None = None


# The manual promises the limits on stack. Those on code only catch a sudden growth.
BUILDS = {
    (*X64_GCC, "-O2"): Limits(stack_kib=2),
    (*X64_GCC, *FOR_SIZE, "-DGCINFO_ONLY_CPU=GCINFO_X64"): Limits(stack_kib=3, code_kib=29),
    (*ARM64_GCC, "-O2"): Limits(stack_kib=2),
    (*ARM64_GCC, *FOR_SIZE): Limits(stack_kib=3, code_kib=33),
    ("clang", *FOR_SIZE, "-DGCINFO_ONLY_CPU=GCINFO_X64"): Limits(code_kib=37),
}


def output_of(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def build(command: tuple[str, ...], folder: Path) -> None:
    """Compiles both libraries as one file, as a kernel does."""
    headers = output_of(command[0], "-print-file-name=include").strip()
    includes = [f"-I{ROOT / path}" for path in INCLUDES]
    sources = (path for name in LIBRARIES for path in sorted((ROOT / name).glob("src/**/*.c")))
    (folder / "all.c").write_text("".join(f'#include "{path}"\n' for path in sources))
    output_of(*command, "-ffreestanding", "-nostdinc", "-isystem", headers, "-fno-pic",
              "-fno-stack-protector", "-mgeneral-regs-only", "-ffunction-sections",
              "-fdata-sections", "-Wall", "-Wextra", "-Werror", *includes, "-c", "all.c",
              folder=folder)


def symbol_problems(folder: Path) -> Iterator[str]:
    listing = output_of("llvm-nm", folder / "all.o")
    symbols = re.findall(r"^[0-9a-f ]{16} (\w) (\S+)$", listing, re.MULTILINE)
    assert ("T", "stackwalk_scan") in symbols
    for kind, name in symbols:
        if kind == "U" and name not in ALLOWED_IMPORTS:
            yield f"imports {name}"
        elif kind not in "UTtRr":
            yield f"has writable data: {name}"
        elif kind in "TR" and not name.startswith(LIBRARIES):
            yield f"exports {name}"


def deepest_stack(folder: Path) -> tuple[int, list[str]]:
    graph = (folder / "all.ci").read_text()
    assert "dynamic)" not in graph, "a frame has no fixed size"
    frames = {name: int(size) for name, size
              in re.findall(r'title: "([^"]+)" label: "[^"]*\\n(\d+) bytes', graph)}
    edges = re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"(?: label: "([^":]+))?', graph)
    called = {callee for _, callee, _ in edges}
    address_taken = {name: file for name, file in re.findall(
        r'title: "([^"]+:[^"]+)" label: "[^"]*?\\n([^":]+)', graph) if name not in called}
    callees: dict[str, set[str]] = {}
    for caller, callee, file in edges:
        callees.setdefault(caller, set()).update([callee] if callee != INDIRECT_CALL else (
            name for files, where in INDIRECT_TARGETS for name, home in address_taken.items()
            if Path(file).name in files and where in home and CALLS_VISITOR not in caller))

    def deepest(name: str, chain: list[str]) -> tuple[int, list[str]]:
        assert name not in chain, f"{name} is recursive"
        size, below = max((deepest(callee, [*chain, name]) for callee in callees.get(name, ())),
                          default=(0, []))
        own = frames.get(name, 0)
        return own + size, [f"{name.rpartition(':')[2]} {own}", *below]

    return max(deepest(name, []) for name in frames)


def code_size(folder: Path) -> int:
    output_of("ld.lld", "--gc-sections", "--unresolved-symbols=ignore-all", "--entry=0",
              *(f"--undefined={name}" for name in ENTRY_POINTS), folder / "all.o",
              "-o", folder / "linked")
    sections = output_of("llvm-size", "-A", folder / "linked")
    return sum(int(size) for size in re.findall(r"^\.text +(\d+)", sections, re.MULTILINE))


def problems_of(command: tuple[str, ...]) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        build(command, folder)
        yield from symbol_problems(folder)
        size = code_size(folder)
        stack, chain = deepest_stack(folder) if "gcc" in command[0] else (0, [])
        print(f"{' '.join(command)}: {size} bytes of code, {stack or 'unknown'} of stack")
        limits = BUILDS[command]
        if limits.stack_kib and stack > limits.stack_kib * 1024:
            yield f"uses {stack} bytes of stack: {', '.join(chain)}"
        if limits.code_kib and size > limits.code_kib * 1024:
            yield f"has {size} bytes of code"


if __name__ == "__main__":
    problems = [f"{' '.join(command)}: {problem}"
                for command in BUILDS for problem in problems_of(command)]
    sys.exit("\n".join(problems) or None)
