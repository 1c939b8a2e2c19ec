"""Libraries by other authors, and a web server, give the same results on both collectors."""

import sys
import tempfile
import unittest
from pathlib import Path

from hosted import FULL, nupkg, pack

sys.path.insert(0, str(nupkg.ROOT / "bench" / "hosted"))

from programs import build, run_workload, serving, workloads_of  # noqa: E402

# The percentage of its full size at which a workload runs, and the environment.
MODES = [(100 if FULL else 20, {}),
         (100 if FULL else 20, {"RIGEL_GC_VERIFY": "1"}),
         (5, {"RIGEL_GC_STRESS": "200" if FULL else "2000"}),
         (2, {"RIGEL_GC_STRESS": "1000" if FULL else "5000", "RIGEL_GC_VERIFY": "1"})]
SOAK_MINUTES = 10
STEADY_GROWTH = 1.15


class Programs(unittest.TestCase):
    def setUp(self):
        self.package = pack(Path(self.enterContext(tempfile.TemporaryDirectory())))

    def check_workloads(self, programs):
        workloads = workloads_of(programs["stock"])
        self.assertGreaterEqual(len(workloads), 3)
        for workload in workloads:
            for percent, environment in MODES:
                with self.subTest(workload, **environment):
                    self.assertEqual(
                        run_workload(programs["rigel"], workload, environment, percent).checksum,
                        run_workload(programs["stock"], workload, {}, percent).checksum)

    def test_libraries(self):
        self.check_workloads(build("libraries", self.package, quick=not FULL))

    if FULL:
        def test_workloads(self):
            self.check_workloads(build("workloads", self.package))

        def test_server_under_stress(self):
            programs = build("server", self.package)
            with serving(programs["stock"], {}, "--cache=1000") as server:
                page = server.get("/page/995")
            for _, environment in MODES:
                with serving(programs["rigel"], environment, "--cache=1000") as server:
                    load = server.load(seconds=5, connections=16)
                    self.assertGreater(load.requests, 100)
                    self.assertEqual(load.failures, [])
                    self.assertEqual(server.get("/page/995"), page)

        def test_server_soak(self):
            with serving(build("server", self.package)["rigel"], {}) as server:
                peaks = []
                for _ in range(SOAK_MINUTES):
                    self.assertEqual(server.load(seconds=60, connections=16).failures, [])
                    peaks.append(server.memory_mib("VmHWM"))
            self.assertLess(peaks[-1], peaks[SOAK_MINUTES // 2 - 1] * STEADY_GROWTH, peaks)


if __name__ == "__main__":
    unittest.main()
