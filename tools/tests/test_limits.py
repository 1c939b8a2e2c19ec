"""Input past a limit, or made to be slow, is dealt with under a cap on memory and CPU time."""

import os
import re
import resource
import struct
import subprocess
import unittest

import synthetic
from harness import FAST, SAMPLE, Result, ToolTest, elf_sections, image_of, object_of, patched
from toolchain import Target

MIB = 1 << 20
MEMORY_CAP = 128 * MIB
CPU_SECONDS_CAP = 5
WINDOWS = Target(10, "x64", "windows")

ELF_SECTION_TABLE, ELF_SECTION_COUNT = 40, 60
SECTION_SIZE, SECTION_TYPE_FIELD, SECTION_SIZE_FIELD = 64, 4, 32
SYMBOL_TABLE, RELOCATIONS = 2, 4


def capped(*arguments, stdin=subprocess.DEVNULL, memory=MEMORY_CAP):
    def set_caps():
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))

    result = subprocess.run([FAST, *arguments], stdin=stdin, capture_output=True, text=True,
                            preexec_fn=set_caps)
    return Result(result.returncode, result.stdout, result.stderr)


def section_headers(data):
    (table,) = struct.unpack_from("<Q", data, ELF_SECTION_TABLE)
    (count,) = struct.unpack_from("<H", data, ELF_SECTION_COUNT)
    return [table + number * SECTION_SIZE for number in range(count)]


def section_of_type(data, kind):
    return next(header for header in section_headers(data)
                if data[header + SECTION_TYPE_FIELD] == kind)


def with_more_sections(data, header, copies):
    """The section table moves to the end, and one of its rows is repeated."""
    headers = section_headers(data)
    table = data[headers[0]:headers[-1] + SECTION_SIZE] + data[header:][:SECTION_SIZE] * copies
    data = patched(data, ELF_SECTION_COUNT, struct.pack("<H", len(headers) + copies))
    return patched(data, ELF_SECTION_TABLE, struct.pack("<Q", len(data))) + table


