"""Names from stack-trace metadata, symbols and separate debug files."""

import re
import shutil
import struct
import unittest

import foreign
from harness import (SAMPLE, TARGETS, ToolTest, dump, image_of, is_same_method, link_elf, object_of,
                     patched)
from toolchain import Target, run

WINDOWS = Target(10, "x64", "windows")
MACOS = Target(10, "arm64", "osx")
METADATA_SIGNATURE = struct.pack("<I", 0xdeaddffd)


class Metadata(ToolTest):
    def test_names_agree_with_symbols_and_survive_stripping(self):
        for target in TARGETS:
            with self.subTest(str(target)):
                image = image_of(target)
                if target.os == "linux":
                    image = link_elf(object_of(target), self.scratch / "linked")
                run("llvm-strip-19", image, "-o", self.scratch / "stripped")
                pairs = zip(self.methods(self.scratch / "stripped"), self.methods(image),
                            strict=True)
                named = [(bare["name"], full["symbol"]) for bare, full in pairs
                         if bare["name"] not in (None, bare["symbol"])]
                self.assertGreaterEqual(len(named), 28)
                self.assertIn("Roots.Tree", dict(named))
                for name, symbol in named:
                    self.assertTrue(is_same_method(name, symbol), (name, symbol))

    def test_every_way_to_pack_relocations(self):
        for cpu in ("x64", "arm64"):
            managed = object_of(Target(10, cpu))
            names = [[method["name"] for method in self.methods(link_elf(
                managed, self.scratch / "linked", "--strip-all", f"--pack-dyn-relocs={form}"))]
                for form in ("none", "android", "relr", "android+relr")]
            self.assertIn("Roots.Tree", names[0])
            self.assertEqual(names, [names[0]] * 4)

    def test_patterns_match_both_kinds_of_name(self):
        for pattern in ("Roots.Tree", "app_Roots__Tree", "roots.t?ee"):
            (method,) = self.methods(image_of(WINDOWS), "-m", pattern)
            self.assertEqual((method["name"], method["symbol"]), ("Roots.Tree", "app_Roots__Tree"))

    def test_a_name_cannot_control_the_terminal(self):
        file = self.write(image_of(WINDOWS).read_bytes().replace(b"\x08Tree", b'\x08\033"\n\xff'))
        self.assertEqual(self.method_named(file, "__Tree")["name"], 'Roots.\033"\n\ufffd')
        for view in ([], ["-d", "--details"], ["--stats"]):
            self.assertNotIn("\033", self.succeed(file, *view).output)

    def test_damaged_metadata_is_reported_and_loses_only_names(self):
        data = image_of(WINDOWS).read_bytes()
        start = data.index(METADATA_SIGNATURE)
        for offset, junk in ((start, b"\0"), (start + 8, b"\xff" * 200)):
            result = dump(self.write(patched(data, offset, junk)), "--json")
            self.assertEqual(result.status, 1)
            self.assertRegex(result.errors, r"\A.*: damaged metadata; some names are missing\n\Z")
            self.assertEqual([method["returns"] for method in result.records("method")],
                             [method["returns"] for method in self.methods(image_of(WINDOWS))])


class DebugFiles(ToolTest):
    def symbols(self, file, *arguments):
        return [method["symbol"] for method in self.methods(file, *arguments)]

    def split(self, image, name):
        program, debug = self.scratch / name, self.scratch / f"{name}.dbg"
        run("llvm-objcopy", "--only-keep-debug", image, debug)
        run("llvm-objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", image, program)
        return program, debug

    def check(self, program, debug, other, expected, difference):
        """`debug` lies where the program links to, and `other` is from another build."""
        self.assertEqual(self.symbols(program), expected)
        self.assertIn(None, self.symbols(program, "--no-debug-file"))
        moved = shutil.move(debug, self.scratch / "moved")
        self.assertIn(None, self.symbols(program))
        self.assertEqual(self.symbols(program, "--debug-file", moved), expected)
        self.assert_refused(moved, "a debug file.*--debug-file")

        refused = dump(program, "--debug-file", other)
        self.assertEqual((refused.status, refused.output), (1, ""))
        self.assertRegex(refused.errors, rf"{re.escape(str(other))}: .*another build.*{difference}")
        shutil.copy(other, debug)
        ignored = dump(program, "--json")
        self.assertEqual(ignored.status, 0)
        self.assertIn("ignoring the debug file of another build", ignored.errors)
        self.assertIn(None, [method["symbol"] for method in ignored.records("method")])

        for unreadable in (b"", b"BSJB, as a portable PDB starts", moved.read_bytes()[:2000]):
            debug.write_bytes(unreadable)
            ignored = dump(program, "--json")
            self.assertEqual((ignored.status, ignored.output),
                             (0, dump(program, "--json", "--no-debug-file").output))
            self.assertRegex(ignored.errors, r"\A.*: ignoring this debug file: .*\n\Z")

        for bad, cause in ((self.scratch / "absent", "No such file"),
                           (self.write(moved.read_bytes()[:2000]), "truncated")):
            result = dump(program, "--debug-file", bad)
            self.assertEqual(result.status, 1)
            self.assertRegex(result.errors, rf"\Agcinfo-dump: {re.escape(str(bad))}: {cause}.*\n\Z")

    def test_elf_by_checksum(self):
        _, other = self.split(image_of(Target(9)), "other")
        self.check(*self.split(SAMPLE, "app"), other, self.symbols(SAMPLE), "checksum")

    def test_elf_by_build_id(self):
        first, second = (link_elf(object_of(Target(10)), self.scratch / name, f"--build-id={name}")
                         for name in ("0x1111", "0x2222"))
        self.check(*self.split(first, "app"), self.split(second, "other")[1], self.symbols(first),
                   "build id is 2222, and the program's 1111")

    def test_pdb(self):
        for name, target in (("app", WINDOWS), ("other", Target(9, "x64", "windows"))):
            foreign.link_pe(object_of(target), target, self.scratch / f"{name}.dll", "/debug",
                            f"/pdbaltpath:C:\\build\\{name}.pdb")
        self.check(self.scratch / "app.dll", self.scratch / "app.pdb", self.scratch / "other.pdb",
                   self.symbols(image_of(WINDOWS)), "build id")

    def test_a_pdb_without_symbols(self):
        program, pdb = self.scratch / "app.dll", self.scratch / "app.pdb"
        foreign.link_pe(object_of(WINDOWS), WINDOWS, program, "/debug")
        data = pdb.read_bytes()
        stream_number = data.index(struct.pack("<iI", -1, 19990903)) + 20
        pdb.write_bytes(patched(data, stream_number, b"\xff\xff"))
        self.assertEqual(self.symbols(program), self.symbols(program, "--no-debug-file"))

    def test_dsym(self):
        for name, target in (("app", MACOS), ("other", Target(11, "arm64", "osx"))):
            foreign.link_macho(object_of(target), target, self.scratch / name)
            run("dsymutil-19", self.scratch / name)
        expected = self.symbols(self.scratch / "app")
        run("llvm-strip-19", self.scratch / "app")
        self.assertEqual(self.symbols(self.scratch / "app", "--debug-file",
                                      self.scratch / "app.dSYM"), expected)
        debug, other = (self.scratch / f"{name}.dSYM/Contents/Resources/DWARF/{name}"
                        for name in ("app", "other"))
        self.check(self.scratch / "app", debug, other, expected, "build id")


if __name__ == "__main__":
    unittest.main()
