"""Makes a release archive, builds and installs that, deletes it, and uses what was installed."""

import json
import os
import re
import shutil
import unittest

from outside import (EXAMPLES, HERE, MANAGED_LINK_FLAG, QUICK_BUILD, VERSION, OutsideTest, checkout,
                     run)

WARNINGS = ["-Wall", "-Wextra", "-Werror"]
HEADERS = sorted(path.name for path in checkout.ROOT.glob("*/include/rigel/*.h"))
SHARED = ["rigel-gcinfo", "rigel-stackwalk", "rigel-gc-posix"]
STATIC = {"rigel-gcinfo": "gcinfo_", "rigel-stackwalk": "stackwalk_", "rigel-gc": "rgc_"}
# What ILC's code calls, and the routines that rigel/gc_abi.h names by their prefix.
HELPER = re.compile(r"(rgc_miss_)?Rh\w+|__security_cookie")
CHOICES = re.compile(r"rgc_built_with_\w+")  # declared by way of RGC_CHOICES


def global_symbols(library, table):
    """The defined ones, each with its visibility."""
    rows = (row.split() for row in run("readelf", "--wide", table, library).splitlines())
    return {row[7]: row[5] for row in rows
            if len(row) == 8 and row[4] in ("GLOBAL", "WEAK") and row[6] != "UND"}


def exports(library):
    symbols = global_symbols(library, "--dyn-syms" if library.suffix == ".so" else "--syms")
    return {name for name, visibility in symbols.items() if visibility == "DEFAULT"}


