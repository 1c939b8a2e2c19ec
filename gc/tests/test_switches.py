"""Each supported set of switches links and runs, and a program with other switches does not link.

Nothing is optimised or dropped, so a removed module that is still called shows as a missing symbol.
"""

import subprocess
import tempfile
import unittest
from pathlib import Path

from checkout import ROOT

FOLDERS = ["pages", "barrier", "trace", "lifetime", "cycle"]
SWITCHES = ["GENERATIONS", "COMPACTION", "THREADS", "LIFETIME", "STATISTICS", "DEBUGGING",
            "RATIONING", "FAST_PATHS"]
ONLY_FOR_BLOCKS = SWITCHES[:2]
COMPILE = ["cc", "-std=gnu11", "-Wall", "-Wextra", "-Werror", "-DRGC_OBJECTS=RGC_OBJECTS_TYPE_ID",
           "-DRIGEL_ASSERTIONS=1", f"-I{ROOT}/gc/include", f"-I{ROOT}/stackwalk/include"]


def flags(heap, defines):
    return [f"-DRGC_HEAP=RGC_HEAP_{heap.upper()}", *(f"-DRGC_{define}" for define in defines)]


class Switches(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def compile_collector(self, heap, defines):
        sources = [path for folder in (*FOLDERS, f"spaces/{heap}")
                   for path in sorted(ROOT.glob(f"gc/{folder}/*.c"))]
        subprocess.run([*COMPILE, *flags(heap, defines), "-xc", "-c", "-", "-o", "collector.o"],
                       input="".join(f'#include "{path}"\n' for path in sources), text=True,
                       cwd=self.folder, check=True)

    def link(self, heap, defines, *options):
        return subprocess.run([*COMPILE, *flags(heap, defines), *options,
                               ROOT / "gc/tests/switches.c", "collector.o", "-o", "program"],
                              cwd=self.folder, capture_output=True, text=True)

    def test_each_supported_set_runs(self):
        for heap in ("blocks", "segments", "bump"):
            own = [name for name in SWITCHES if heap == "blocks" or name not in ONLY_FOR_BLOCKS]
            for defines in ([], ["MINIMAL=1"], *([f"{name}=0"] for name in own),
                            *(["MINIMAL=1", f"{name}=1"] for name in own)):
                with self.subTest(heap=heap, defines=defines):
                    self.compile_collector(heap, defines)
                    self.assertEqual(self.link(heap, defines).stderr, "")
                    subprocess.run([self.folder / "program"], check=True)

    def test_a_program_with_other_switches_does_not_link(self):
        self.compile_collector("blocks", [])
        others = [("segments", []), ("blocks", ["CARD_BITS=20"]), ("blocks", ["DIRECTORY_BITS=8"]),
                  *(("blocks", [f"{name}=0"]) for name in SWITCHES)]
        for heap, defines in others:
            result = self.link(heap, defines, "-fdata-sections", "-Wl,--gc-sections")
            self.assertIn("rgc_built_with_heap", result.stderr, defines)


if __name__ == "__main__":
    unittest.main()
