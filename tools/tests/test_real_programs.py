"""Microsoft's own compilers, and a program on the real CoreLib."""

import re
import subprocess
import unittest

import foreign
import foreign_bodies
import stock_link
import toolchain
from harness import (FAST, FULL_RUN, ToolTest, dump, is_same_method, objdump_returns,
                     transcript_answer)
from toolchain import Target, run

PROGRAM = toolchain.FIXTURES / "sources" / "Program.cs"
COMPILERS = [Target(10), Target(10, "x64", "windows")]
if FULL_RUN:
    COMPILERS += [Target(8), Target(9), Target(11), Target(8, "arm64"), Target(9, "arm64"),
                  Target(10, "arm64"), Target(8, "x64", "windows"), Target(9, "x64", "windows")]


def compiler(target):
    if target.os == "windows":
        return toolchain.windows_compiler(target.release)
    return toolchain.compiler_folder(target.release, target.cpu) / "ilc"


class RealPrograms(ToolTest):
    def check_against_llvm_and_stock(self, file, target):
        """Every call that llvm-objdump sees, with the stock decoder's answer."""
        image, *methods = self.succeed(file, "--json", "--no-debug-file", tool=FAST).records()
        sites = {int(site["address"], 16): transcript_answer(site, method, target.cpu)
                 for method in methods for site in method["returns"]}
        calls = objdump_returns(file, image, methods)
        self.assertEqual(calls - sites.keys(), set())
        self.assertLessEqual({sites[address].split()[0] for address in sites.keys() - calls},
                             {"safepoint"} if target.release == 8 else set())

        command = [*stock_link.link_print_stock(Target(target.release, target.cpu), self.scratch),
                   *foreign_bodies.stock_arguments(file, self.scratch), "-"]
        stock = subprocess.run(command, input="".join(f"{address:#x}\n" for address in sites),
                               text=True, capture_output=True, check=True)
        for (address, ours), theirs in zip(sites.items(), stock.stdout.splitlines(), strict=True):
            self.assertEqual(ours, theirs, hex(address))
        self.assertIn("no findings", self.succeed(file, "--verify", tool=FAST).output)
        return methods

    def test_compilers(self):
        for target in COMPILERS:
            with self.subTest(str(target)):
                methods = self.check_against_llvm_and_stock(compiler(target), target)
                named = sum(method["name"] is not None for method in methods)
                self.assertGreater(len(methods), 25_000)
                self.assertGreaterEqual(named / len(methods), 0.84)

    def test_a_pe_needs_no_record_from_its_linker(self):
        file = toolchain.windows_compiler(10)
        blanked = self.write(file.read_bytes().replace(b".managedcode$I", b".somethingelse"))
        self.assertEqual(self.succeed(blanked, tool=FAST).output.split("\n", 1)[1],
                         self.succeed(file, tool=FAST).output.split("\n", 1)[1])

    def test_names_from_metadata_agree_with_microsofts_debug_file(self):
        text = self.succeed(compiler(Target(8)), "--json", tool=FAST).output
        pairs = re.findall(r'"name":"(.*?)","symbol":"(.*?)"', text)
        self.assertEqual(len(pairs), text.count('"kind":"method"'))
        # A symbol has a short name of its own for Object, String and each primitive type.
        primitive = r"^System\.(Object|String|Boolean|Char|S?Byte|U?Int(\d+|Ptr)|Single|Double)\."
        self.assertEqual([(name, symbol) for name, symbol in pairs
                          if not is_same_method(re.sub(primitive, "", name), symbol)], [])

    def test_apx_and_avx512_code_is_sound(self):
        file = self.scratch / "app.o"
        toolchain.compile_program([PROGRAM], Target(10), file,
                                  ilc_flags=["--instruction-set", "apx,avx512"])
        image, *methods = self.succeed(file, "--json", tool=FAST).records()
        toolchain.run("llvm-objcopy", "--only-section=__managedcode", file, self.scratch / "code.o")
        self.assertEqual({int(site["address"], 16) for method in methods
                          for site in method["returns"]},
                         objdump_returns(self.scratch / "code.o", image, methods))
        notes = self.succeed(file, "--verify", "--json", tool=FAST).records("note")
        self.assertIn("uses APX", str(notes))

    def test_a_program_for_macos(self):
        target = Target(10, "arm64", "osx")
        toolchain.compile_program([PROGRAM], target, self.scratch / "app.o")
        foreign.link_macho(self.scratch / "app.o", target, self.scratch / "app")
        methods = self.check_against_llvm_and_stock(self.scratch / "app", target)
        self.assertGreater(len(methods), 2000)
        unlinked = self.methods(self.scratch / "app.o", tool=FAST)
        self.assertEqual([method["name"] for method in unlinked],
                         [method["name"] for method in methods])

    def test_the_backtraces_of_a_running_program(self):
        app, stripped = self.scratch / "app", self.scratch / "stripped"
        toolchain.compile_program([PROGRAM], Target(10), self.scratch / "app.o")
        toolchain.link_program(self.scratch / "app.o", Target(10), app)
        run("llvm-strip", app, "-o", stripped)
        callers = ["Sample.Shop.Program.Till.Charge"] * 3 + ["Sample.Shop.Program.Main"]

        traces = {stripped: run(stripped, "a", "b"),
                  app: run("gdb", "-batch", "-ex", "break SystemNative_Write", "-ex", "run a b",
                           "-ex", "bt", app)}
        for file, trace in traces.items():
            queries = dump(file, "--json", "-", stdin=trace).records("query")
            ours = [query for query in queries if (query["name"] or "").startswith("Sample")]
            self.assertEqual([query["name"] for query in ours], callers, trace)
            self.assertNotIn("unrecorded", [query["state"] for query in ours])
            self.assertTrue(ours[1]["live"], "the dictionary is used after the call")


if __name__ == "__main__":
    unittest.main()
