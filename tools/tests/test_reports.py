"""Frames as crash reporters, logs and profilers print them."""

import json
import unittest

from harness import SAMPLE, ToolTest, dump, image_of, link_elf, object_of
from toolchain import Target

ARM64 = image_of(Target(10, "arm64"))
MACOS = image_of(Target(10, "arm64", "osx"))
WINDOWS = image_of(Target(10, "x64", "windows"))
LOAD = 0x7f10ab400000

# Each has two frames in Roots.Tree. They are filled in with a site's `file` offset from the start
# of the file, `run`-time address and `offset` in the method, and how the first one stopped follows.
REPORTS = {
    "coredumpctl": (SAMPLE, "caller", """\
       Message: Process 4100 (app) of user 1000 dumped core.

                Module {module} with build-id 1234
                Stack trace of thread 4100:
                #0  0x00007f10aa28aeec __pthread_kill_implementation (libc.so.6 + 0x8aeec)
                #1  0x{a.run:016x} n/a ({module} + {a.file:#x})
                #2  0x{b.run:016x} app_Roots__Tree ({module} + {b.file:#x})
                #3  0x0000000000000000 n/a (n/a + 0x0)
"""),
    "android": (ARM64, "caller", """\
pid: 4100, tid: 4101, name: app  >>> com.example <<<
signal 6 (SIGABRT), code -1 (SI_QUEUE), fault addr --------
    lr  0000007b5c4e1d94  sp  0000007fe0a5b2c0  pc  0000007b5c4e1dc0  pst 0000000000001000
backtrace:
      #00 pc 0000000000050000  /apex/com.android.runtime/lib64/bionic/libc.so (abort+164)
      #01 pc {a.call:016x}  /data/app/~~a==/com.example-b==/lib/arm64/{module} (BuildId: 00112233)
      #02 pc {b.call:016x}  /data/base.apk!{module} (offset 0x4000) (app_Roots__Tree+{b.at_call})
"""),
    "glibc": (SAMPLE, "caller", """\
/lib/x86_64-linux-gnu/libstdc++.so.6(+0x3c050)[0x7f10aa23c050]
./{module}(+{a.file:#x})[{a.run:#x}]
./{module}(app_Roots__Tree+{b.offset:#x}) [{b.run:#x}]
/lib/x86_64-linux-gnu/libc.so.6(__libc_start_main+0x85)[0x7f10aa227305]
"""),
    "sanitizer": (SAMPLE, "caller", """\
    #0 0x7f10aa28aeec in memcpy (/usr/lib/libasan.so.8+0x4aeec)
    #1 {a.run:#x} in app_Roots__Tree (/opt/{module}+{a.file:#x})
    #2 {b.run:#x}  (/opt/{module}+{b.file:#x})
"""),
    "perf": (SAMPLE, "interrupted", """\
app  4100  100.000001:     250000 cpu-clock:
\t            {a.file:x} app_Roots__Tree+{a.offset:#x} (/opt/app/{module})
\t            {b.inside:x} [unknown] (/opt/app/{module})
\tffffffff81000123 [unknown] ([kernel.kallsyms])
"""),
    "dmesg": (SAMPLE, "faulted", """\
[ 12.345678] app[4100]: segfault at 0 ip {a.run:016x} sp 00007ffd0000f000 error 4 in \
{module}[{a.file:x},7f10ab402000+4000] likely on CPU 1 (core 1, socket 0)
[ 12.345679]  app_Roots__Tree+{b.offset:#x}/0x4e
"""),
    "windbg": (WINDOWS, "caller", """\
0:000> k
 # Child-SP          RetAddr               Call Site
09 000000aa`0010f000 00007ff6`123410d3     KERNELBASE!RaiseFailFastException+0x144
0a 000000aa`0010f040 00007ff6`123410e7     net10_windows_x64+{a.file:#x}
0b 000000aa`0010f080 00007ffe`00017944     net10_windows_x64!app_Roots__Tree+{b.offset:#x}
0c 000000aa`0010f0c0 00000000`00000000     ntdll+0x17944
"""),
    "event log": (WINDOWS, "faulted", """\
Faulting application name: host.exe, version: 1.0.0.0, time stamp: 0x65a1b2c3
Faulting module name: {module}, version: 1.0.0.0, time stamp: 0x65a1b2c3
Exception code: 0xc0000005
Fault offset: 0x{a.file:016x}
Faulting process id: 0x1004
Stack:
   at Roots.Tree(Int32) + {b.offset:#x}
"""),
    "apple": (MACOS, "caller", """\
Thread 0 Crashed::  Dispatch queue: com.apple.main-thread
0   libsystem_kernel.dylib        \t       0x190001000 __pthread_kill + 8
1   libc++abi.dylib               \t       0x190002000 std::__terminate(void (*)()) + 16
2   {module}         \t       {a.run:#x} app_Roots__Tree + {a.offset}
3   {module}         \t       {b.run:#x} 0x7f10ab400000 + {b.file}

Binary Images:
       0x7f10ab400000 -        0x7f10ab403fff {module} (*) <00112233> /opt/{module}
"""),
    "sentry": (SAMPLE, "caller", """\
{{"frames": [{{"instruction_addr": "{a.run:#x}", "trust": "cfi"}},
  {{"in_app": true,
    "instruction_addr": "{b.run:#x}"}}]}}
"""),
    "dotnet": (WINDOWS, "caller", """\
Unhandled exception. System.Exception: failed at step (2) + 3
   at Roots.Tree(Int32) + {a.offset:#x}
   at Roots.Tree[T](List`1, Int32[]) + {b.offset:#x}
"""),
}
PREFIXES = ("Jan 02 10:00:00 host app[4100]: ", "2027-01-02T10:00:00.123456+01:00 stderr F ",
            "01-02 10:00:00.123  4100  4100 F DEBUG   : ", "web-1  | ", "> ")


