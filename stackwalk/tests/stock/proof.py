#!/usr/bin/env python3
"""Usage: proof.py CPU RELEASE,... [LIBRARY...]

Runs program/ on the stock runtime, whose moving collector gets its stack roots from our walker:

  faults   every kind of hardware fault under every kind of handler, compared with the stock walk
  compare  every scan must also equal the stock walk's
  alone    the stock walk never runs, and a read-only copy of each thread gives the same roots
  hijack   nor does the stock runtime stop the thread: our signal and our trampoline do

Under the emulator, releases other than 10 run only the first of these unless RIGEL_FULL is 1.
The libraries hold the C of this folder and the walker. Without them it is compiled for the CPU.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
sys.path.insert(0, str(ROOT / "fixtures"))

import fault_cases  # noqa: E402
import toolchain  # noqa: E402
from stock_process import WRAPS  # noqa: E402

MODES = ("faults", "compare", "alone", "hijack")
FULL_RUN = os.environ.get("RIGEL_FULL") == "1"
WRAPPED = ("RhpThrowEx", "RhpUpdateDispatchCellCache", "RhpGetClasslibFunctionFromCodeAddress")
INCLUDES = ("gcinfo/include", "stackwalk/include", "testing", "fixtures/process")
SOURCES = [*HERE.glob("*.c"), *ROOT.glob("gcinfo/src/**/*.c"),
           *ROOT.glob("stackwalk/src/**/*.c"), *ROOT.glob("fixtures/process/*.c"),
           ROOT / "testing" / "seeded.c"]
# A background collection would not compact, and qemu is slow to reserve an unlimited heap.
SETTINGS = {"DOTNET_gcConcurrent": "0", "DOTNET_GCHeapHardLimit": "20000000"}


def compile_library(cpu, folder):
    objects = [folder / f"{number}.o" for number in range(len(SOURCES))]
    for source, output in zip(SOURCES, objects):
        toolchain.run(*toolchain.c_compiler(cpu), "-O2", "-D_GNU_SOURCE", "-DRIGEL_ASSERTIONS=1",
                      *(f"-I{ROOT / path}" for path in INCLUDES), "-c", source, "-o", output)
    return objects


def prove(target, libraries, folder):
    generated, executable = folder / "GeneratedFaults.cs", folder / "proof"
    generated.write_text(fault_cases.source())
    program = toolchain.cached_program([*sorted(HERE.glob("program/*.cs")), generated], target)
    toolchain.link_program(program, target, executable, [
        "-Wl,--whole-archive", *libraries, "-Wl,--no-whole-archive", *WRAPS,
        *(f"-Wl,--wrap={name}" for name in WRAPPED)])
    is_sampled = target.cpu == "arm64" and target.release != 10 and not FULL_RUN
    for mode in MODES[:1] if is_sampled else MODES:
        print(f"{target}: {mode}", flush=True)
        command = [*toolchain.emulator(target.cpu), executable, mode]
        if status := subprocess.run(command, env=os.environ | SETTINGS).returncode:
            sys.exit(f"{target}: {mode} ended with status {status}")


def main(cpu, releases, *libraries):
    with tempfile.TemporaryDirectory() as scratch:
        libraries = libraries or compile_library(cpu, Path(scratch))
        for release in releases.split(","):
            prove(toolchain.Target(int(release), cpu), libraries, Path(scratch))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except toolchain.ToolchainError as error:
        sys.exit(str(error))
