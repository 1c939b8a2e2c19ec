#!/usr/bin/env python3
"""Prints the sizes of stripped -Oz modules, and fails if one is not under its limit."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPILE = [
    "clang-19", "--target=wasm32", "-Oz", "-flto", "-mbulk-memory", "-ffreestanding", "-nostdlib",
    "-Wl,--no-entry,--allow-undefined,--strip-all,--compress-relocations",
    f"-I{ROOT}/gc/include", f"-I{ROOT}/stackwalk/include", "-DRGC_OBJECTS=RGC_OBJECTS_TYPE_ID",
    "-DRGC_MINIMAL=1",
]
BASIC_ENTRIES = ("create", "attach", "allocate_slowly", "collect")
TEN_ENTRIES = (*BASIC_ENTRIES, "destroy", "is_marked", "add_roots", "remove_roots", "get_budget",
               "set_budget")


@dataclass(frozen=True)
class Build:
    name: str
    heap: str
    limit: int
    defines: tuple[str, ...] = ()
    entries: tuple[str, ...] = TEN_ENTRIES


BUILDS = [
    Build("blocks", "BLOCKS", 7100),
    Build("blocks with generations", "BLOCKS", 10500, ("-DRGC_GENERATIONS=1",)),
    Build("segments", "SEGMENTS", 5000),
    Build("bump", "BUMP", 500, ("-DRGC_ACCOUNTING=0",), BASIC_ENTRIES),
]


def core_size(build: Build) -> int:
    """The collector alone: its hooks are imports."""
    sources = sorted([*ROOT.glob("gc/src/*.c"), *ROOT.glob("gc/heaps/*.c")])
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "core.wasm")
        subprocess.run([*COMPILE, f"-DRGC_HEAP=RGC_HEAP_{build.heap}", *build.defines, "-xc", "-",
                        *(f"-Wl,--export=rgc_{name}" for name in build.entries), "-o", module],
                       input="".join(f'#include "{path}"\n' for path in sources), text=True,
                       check=True)
        return module.stat().st_size


def main() -> int:
    sizes = {build: core_size(build) for build in BUILDS}
    for build, size in sizes.items():
        print(f"{build.name}: {size} bytes, limit {build.limit}")
    return any(size >= build.limit for build, size in sizes.items())


if __name__ == "__main__":
    sys.exit(main())
