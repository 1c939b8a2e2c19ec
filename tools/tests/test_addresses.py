"""Addresses in every spelling, and the answers for those that are not recorded."""

import unittest

from harness import CAPTURED, SAMPLE, ToolTest, dump


class Addresses(ToolTest):
    def setUp(self):
        super().setUp()
        self.method = self.method_named(SAMPLE, "Roots__Tree")
        self.safepoints = [int(site["address"], 16) for site in self.method["returns"]
                           if site["state"] == "safepoint"]

    def queries(self, *arguments, file=SAMPLE, **options):
        return self.succeed(file, "--json", *arguments, **options).records("query")

    def test_spellings_give_one_answer(self):
        address = self.safepoints[1]
        expected = self.queries(hex(address))
        self.assertEqual(expected[0]["state"], "safepoint")
        for form in ("{:x}", "{:X}", "0X{:X}", "0x{:016x}", "{:020x}", "{:x}h", " {:x}:", "{:x},",
                     "00000000`{:08x}", '"0x{:x}"', "{:x}\r", "{:x} # a comment"):
            with self.subTest(form):
                self.assertEqual(self.queries(form.format(address)), expected)

    def test_lists_give_answers_in_order(self):
        first, second, third = self.safepoints[:3]
        expected = self.queries(hex(third), hex(first), hex(second), hex(first))
        for form in ("{2:x}\n{0:x}\n{1:x}\n{0:x}", "\r\n{2:X}\r\n\r\n{0:#x}\r\n{1:x}\r\n{0:x}\r\n",
                     "\ufeff{2:x}\r{0:x}\r{1:x}\r{0:x}\r",
                     "# from a log\n{2:x}, {0:x};\t{1:x} {0:x}"):
            with self.subTest(form):
                self.assertEqual(self.queries("-", stdin=form.format(first, second, third)),
                                 expected)
        self.assertEqual(self.queries(hex(third), "-", hex(first), stdin=f"{first:x} {second:x}"),
                         expected)
        self.assertEqual(self.queries("-"), [])

    def test_what_is_no_address_is_wrong_usage(self):
        for text in ("0x", "0xzz", "12.5", "1" + "0" * 16, "0x-1"):
            with self.subTest(text):
                result = dump(SAMPLE, "-", stdin=f"{self.safepoints[0]:x}\n{text}\n")
                self.assertEqual((result.status, result.output), (2, ""))
                self.assertIn(f"line 2: '{text}'", result.errors)
        self.assertIn("not UTF-8", dump(SAMPLE, "-", stdin="2e07\n".encode("utf-16")).errors)

    def test_outside_managed_code_is_a_failure_that_stops_nothing(self):
        padding = int(self.method["address"], 16) + self.method["size"] + 1
        asked = ["0x0", "0xffffffffffffffff", hex(padding), hex(self.safepoints[0])]
        result = dump(SAMPLE, "--json", *asked)
        *outside, inside = result.records("query")
        self.assertEqual(result.status, 1)
        self.assertEqual(result.errors.count("\n"), 1)
        self.assertEqual([query["address"] for query in [*outside, inside]], asked)
        for query in outside:
            self.assertEqual((query["method"], query["live"]), (None, None))
            self.assertIn("outside managed code", query["reason"])
        self.assertEqual(inside["live"], [])

    def test_an_unrecorded_address_names_its_neighbours(self):
        first, second = self.safepoints[:2]
        (query,) = self.queries(hex(first + 1))
        self.assertEqual((query["state"], query["live"], query["nearest"]),
                         ("unrecorded", [], [hex(first), hex(second)]))
        self.assertIn(f"{first:#x}, {second:#x}", self.succeed(SAMPLE, hex(first + 1)).output)

    def test_the_nearest_addresses_are_recorded_and_none_is_nearer(self):
        for target, step in (("net8-linux-x64", 1), ("net9-linux-arm64", 4),
                             ("net11-linux-x64", 1)):
            file = CAPTURED / f"{target}.so"
            for name in ("Roots__Tree", "Roots__SeveralEpilogs"):
                method = self.method_named(file, name)
                start = int(method["address"], 16)
                asked = [hex(start + offset) for offset in range(0, method["size"], step)]
                for frame in ([], ["--interrupted"]):
                    self.check_nearest(self.queries(*asked, *frame, file=file))

    def check_nearest(self, queries):
        recorded = [query for query in queries if query["state"] != "unrecorded"]
        for query in (query for query in queries if query["state"] == "unrecorded"):
            before = [other["address"] for other in recorded if other["offset"] < query["offset"]]
            after = [other["address"] for other in recorded if other["offset"] > query["offset"]]
            self.assertEqual(query["nearest"], before[-1:] + after[:1], query)

    def test_a_thread_may_not_be_scanned_in_a_prolog(self):
        (query,) = self.queries("--interrupted", self.method["address"])
        self.assertEqual((query["offset"], query["live"]), (0, None))
        self.assertIn("may not be scanned", query["reason"])

    def test_a_methods_own_address_means_that_method(self):
        starts = [method["address"] for method in self.methods(SAMPLE)]
        self.assertEqual([query["method"] for query in self.queries(*starts)], starts)


if __name__ == "__main__":
    unittest.main()
