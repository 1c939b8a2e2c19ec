"""Each kind of bad file gets one line that names the cause, and status 1."""

import os
import struct
import unittest

import toolchain
from harness import (CAPTURED, FAST, SAMPLE, ToolTest, dump, elf_sections, image_of, object_of,
                     patched, read_transcript)
from toolchain import Target

MACHINE_FIELD = 18
SECTION_TABLE_FIELD = 40
SECTION_HEADER_SIZE = 64


class BadFiles(ToolTest):
    data = SAMPLE.read_bytes()
    sections = elf_sections(SAMPLE)

    def test_what_is_no_binary(self):
        os.mkfifo(self.scratch / "pipe")
        self.assert_refused(self.scratch / "missing", "No such file")
        self.assert_refused(self.scratch, "Is a directory")
        self.assert_refused(self.scratch / "pipe", "not a regular file")
        self.assert_refused(self.write(b""), "empty")
        self.assert_refused(self.write(b"#!/bin/sh\n"), "not an ELF")
        self.assert_refused(self.write(b"!<arch>\n"), "static library")

    def test_a_member_of_an_import_library(self):
        member = struct.pack("<IHHIIHH", 0xffff0000, 0, 0x8664, 0, 44, 0, 0) + bytes(44)
        self.assert_refused(self.write(member), "import library")

    def test_managed_code_in_several_sections(self):
        toolchain.run("llvm-objcopy", "--rename-section=.data=__managedcode",
                      object_of(Target(10)), self.scratch / "several.o")
        self.assert_refused(self.scratch / "several.o", "several sections.*link it first")

    def test_a_c_program(self):
        self.assert_refused(FAST, "not a NativeAOT binary")

    def test_a_jit_assembly(self):
        self.assert_refused(toolchain.csc(), "not a NativeAOT binary: a .NET assembly for the JIT")

    def test_c_for_other_systems(self):
        source = self.write(b"int f(void) { return 1; }", "f.c")
        for triple, cause in (("x86_64-windows-msvc", "not a NativeAOT"),
                              ("arm64-apple-macos12", "not a NativeAOT"),
                              ("aarch64-linux-gnu", "not a NativeAOT"),
                              ("i686-windows-msvc", r"another CPU \(x86\)"),
                              ("i386-apple-macos10.12", r"another CPU \(x86\)")):
            toolchain.run("clang", f"--target={triple}", "-c", source, "-o", self.scratch / "f.o")
            self.assert_refused(self.scratch / "f.o", cause)

    def test_truncated(self):
        for target in (Target(10, "x64", system) for system in ("linux", "windows", "osx")):
            for file in (image_of(target), object_of(target)):
                data = file.read_bytes()
                end = len(data.rstrip(b"\0"))  # a linker may pad the file
                for size in (4, 63, 64, 500, 4096, end // 2, end - 1):
                    with self.subTest(file=file.name, size=size):
                        self.assert_refused(self.write(data[:size]), "truncated")

    def test_one_damaged_method_in_the_other_containers(self):
        for target in (Target(10, "x64", "windows"), Target(10, "arm64", "osx")):
            for file in (image_of(target), object_of(target)):
                victim = self.method_named(file, "Roots.Tree", "--details")
                blob = bytes.fromhex(victim["blob"]["bytes"])
                damaged = self.write(file.read_bytes().replace(blob, b"\xff" * len(blob)))
                result = dump(damaged, "--json")
                self.assertEqual(result.status, 1)
                self.assertRegex(result.errors, r"\A.*: method 0x\w+ Roots.Tree: .+\n\Z")
                self.assertEqual(result.records("method"), [
                    method for method in self.methods(file) if method["name"] != "Roots.Tree"])

    def test_truncated_without_a_section_table(self):
        toolchain.run("llvm-objcopy", "--strip-sections", SAMPLE, self.scratch / "bare")
        self.assert_refused(self.write((self.scratch / "bare").read_bytes()[:9000]), "truncated")

    def test_other_cpus(self):
        for machine, name in ((3, "x86"), (243, "RISC-V"), (21, "ELF machine 21")):
            file = self.write(patched(self.data, MACHINE_FIELD, struct.pack("<H", machine)))
            self.assert_refused(file, rf"another CPU \({name}\)")
        self.assert_refused(SAMPLE, "built for x64, not arm64", "--target=arm64")

    def test_a_core_file(self):
        self.assert_refused(self.write(patched(self.data, 16, b"\4")), "core file")

    def test_unknown_versions(self):
        for major in (8, 99):
            file = self.write(patched(self.data, self.data.index(b"RTR\0") + 4, bytes([major])))
            self.assert_refused(file, rf"unknown ReadyToRun version {major}\.0")

    def test_a_lost_module_header_can_be_made_up_for(self):
        file = self.write(self.data.replace(b"RTR\0", b"\0\0\0\0"))
        self.assert_refused(file, "--target net10")
        self.assertEqual(self.methods(file, "--target", "NET10.0"), self.methods(SAMPLE))

    def test_a_section_that_makes_llvm_abort(self):
        (table,) = struct.unpack_from("<Q", self.data, SECTION_TABLE_FIELD)
        for field in (0, 32):  # its name, its size
            damaged = patched(self.data, table + SECTION_HEADER_SIZE + field, b"\xff\xff\xff\0")
            self.assert_refused(self.write(damaged), "damaged file")

    def test_a_debug_file(self):
        toolchain.run("llvm-objcopy", "--only-keep-debug", SAMPLE, self.scratch / "debug")
        self.assert_refused(self.scratch / "debug", "a debug file")

    def test_a_corrupting_linker(self):
        for cpu in toolchain.CPUS:
            self.assert_refused(CAPTURED / f"net10-kernel-{cpu}-mislinked.elf", "lld 14 to 16")

    def test_a_dropped_unwind_table(self):
        toolchain.run("llvm-objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", SAMPLE,
                      self.scratch / "dropped")
        self.assert_refused(self.scratch / "dropped", r"no \.eh_frame")

    def test_a_damaged_search_table_loses_no_method(self):
        _, offset, _ = self.sections[".eh_frame_hdr"]
        result = dump(self.write(patched(self.data, offset, b"\7")), "--json")
        self.assertEqual((result.status, result.records("method")), (1, self.methods(SAMPLE)))
        self.assertIn("search table", result.errors)

    def test_one_damaged_method_is_reported_and_the_rest_are_dumped(self):
        methods = self.methods(SAMPLE)
        victim = self.method_named(SAMPLE, "Roots__Tree")
        (body,) = (body for body in read_transcript(SAMPLE) if hex(body.start) == victim["address"])
        # In this file the tables' addresses are their offsets.
        for part, skip, junk in (("blob", 0, b"\xff" * 6), ("blob", 0, b"\x12"),
                                 ("record", 0, b"\x03"), ("fde", 4, b"\xff\xff\xff\x7f")):
            with self.subTest(part=part, junk=junk):
                file = self.write(patched(self.data, body.fields[part] + skip, junk))
                result = dump(file, "--json")
                self.assertEqual(result.status, 1)
                self.assertRegex(result.errors, r"\A.*: method 0x\w+ app_Roots__Tree: .+\n\Z")
                self.assertEqual(result.records("method"),
                                 [method for method in methods if method != victim])
                self.assertEqual(result.records("damaged")[0]["address"], victim["address"])
                query = dump(file, "--json", victim["returns"][0]["address"])
                self.assertEqual((query.status, query.records("query")[0]["live"]), (1, None))


if __name__ == "__main__":
    unittest.main()
