#!/usr/bin/env python3
"""Usage: nupkg.py FOLDER

Compiles the collector, the walker and the decoder to one object for each CPU, and packs those with
package/ as FOLDER/Rigel.GC.<version>.nupkg. It needs clang, lld and arm64's C headers, but no .NET.
"""

import hashlib
import os
import re
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
sys.path.insert(0, str(ROOT / "fixtures"))

import toolchain  # noqa: E402

PACKAGE = HERE / "package"
TRIPLES = {"x64": "x86_64-linux-gnu", "arm64": toolchain.ARM64_TRIPLE}

# Each part is compiled again when one of its sources, or a header below its first folder, changes.
PARTS = (
    ("gcinfo/src/**/*.c",),
    ("stackwalk/src/**/*.c",),
    ("gc/src/*.c", "gc/heaps/block_*.c", "gc/abi/allocators.c", "gc/abi/barriers.c",
     "gc/hosts/posix/helpers.c", "gc/hosts/posix/pages.c", "gc/hosts/nativeaot/*.c"),
)
INCLUDES = ("gcinfo/include", "stackwalk/include", "gc/include")
FLAGS = ("-std=gnu11", "-O2", "-fPIC", "-fvisibility=hidden", "-ffunction-sections",
         "-fdata-sections", "-fno-stack-protector", "-U_FORTIFY_SOURCE", "-DSTACKWALK_ONLY_DWARF",
         "-include", str(HERE / "helpers.h"), *(f"-I{ROOT / folder}" for folder in INCLUDES))

CONTENT_TYPES = """<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
{}</Types>
"""


def version() -> str:
    return str(re.findall(r"\bversion: '([^']+)'", (ROOT / "meson.build").read_text())[0])


def matching(*patterns: str) -> list[Path]:
    return sorted(path for pattern in patterns for path in ROOT.glob(pattern))


def digest(files: Sequence[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


def merge(objects: Sequence[Path], output: Path) -> None:
    unfinished = output.with_suffix(".unfinished")
    toolchain.run("ld.lld", "-r", *objects, "-o", unfinished)
    unfinished.rename(output)


def compile_part(patterns: Sequence[str], cpu: str) -> Path:
    sources = matching(*patterns)
    library = patterns[0].partition("/")[0]
    headers = matching(f"{library}/**/*.h", *(f"{folder}/**/*.h" for folder in INCLUDES[:-1]))
    with toolchain.cache_folder(f"hosted/{cpu}") as folder:
        part = folder / f"{library}-{digest([*sources, *headers, Path(__file__)])}.o"
        if part.exists():
            return part
        with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = [Path(scratch, f"{index}.o") for index in range(len(sources))]
            list(pool.map(lambda source, output: toolchain.run(
                "clang", f"--target={TRIPLES[cpu]}", *FLAGS, "-c", source, "-o", output),
                sources, objects))
            merge(objects, part)
        return part


def collector_object(cpu: str) -> Path:
    """The object that a program links ahead of the runtime."""
    parts = [compile_part(patterns, cpu) for patterns in PARTS]
    with toolchain.cache_folder(f"hosted/{cpu}") as folder:
        whole = folder / f"rigel-gc-{digest(parts)}.o"
        if not whole.exists():
            merge(parts, whole)
        return whole


def link_arguments(cpu: str) -> list[str]:
    """What the package puts at the start of the link's command line."""
    wrapped = (PACKAGE / "wrapped-symbols.txt").read_text().split()
    return [str(collector_object(cpu)), *(f"-Wl,--wrap={symbol}" for symbol in wrapped)]


def pack(folder: Path, package_version: str) -> Path:
    nuspec = (HERE / "Rigel.GC.nuspec").read_text().replace("$version$", package_version)
    files = {
        "Rigel.GC.nuspec": nuspec.encode(),
        "README.md": (ROOT / "docs" / "stock-programs.md").read_bytes(),
        **{f"buildTransitive/{path.relative_to(PACKAGE)}": path.read_bytes()
           for path in sorted(PACKAGE.rglob("*.*"))},
        **{f"buildTransitive/linux-{cpu}/rigel-gc.o": collector_object(cpu).read_bytes()
           for cpu in TRIPLES},
    }
    extensions = sorted({name.rpartition(".")[2] for name in files})
    files["[Content_Types].xml"] = CONTENT_TYPES.format("".join(
        f'  <Default Extension="{extension}" ContentType="application/octet" />\n'
        for extension in extensions)).encode()
    folder.mkdir(parents=True, exist_ok=True)
    package = folder / f"Rigel.GC.{package_version}.nupkg"
    with zipfile.ZipFile(package, "w") as archive:
        for name, content in files.items():
            # With no date, the same sources give the same package.
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return package


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        print(pack(Path(sys.argv[1]), version()))
    except toolchain.ToolchainError as error:
        sys.exit(f"nupkg.py: {error}")
