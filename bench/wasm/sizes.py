#!/usr/bin/env python3
"""Prints the sizes of stripped -Oz modules, and fails if one is not under its limit."""

import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPILE = [
    "clang-19", "-Oz", "-flto", "-mbulk-memory", "-ffreestanding", "-nostdlib",
    "-Wl,--no-entry,--allow-undefined,--strip-all,--compress-relocations",
    f"-I{ROOT}/gc/include", f"-I{ROOT}/stackwalk/include",
    "-include", f"{ROOT}/dropin/wasm_defaults.h",
]
CORE = tuple(f"gc/{folder}/*.c" for folder in ("pages", "barrier", "trace", "lifetime", "cycle"))
HOST = ("gc/hosts/wasm/*.c", "stackwalk/src/shadow/shadow.c", *CORE)

TEN_ENTRIES = ("rgc_create", "rgc_attach", "rgc_allocate_slowly", "rgc_collect", "rgc_destroy",
               "rgc_is_marked", "rgc_add_roots", "rgc_remove_roots", "rgc_get_budget",
               "rgc_set_budget")
HOST_ENTRIES = ("rgc_wasm_create", "rgc_wasm_allocate_slowly", "rgc_wasm_collect", "rgc_add_roots",
                "stackwalk_grow_arena", "stackwalk_return_to_chunk", "stackwalk_restore_shadow")
LIFETIME_ENTRIES = (*HOST_ENTRIES, "rgc_handle_new", "rgc_handle_free", "rgc_handle_set",
                    "rgc_suppress_finalizer", "rgc_register_finalizer")


@dataclass(frozen=True)
class Heap:
    name: str
    space: str
    defines: tuple[str, ...]
    limit: int


HEAPS = [
    Heap("blocks", "blocks", ("RGC_GENERATIONS=0",), 8791),
    Heap("blocks with generations", "blocks", ("RGC_GENERATIONS=1",), 9700),
    Heap("segments", "segments", ("RGC_HEAP=RGC_HEAP_SEGMENTS",), 6200),
    Heap("bump", "bump", ("RGC_HEAP=RGC_HEAP_BUMP",), 1256),
]


def size(heap: Heap, patterns: Iterable[str], entries: Iterable[str], *defines: str,
         target: str = "wasm32") -> int:
    """Whatever the sources leave undefined is an import."""
    sources = [path for pattern in (*patterns, f"gc/spaces/{heap.space}/*.c")
               for path in sorted(ROOT.glob(pattern))]
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "module.wasm")
        subprocess.run([*COMPILE, f"--target={target}", "-xc", "-", "-o", module,
                        *(f"-D{define}" for define in (*heap.defines, *defines)),
                        *(f"-Wl,--export={name}" for name in entries)],
                       input="".join(f'#include "{path}"\n' for path in sources), text=True,
                       check=True)
        return module.stat().st_size


def limited_size(heap: Heap) -> int:
    return size(heap, CORE, TEN_ENTRIES, "RGC_MINIMAL=1")


def row(heap: Heap) -> dict[str, object]:
    return {
        "case": f"size of {heap.name}",
        "bytes": limited_size(heap),
        "limit": heap.limit,
        "with host": size(heap, HOST, HOST_ENTRIES, "RGC_MINIMAL=1"),
        "with lifetime": size(heap, HOST, LIFETIME_ENTRIES, "RGC_MINIMAL=1", "RGC_LIFETIME=1"),
        "everything": size(heap, HOST, LIFETIME_ENTRIES),
        "as wasm64": size(heap, HOST, LIFETIME_ENTRIES, target="wasm64"),
    }


def rows() -> list[dict[str, object]]:
    with ThreadPoolExecutor() as pool:
        return list(pool.map(row, HEAPS))


def main() -> int:
    sizes = {heap: limited_size(heap) for heap in HEAPS}
    for heap, count in sizes.items():
        print(f"{heap.name}: {count} bytes, limit {heap.limit}")
    return any(count >= heap.limit for heap, count in sizes.items())


if __name__ == "__main__":
    sys.exit(main())
