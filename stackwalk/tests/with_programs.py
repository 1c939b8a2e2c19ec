#!/usr/bin/env python3
"""Usage: with_programs.py FOLDER COMMAND...

Builds program/ for each release and target, optimised and not, unless FOLDER is up to date. Then
runs the command, with RIGEL_PROGRAMS naming that folder.
"""

import fcntl
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "fixtures"))

import toolchain  # noqa: E402

PROGRAM = Path(__file__).resolve().parent / "program"
C_FLAGS = ["-O2", "-ffreestanding", "-fno-stack-protector",
           "-fasynchronous-unwind-tables", "-c"]


def compilers_for(target):
    """Two C compilers whose unwind tables differ."""
    if target.os == "windows":
        return [["clang", f"--target=x86_64-pc-windows-{flavour}"] for flavour in ("gnu", "msvc")]
    arm64_gcc = [f"{toolchain.ARM64_TRIPLE}-gcc", "-mbranch-protection=pac-ret"]
    return [arm64_gcc if target.cpu == "arm64" else ["gcc"], toolchain.c_compiler(target.cpu)]


def native_objects(target, folder):
    gcc, clang = compilers_for(target)
    objects = [folder / f"{name}.o" for name in ("gcc", "clang", "host")]
    toolchain.run(*gcc, *C_FLAGS, "-DFRAMES=gcc_frames", PROGRAM / "frames.c", "-o", objects[0])
    toolchain.run(*clang, *C_FLAGS, "-DFRAMES=clang_frames", PROGRAM / "frames.c", "-o", objects[1])
    toolchain.run(*clang, f"-Wa,-defsym,RELEASE={target.release}",
                  f"-Wa,-defsym,WINDOWS={int(target.os == 'windows')}", "-c",
                  PROGRAM / f"host-{target.cpu}.s", "-o", objects[2])
    return objects


def link(target, objects, output):
    if target.os == "windows":
        toolchain.run("lld-link-19", "/entry:run", "/subsystem:console", "/nodefaultlib", "/fixed",
                      "/opt:noref", "/debug:symtab", *objects, f"/out:{output}")
    else:
        toolchain.run("ld.lld-19", "-static", "-e", "run", "--eh-frame-hdr", "-z",
                      "nostart-stop-gc", *objects, "-o", output)


def build(folder):
    for release in toolchain.RELEASES:
        for cpu, system in [("x64", "linux"), ("arm64", "linux"), ("x64", "windows")]:
            target = toolchain.Target(release, cpu, system)
            objects = [folder / "managed.o", *native_objects(target, folder)]
            for optimize in (True, False):
                toolchain.compile_bare([PROGRAM / "Program.cs"], target, objects[0],
                                       optimize=optimize)
                link(target, objects, folder / f"{target}{'' if optimize else '-unoptimised'}")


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