class Site:
    def __init__(self, site, base):
        self.address, self.offset = site["address"], site["offset"]
        self.file = int(self.address, 16) - base
        self.run = LOAD + self.file
        self.inside, self.call, self.at_call = self.file - 1, self.file - 4, self.offset - 4


class Reports(ToolTest):
    def report(self, name):
        """The file, the text, and the places that it means."""
        file, first_stop, form = REPORTS[name]
        image, method = self.succeed(file, "--json", "-m", "*Roots*Tree").records()
        a, b = (Site(method["returns"][index], int(image["base"], 16)) for index in (1, 3))
        return (file, form.format(module=file.name, a=a, b=b),
                [(a.address, first_stop), (b.address, "caller")])

    def check(self, file, text, expected):
        result = dump(file, "--json", "-", stdin=text)
        self.assertEqual((result.status, [(query["address"], query["frame"])
                                          for query in result.records("query")
                                          if not query["native"]]), (0, expected),
                         text + result.errors)
        return result

    def test_each_report(self):
        for name in REPORTS:
            with self.subTest(name):
                self.check(*self.report(name))

    def test_behind_a_prefix_in_colour_and_in_json(self):
        for name in REPORTS:
            file, text, expected = self.report(name)
            lines = text.splitlines()
            forms = ["".join(f"{prefix}{line}\r\n" for line in lines) for prefix in PREFIXES]
            forms.append("".join(f"\033[1;31m{line}\033[0m\n\n" for line in lines))
            forms.append(json.dumps({"level": "error", "text": text}).replace("+", r"\u002B"))
            for form in forms:
                with self.subTest(name):
                    self.check(file, form, expected)

    def test_frames_joined_on_one_line(self):
        for name in ("dotnet", "coredumpctl", "android", "sanitizer"):
            file, text, expected = self.report(name)
            for joint in (" ", "#012 "):
                self.check(file, text.replace("\n", joint), expected)

    def test_no_frame_is_lost_in_silence(self):
        file, glibc, _ = self.report("glibc")
        for text, complaint in ((glibc.replace("\n", " "), "line 1"),
                                (glibc + "1st+0x10\n", "line 5: .* not understood"),
                                (glibc + "   at A.B() in B.cs:line 3\n", "line 5: .* no offset")):
            result = dump(file, "-", stdin=text)
            self.assertNotEqual(result.status, 0)
            self.assertRegex(result.errors, complaint)

    def test_threads_numbers_and_native_names_are_kept(self):
        file, text, _ = self.report("coredumpctl")
        text += text.replace("4100", "4101")
        queries = self.succeed(file, "--json", "-", stdin=text).records("query")
        self.assertEqual([(query["stack"], query["thread"], query["number"]) for query in queries],
                         [(stack, 4099 + stack, number) for stack in (1, 2) for number in range(4)])
        self.assertEqual((queries[0]["name"], queries[0]["module"], queries[0]["live"]),
                         ("__pthread_kill_implementation", "libc.so.6", None))
        self.assertRegex(self.succeed(file, "-", stdin=text).output,
                         r"\n\nThread 4101\n#0 +0x\w+  __pthread_kill_implementation  \(in libc")

    def test_another_modules_offsets_are_not_ours(self):
        file, text, expected = self.report("glibc")
        self.check(file, f"/lib/libother.so(+{expected[0][0]})[0x7f0000002000]\n{text}", expected)

    def test_a_file_that_was_renamed(self):
        file, text, expected = self.report("coredumpctl")
        result = self.check(self.write(file.read_bytes()), text, expected)
        self.assertIn(f"taking the backtrace's {file.name} to be this file", result.errors)

    def test_a_build_id_is_compared(self):
        file = link_elf(object_of(Target(10)), self.scratch / "app.so", "--build-id=0x12ab")
        site = self.method_named(file, "Roots.Tree")["returns"][1]["address"]
        text = f"#01 pc {int(site, 16) - 1:016x}  /data/app.so (BuildId: {{}})"
        self.check(file, text.format("12AB"), [(site, "caller")])
        result = dump(file, "-", stdin=text.format("12ac"))
        self.assertEqual((result.status, result.output), (1, ""))
        self.assertIn("its build id is 12ac, and the file's 12ab", result.errors)


if __name__ == "__main__":
    unittest.main()
