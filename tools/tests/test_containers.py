"""Objects, universal files and other linkers give what the captured images give."""

import re
import struct
import unittest

import foreign
import toolchain
from harness import CAPTURED, TARGETS, ToolTest, dump, image_of, object_of, patched, portable
from toolchain import Target, run

COFF_HEADER = struct.Struct("<HHIIIHH")
COFF_SYMBOL = struct.Struct("<8sIhHBB")
COFF_SECTION_SIZE = 40
BIG_OBJECT_CLASS = bytes.fromhex("c7a1bad1eebaa94baf20faf66aa4dcb8")


def as_big_object(data):
    """The format that ILC turns to beyond 65,279 sections."""
    machine, section_count, _, symbols, symbol_count, _, _ = COFF_HEADER.unpack_from(data)
    header = struct.pack("<HHHHI16s16xIII", 0, 0xffff, 2, machine, 0, BIG_OBJECT_CLASS,
                         section_count, symbols + 36, symbol_count)
    body = bytearray(data[COFF_HEADER.size:symbols])
    for section in range(section_count):
        for field in (section * COFF_SECTION_SIZE + 20, section * COFF_SECTION_SIZE + 24):
            (offset,) = struct.unpack_from("<I", body, field)
            struct.pack_into("<I", body, field, offset and offset + 36)
    table, extra_records = b"", 0
    for offset in range(symbols, symbols + symbol_count * COFF_SYMBOL.size, COFF_SYMBOL.size):
        if extra_records:
            table += data[offset:offset + COFF_SYMBOL.size] + b"\0\0"
            extra_records -= 1
        else:
            fields = COFF_SYMBOL.unpack_from(data, offset)
            table += struct.pack("<8sIiHBB", *fields)
            extra_records = fields[-1]
    return header + body + table + data[symbols + symbol_count * COFF_SYMBOL.size:]


class Containers(ToolTest):
    def test_each_object_is_like_its_image(self):
        self.assertEqual(len(TARGETS), 24)
        for target in TARGETS:
            with self.subTest(str(target)):
                image, *methods = self.succeed(object_of(target), "--json", "--details").records()
                self.assertTrue(image["object"])
                self.assertEqual(portable(methods),
                                 portable(self.methods(image_of(target), "--details")))

    def test_a_negative_addend_in_an_arm64_page_address(self):
        file = object_of(Target(10, "arm64", "windows"))

        def pages(of):
            return [row for method in self.methods(of, "-d") for row in method["instructions"]
                    if row["text"].startswith("adrp")]

        first = pages(file)[0]
        (code,) = re.findall(r"Name: \.managedcode\$I .*?PointerToRawData: (\w+)",
                             run("llvm-readobj", "--sections", file), re.DOTALL)
        field, data = int(code, 16) + int(first["address"], 16), file.read_bytes()
        (word,) = struct.unpack_from("<I", data, field)
        minus_a_page = word & 0x9f00001f | (-4096 >> 2 & 0x7ffff) << 5
        moved = pages(self.write(patched(data, field, struct.pack("<I", minus_a_page))))[0]
        self.assertEqual(int(moved["text"].split()[-1].lstrip("#"), 16),
                         int(first["text"].split()[-1].lstrip("#"), 16) - 4096)

    def test_an_objects_addresses_and_calls_are_those_of_llvm_objdump(self):
        for target in (target for target in TARGETS if target.release in (8, 11)):
            with self.subTest(str(target)):
                listing = run("llvm-objdump-19", "-Dr", object_of(target))
                listing = re.split(r"section \S*managedcode\S*:", listing)[1].split("Disass")[0]
                methods = self.methods(object_of(target), "-d")
                symbols = re.findall(r"^(\w+) . (.+)$", run("llvm-nm-19", object_of(target)),
                                     re.MULTILINE)
                self.assertLessEqual({(method["address"], method["symbol"]) for method in methods},
                                     {(hex(int(address, 16)), name) for address, name in symbols})
                imports = re.findall(r"^\s+(\w+): +\S+\s+(_?Rhp(?!Trap)\w+)", listing, re.MULTILINE)
                calls = {int(line["address"], 16) + (target.cpu == "x64"): line.get("target_name")
                         for method in methods for line in method["instructions"]}
                self.assertGreater(len(imports), 10)
                self.assertEqual([calls[int(address, 16)] for address, _ in imports],
                                 [name for _, name in imports])

    def test_a_big_object(self):
        for cpu in toolchain.CPUS:
            plain = object_of(Target(10, cpu, "windows"))
            big = self.write(as_big_object(plain.read_bytes()))
            self.assertEqual(run("llvm-nm-19", big), run("llvm-nm-19", plain))
            self.assertEqual(self.methods(big, "--details"), self.methods(plain, "--details"))

    def test_a_universal_file(self):
        parts = {cpu: image_of(Target(10, cpu, "osx")) for cpu in toolchain.CPUS}
        universal = self.scratch / "universal"
        run("llvm-lipo-19", "-create", *parts.values(), "-output", universal)
        result = self.succeed(universal, "--json")
        self.assertEqual([image["cpu"] for image in result.records("image")], ["x64", "arm64"])
        self.assertEqual(result.records("method"),
                         self.methods(parts["x64"]) + self.methods(parts["arm64"]))
        for cpu, name in foreign.APPLE_CPUS.items():
            self.assertEqual(self.methods(universal, "--arch", name), self.methods(parts[cpu]))
        ambiguous = dump(universal, "1000")
        self.assertEqual(ambiguous.status, 2)
        self.assertIn("--arch", ambiguous.errors)

        run("llvm-lipo-19", "-create", parts["x64"], "-output", universal)
        self.assert_refused(universal, "no code for arm64", "--arch=arm64")
        self.assert_refused(self.write(universal.read_bytes()[:20000]), "truncated")

    def test_executables_from_lld_with_either_kind_of_pointer(self):
        target = Target(10, "arm64", "osx")
        expected = [method["name"] for method in self.methods(image_of(target))]
        for fixups in ("-fixup_chains", "-no_fixup_chains"):
            foreign.link_macho(object_of(target), target, self.scratch / "app", "-e",
                               "_native_stub", fixups)
            image, *methods = self.succeed(self.scratch / "app", "--json").records()
            self.assertEqual(image["base"], "0x100000000")
            self.assertEqual([method["name"] for method in methods], expected)
            self.assertEqual(portable(methods), portable(self.methods(image_of(target))))

    def test_no_native_function_of_a_pe_is_shown_as_managed(self):
        file = CAPTURED / "net10-windows-x64.dll"
        natives = re.findall(r"(\w+) T native_(?:before|after)", run("llvm-nm", file))
        result = dump(file, "--json", "--interrupted", *natives)
        self.assertEqual([query["reason"] for query in result.records("query")],
                         ["outside managed code"] * 4)


if __name__ == "__main__":
    unittest.main()
