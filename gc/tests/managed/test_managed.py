#!/usr/bin/env python3
"""Usage: test_managed.py CPU FOLDER

Compiles the C# of this folder with ILC, links it with the collector and the walker alone, and
runs it. FOLDER is for what is built.
"""

import functools
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
sys.path.insert(0, str(ROOT / "fixtures"))

import toolchain  # noqa: E402

CPU, FOLDER = sys.argv[1], Path(sys.argv[2])
FULL = os.environ.get("RIGEL_FULL") == "1"
HEAPS = ("blocks", "segments", "bump") if CPU == "x64" or FULL else ("blocks",)
COLLECTING_HEAPS = HEAPS[:2]
SUFFIX = "Arm64" if CPU == "arm64" else ""
BARRIERS = [f"RhpAssignRef{SUFFIX}", f"RhpCheckedAssignRef{SUFFIX}", f"RhpByRefAssignRef{SUFFIX}",
            "RhpCheckedXchg", "RhpCheckedLockCmpXchg", "RhBulkMoveWithWriteBarrier"]
HANDLE_FUNCTIONS = r"rgc_handle_(new|free|at)|rgc_(take|give|push)_handle|pop_handle"
INCLUDES = [f"-I{ROOT / folder}" for folder in
            ("gc/include", "stackwalk/include", "gcinfo/include")]
CORE_SOURCES = [f"gc/{folder}/*.c" for folder in ("pages", "barrier", "trace", "lifetime", "cycle")]


def compile_as_one(name, patterns, *flags):
    """Compiles the files that match the patterns as one, which is quicker."""
    source, output = FOLDER / f"{name}.c", FOLDER / f"{name}.o"
    source.write_text("".join(f'#include "{path}"\n' for pattern in patterns
                              for path in sorted(ROOT.glob(pattern))))
    toolchain.run(*toolchain.c_compiler(CPU), "-c", "-O1", "-fPIE", "-DRIGEL_ASSERTIONS=1",
                  *INCLUDES, *flags, source, "-o", output)
    return output


@functools.cache
def shared_objects():
    return [compile_as_one("gcinfo", ["gcinfo/src/**/*.c"]),
            compile_as_one("stackwalk", ["stackwalk/src/**/*.c"]),
            compile_as_one("bare", ["gc/tests/managed/without_barriers.c"])]


@functools.cache
def dispatcher_object(heap, throws):
    return compile_as_one(f"{heap}-throwing-{throws}", ["gc/tests/managed/throwing.c"],
                          f"-DRGC_HEAP=RGC_HEAP_{heap.upper()}",
                          *(["-DREPLACES_HOOK"] if throws else []))


@functools.cache
def collector_objects(heap):
    parts = {"core": [*CORE_SOURCES, f"gc/spaces/{heap}/*.c"], "abi": ["gc/abi/*.c"],
             "dotnet": ["gc/dotnet/**/*.c"],
             "host": ["gc/hosts/posix/*.c"], "driver": ["gc/tests/managed/driver.c"]}
    return [compile_as_one(f"{heap}-{part}", patterns, f"-DRGC_HEAP=RGC_HEAP_{heap.upper()}",
                           "-D_GNU_SOURCE=") for part, patterns in parts.items()]


@functools.cache
def managed_object(release, optimize):
    output = FOLDER / f"net{release}-{optimize}.o"
    toolchain.compile_bare(sorted(HERE.glob("*.cs")), toolchain.Target(release, CPU), output,
                           optimize=optimize, ilc_flags=["--generateunmanagedentrypoints", "app"])
    return output


@functools.cache
def program(heap="blocks", release=10, optimize=True, without=None, throws=False):
    output = FOLDER / f"{heap}-net{release}-{optimize}-{without}-{throws}"
    toolchain.run(*toolchain.c_compiler(CPU), "-fuse-ld=lld", managed_object(release, optimize),
                  *collector_objects(heap), *shared_objects(), dispatcher_object(heap, throws),
                  "-pthread", "-o", output, "-Wl,--eh-frame-hdr,-z,nostart-stop-gc",
                  *([f"-Wl,--wrap={without}"] if without else []))
    return output


def run(path, *arguments):
    return subprocess.run([*toolchain.emulator(CPU), path, *map(str, arguments)], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=600)


def helper_instructions(path):
    """For each helper, its instructions' distances from the first barrier, without padding."""
    helpers = {}
    listing = toolchain.run("llvm-objdump", "-d", "--no-show-raw-insn", "--section=.text", path)
    symbols = {name: int(address, 16) for address, name in
               re.findall(r"^(\w+) \w (\S+)$", toolchain.run("llvm-nm", path), re.MULTILINE)}
    start = symbols["rgc_abi_barriers_start"]
    stubs = [range(symbols[f"rgc_abi_{kind}_start"], symbols[f"rgc_abi_{kind}_end"])
             for kind in ("barriers", "allocators")]
    for name, body in re.findall(r"^\w+ <(\S+)>:\n((?:.+\n)+)", listing, re.MULTILINE):
        is_in_c = re.fullmatch(r"RhBulkMove\w+|rgc_move|move_(up|down)wards", name)
        is_in_c = is_in_c or re.fullmatch(HANDLE_FUNCTIONS, name)
        body = re.sub(r"lock\n *\w+:", "lock", body)  # a prefix is listed on a line of its own
        for address, mnemonic in re.findall(r"^ *(\w+):\s+(\S+)", body, re.MULTILINE):
            is_padding = mnemonic.startswith(("nop", "int3"))
            if not is_padding and (is_in_c or any(int(address, 16) in stub for stub in stubs)):
                helpers.setdefault(name, []).append(int(address, 16) - start)
    return helpers


