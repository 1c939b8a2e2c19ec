"""Usage: run.py OBJECTS PROGRAM

Compiles Module.cs with ILC, links it as PROGRAM with the library OBJECTS, which has the drop-in and
this folder's C, and runs that.
"""

import subprocess
import sys
from pathlib import Path

import toolchain

objects, program = sys.argv[1], Path(sys.argv[2])
module = program.with_suffix(".o")
toolchain.compile_bare([Path(__file__).with_name("Module.cs")], toolchain.Target(10), module)
toolchain.run("clang", "-fuse-ld=lld", "-no-pie", "-pthread", module, objects, "-o", program,
              *toolchain.run("pkg-config", "--libs", "check").split(), "-Wl,-z,nostart-stop-gc",
              "-Wl,--defsym=eh_frame_start=ADDR(.eh_frame)",
              "-Wl,--defsym=eh_frame_end=ADDR(.eh_frame)+SIZEOF(.eh_frame)")
sys.exit(subprocess.run([program]).returncode)
