"""What the tests that use Rigel from outside its checkout share."""

import os
import tempfile
import unittest
from pathlib import Path

import checkout
import toolchain
from toolchain import run

HERE = Path(__file__).resolve().parent
EXAMPLES = checkout.ROOT / "examples"
VERSION = os.environ["RIGEL_VERSION"]
# Optimising takes several times as long, and the other suites run optimised builds.
QUICK_BUILD = [] if os.environ.get("RIGEL_FULL") == "1" else ["-Doptimization=0", "-Ddebug=false"]
MANAGED_LINK_FLAG = "-Wl,--eh-frame-hdr,-z,nostart-stop-gc,--gc-sections"


class OutsideTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.repository = cls.folder / "repository"
        checkout.copy_to(cls.repository)

    def compile_example(self, name, folder=None):
        output = (folder or self.folder) / f"{name}.o"
        toolchain.compile_bare([EXAMPLES / name / "Program.cs"], toolchain.Target(10), output)
        return output

    def check_walker_example(self, *command):
        self.assertEqual(run(*command), (EXAMPLES / "walker" / "expected.txt").read_text())

    def check_managed_example(self, *command):
        self.assertRegex(run(*command), r"^sum 500500, with 0 conservative words in \d\d+ frames$")