class Managed(unittest.TestCase):
    def passing(self, path, *arguments):
        result = run(path, *arguments)
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertNotIn("FAILED", result.stdout)
        return result.stdout, {key: int(value) for key, value in
                               re.findall(r"(\w+)=(\d+)", result.stdout)}

    def test_every_way_to_hold_an_object(self):
        cases = [(heap, 10, True) for heap in HEAPS] + [("blocks", 10, False)]
        cases += [("blocks", release, optimize) for release in (8, 9, 11)
                  for optimize in ((True, False) if FULL else (True,))]
        for heap, release, optimize in cases:
            with self.subTest(heap=heap, release=release, optimize=optimize):
                output, counts = self.passing(program(heap, release, optimize), "ways")
                self.assertGreaterEqual(len(set(re.findall(r"passed (\w+)", output))), 70)
                self.assertEqual(counts["minor"] > 500, heap == "blocks")
                self.assertEqual(counts["full"] > 100, heap != "bump")
                self.assertEqual(counts["precise"] > 5000, heap != "bump")

    def test_dead_objects_die_and_no_word_is_conservative(self):
        for heap in COLLECTING_HEAPS:
            with self.subTest(heap=heap):
                output, counts = self.passing(program(heap), "deaths")
                self.assertEqual(output.count("passed"), 3)
                self.assertEqual(counts["conservative"], 0, output)

    def test_each_barrier_is_needed(self):
        for barrier in BARRIERS:
            with self.subTest(barrier=barrier):
                result = run(program(without=barrier), "ways")
                self.assertIn("passed Local", result.stdout)
                self.assertTrue("FAILED" in result.stdout or result.returncode < 0, result.stdout)

    def test_a_collection_at_every_instruction_of_each_helper(self):
        for heap in COLLECTING_HEAPS:
            # Each release calls only some of the array allocators.
            unreached = None
            for release in (9, 10):
                path = program(heap, release)
                helpers = helper_instructions(path)
                offsets = [offset for offsets in helpers.values() for offset in offsets]
                output, _ = self.passing(path, "interrupt", *offsets)
                reached = {int(offset) for offset in re.findall(r"reached (\S+)", output)}
                missed = {(name, index) for name, offsets in helpers.items()
                          for index, offset in enumerate(offsets) if offset not in reached}
                unreached = missed if unreached is None else unreached & missed
                self.assertGreater(len(reached), 120)
            # ILC never calls arm64's RhpAssignRef, and the handle table does not grow here.
            excused = HANDLE_FUNCTIONS + ("|RhpAssignRef" if CPU == "arm64" else "")
            self.assertEqual([place for place in unreached if not re.fullmatch(excused, place[0])],
                             [], heap)
            self.assertNotIn(("rgc_handle_new", 0), unreached)

    def test_threads_that_signals_stop(self):
        for heap in COLLECTING_HEAPS:
            with self.subTest(heap=heap):
                _, counts = self.passing(program(heap), "threads")
                self.assertGreater(counts["minor"] + counts["full"], 30)

    def test_macros_choose_the_helpers_and_their_names(self):
        def symbols(option, *flags):
            output = compile_as_one("named", ["gc/abi/allocators.c", "gc/abi/bulk_move.c"], *flags)
            names = toolchain.run("llvm-nm", "--just-symbol-name", option, output).split()
            return {name for name in names if "Rh" in name}

        always = {"RhpNewFast", "RhNewString"}
        up_to_9, from_10 = {"RhpNewArray"}, {"RhpNewArrayFast", "RhpNewPtrArrayFast"}
        for release, arrays in (0, up_to_9 | from_10), (9, up_to_9), (10, from_10):
            flags = [f"-DRGC_ABI_RELEASE={release}", "-DRGC_ABI_PREFIX=fast_",
                     "-DRGC_ABI_MISS_PREFIX=slow_"]
            self.assertEqual(symbols("--defined-only", *flags),
                             {f"fast_{name}" for name in (*always, *arrays, BARRIERS[-1])})
            self.assertEqual(symbols("--undefined-only", *flags),
                             {f"slow_{name}" for name in always | arrays})

    def test_system_gc_answers(self):
        output, _ = self.passing(program(), "queries")
        self.assertEqual(output.count("passed"), 4)

    def test_threads_that_run_out_of_memory_can_throw(self):
        for heap in COLLECTING_HEAPS:
            with self.subTest(heap=heap):
                self.passing(program(heap, throws=True), "exhaust")

    def test_a_failed_allocation_says_why(self):
        for length, message in (-1, "bad array length"), (1 << 30, "out of memory"):
            result = run(program(), "array", length)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(f"rigel: {message}", result.stdout)


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
