"""What the tests of the NativeAOT host share."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent), str(HERE.parents[3] / "fixtures")]

import nupkg  # noqa: E402
import toolchain  # noqa: E402

FULL = os.environ.get("RIGEL_FULL") == "1"
OBJECTS = Path(os.environ["RIGEL_PACKAGE_OBJECTS"])
PROGRAM_SOURCES = sorted(HERE.glob("program/*.cs"))


def run(*command, timeout=300, **environment):
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout,
                          env=os.environ | environment)


def pack(folder):
    return nupkg.pack(OBJECTS, folder, nupkg.version())


def link_arguments(cpu):
    """What the package puts at the start of the link's command line."""
    wrapped = (nupkg.PACKAGE / "wrapped-symbols.txt").read_text().split()
    return [nupkg.collector_object(OBJECTS, cpu), *(f"-Wl,--wrap={symbol}" for symbol in wrapped)]


def build_program(target, folder, flags=()):
    """Links program/ both ways, and returns the commands for our collector and the stock one."""
    program = toolchain.cached_program(PROGRAM_SOURCES, target)
    toolchain.link_program(program, target, folder / "rigel", [*link_arguments(target.cpu), *flags])
    toolchain.link_program(program, target, folder / "stock", flags)
    return [[*toolchain.emulator(target.cpu), folder / name] for name in ("rigel", "stock")]
