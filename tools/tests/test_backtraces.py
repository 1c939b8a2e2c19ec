"""Names with offsets, run-time addresses and whole backtraces, pasted as they are."""

import unittest

from harness import SAMPLE, ToolTest, dump, image_of
from toolchain import Target, run

WINDOWS = image_of(Target(10, "x64", "windows"))
LOAD = 0x7f12345000


class Backtraces(ToolTest):
    def setUp(self):
        super().setUp()
        self.site = self.method_named(SAMPLE, "Roots__Tree")["returns"][1]
        self.address, self.offset = int(self.site["address"], 16), self.site["offset"]
        loop = self.method_named(SAMPLE, "Roots__Loop")
        self.in_loop = int(loop["address"], 16) + loop["ranges"][0]["start"]

    def places(self, result):
        return [(query["address"], query["frame"]) for query in result.records("query")
                if not query.get("native")]

    def test_a_symbol_and_offset(self):
        for form in ("app_Roots__Tree+{0:#x}", "app_Roots__Tree+{0}", "<app_Roots__Tree+{0}>",
                     "app_Roots__Tree + {0}", "APP_ROOTS__TREE+0X{0:X}",
                     "app_Roots__Tree+{0:#x}/0x4e",
                     "{1:#x} <app_Roots__Tree+{0}>:\tlea 0x8(%r15),%rdi", "{2:#x}+{0:#x}",
                     "=> {1:#x} <+{0}>:\tnop", "```\n{1:x}\n```"):
            with self.subTest(form):
                text = form.format(self.offset, self.address, self.address - self.offset)
                for result in (self.succeed(SAMPLE, "--json", text),
                               self.succeed(SAMPLE, "--json", "-", stdin=text)):
                    self.assertEqual(self.places(result), [(hex(self.address), "caller")])

    def test_names_that_give_no_address(self):
        self.assertEqual(dump(SAMPLE, "nonsense").status, 2)
        result = dump(SAMPLE, "--json", "absent+4", hex(self.address))
        self.assertEqual(result.status, 1)
        self.assertEqual([query["live"] for query in result.records("query")],
                         [None, self.site["live"]])
        self.assertIn("nothing is named 'absent'", result.errors)

    def test_the_offset_chooses_between_methods_of_one_name(self):
        run("llvm-objcopy", "--redefine-sym=app_Roots__Leaf=app_Roots__Tree", SAMPLE,
            self.scratch / "twins")
        result = self.succeed(self.scratch / "twins", "--json", f"app_Roots__Tree+{self.offset}")
        self.assertEqual(self.places(result), [(hex(self.address), "caller")])
        self.assertRegex(dump(self.scratch / "twins", "app_Roots__Tree+1").errors,
                         r"2 functions are named 'app_Roots__Tree'; give one of 0x\w+ 0x\w+\n")

    def test_a_load_address(self):
        for file, base in ((SAMPLE, 0), (WINDOWS, 0x180000000)):
            site = self.method_named(file, "Roots__Tree")["returns"][1]
            running = hex(int(site["address"], 16) - base + LOAD)
            _, query = self.succeed(file, "--json", f"--load-address={LOAD:X}", running).records()
            self.assertEqual((query["address"], query["runtime_address"], query["live"]),
                             (site["address"], running, site["live"]))
            self.assertIn("needs --load-address", dump(file, running).errors)

    def gdb_backtrace(self, load, name):
        return (f"Thread 1 \"app\" received signal SIGINT, Interrupt.\r\n(gdb) bt\r\n"
                f"#0  0x{load + self.in_loop:016x} in ?? ()\r\n"
                f"#1  0x{load + self.address:016x} in {name} (depth=3,\r\n    a=0x1) at a.cs:7\r\n"
                f"#2  <signal handler called>\r\n#3  0x{load + self.in_loop:016x} in ?? ()\r\n"
                f"Backtrace stopped: previous frame inner to this frame (corrupt stack?)\r\n")

    def test_gdb(self):
        expected = [(hex(self.in_loop), "interrupted"), (hex(self.address), "caller"),
                    (hex(self.in_loop), "interrupted")]
        for load, name, options in ((0, "??", []), (LOAD, "??", [f"--load-address={LOAD:x}"]),
                                    (LOAD, "app_Roots__Tree", []), (0x555555554000, "??", [])):
            result = dump(SAMPLE, "--json", *options, "-", stdin=self.gdb_backtrace(load, name))
            self.assertEqual((result.status, self.places(result)), (0, expected))
            self.assertEqual(f"load address to be {load:#x}" in result.errors,
                             bool(load and not options))

    def test_every_kind_of_line_end(self):
        text = self.gdb_backtrace(0, "??")
        for line_end in ("\n", "\r"):
            self.assertEqual(self.succeed(SAMPLE, "-", stdin=text.replace("\r\n", line_end)),
                             self.succeed(SAMPLE, "-", stdin=text))

    def test_a_name_with_type_arguments(self):
        run("llvm-objcopy", "--redefine-sym=app_Roots__Tree=Map.IPair<K,V>.Add", SAMPLE,
            self.scratch / "generic")
        result = self.succeed(self.scratch / "generic", "--json",
                              f"Map.IPair<K,V>.Add+{self.offset},{self.address:x}")
        self.assertEqual(self.places(result), [(hex(self.address), "caller")] * 2)

    def test_a_frame_without_an_address_is_mentioned(self):
        result = dump(SAMPLE, "--json", "-",
                      stdin=f"#0  Inner () at a.cs:1\n#1  {self.address:#x} in ?? ()\n")
        self.assertEqual(self.places(result), [(hex(self.address), "caller")])
        self.assertIn("frame 0 has no address", result.errors)

    def test_an_inlined_native_frame_keeps_its_name(self):
        result = self.succeed(SAMPLE, "--json", "-", stdin=(
            f"#0  futex_wait (op=393) at ./nptl/futex.c:57\n#1  {self.address:#x} in ?? ()\n"))
        self.assertEqual([query["name"] for query in result.records("query")],
                         ["futex_wait", "app_Roots__Tree"])

    def test_a_backtrace_of_another_build_is_refused(self):
        """Every release's code is another build of the same methods."""
        names = ("app_Roots__Tree", "app_Roots__Interior", "app_Funclets__Filter")
        for release in (8, 9, 10, 11):
            other = image_of(Target(release))
            sites = [int(self.method_named(other, name)["returns"][0]["address"], 16)
                     for name in names]
            for load in (LOAD, 0x555555554000):
                result = dump(SAMPLE, "-", stdin="".join(
                    f"#{number + 1}  {load + site:#x} in {name} ()\n"
                    for number, (site, name) in enumerate(zip(sites, names))))
                if release == 10:
                    self.assertEqual(result.status, 0, result.errors)
                else:
                    self.assertEqual((result.status, result.output), (1, ""))
                    self.assertRegex(result.errors, "another build: it has app_")

    def test_every_named_frame_is_compared(self):
        stripped = self.scratch / "stripped.dll"
        run("llvm-objcopy", "--strip-all", WINDOWS, stripped)
        for file in (SAMPLE, stripped):
            site = self.method_named(file, "Roots*Tree")["returns"][1]["address"]
            for name, status in (("app_Roots__Tree", 0), ("app_Roots__Leaf", 1),
                                 ("app_Gone__Method", 1)):
                result = dump(file, "-", stdin=f"#1 {site} in app_Roots__Tree ()\n"
                                               f"#2 {site} in {name} ()\n")
                self.assertEqual((result.status, "another build" in result.errors),
                                 (status, bool(status)), (file, name))

    def test_a_frame_that_follows_no_call_has_no_answer(self):
        for file, text in ((SAMPLE, f"#1  {self.address + 2:#x} in ?? ()"),
                           (WINDOWS, "at Roots.Tree(Int32) + 0x23\nat Roots.Tree(Int32) + 0x25")):
            result = dump(file, "--json", "-", stdin=text)
            self.assertEqual((result.status, result.records("query")[-1]["live"]), (1, None))
            self.assertIn("does not follow a call", result.errors)

    def test_unnamed_frames_that_mostly_follow_no_call_are_refused(self):
        result = dump(SAMPLE, "-", stdin="".join(f"#{number}  {self.address + step:#x} in ?? ()\n"
                                                 for number, step in enumerate((0, 2, 3), 1)))
        self.assertEqual((result.status, result.output), (1, ""))
        self.assertIn("another build: 2 of its 3 callers", result.errors)

    def test_the_first_frame_of_an_exception_may_have_faulted(self):
        result = self.succeed(WINDOWS, "--json", "-", stdin="   at Roots.Tree(Int32) + 0x25")
        self.assertEqual([frame for _, frame in self.places(result)], ["faulted"])

    def test_the_load_address_of_frames_without_names(self):
        sites = [self.method_named(SAMPLE, name)["returns"][0]["address"]
                 for name in ("Roots__Tree", "Roots__Interior", "Funclets__Filter")]
        lines = [f"#{number + 2}  {LOAD + int(site, 16):#x} in ?? ()\n"
                 for number, site in enumerate(sites)]
        result = dump(SAMPLE, "--json", "-", stdin="#1  0x7f99999123 in ?? ()\n" + "".join(lines))
        self.assertEqual((result.status, self.places(result)),
                         (0, [(site, "caller") for site in sites]))
        self.assertIn(f"load address to be {LOAD:#x}", result.errors)
        alone = dump(SAMPLE, "--json", "-", stdin=lines[0])
        self.assertEqual((alone.status, self.places(alone)), (1, []))
        self.assertIn("needs --load-address", alone.errors)

    def test_lldb(self):
        result = dump(SAMPLE, "--json", "-", stdin=(
            f"* thread #1, stop reason = signal SIGSTOP\n"
            f"  * frame #0: 0x{LOAD + self.in_loop:016x} app`app_Roots__Loop + 4\n"
            f"    frame #1: 0x{LOAD + self.address:016x} app`app_Roots__Tree + {self.offset}\n"))
        self.assertEqual(self.places(result),
                         [(hex(self.in_loop), "interrupted"), (hex(self.address), "caller")])

    def test_a_dotnet_stack_trace(self):
        site = self.method_named(WINDOWS, "Roots.Tree")["returns"][1]
        result = self.succeed(WINDOWS, "--json", "-", stdin=(
            f"Unhandled exception. System.Exception: 1 + 2\n"
            f"   at Roots.Tree[T](Int32[], List`1) + {site['offset']:#x}\n"
            f"--- End of stack trace from previous location ---\n"
            f"   at app!<BaseAddress>+{int(site['address'], 16) - 0x180000000:#x}\n"))
        self.assertEqual(self.places(result), [(site["address"], "caller")] * 2)


if __name__ == "__main__":
    unittest.main()
