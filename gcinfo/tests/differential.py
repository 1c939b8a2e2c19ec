#!/usr/bin/env python3
"""Usage: differential.py CPU

Runs differential.c against the stock runtime of each release, on ELF, PE and Mach-O: the
captured images, the compiler's own executables and, in a full run, programs on the real CoreLib.
"""

import os
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "fixtures"))

import foreign  # noqa: E402
import foreign_bodies  # noqa: E402
import stock_link  # noqa: E402
import toolchain  # noqa: E402
from toolchain import Target  # noqa: E402

FULL_RUN = os.environ.get("RIGEL_FULL") == "1"
TESTS = ROOT / "gcinfo" / "tests"
SOURCES = [*(ROOT / "gcinfo" / "src").rglob("*.c"), *(TESTS / "support").glob("*.c"),
           *stock_link.SUPPORT, ROOT / "fixtures" / "loader" / "fixture.c",
           ROOT / "testing" / "seeded.c"]


def real_program(target, folder):
    """A program on the real CoreLib, for a platform that Microsoft ships no compiler for."""
    managed = folder / f"program-{target}.o"
    toolchain.compile_program([ROOT / "fixtures" / "sources" / "Program.cs"], target, managed)
    image = managed.with_suffix(foreign.IMAGE_SUFFIXES[target.os])
    (foreign.link_pe if target.os == "windows" else foreign.link_macho)(managed, target, image)
    return image


def subjects(target, folder):
    release, cpu = target.release, target.cpu
    for system, suffix in foreign.IMAGE_SUFFIXES.items():
        yield ROOT / "fixtures" / "captured" / f"{Target(release, cpu, system)}{suffix}"
    if (release, cpu) != (11, "arm64"):
        yield toolchain.compiler_folder(release, cpu) / "ilc"
    if cpu == "x64" and (release == 10 or (FULL_RUN and release < 11)):
        yield toolchain.windows_compiler(release)
    # lld drops funclets from the Mach-O tables of .NET 8.
    if FULL_RUN and release > 8:
        yield real_program(Target(release, cpu, "osx"), folder)
    if FULL_RUN and cpu == "arm64":
        yield real_program(Target(release, cpu, "windows"), folder)


def main(cpu):
    with tempfile.TemporaryDirectory() as scratch:
        objects = stock_link.compile_objects(SOURCES, cpu, Path(scratch))
        for release in toolchain.RELEASES:
            target = Target(release, cpu)
            command = stock_link.link(target, Path(scratch, "differential"), [
                TESTS / "differential.c", f"-I{TESTS / 'support'}", *objects])
            print(target, flush=True)
            for image in subjects(target, Path(scratch)):
                command += foreign_bodies.stock_arguments(image, Path(scratch))
            print(toolchain.run(*command), flush=True)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except toolchain.ToolchainError as error:
        sys.exit(str(error))
