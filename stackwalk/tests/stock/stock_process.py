"""Builds C# programs in which process.c takes over the stock runtime's thread scans."""

import hashlib
import sys
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
sys.path.insert(0, str(ROOT / "fixtures"))

import toolchain  # noqa: E402

# Thread::GcScanRoots, in .NET 8 and later.
WRAPS = ["-Wl,--wrap=_ZN6Thread11GcScanRootsEPvS0_",
         "-Wl,--wrap=_ZN6Thread11GcScanRootsEPFvPP6ObjectP11ScanContextjES4_"]


def compile_program(sources: Sequence[Path], target: toolchain.Target) -> Path:
    """Returns the program's object file, which is remembered."""
    key = hashlib.sha256(str(toolchain.compiler_folder(target.release)).encode())
    for source in [*sources, Path(toolchain.__file__)]:
        key.update(source.read_bytes())
    with toolchain.cache_folder(f"programs/{target}-{key.hexdigest()[:16]}") as folder:
        program = folder / "program.o"
        if not program.exists():
            toolchain.compile_program(sources, target, folder / "unfinished.o")
            (folder / "unfinished.o").rename(program)
        return program