class Limits(ToolTest):
    def assert_too_large(self, data, things, limit):
        self.assert_capped_refusal(self.write(data), rf"too large: .* {things}.* limit is {limit}")

    def assert_capped_refusal(self, file, cause, *arguments):
        result = capped(file, *arguments)
        self.assertEqual((result.status, result.output), (1, ""), result.errors)
        self.assertRegex(result.errors, rf"\Agcinfo-dump: .*{cause}.*\n\Z")

    def test_file_size(self):
        huge = self.write(SAMPLE.read_bytes())
        os.truncate(huge, (16 << 30) + 1)
        self.assert_capped_refusal(huge, f"limit is {16 << 30}")
        self.assert_capped_refusal(SAMPLE, f"limit is {16 << 30}", "--debug-file", huge)

    def test_endless_standard_input(self):
        for arguments in ([SAMPLE, "-"], ["--target=net10-linux-x64", "--blob", "-"]):
            with subprocess.Popen(["yes", "2e16"], stdout=subprocess.PIPE) as endless:
                result = capped(*arguments, stdin=endless.stdout, memory=600 * MIB)
                endless.kill()
            self.assertEqual((result.status, result.output), (2, ""))
            self.assertIn(f"longer than the limit of {256 * MIB} bytes", result.errors)

    def test_a_long_line_of_a_report_is_read_once(self):
        for piece in (b"(/", b"(a", b"at a", b"#1 ", b"[0x", b"+1", b"<", b'"instruction_addr"'):
            with self.subTest(piece), self.write(b"#1 0x2e16\n" + piece * 300_000).open() as text:
                self.assertIn(capped(SAMPLE, "-", stdin=text).status, (0, 1))

    def test_sections(self):
        data = SAMPLE.read_bytes()
        count_field = section_headers(data)[0] + SECTION_SIZE_FIELD
        data = patched(patched(data, ELF_SECTION_COUNT, b"\0\0"), count_field,
                       struct.pack("<Q", (1 << 22) + 1))
        self.assert_too_large(data, "sections", 1 << 22)
        big_object = struct.pack("<IHH36xIII", 0xffff0000, 2, 0x8664, (1 << 22) + 1, 0, 0)
        self.assert_too_large(big_object, "sections", 1 << 22)
        data = image_of(WINDOWS).read_bytes()
        self.assert_too_large(patched(data, data.index(b"PE\0\0") + 6, b"\1\1"), "sections", 256)
        data = object_of(Target(10, "x64", "osx")).read_bytes()
        self.assert_too_large(patched(data, 32 + 64, b"\1\0\x40\0"), "sections", 1 << 22)

    def test_symbols(self):
        too_many = (1 << 25) + 1
        data = SAMPLE.read_bytes()
        size_field = section_of_type(data, SYMBOL_TABLE) + SECTION_SIZE_FIELD
        self.assert_too_large(patched(data, size_field, struct.pack("<Q", 24 * too_many)),
                              "symbols", 1 << 25)
        count = struct.pack("<I", too_many)
        self.assert_too_large(patched(object_of(WINDOWS).read_bytes(), 12, count), "symbols",
                              1 << 25)
        data = image_of(Target(10, "x64", "osx")).read_bytes()
        command = data.index(struct.pack("<II", 2, 24))
        self.assert_too_large(patched(data, command + 12, count), "symbols", 1 << 25)

    def test_functions(self):
        """The search table, and the segment that holds it, are stretched over a hole."""
        data, too_many = SAMPLE.read_bytes(), (1 << 24) + 1
        _, table, _ = elf_sections(SAMPLE)[".eh_frame_hdr"]
        size = 12 + 8 * too_many
        data = patched(data, table + 8, struct.pack("<I", too_many))
        headers = [64 + 56 * number for number in range(data[56])]
        loads = [header for header in headers if data[header:header + 4] == b"\1\0\0\0"]
        search = next(header for header in headers if data[header:][:4] == b"\x50\xe5\x74\x64")
        far = 1 << 30
        data = patched(data, loads[-1] + 8, struct.pack("<4Q", table, far, far, size))
        file = self.write(patched(data, search + 16, struct.pack("<3Q", far, far, size)))
        os.truncate(file, table + size)
        result = capped(file, "--target=net10", memory=MEMORY_CAP + size)
        self.assertRegex(result.errors, f"{too_many} functions, and the limit is {1 << 24}")

    def test_funclets(self):
        most = synthetic.coff_object(3, self.scratch / "most.o", funclets=8192)
        result = capped(most, synthetic.TARGET, "--json")
        self.assertEqual([len(method["funclets"]) for method in result.records("method")],
                         [0, 0, 8192])
        for funclets in (8193, 30_000):
            file = synthetic.coff_object(3, self.scratch / "more.o", funclets=funclets)
            self.assert_capped_refusal(file, "0x10 has more than 8192 funclets", synthetic.TARGET)

    def test_sections_that_share_their_bytes(self):
        data = object_of(Target(10)).read_bytes()
        self.assert_capped_refusal(
            self.write(with_more_sections(data, section_of_type(data, RELOCATIONS), 60_000)),
            "lists of relocations overlap")
        self.assert_capped_refusal(
            self.write(with_more_sections(data, section_of_type(data, SYMBOL_TABLE) - 64, 60_000)),
            "overlap")

    def test_a_million_cies_are_searched_once(self):
        cie = struct.pack("<I", 16) + b"\0\0\0\0\1zLR\0\1\x78\x10\2\x1b\x1b\0"
        body = cie * 1_000_000
        header = patched(SAMPLE.read_bytes()[:64], 32, struct.pack("<QQI3H4x", 64, 0, 0, 64, 56, 1))
        segment = struct.pack("<II6Q", 1, 4, 120, 0, 0, len(body), len(body), 1)
        self.assert_capped_refusal(self.write(header[:58] + bytes(6) + segment + body),
                                   r"no \.eh_frame", "--target=net10")

    def test_many_methods(self):
        """As many as `ilc` has, and more relocations than a COFF section's header counts."""
        methods = 30_000
        for make in (synthetic.elf_object, synthetic.coff_object):
            file = make(methods, self.scratch / "many.o")
            result = capped(file, synthetic.TARGET)
            self.assertEqual((result.status, result.errors), (0, ""))
            self.assertEqual(len(re.findall(r"\+0x6 +safepoint +rbx\n", result.output)), methods)
            self.assertIn("no findings", capped(file, synthetic.TARGET, "--verify").output)


if __name__ == "__main__":
    unittest.main()
