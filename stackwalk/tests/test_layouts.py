"""Usage: test_layouts.py PRINT_LAYOUTS

The walker's idea of the stock runtime's private constants equals the DWARF in each runtime pack.
"""

import re
import sys
import unittest
from itertools import product

import toolchain
from runtime_layouts import read_layouts

PRINTER = sys.argv[1]
# No walk needs these flags. The frame pointer has a field of its own.
UNUSED_FLAGS = {"ptff_thread_abort", "ptff_save_rbp", "ptff_save_fp"}


def plain_name(name):
    """The thread's record has had two names, and registers are spelt in either case."""
    return re.sub("^(ThreadBuffer|RuntimeThreadLocals)", "Thread", name).lower()


class Layouts(unittest.TestCase):
    def check(self, target):
        theirs = {plain_name(name): value for name, value in read_layouts(target).items()
                  if not re.match(r"Thread\b", name)}
        printed = toolchain.run(PRINTER, target.cpu, str(target.release)).lower()
        ours = {name: int(value) for name, value in map(str.split, printed.splitlines())}
        archive = toolchain.runtime_folder(target) / "libRuntime.WorkstationGC.a"
        symbols = toolchain.run("llvm-nm", "--defined-only", "--just-symbol-name", archive)
        theirs = dict.fromkeys(re.findall(r"^_z\w+", symbols.lower(), re.MULTILINE), 1) | theirs
        theirs.setdefault("thread.m_threadabortexception", 0)
        self.assertEqual(ours, {name: sum(theirs[part] for part in name.split("+"))
                                for name in ours})
        flags = {name for name in theirs if name.startswith("ptff_")}
        self.assertGreater(len(flags), 16)
        self.assertEqual(flags - UNUSED_FLAGS - ours.keys(), set())

    def test_every_release_on_both_cpus(self):
        self.maxDiff = None
        for release, cpu in product(toolchain.RELEASES, toolchain.CPUS):
            with self.subTest(release=release, cpu=cpu):
                self.check(toolchain.Target(release, cpu))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
