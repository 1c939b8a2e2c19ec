"""--verify finds nothing in a sound image, and each of its checks has damage that trips it."""

import struct
import unittest

import foreign
from harness import (CAPTURED, SAMPLE, TARGETS, ToolTest, dump, elf_sections, image_of, object_of,
                     patched)
from toolchain import Target

DW_CFA_DEF_CFA_OFFSET = 0x0e
DW_CFA_OFFSET_RBX = b"\x83"
FDE_INSTRUCTIONS = 21  # in ILC's FDEs
FDE_START = 8
FDE_SIZE = 12


def bits(*fields):
    """A blob from (value, width) pairs, lowest bit first."""
    value = position = 0
    for field, width in fields:
        value |= (field & (1 << width) - 1) << position
        position += width
    return value.to_bytes((position + 7) // 8, "little")


class Verify(ToolTest):
    def findings(self, file):
        result = dump(file, "--verify", "--json")
        findings = result.records("finding")
        self.assertEqual(result.status, 1)
        self.assertEqual(result.records("verified")[0]["findings"], len(findings))
        self.assertRegex(result.errors, r"\A.*: \d+ findings?\n\Z")
        self.assertIn(f"{findings[0]['check']}: {findings[0]['message']}",
                      dump(file, "--verify").output)
        return findings

    def assert_trips(self, check, message, name, place, junk, file=SAMPLE):
        """`place` gives the address to damage, from the method's JSON."""
        method = self.method_named(file, name, "--details", "-d")
        address = place(method)
        offset = next(address - start + offset
                      for start, offset, size in elf_sections(file).values()
                      if start and start <= address < start + size)
        findings = self.findings(self.write(patched(file.read_bytes(), offset, junk)))
        self.assertTrue(any(finding["check"] == check and message in finding["message"]
                            for finding in findings), findings)
        self.assertLessEqual({finding["method"] for finding in findings}, {method["address"], None})

    def test_sound_files_have_no_finding(self):
        kernels = [CAPTURED / f"net10-kernel-{cpu}.elf" for cpu in ("x64", "arm64")]
        for file in [*map(image_of, TARGETS), *map(object_of, TARGETS), *kernels]:
            with self.subTest(file.name):
                _, summary = self.succeed(file, "--verify", "--json").records()
                self.assertEqual(summary["findings"], 0)
                self.assertGreater(summary["safepoints"], 40)

    def test_a_frame_record_that_follows_ten_saved_registers_is_sound(self):
        for release in (8, 9):
            library = foreign.full_frame_library(release, self.scratch)
            _, summary = self.succeed(library, "--verify", "--json").records()
            self.assertEqual(summary["findings"], 0)

    def test_a_blob_that_does_not_decode(self):
        self.assert_trips("blob", "", "Roots__Tree", blob, b"\xff" * 6)

    def test_a_length_that_disagrees(self):
        self.assert_trips("length", "the unwind table 70", "Roots__Tree",
                          lambda method: fde(method) + FDE_SIZE, bytes([70]))

    def test_a_safepoint_after_no_call(self):
        def before_safepoint(distance):
            return lambda method: int(method["returns"][0]["address"], 16) - distance
        self.assert_trips("safepoint", "call", "Roots__Tree", before_safepoint(5), b"\xb8")
        self.assert_trips("safepoint", "call", "Roots__Tree", before_safepoint(5), b"\xe9")
        self.assert_trips("safepoint", "call", "Roots__Tree", before_safepoint(4),
                          struct.pack("<I", 0xd503201f), image_of(Target(10, "arm64")))

    def test_a_range_inside_an_instruction(self):
        self.assert_trips("range", "inside an instruction", "Roots__Loop",
                          lambda method: int(method["address"], 16), b"\x48\xb8")

    def test_slots_outside_their_frame(self):
        def one_slot(length, base, offset, has_frame):
            """A slim blob of .NET 10 with no safepoint and one untracked slot."""
            return bits((0, 1), (has_frame, 1), (length, 9), (0, 3), (0, 1), (1, 1), (0, 3), (1, 2),
                        (base, 2), (offset // 8 & 0x3f, 7), (0, 2))

        method = self.method_named(SAMPLE, "Roots__Pinned")
        for base, offset, message in ((1, -8, "[rsp-0x8] lies below the stack pointer"),
                                      (2, -0xf8, "[rbp-0xf8] lies below the stack pointer"),
                                      (2, 8, "[rbp+0x8] is where a register")):
            self.assert_trips("slot", message, "Roots__Pinned", blob,
                              one_slot(method["size"], base, offset, has_frame=1))

    def test_a_safepoint_that_does_not_unwind(self):
        def instructions(method):
            return fde(method) + FDE_INSTRUCTIONS
        self.assert_trips("unwind", "unsupported", "Roots__Tree", instructions, b"\x3f")
        self.assert_trips("unwind", "misaligned", "Roots__Untracked", instructions,
                          bytes([0x41, DW_CFA_DEF_CFA_OFFSET, 0x18]))

    def test_windows_and_compact_records_that_do_not_unwind(self):
        file = CAPTURED / "net10-windows-x64.dll"
        data = file.read_bytes()
        method = self.method_named(file, "Roots.Tree", "--details")
        # The record ends with the code for the prolog's first push. Without it, SP is misaligned.
        last_code = data.index(b"\0" + bytes.fromhex(method["blob"]["bytes"])) - 2
        for code, message in ((b"\1\x12", "misaligned"), (b"\1\x0f", "unsupported")):
            (finding,) = self.findings(self.write(patched(data, last_code, code)))
            self.assertEqual((finding["check"], finding["name"]), ("unwind", "Roots.Tree"))
            self.assertIn(message, finding["message"])

        file = CAPTURED / "net10-osx-arm64.dylib"
        with_frame, without_frame = struct.pack("<I", 0x44000001), struct.pack("<I", 0x42000001)
        findings = self.findings(self.write(file.read_bytes().replace(with_frame, without_frame)))
        self.assertIn(("unwind", "Roots.Tree"),
                      [(item["check"], item["name"]) for item in findings])

    def test_an_arm64_slot_below_a_frame_that_shrank(self):
        file = CAPTURED / "net10-osx-arm64.dylib"
        prolog = self.method_named(file, "Roots.Untracked", "-d")["instructions"][0]
        self.assertTrue(prolog["text"].startswith("sub sp, sp"), prolog)
        smaller = struct.pack("<I", 0xd10043ff)  # sub sp, sp, #16
        findings = self.findings(self.write(patched(file.read_bytes(), int(prolog["address"], 16),
                                                    smaller)))
        self.assertEqual({(item["check"], item["name"]) for item in findings},
                         {("slot", "Roots.Untracked")})

    def test_an_unsaved_register_is_a_note(self):
        data = SAMPLE.read_bytes()
        method = self.method_named(SAMPLE, "Roots__ReturnsByref", "--details")
        rules = fde(method) + FDE_INSTRUCTIONS
        file = self.write(patched(data, data.index(DW_CFA_OFFSET_RBX, rules), b"\x8c"))  # now r12
        (note,) = self.succeed(file, "--verify", "--json").records("note")
        self.assertIn("rbx is listed as a slot", note["message"])

    def test_a_clause_that_misses_its_handler(self):
        data = SAMPLE.read_bytes()
        (clause,) = self.method_named(SAMPLE, "Funclets__Catch", "--details")["clauses"]
        length = clause["try_end"] - clause["try_start"]
        fields = (1, clause["try_start"], length * 4, clause["handler"])
        table = bytes(number * 2 for number in fields)  # each fits one byte
        (finding,) = self.findings(self.write(patched(data, data.index(table) + 3, b"\2")))
        self.assertEqual((finding["check"], finding["name"]), ("clauses", "app_Funclets__Catch"))

    def test_a_corrupting_linker(self):
        (finding,) = self.findings(CAPTURED / "net10-kernel-x64-mislinked.elf")
        self.assertIn("lld 14 to 16", finding["message"])

    def test_a_record_that_points_outside_managed_code(self):
        self.assert_trips("tables", "outside managed code", "Roots__Leaf",
                          lambda method: fde(method) + FDE_START + 3, b"\x01",
                          CAPTURED / "net10-kernel-x64.elf")

    def test_a_search_table_that_is_short_or_unsorted(self):
        data = SAMPLE.read_bytes()
        _, table, _ = elf_sections(SAMPLE)[".eh_frame_hdr"]
        short = patched(data, table + 8, bytes([data[table + 8] - 3]))
        self.assertIn("no unwind record covers", self.findings(self.write(short))[0]["message"])
        row = table + 12 + 5 * 8
        swapped = patched(data, row, data[row + 8:row + 16] + data[row:row + 8])
        self.assertIn("out of order", str(self.findings(self.write(swapped))))

    def test_funclets_that_lld_drops_from_a_macho_table(self):
        target = Target(8, "arm64", "osx")
        foreign.link_macho(object_of(target), target, self.scratch / "dropped")
        checks = {finding["check"] for finding in self.findings(self.scratch / "dropped")}
        self.assertEqual(checks, {"tables", "length"})

    def test_a_damaged_method_at_the_edge_of_a_pes_unmarked_code(self):
        file = CAPTURED / "net10-windows-x64.dll"
        first = self.methods(file, "--details")[0]
        data = file.read_bytes()
        record = data.index(b"\0" + bytes.fromhex(first["blob"]["bytes"]) + b"\0\1")
        self.assertIn("Roots.Leaf", str(self.findings(self.write(patched(data, record, b"\xff")))))


def blob(method):
    return int(method["blob"]["address"], 16)


def fde(method):
    return int(method["unwind"][0]["record"], 16)


if __name__ == "__main__":
    unittest.main()