class Installed(OutsideTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.prefix = cls.folder / "prefix"
        cls.lib = cls.prefix / "lib"
        cls.install(cls.unpack_release())
        os.environ.update(PKG_CONFIG_LIBDIR=str(cls.lib / "pkgconfig"), PKG_CONFIG_PATH="",
                          LD_LIBRARY_PATH=str(cls.lib))

    @classmethod
    def unpack_release(cls):
        build = cls.repository / "build"
        run("meson", "setup", build, cls.repository, "-Dtools=disabled", "-Dtests=disabled")
        run("meson", "dist", "-C", build, "--no-tests", "--formats=gztar")
        run("tar", "-xf", build / "meson-dist" / f"rigel-{VERSION}.tar.gz", "-C", cls.folder)
        shutil.rmtree(cls.repository)
        return cls.folder / f"rigel-{VERSION}"

    @classmethod
    def install(cls, source):
        # With clang, as the build that runs the other suites has gcc.
        run("env", "CC=clang", "CXX=clang++", "meson", "setup", source / "build", source,
            f"--prefix={cls.prefix}", "--libdir=lib", "--werror", "-Dtests=disabled", *QUICK_BUILD)
        run("meson", "install", "-C", source / "build")
        shutil.rmtree(source)

    def link(self, package, *inputs, is_static=False, compiler="cc"):
        flags = run("pkg-config", "--cflags", "--libs", *["--static"] * is_static, package).split()
        program = self.folder / "program"
        run(compiler, *inputs, *flags, *["-static"] * is_static, MANAGED_LINK_FLAG, "-o", program)
        return program

    def needed_libraries(self, program):
        return re.findall(r"NEEDED.*\[lib(rigel.*)\.so\.\d+\]", run("readelf", "-d", program))

    def test_exactly_these_files_are_installed(self):
        suffixes = (".so", f".so.{VERSION.partition('.')[0]}", f".so.{VERSION}")
        expected = {
            "bin/gcinfo-dump", "share/man/man1/gcinfo-dump.1",
            "bin/rigel-heap", "share/man/man1/rigel-heap.1",
            "share/bash-completion/completions/rigel-heap",
            "share/bash-completion/completions/gcinfo-dump", "share/licenses/rigel/LICENSE",
            *(f"include/rigel/{name}" for name in HEADERS),
            *(f"lib/lib{name}.a" for name in STATIC),
            *(f"lib/lib{name}{suffix}" for name in SHARED for suffix in suffixes),
            *(f"lib/pkgconfig/{name}.pc" for name in [*STATIC, *SHARED]),
        }
        found = {str(path.relative_to(self.prefix)) for path in self.prefix.rglob("*")
                 if path.is_file() and path.parent.name != "dropin"}
        self.assertEqual(found, expected)

    def test_every_part_has_the_version_of_the_changelog(self):
        changelog = (checkout.ROOT / "CHANGELOG.md").read_text()
        self.assertEqual(re.findall(r"^## (\d\S+)", changelog, re.MULTILINE)[0], VERSION)
        self.assertIn(VERSION, run(self.prefix / "bin" / "gcinfo-dump", "--version").split())
        for package in [*STATIC, *SHARED]:
            self.assertEqual(run("pkg-config", "--modversion", package).strip(), VERSION)

    def test_the_tool_answers_and_has_a_page(self):
        shutil.copy(checkout.ROOT / "fixtures" / "captured" / "net10-linux-x64.o", self.folder)
        lines = run("env", "-i", self.prefix / "bin" / "gcinfo-dump", "--json",
                    self.folder / "net10-linux-x64.o", "Roots.Interior+0x1a").splitlines()
        # The method's disassembly shows these two byrefs kept across its call.
        self.assertEqual([(slot["register"], slot["interior"])
                          for slot in json.loads(lines[1])["live"]], [("rbx", True), ("r15", True)])
        page = run("mandoc", "-Thtml", self.prefix / "share" / "man" / "man1" / "gcinfo-dump.1")
        self.assertIn("SYNOPSIS", page)

    def test_the_walker_links_both_ways(self):
        inputs = [EXAMPLES / "walker" / "host.c", self.compile_example("walker")]
        for is_static in (False, True):
            program = self.link("rigel-stackwalk", *inputs, is_static=is_static)
            self.assertEqual("rigel-stackwalk" in self.needed_libraries(program), not is_static)
            self.check_walker_example(program)

    def test_the_collector_runs_managed_code(self):
        inputs = [EXAMPLES / "managed" / "main.c", self.compile_example("managed")]
        for is_static in (False, True):
            self.check_managed_example(self.link("rigel-gc", *inputs, is_static=is_static))

    def test_the_collector_runs_from_cxx_both_ways(self):
        for package, needed in ("rigel-gc", False), ("rigel-gc-posix", True):
            program = self.link(package, *WARNINGS, HERE / "collect.cpp", compiler="c++")
            self.assertEqual("rigel-gc-posix" in self.needed_libraries(program), needed)
            self.assertEqual(run(program), "kept 1000, lost the unreachable one\n")

    def test_libraries_export_only_what_the_headers_declare(self):
        texts = (path.read_text() for path in (self.prefix / "include" / "rigel").iterdir())
        declared = set(re.findall(r"\w+", re.sub(r"//.*", "", "".join(texts))))
        for name in SHARED:
            exported = {CHOICES.sub("RGC_CHOICES", symbol)
                        for symbol in exports(self.lib / f"lib{name}.so")}
            self.assertGreater(len(exported), 10)
            self.assertEqual(exported - declared, set(), name)
        for name, prefix in STATIC.items():
            archive = self.lib / f"lib{name}.a"
            self.assertEqual([symbol for symbol in exports(archive) - declared
                              if not HELPER.fullmatch(symbol) and not CHOICES.fullmatch(symbol)],
                             [])
            # A hidden name can still clash with one of the program's own.
            self.assertEqual([symbol for symbol in global_symbols(archive, "--syms")
                              if not symbol.startswith(prefix) and not HELPER.fullmatch(symbol)],
                             [])

    def test_each_header_compiles_alone(self):
        sources = [self.folder / f"{name}.c" for name in HEADERS]
        for source in sources:
            source.write_text(f"#include <rigel/{source.stem}>\n" * 2 + "int not_empty;\n")
        for compiler in ("gcc", "clang"):
            for language, standard in (("c", "c11"), ("c", "gnu2x"), ("c++", "c++11"),
                                       ("c++", "c++20")):
                run(compiler, "-x", language, f"-std={standard}", "-fsyntax-only", "-Wpedantic",
                    *WARNINGS, f"-I{self.prefix / 'include'}", *sources)

    def test_cxx_finds_every_export_by_its_plain_name(self):
        names = {symbol for name in STATIC for symbol in exports(self.lib / f"lib{name}.a")
                 if not HELPER.fullmatch(symbol)}
        source, output = self.folder / "every.cpp", self.folder / "every.o"
        source.write_text("".join([
            *(f"#include <rigel/{name}>\n" for name in HEADERS),
            *(f"auto *use_{name} = &{name};\n" for name in names)]))
        run("c++", "-c", f"-I{self.prefix / 'include'}", source, "-o", output)
        self.assertEqual(names - set(run("nm", "--undefined-only", output).split()), set())

    def test_the_walkers_drop_in_finds_the_roots(self):
        folder = self.prefix / "share" / "rigel" / "dropin"
        run("clang", "-fuse-ld=lld", *WARNINGS, f"-I{folder}", folder / "rigel_stackwalk.c",
            HERE / "dropin_host.c", HERE / "dropin_host.ld", self.compile_example("walker"),
            MANAGED_LINK_FLAG, "-o", self.folder / "dropin")
        self.assertEqual(run(self.folder / "dropin"), "box 3\nbox 1\nsum 6\n")

    def test_the_drop_ins_are_those_that_the_example_kernel_boots_with(self):
        run(checkout.ROOT / "dropin" / "generate.py", self.folder / "generated")
        run("diff", "-r", self.folder / "generated", self.prefix / "share" / "rigel" / "dropin")


if __name__ == "__main__":
    unittest.main()
