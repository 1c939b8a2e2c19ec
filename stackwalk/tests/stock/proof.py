#!/usr/bin/env python3
"""Usage: proof.py RELEASE CPU [LIBRARY...]

Runs program/ on the stock runtime, whose moving collector gets its stack roots from our walker:

  compare  every scan must also equal the stock walk's
  alone    the stock walk never runs
  hijack   nor does the stock runtime stop the thread: our signal and our trampoline do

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

import toolchain  # noqa: E402
from stock_process import WRAPS  # noqa: E402

MODES = ("compare", "alone", "hijack")
INCLUDES = ("gcinfo/include", "stackwalk/include", "testing", "fixtures/process")
SOURCES = [*HERE.glob("*.c"), *ROOT.glob("gcinfo/src/**/*.c"),
           *ROOT.glob("stackwalk/src/**/*.c"), *ROOT.glob("fixtures/process/*.c"),
           ROOT / "testing" / "seeded.c"]
# A background collection would not compact, and qemu is slow to reserve an unlimited heap.
SETTINGS = {"DOTNET_gcConcurrent": "0", "DOTNET_GCHeapHardLimit": "20000000"}


def main(release, cpu, *libraries):
    target = toolchain.Target(int(release), cpu)
    program = toolchain.cached_program(sorted(HERE.glob("program/*.cs")), target)
    inputs = ["-Wl,--whole-archive", *libraries, "-Wl,--no-whole-archive"] if libraries else [
        "-O2", "-D_GNU_SOURCE", *(f"-I{ROOT / folder}" for folder in INCLUDES), *SOURCES]
    with tempfile.TemporaryDirectory() as scratch:
        executable = Path(scratch, "proof")
        toolchain.link_program(program, target, executable,
                               [*inputs, *WRAPS,
                                "-Wl,--wrap=RhpThrowEx,--wrap=RhpUpdateDispatchCellCache"])
        for mode in MODES:
            print(f"{target}: {mode}", flush=True)
            command = [*toolchain.emulator(cpu), executable, mode]
            if status := subprocess.run(command, env=os.environ | SETTINGS).returncode:
                sys.exit(f"{target}: {mode} ended with status {status}")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except toolchain.ToolchainError as error:
        sys.exit(str(error))
