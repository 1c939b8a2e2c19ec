"""Usage: test_behaviour.py RELEASE CPU dynamic|static

Runs program/ on the stock collector and on ours.
"""

import os
import re
import signal
import sys
import tempfile
import unittest
from collections import namedtuple
from pathlib import Path

from hosted import FULL, HERE, build_program, run, toolchain

MIB = 1 << 20
# qemu is slow to reserve the stock collector's unlimited heap.
ROOMY = {"DOTNET_GCHeapHardLimit": f"{1024 * MIB:x}"}
MOST_MARKING_THREADS = 8

# Unless the run is full, targets that differ little from another get only the tests of their roots.
WHOLLY_TESTED = [(release, "x64", "dynamic") for release in toolchain.RELEASES] + [
    (10, "arm64", "dynamic")]
TESTS_OF_ROOTS = ["-k", "stress_and_verify", "-k", "suspended_methods", "-k", "test_queries"]

Footprint = namedtuple("Footprint", "peak_mib threads limit_mib")


class Behaviour(unittest.TestCase):
    target = None
    is_static = False

    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.rigel, cls.stock = build_program(cls.target, folder,
                                             ["-static-pie"] if cls.is_static else [])

    def passes(self, command, *groups, **environment):
        result = run(*command, *groups, **environment)
        self.assertEqual((result.returncode, result.stdout.splitlines()[-1:]), (0, ["0 failed"]),
                         f"{command[-1].name}: {result.stdout}{result.stderr}")
        return result

    def passes_on_both(self, group, **environment):
        for command in (self.stock, self.rigel):
            self.assertEqual(self.passes(command, group, **environment).stderr, "")

    def memory_on_both(self, **settings):
        """What is available, and the threshold of high load."""
        environment = {f"DOTNET_{name}": f"{value:x}" for name, value in settings.items()}
        ours, theirs = (self.passes(command, "identity", **environment).stdout.split()[2:4]
                        for command in (self.rigel, self.stock))
        self.assertEqual(ours, theirs, settings)
        return [int(size) // MIB for size in ours]

    def footprint(self, command, files, **environment):
        """Runs on a system whose cgroup and /proc have these files."""
        if self.target.cpu != "x64":
            self.skipTest("under qemu the process's size and threads are the emulator's")
        if self.is_static:
            self.skipTest("nothing can be preloaded")
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        files = {"proc/self/cgroup": "0::/", "group/memory.max": "max", **files,
                 "proc/self/mountinfo": f"30 23 0:26 / {root}/group rw - cgroup2 cgroup2 rw"}
        for name, line in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(line + "\n")
        toolchain.run("cc", "-shared", "-fPIC", HERE / "mock_system.c", "-o", root / "mock.so")
        result = self.passes(command, "footprint", LD_PRELOAD=root / "mock.so", MOCK_ROOT=root,
                             **environment)
        return Footprint(*map(int, result.stdout.split()[:3]))

    def test_a_containers_limits_hold(self):
        container = {"group/memory.max": str(200 * MIB), "group/cpu.max": "max 100000"}
        ours, theirs = (self.footprint(command, container) for command in (self.rigel, self.stock))
        self.assertEqual((ours.limit_mib, theirs.limit_mib), (150, 150))
        self.assertLess(ours.peak_mib, 160)
        one_processor = self.footprint(self.rigel, {**container, "group/cpu.max": "100000 100000"})
        processors = min(len(os.sched_getaffinity(0)), MOST_MARKING_THREADS)
        self.assertEqual(ours.threads - one_processor.threads, processors - 1)

    def test_garbage_leaves_the_system_its_last_memory(self):
        ample, short = (self.footprint(self.rigel, {"proc/meminfo": f"MemAvailable: {kib} kB"})
                        for kib in (4 << 20, 10 << 10))
        self.assertGreater(ample.peak_mib, short.peak_mib + 15)
        self.assertLess(short.peak_mib, 140)

    def test_high_memory_percent_bounds_the_heap(self):
        # By default at most 1 GiB is to stay free.
        free = {"proc/meminfo": f"MemAvailable: {1536 << 10} kB"}
        usual = self.footprint(self.rigel, free)
        sparing = self.footprint(self.rigel, free, DOTNET_GCHighMemPercent="1")
        self.assertGreater(usual.peak_mib, sparing.peak_mib + 15)

    def test_lifetime(self):
        self.passes_on_both("lifetime", **ROOMY)

    def test_mutation(self):
        self.passes_on_both("mutation", **ROOMY)

    def test_unfriendly_shapes_take_little_memory(self):
        if self.target.cpu != "x64":
            self.skipTest("under qemu the process's size is the emulator's")
        for group in ("many-threads", "sparse-arrays"):
            self.passes(self.rigel, group)
        for group in ("thin-survivors", "mixed-arrays", "weak-churn"):
            self.passes(self.rigel, group, DOTNET_GCHeapHardLimit=f"{64 * MIB:x}")

    def test_moving(self):
        self.passes_on_both("moving", **ROOMY)
        self.passes(self.rigel, "moving", RIGEL_GC_STRESS="5003", RIGEL_GC_VERIFY="1")

    def test_suspended_methods(self):
        self.passes_on_both("async", **ROOMY)
        self.passes(self.rigel, "async", RIGEL_GC_VERIFY="1")
        self.passes(self.rigel, "async", RIGEL_GC_STRESS="5000")
        has_state_machine = "Climb_d__" in toolchain.run("llvm-nm", self.rigel[-1])
        self.assertEqual(has_state_machine, self.target.release < 11)

    def test_our_threads_are_named_and_free_to_run_anywhere(self):
        if self.target.cpu != "x64" or len(os.sched_getaffinity(0)) == 1:
            self.skipTest("there are none with one processor, and qemu shows its own")
        ours = re.findall(r"^(rigel-\w+) (.*)$", self.passes(self.rigel, "threads").stdout, re.M)
        everywhere = re.search("Cpus_allowed:.*", Path("/proc/self/status").read_text())[0]
        self.assertEqual(set(ours), {("rigel-marker", everywhere), ("rigel-pages", everywhere)})

    def test_queries(self):
        self.passes_on_both("queries", DOTNET_gcConcurrent="0", **ROOMY)

    def test_memory_goes_back(self):
        # Under qemu the process's size is the emulator's.
        if self.target.cpu == "x64":
            self.passes_on_both("memory")

    def test_exhaustion(self):
        self.passes_on_both("limit", DOTNET_GCHeapHardLimit=f"{64 * MIB:x}")

    def test_running_out_of_memory_can_be_caught(self):
        for group, mib in [("large", 64), ("small", 32), ("unzeroed", 32), ("four-threads", 32),
                           ("many-threads", 32), ("reserve", 6), ("and-rest", 6)]:
            with self.subTest(group):
                result = self.passes(self.rigel, f"exhaust-{group}", timeout=200,
                                     DOTNET_GCHeapHardLimit=f"{mib * MIB:x}")
                self.assertEqual(result.stderr, "")

    def test_so_can_the_systems_refusal_of_pages(self):
        if self.target.cpu != "x64":
            self.skipTest("under qemu the address space is the emulator's")
        confined = ["prlimit", f"--as={300_000 << 10}", *self.rigel]
        for group in ("large", "small", "unzeroed"):
            self.passes(confined, f"exhaust-{group}", timeout=200)

    def test_a_throw_that_cannot_be_made_ends_the_process(self):
        result = run(*self.rigel, "hopeless", DOTNET_GCHeapHardLimit=f"{16 * MIB:x}", timeout=120)
        self.assertEqual(result.returncode, -signal.SIGABRT)
        lines = [line for line in result.stderr.splitlines() if not line.startswith("qemu")]
        self.assertEqual(len(lines), 1, lines)
        self.assertRegex(lines[0], "^rigel: out of memory, and so is the code that throws")

    def test_unhandled_exhaustion_ends_the_process(self):
        result = run(*self.rigel, "unhandled", DOTNET_GCHeapHardLimit=f"{16 * MIB:x}", timeout=120)
        self.assertEqual(result.returncode, -signal.SIGABRT)
        self.assertRegex(result.stderr, "(?i)out ?of ?memory")

    def test_limits_equal_the_stock_collectors(self):
        heaps = {"GCHeapHardLimitSOH": 32 * MIB, "GCHeapHardLimitLOH": 16 * MIB,
                 "GCHeapHardLimitPOH": 8 * MIB}
        shares = {"GCHeapHardLimitSOHPercent": 20, "GCHeapHardLimitLOHPercent": 10,
                  "GCHeapHardLimitPOHPercent": 5}
        whole = {"GCHeapHardLimit": 200 * MIB}
        for settings, expected in [({}, [300, 360]),
                                   ({"GCHeapHardLimitPercent": 25}, [100, 360]),
                                   ({"GCHeapHardLimitPercent": 200}, [300, 360]),
                                   (heaps | whole, [56, 360]), (shares | whole, [140, 360]),
                                   ({"GCHighMemPercent": 50}, [300, 200]),
                                   ({"GCHighMemPercent": 200}, [300, 396])]:
            self.assertEqual(self.memory_on_both(GCTotalPhysicalMemory=400 * MIB, **settings),
                             expected)

    def test_limits_that_the_stock_collector_refuses_are_named(self):
        for name in ("DOTNET_GCHeapHardLimitSOH", "DOTNET_GCHeapHardLimitLOHPercent"):
            ours, theirs = (run(*command, **{name: "20"}) for command in (self.rigel, self.stock))
            self.assertNotIn(0, (ours.returncode, theirs.returncode))
            self.assertRegex(ours.stderr, "^rigel: GCHeapHardLimitSOH.* must be set together")

    def test_gen0_size_is_bounded_as_by_the_stock_collector(self):
        def collections(command, size):
            environment = ROOMY | {"DOTNET_GCgen0size": f"{size:x}"}
            return int(self.passes(command, "collections", **environment).stdout.split()[0])

        for command in (self.stock, self.rigel):
            self.assertEqual(collections(command, (64 << 10) - 1), collections(command, 0))
            self.assertAlmostEqual(collections(command, MIB), 300, delta=30)
            self.assertIn(collections(command, (1 << 64) - 1), (1, 2, 3))

    def test_policy(self):
        self.passes_on_both("policy", DOTNET_gcConcurrent="0", **ROOMY)

    def test_stress_and_verify(self):
        period = 3 if FULL else 101
        period *= 1 if self.target.cpu == "x64" else 10
        self.passes(self.rigel, "lifetime", "mutation", RIGEL_GC_STRESS=str(period),
                    RIGEL_GC_VERIFY="1", timeout=1700)

    def test_verify_finds_a_hole(self):
        result = run(*self.rigel, "hole", RIGEL_GC_VERIFY="1")
        self.assertIn("rigel: a young object was stored without the write barrier", result.stderr)
        self.assertNotEqual(result.returncode, 0)

    def test_log(self):
        lines = self.passes(self.rigel, "lifetime", RIGEL_GC_LOG="1").stderr.splitlines()
        self.assertGreater(len(lines), 10)
        for number, line in enumerate(lines, 1):
            self.assertRegex(line, rf"^rigel: #{number} (minor|full) \(\w+\), pause [\d.]+ ms, "
                             r"used \d+ -> \d+ KiB, moved \d+ KiB, committed \d+ KiB, "
                             r"frames [1-9]\d* precise, "
                             r"0 conservative$")

    def test_bad_environment_is_named(self):
        result = run(*self.rigel, RIGEL_GC_STRESS="often")
        self.assertIn("rigel: RIGEL_GC_STRESS must be a whole number", result.stderr)
        self.assertNotEqual(result.returncode, 0)

    def test_stock_collector_is_not_linked(self):
        ours, theirs = (toolchain.run("llvm-nm", command[-1])
                        for command in (self.rigel, self.stock))
        self.assertTrue(re.search("3WKS", theirs))
        self.assertFalse(re.search("3WKS|HndCreateHandle", ours))


if __name__ == "__main__":
    release, cpu, link = int(sys.argv[1]), *sys.argv[2:4]
    Behaviour.target = toolchain.Target(release, cpu)
    Behaviour.is_static = link == "static"
    sample = [] if FULL or (release, cpu, link) in WHOLLY_TESTED else TESTS_OF_ROOTS
    unittest.main(argv=[sys.argv[0], *(sys.argv[4:] or sample)])
