"""Which runtimes the package accepts, and what its objects need of the C library."""

import functools
import re
import shutil
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from hosted import FULL, HERE, OBJECTS, build_program, nupkg, run, toolchain

TARGETS = [toolchain.Target(release, cpu) for cpu in toolchain.CPUS
           for release in toolchain.RELEASES]
OLDEST, NEWEST = "0", "*"
WORKSTATION = "libRuntime.WorkstationGC.a"
# .NET 8's floor, and the first release of glibc for arm64.
OLDEST_GLIBC = (2, 17)


def at_patch(patch):
    restore = functools.partial(toolchain.restore, patch=patch)
    return mock.patch.object(toolchain, "restore", restore)


class Runtimes(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def refusals(self, cases):
        """Takes pairs of an archive and the target that it claims to be."""
        listing = self.folder / "cases"
        listing.write_text("".join(f"{archive}|{target}\n" for archive, target in cases))
        output = toolchain.run(toolchain.dotnet(), "msbuild", HERE / "layouts.proj", "-nologo",
                               "-nodeReuse:false", f"-p:Cases={listing}")
        self.assertEqual(output.count("\n"), output.count("RIGEL003"), output)
        return dict(re.findall(r"does not fit the runtime (\S+): (.*?)\. Update", output))

    def alter(self, name, member, change):
        archive = self.folder / name
        shutil.copyfile(toolchain.runtime_folder(TARGETS[2]) / WORKSTATION, archive)
        toolchain.run("ar", "x", f"--output={self.folder}", archive, member)
        path = self.folder / member
        content = bytearray(path.read_bytes())
        change(path, content)
        path.write_bytes(content)
        toolchain.run("llvm-ar", "r", archive, path)
        return archive

    @staticmethod
    def section_offset(path, name):
        pattern = rf"\] {name} +\w+ +\w+ (\w+)"
        return int(re.search(pattern, toolchain.run("readelf", "-SW", path))[1], 16)

    def move_stack_field(self, path, content):
        dump = toolchain.run("llvm-dwarfdump", "--name=RuntimeThreadLocals", "-c", path)
        # The offset is a member's last attribute, just before the next member.
        following = re.search(r'"m_pStackLow".*?\n(0x\w+):', dump, re.DOTALL)[1]
        content[self.section_offset(path, ".debug_info") + int(following, 16) - 1] += 8

    def grow_thunk_frame(self, path, content):
        set_frame_size_to_32 = b"\x0e\x20"
        start = self.section_offset(path, ".eh_frame")
        content[content.index(set_frame_size_to_32, start) + 1] += 8

    def test_other_layouts_are_refused(self):
        moved = self.alter("moved.a", "thread.cpp.o", self.move_stack_field)
        grown = self.alter("grown.a", "ExceptionHandling.S.o", self.grow_thunk_frame)
        cut = self.folder / "cut.a"
        cut.write_bytes(moved.read_bytes()[:1_000_000])
        older = toolchain.runtime_folder(TARGETS[1]) / WORKSTATION
        refusals = self.refusals((archive, TARGETS[2]) for archive in (moved, grown, cut, older))
        self.assertRegex(refusals[str(moved)], r"^\w+.m_pStackLow is .*176.*not 168$")
        self.assertRegex(refusals[str(grown)], r"^ExceptionHandling.S.o is \w+, not \w+$")
        self.assertIn("cannot be read", refusals[str(cut)])
        self.assertIn(str(older), refusals)

    def test_each_supported_runtime_is_accepted(self):
        self.assertEqual(self.refusals((toolchain.runtime_folder(target) / WORKSTATION, target)
                                       for target in TARGETS), {})

    def test_oldest_and_newest_patches(self):
        cases = []
        for patch in (OLDEST, NEWEST):
            with at_patch(patch):
                for target in TARGETS if FULL else TARGETS[2:3]:
                    folder = toolchain.runtime_folder(target)
                    cases += [(archive, target) for archive in folder.glob("libRuntime.*GC.a")]
                    if FULL:
                        self.check_program_runs(target)
        self.assertGreaterEqual(len(cases), 4)
        self.assertEqual(self.refusals(cases), {})

    def check_program_runs(self, target):
        # The compiler comes from the runtime's own patch.
        patch = re.search(r"/\d+\.0\.(\d+)/", str(toolchain.runtime_folder(target)))[1]
        with at_patch(patch):
            rigel, _ = build_program(target, self.folder)
        result = run(*rigel, "queries", "lifetime", "mutation", "identity", RIGEL_GC_VERIFY="1")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertIn(f"rigel {target.release}.0.{patch} ", result.stdout)
        print(result.stdout.splitlines()[0], target.cpu, flush=True)

    def test_objects_need_no_new_glibc(self):
        for cpu in toolchain.CPUS:
            libc = toolchain.run(*toolchain.c_compiler(cpu), "-print-file-name=libc.so.6").strip()
            versions = {}
            for name, version in re.findall(r" (\w+)@+GLIBC_([\d.]+)",
                                            toolchain.run("llvm-nm", "-D", libc)):
                versions.setdefault(name, []).append(tuple(map(int, version.split("."))))
            collector = nupkg.collector_object(OBJECTS, cpu)
            undefined = toolchain.run("llvm-nm", "-uj", collector).split()
            needed = {name: min(versions[name]) for name in undefined if name in versions}
            self.assertIn("mmap", needed)
            self.assertEqual([name for name in needed if needed[name] > OLDEST_GLIBC], [])


if __name__ == "__main__":
    unittest.main()
