"""Usage: boot.py CPU FOLDER GCINFO_DUMP CLASS. Boots the example kernel in that class's ways."""

import json
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

CPU, FOLDER, GCINFO_DUMP, CLASS = sys.argv[1:]
RUN = Path(__file__).resolve().parent.parent / "run"
IS_FULL = bool(os.environ.get("RIGEL_FULL"))


class Boot(unittest.TestCase):
    preemptions = 0

    def boot(self, *options):
        result = subprocess.run([RUN, CPU, *options, "--output", FOLDER, "--preemptions",
                                 str(self.preemptions)], capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        collected = re.search(r"preemptions collected: (\d+)", result.stdout)
        self.assertGreaterEqual(int(collected[1]), self.preemptions)
        moved = re.search(r"collection moved: (\d+)", result.stdout)
        self.assertEqual(int(moved[1]) > 0, "--moving" in options)
        return result.stdout


class Parallel(Boot):
    preemptions = 20_000 if IS_FULL else 1_000

    def test_cpus_run_at_once(self):
        self.boot("--parallel")


class InTurn(Boot):
    preemptions = 100_000 if IS_FULL else 3_000

    def test_blocks_passes_and_repeats_exactly(self):
        self.assertEqual(self.boot(), self.boot())

    def test_one_cpu_passes_with_the_next_compiler(self):
        self.boot("--one-cpu", "--release", "11")

    def test_objects_may_move(self):
        self.boot("--moving")

    def test_segments_passes_and_gcinfo_dump_reads_it(self):
        self.boot("--heap", "segments")
        image = Path(FOLDER) / f"{CPU}-segments" / "kernel.elf"
        rows = subprocess.check_output([GCINFO_DUMP, image, "--json"], text=True).splitlines()
        names = [json.loads(row).get("name") or "" for row in rows]
        self.assertTrue(any("SweepByref" in name for name in names), names)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], CLASS])
