"""Uses the package as a developer would: one reference, and dotnet publish."""

import itertools
import re
import shutil
import socket
import struct
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

from hosted import FULL, HERE, nupkg, pack, run, toolchain

EXPECTED = "488890 209715200"
SUCCESS = b"\xff\x00"


def heap_dump_request():
    """What dotnet-gcdump sends to a process's diagnostics port."""
    provider = "Microsoft-Windows-DotNETRuntime\0"
    buffer_mib, nettrace, heap_snapshot, verbose = 16, 1, 0x1980001, 5
    payload = (struct.pack("<IIIQI", buffer_mib, nettrace, 1, heap_snapshot, verbose)
               + struct.pack("<I", len(provider))
               + provider.encode("utf-16-le") + struct.pack("<I", 0))
    event_pipe, collect_tracing = 2, 2
    header = struct.Struct("<14sHBBH")
    return header.pack(b"DOTNET_IPC_V1", header.size + len(payload), event_pipe, collect_tracing,
                       0) + payload


class Package(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = cls.enterClassContext(toolchain.cache_folder("hosted/consumer"))
        # NuGet never reads a version twice, so ours is kept out of the user's own packages.
        for stale in ("packages/rigel.gc", "artifacts", "published"):
            shutil.rmtree(cls.folder / stale, ignore_errors=True)
        pack(cls.folder / "feed")
        toolchain.compiler_folder(10)
        cls.user_packages = toolchain.runtime_folder(toolchain.Target(10)).parents[4]

    def dotnet(self, verb, variant, *options):
        result = run(
            toolchain.dotnet(), verb, HERE / "consumer", "--disable-build-servers",
            "--artifacts-path", self.folder / "artifacts" / variant,
            "-o", self.folder / "published" / variant, f"-p:RigelVersion={nupkg.version()}",
            f"-p:RestoreAdditionalProjectSources={self.folder / 'feed'}",
            f"-p:RestorePackagesPath={self.folder / 'packages'}",
            f"-p:RestoreAdditionalProjectFallbackFolders={self.user_packages}", *options,
            timeout=1500, DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1")
        return result.returncode, result.stdout + result.stderr

    def publish(self, variant, *options, runtime="linux-x64", collector="Rigel"):
        status, log = self.dotnet("publish", variant, "-r", runtime, *options)
        self.assertEqual(status, 0, log)
        self.assertIn(f"Rigel.GC: linked the {collector} collector", log)
        return Path(self.folder, "published", variant, "consumer"), log

    def output_of(self, *command):
        result = run(*command, RIGEL_GC_VERIFY="1")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout.splitlines()

    def check_tracing(self, program):
        lines = self.output_of(program, "trace")
        # Its number, generation 2 and the reason "induced".
        self.assertRegex(lines[1], r"^start (\d+) 2 1 end \1 2$")
        counters = dict(line.split() for line in lines[2:])
        self.assertEqual(len(counters), 3)
        self.assertTrue(all(float(value) > 0 for value in counters.values()), counters)
        self.check_heap_dump_ends(program)

    def check_heap_dump_ends(self, program):
        with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
                [program, "wait"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                stderr=subprocess.PIPE, env={"TMPDIR": folder, "RIGEL_GC_LOG": "1"}) as process:
            process.stdout.readline()
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(60)
                connection.connect(str(next(Path(folder).glob("dotnet-diagnostic-*"))))
                connection.sendall(heap_dump_request())
                self.assertEqual(connection.recv(20, socket.MSG_WAITALL)[16:18], SUCCESS)
                # The program asks for one collection and the dump for another, which .NET 11
                # starts only after it has replied.
                deadline = threading.Timer(60, process.kill)
                deadline.start()
                requested = (line for line in process.stderr if "full (requested)" in line)
                collections = list(itertools.islice(requested, 2))
                _, rest = process.communicate()
                deadline.cancel()
        self.assertEqual((process.returncode, len(collections)), (0, 2), rest)

    def check_library(self, library, cpu="x64"):
        loader = self.folder / f"loader-{cpu}"
        toolchain.run(*toolchain.c_compiler(cpu), "-Wall", "-Werror", HERE / "loader.c",
                      "-o", loader)
        lines = self.output_of(*toolchain.emulator(cpu), loader, library.with_suffix(".so"))
        self.assertEqual(lines, ["1"] + ["488890"] * 12)

    def test_executable_on_either_collector(self):
        program, log = self.publish("release")
        self.assertEqual(self.output_of(program), [f"rigel {EXPECTED}"])
        self.assertEqual({line.partition("RIGEL100: ")[2].partition(" [")[0]
                          for line in log.splitlines() if "warning" in line},
                         {"Rigel.GC ignores the setting System.GC.ConserveMemory=5."})
        self.check_tracing(program)

        program, log = self.publish("release", "-p:RigelGC=false", collector="stock")
        self.assertNotIn("Generating native code", log)
        self.assertNotIn("warning", log)
        self.assertEqual(self.output_of(program), [f"stock {EXPECTED}"])

    def test_static_executable(self):
        # Debian 12's bfd cannot link one, whichever the collector.
        program, _ = self.publish("static", "-p:StaticExecutable=true", "-p:LinkerFlavor=lld")
        self.assertNotIn("INTERP", toolchain.run("readelf", "--program-headers", program))
        self.assertEqual(self.output_of(program), [f"rigel {EXPECTED}"])

    def test_next_release(self):
        program, _ = self.publish("net11", "-p:Release=11")
        self.assertEqual(self.output_of(program), [f"rigel {EXPECTED}"])
        self.check_tracing(program)

    def test_only_the_users_own_settings_are_warned_of(self):
        def warnings(sdk, setting=""):
            project = Path(self.enterContext(tempfile.TemporaryDirectory()), "new.csproj")
            project.write_text(
                f'<Project Sdk="{sdk}"><PropertyGroup><TargetFramework>net10.0</TargetFramework>'
                f'<PublishAot>true</PublishAot>{setting}</PropertyGroup>'
                f'<Import Project="{nupkg.PACKAGE}/Rigel.GC.targets" /></Project>')
            log = toolchain.run(toolchain.dotnet(), "msbuild", project, "-nodeReuse:false",
                                "-t:RigelCheckSettings")
            return re.findall(r"RIGEL100: Rigel.GC ignores the setting (\S+)\.", log)

        server, retain = (f"<{name}GarbageCollection>true</{name}GarbageCollection>"
                          for name in ("Server", "RetainVM"))
        self.assertEqual(warnings("Microsoft.NET.Sdk.Web"), [])
        self.assertEqual(warnings("Microsoft.NET.Sdk.Web", retain), ["System.GC.RetainVM=true"])
        self.assertEqual(warnings("Microsoft.NET.Sdk", server), ["System.GC.Server=true"])

    def test_shared_library_in_debug(self):
        library, _ = self.publish("shared", "-c", "Debug", "-p:NativeLib=Shared",
                                  "-p:EventSourceSupport=false")
        self.check_library(library)

    def test_build_is_untouched(self):
        status, log = self.dotnet("build", "build")
        self.assertEqual(status, 0, log)
        self.assertNotIn("Rigel.GC", log)
        assembly = self.folder / "published" / "build" / "consumer.dll"
        self.assertEqual(self.output_of(toolchain.dotnet(), assembly), [f"stock {EXPECTED}"])

    def test_untested_targets_are_refused(self):
        cases = {"static libraries": ["-r", "linux-x64", "-p:NativeLib=Static"],
                 ".NET 10 on win-x64": ["-r", "win-x64", "-p:DisableUnsupportedError=true"]}
        for reason, options in list(cases.items())[:None if FULL else 1]:
            status, log = self.dotnet("publish", "refused", *options)
            self.assertNotEqual(status, 0)
            self.assertRegex(log, f"error RIGEL00.: Rigel.GC is not tested (in|with) {reason}")

    if FULL:
        def test_older_releases(self):
            for release in (8, 9):
                program, _ = self.publish(f"net{release}", f"-p:Release={release}")
                self.assertEqual(self.output_of(program), [f"rigel {EXPECTED}"])
                library, _ = self.publish(f"shared{release}", f"-p:Release={release}",
                                          "-p:NativeLib=Shared")
                self.check_library(library)

        def test_debug_with_lld(self):
            program, _ = self.publish("debug", "-c", "Debug", "-p:LinkerFlavor=lld")
            self.check_tracing(program)

        def test_arm64(self):
            program, _ = self.publish("arm64", "-p:ObjCopyName=llvm-objcopy", runtime="linux-arm64")
            self.assertEqual(self.output_of(*toolchain.emulator("arm64"), program),
                             [f"rigel {EXPECTED}"])
            library, _ = self.publish("shared-arm64", "-p:ObjCopyName=llvm-objcopy",
                                      "-p:NativeLib=Shared", runtime="linux-arm64")
            self.check_library(library, "arm64")


if __name__ == "__main__":
    unittest.main()
