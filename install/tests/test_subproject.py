"""Builds a project that takes Rigel from a git URL, and has no LLVM, Capstone, Check or C++."""

import re
import shutil
import unittest

from outside import EXAMPLES, HERE, QUICK_BUILD, OutsideTest, checkout, run

BARE_METAL = """
[binaries]
c = ['clang', '--target=aarch64-none-elf', '-ffreestanding', '-nostdlib']
c_ld = 'lld'
ar = 'llvm-ar'
strip = 'llvm-strip'
pkgconfig = 'pkg-config'

[host_machine]
system = 'none'
cpu_family = 'aarch64'
cpu = 'armv8-a'
endian = 'little'
"""


class Subproject(OutsideTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.parent = cls.folder / "parent"
        shutil.copytree(HERE / "parent", cls.parent)
        (cls.parent / "subprojects").mkdir()
        manual = (checkout.ROOT / "docs" / "installing.md").read_text()
        wrap = re.search(r"^\[wrap-git\].*?(?=^```)", manual, re.MULTILINE | re.DOTALL)[0]
        (cls.parent / "subprojects" / "rigel.wrap").write_text(
            re.sub(r"url = .*", f"url = {cls.repository.as_uri()}", wrap))

    def build(self, name, *options):
        build = self.parent / name
        log = run("env", f"PKG_CONFIG_LIBDIR={self.folder}", "PKG_CONFIG_PATH=", "CXX=false",
                  "LLVM_CONFIG=false", "meson", "setup", build, self.parent,
                  "--fatal-meson-warnings", *QUICK_BUILD, *options)
        looked_for = set(re.findall(r"Run-time dependency (\S+)", log))
        self.assertLessEqual(looked_for, {"threads", "rigel-gc", "rigel-stackwalk"})
        run("meson", "compile", "-C", build)
        return build

    def test_a_process_walks_and_collects(self):
        for name, source in ("walker", "host.c"), ("managed", "main.c"):
            shutil.copy(EXAMPLES / name / source, self.parent)
            self.compile_example(name, self.parent)
        build = self.build("hosted")
        self.check_walker_example(build / "walker")
        self.check_managed_example(build / "managed")

    def test_a_kernel_gets_libraries_that_need_only_its_hooks(self):
        (self.parent / "kernel.c").write_text("#include <rigel/gc_host.h>\nrgc_thread thread;\n")
        (self.parent / "bare.ini").write_text(BARE_METAL)
        build = self.build("bare", "--cross-file", self.parent / "bare.ini", "-Db_staticpic=false",
                           "-Drigel:gc_heap=segments")
        archives = sorted(build.rglob("librigel-*.a"))
        self.assertEqual(len(archives), 3)
        run("ld.lld", "-r", "--whole-archive", *archives, "-o", build / "all.o")
        needed = run("llvm-nm", "--undefined-only", "--just-symbol-name", build / "all.o").split()
        self.assertIn("rgc_host_scan_roots", needed)
        self.assertLessEqual({name for name in needed if not name.startswith("rgc_host_")},
                             {"memcpy", "memmove", "memset"})


if __name__ == "__main__":
    unittest.main()
