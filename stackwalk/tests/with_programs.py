#!/usr/bin/env python3
"""Usage: with_programs.py FOLDER COMMAND...

Builds program/ for each release and CPU, optimised and not, unless FOLDER is up to date. Then runs
the command, with RIGEL_PROGRAMS naming that folder.
"""

import fcntl
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "fixtures"))

import toolchain  # noqa: E402

PROGRAM = Path(__file__).resolve().parent / "program"
C_FLAGS = ["-O2", "-ffreestanding", "-fno-pic", "-fno-stack-protector",
           "-fasynchronous-unwind-tables", "-c"]


def c_objects(cpu, folder):
    gcc = ["gcc"]
    if cpu == "arm64":
        gcc = [f"{toolchain.ARM64_TRIPLE}-gcc", "-mbranch-protection=pac-ret"]
    clang = toolchain.c_compiler(cpu)
    objects = [folder / f"{name}-{cpu}.o" for name in ("gcc", "clang")]
    toolchain.run(*gcc, *C_FLAGS, "-DFRAMES=gcc_frames", PROGRAM / "frames.c", "-o", objects[0])
    toolchain.run(*clang, *C_FLAGS, "-DFRAMES=clang_frames", PROGRAM / "frames.c", "-o", objects[1])
    return objects


def build(folder):
    for cpu in toolchain.CPUS:
        native = [folder / "host.o", *c_objects(cpu, folder)]
        for release in toolchain.RELEASES:
            toolchain.run(*toolchain.c_compiler(cpu), f"-Wa,-defsym,RELEASE={release}", "-c",
                          PROGRAM / f"host-{cpu}.s", "-o", native[0])
            for optimize in (True, False):
                target = toolchain.Target(release, cpu)
                name = folder / f"{target}{'' if optimize else '-unoptimised'}"
                toolchain.compile_bare([PROGRAM / "Program.cs"], target, Path(f"{name}.o"),
                                       optimize=optimize)
                toolchain.run("ld.lld-19", "-static", "-e", "run", "--eh-frame-hdr", "-z",
                              "nostart-stop-gc", f"{name}.o", *native, "-o", name)


def main(folder, command):
    folder.mkdir(parents=True, exist_ok=True)
    sources = [Path(__file__), *PROGRAM.iterdir(), *(ROOT / "fixtures" / "corelib").iterdir()]
    finished = folder / "finished"
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        newest = max(source.stat().st_mtime for source in sources)
        if not finished.exists() or finished.stat().st_mtime < newest:
            build(folder)
            finished.touch()
    os.execve(command[0], command, {**os.environ, "RIGEL_PROGRAMS": str(folder)})


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
