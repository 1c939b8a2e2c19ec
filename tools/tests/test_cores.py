"""Cores of a program that has planted objects, roots and a deadlock, read by both commands."""

import functools
import hashlib
import json
import os
import random
import re
import shutil
import struct
import tempfile
import unittest
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import cores
import stock_process
import toolchain
from harness import FAST, FAST_HEAP, FULL_RUN, SANITIZED_HEAP, SEED, ToolTest, dump
from toolchain import Target, run

PROGRAMS = Path(__file__).resolve().parent / "programs"
SOURCE = PROGRAMS / "Shop.cs"
USUAL = Target(10)
TARGETS = [Target(8), Target(11, "arm64"), USUAL]
if FULL_RUN:
    TARGETS = [Target(release, cpu) for release in toolchain.RELEASES for cpu in toolchain.CPUS]
PLANTED = {"Shop.Session": 500, "Shop.Item": 34, "Shop.Line[]": 1, "Shop.Item[,]": 1,
           "Shop.Account": 2, "Shop.ShopException": 2,
           "System.Collections.Generic.Dictionary<System.Int32, Shop.Session>.Entry[]": 1}
ROOTS = {"Session": "static", "InDependentHandle": "static", "InThreadStatic": "thread-static",
         "InHandle": "handle", "InSleeper": "stack", "InSpinner": "stack", "InCatch": "stack",
         "InFilter": "stack", "InFinally": "stack", "Stuck": "finalizer-queue"}
COMMANDS = (["summary"], ["types"], ["paths", "System.String"], ["locks"], ["async"], ["handles"],
            ["verify"], ["export", "-"])
SNAPSHOT_PARSER = "v8-heapsnapshot@1.3.1"
SHARED = tempfile.TemporaryDirectory()


def tearDownModule():
    SHARED.cleanup()


def new_folder():
    return Path(tempfile.mkdtemp(dir=SHARED.name))


def compiled(target, *flags):
    key = hashlib.sha256(SOURCE.read_bytes() + Path(toolchain.__file__).read_bytes() +
                         repr((toolchain.compiler_folder(target.release), flags)).encode())
    with toolchain.cache_folder(f"programs/{target}-{key.hexdigest()[:16]}") as folder:
        if not (folder / "program.o").exists():
            toolchain.compile_program([SOURCE], target, folder / "unfinished.o",
                                      csc_flags=["-debug:embedded"], ilc_flags=["-g", *flags])
            (folder / "unfinished.o").rename(folder / "program.o")
        return folder / "program.o"


@functools.cache
def linked(target=USUAL, *first):
    """The program with its DWARF. A stripped copy lies beside it."""
    program = new_folder() / "shop"
    toolchain.link_program(compiled(target), target, program, ["-Wl,--build-id", *first])
    run("llvm-strip", program, "-o", program.with_name("stripped"))
    return program


@dataclass
class Case:
    program: Path
    core: cores.Core

    @property
    def files(self):
        return self.program, self.core.path

    @property
    def stripped(self):
        return self.program.with_name("stripped"), self.core.path


@functools.cache
def aborted(target=USUAL, ending="abort", *first):
    program = linked(target, *first)
    return Case(program, cores.of_abort([program, ending], new_folder() / "run", cores.SMALL,
                                        target.cpu))


def rigel_arguments(cpu):
    """What the package puts at the start of the link's command line."""
    package = toolchain.FIXTURES.parent / "gc" / "hosts" / "nativeaot" / "package"
    wrapped = (package / "wrapped-symbols.txt").read_text().split()
    return (Path(os.environ["RIGEL_PACKAGE_OBJECTS"], f"rigel-gc-{cpu}.o"),
            *(f"-Wl,--wrap={name}" for name in wrapped))


def file_offset(core, address):
    for offset, start, size in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)",
                                          run("llvm-readelf", "-lW", core)):
        if 0 <= address - int(start, 16) < int(size, 16):
            return int(offset, 16) + address - int(start, 16)
    raise KeyError(address)


class CoreTest(ToolTest):
    def heap(self, files, *arguments):
        return self.succeed(*files, "--json", *arguments, tool=SANITIZED_HEAP)

    def threads(self, result):
        """Each thread, with its frames."""
        threads = []
        for record in result.records()[1:]:
            if record["kind"] == "thread":
                threads.append({**record, "frames": []})
            else:
                threads[-1]["frames"].append(record)
        return threads

    def thread_in(self, threads, name):
        (thread,) = (thread for thread in threads
                     if f"Shop.Program.{name}" in [frame["name"] for frame in thread["frames"]])
        return thread

    def address_of(self, files, type_name):
        return self.heap(files, "paths", type_name).records("path")[0]["steps"][-1]["address"]

    def check_heap(self, files, core):
        summary = self.check_planted(files)
        self.assertEqual(summary["reachable_bytes"], int(core.output))
        return summary

    def check_planted(self, files):
        result = self.heap(files, "--limit=0")
        (summary,) = result.records("summary")
        types = {row["name"]: row for row in result.records("type")}
        self.assertEqual({name: types[name]["reachable_count"] for name in PLANTED}, PLANTED)
        self.assertEqual([name for name in types if name.startswith("(type")], [])
        self.assertEqual(sum(row["bytes"] for row in types.values()), summary["bytes"])
        self.assertEqual(result.records("finding"), [])
        self.assertEqual([len(found["threads"]) for found in result.records("deadlock")], [2])
        (finalizer,) = result.records("finalizer")
        self.assertEqual(finalizer["method"], "Shop.Stuck.Finalize")
        self.assertGreaterEqual(finalizer["waiting"], 2)
        self.assertIn("Shop.Session", result.records("retainer")[0]["steps"][0]["type"])
        return summary


class EveryRelease(CoreTest):
    def test_reachable_bytes_are_the_runtimes_total(self):
        for target in TARGETS:
            with self.subTest(str(target)):
                self.check_heap(aborted(target).stripped, aborted(target).core)

    def test_each_planted_root_is_found(self):
        for target in TARGETS:
            for name, kind in ROOTS.items():
                with self.subTest(f"{target} {name}"):
                    paths = self.succeed(*aborted(target).stripped, "--json", "paths", name,
                                         tool=FAST_HEAP).records("path")
                    self.assertEqual((paths[0]["root"]["kind"], paths[0]["steps"][-1]["type"]),
                                     (kind, f"Shop.{name}"))

    def test_frames_go_through_funclets_and_faults(self):
        for target in TARGETS:
            with self.subTest(str(target)):
                threads = self.threads(self.succeed(*aborted(target).stripped, "--json"))
                self.assertEqual([thread["failure"] for thread in threads], [None] * len(threads))
                for name, body, thrown in (("RestInCatch", "handler", "Shop.ShopException"),
                                           ("RestInFilter", "filter", "Shop.ShopException"),
                                           ("RestInFinally", "handler", "NullReferenceException")):
                    thread = self.thread_in(threads, name)
                    self.assertEqual([frame["body"] for frame in thread["frames"]
                                      if frame["name"] == f"Shop.Program.{name}"], [body, "main"])
                    self.assertIn(thrown, thread["exception"]["type"])
                    self.assertIn("ThreadEntryPoint", thread["frames"][-1]["name"])
                self.assertEqual(self.thread_in(threads, "Spin")["frames"][0]["frame"],
                                 "interrupted")
                self.assertEqual(self.thread_in(threads, "Crash")["signal"], "SIGABRT")

    def test_locks_and_async_methods(self):
        for target in TARGETS:
            with self.subTest(str(target)):
                files = aborted(target).stripped
                threads = self.threads(self.succeed(*files, "--json", tool=FAST))
                first, second = (thread["id"] for thread in threads
                                 if "Program.Transfer" in str(thread["frames"]))
                self.assertCountEqual([(lock["type"], lock["owner"], lock["waiters"])
                                       for lock in self.heap(files, "locks").records("lock")],
                                      [("Shop.Account", first, [second]),
                                       ("Shop.Account", second, [first])])
                self.assertEqual([[box["method"] for box in found["stack"]]
                                  for found in self.heap(files, "async").records()],
                                 [["Shop.Orders.Pack", "Shop.Orders.Ship"]])


class EveryKindOfProcess(CoreTest):
    def test_the_server_collector(self):
        for target in [target for target in TARGETS if target.cpu == "x64"]:
            program = linked(target, toolchain.runtime_folder(target) / "libRuntime.ServerGC.a")
            core = cores.of_abort([program, "abort"], new_folder() / "run", {
                **cores.SMALL, "DOTNET_gcServer": "1", "DOTNET_GCDynamicAdaptationMode": "0"})
            summary = self.check_heap(Case(program, core).stripped, core)
            if len(os.sched_getaffinity(0)) > 1:
                self.assertEqual(summary["collector"], "server")

    def test_rigels_collector(self):
        """The program's own objects are the same as on the stock one, with the same roots."""
        def own_types(files):
            return [row for row in self.heap(files, "types").records()
                    if row["name"].startswith("Shop.") and row["reachable_count"]]

        for target in [target for target in TARGETS if target.release == 10]:
            case = aborted(target, "abort", *rigel_arguments(target.cpu))
            self.assertEqual(self.check_planted(case.stripped)["collector"], "Rigel")
            self.assertEqual(own_types(case.stripped), own_types(aborted(target).stripped))
            for name, kind in ROOTS.items():
                path = self.heap(case.stripped, "paths", name).records("path")[0]
                self.assertEqual(path["root"]["kind"], kind, name)

    def test_rigels_newest_objects(self):
        """The exception was made after the last collection, so no bitmap has it yet."""
        case = aborted(USUAL, "throw", *rigel_arguments("x64"))
        crashed = self.threads(self.succeed(*case.stripped, "--json"))[0]
        self.assertEqual(crashed["exception"]["message"], "out of stock")
        self.heap(case.stripped, "verify")

    def test_a_shared_library(self):
        library, host = self.scratch / "libshop.so", self.scratch / "host"
        runtime = [toolchain.runtime_folder(USUAL) / name.replace("strapper", "strapperdll")
                   for name in toolchain.RUNTIME_LIBRARIES]
        run("clang", "-fuse-ld=lld", "-shared", "-Wl,-Bsymbolic,--eh-frame-hdr,-z,nostart-stop-gc",
            compiled(USUAL, "--nativelib", "--generateunmanagedentrypoints:app"),
            *filter(Path.exists, runtime), "-lm", "-s", "-o", library)
        run("clang", self.write(b"void shop_main(void); int main(void) { shop_main(); }", "host.c"),
            library, "-Wl,--allow-shlib-undefined", "-o", host)
        core = cores.of_abort([host], self.scratch / "run", cores.SMALL)
        self.check_heap((library, core.path), core)

    def test_gcore(self):
        core = cores.by_gdb([linked(), "abort"], self.scratch / "run", cores.SMALL)
        self.check_heap(Case(linked(), core).stripped, core)

    def test_createdump_of_a_thread_that_is_running(self):
        try:
            core = cores.by_createdump([linked(), "wait"], self.scratch / "run", cores.SMALL)
        except toolchain.ToolchainError as error:
            if "ptrace" not in str(error).lower():
                raise
            self.skipTest("this system lets no process attach to another")
        result = self.succeed(*Case(linked(), core).stripped, "--json")
        self.assertEqual({thread["signal"] for thread in self.threads(result)}, {None})
        spinner = self.thread_in(self.threads(result), "Spin")
        self.assertEqual(spinner["state"], "running")
        self.assertIn("Shop.InSpinner", [slot["type"] for slot in spinner["frames"][0]["live"]])
        self.heap((linked(), core.path), "verify")

    def test_an_unhandled_exception(self):
        case = aborted(USUAL, "throw")
        crashed = self.threads(self.succeed(*case.stripped, "--json"))[0]
        self.assertEqual((crashed["exception"]["type"], crashed["exception"]["message"]),
                         ("Shop.ShopException", "out of stock"))
        self.assertIn("Shop.Program.Throw", [frame["name"] for frame in crashed["frames"]])
        self.assertIn("SIGABRT, with Shop.ShopException: out of stock",
                      self.succeed(*case.stripped, tool=SANITIZED_HEAP).output)
        queries = self.succeed(case.program, "--json", "-", stdin=case.core.errors).records("query")
        self.assertEqual([query["address"] for query in queries[:2]],
                         [frame["address"] for frame in crashed["frames"]
                          if frame["name"] in ("Shop.Program.Throw", "Shop.Program.Main")])

    def test_gdbs_backtraces_of_the_same_core(self):
        """Without symbols gdb names no frame, and after a wrong turn it may make some up."""
        case = aborted()
        ours = {frame["runtime_address"]: frame["live"]
                for frame in self.succeed(*case.files, "--json").records("frame")}
        for program in (case.program, case.stripped[0]):
            text = run("gdb", "-batch", "-ex", "thread apply all bt", program, case.core.path)
            queries = [query for query in dump(case.stripped[0], "--json", "-",
                                               stdin=text).records("query")
                       if query["name"] == "Shop.Program.Transfer"]
            self.assertEqual([len(query["live"]) for query in queries],
                             [len(ours[queries[0]["runtime_address"]])] * 2)

    def test_a_thread_in_a_signal_handler(self):
        """At the handler's first instruction, and further in, before the thread is suspended."""
        for number, place in enumerate(("*ActivationHandler", "Thread::HijackCallback")):
            core = cores.by_gdb([linked(), "abort"], self.scratch / str(number), cores.SMALL, place)
            first = self.threads(dump(linked(), core.path, "--json"))[0]
            self.assertEqual((first["state"], first["failure"]), ("running", None))
            self.assertIn("ThreadEntryPoint", first["frames"][-1]["name"])

    def test_a_core_taken_during_a_collection(self):
        core = cores.by_gdb([linked(), "abort"], self.scratch / "run", cores.SMALL,
                            "WKS::gc_heap::compact_loh")
        for command in COMMANDS:
            result = dump(linked(), core.path, *command, tool=SANITIZED_HEAP)
            self.assertIn(result.status, (0, 1))
            self.assertIn("during a collection", result.errors)
        threads = self.threads(dump(linked(), core.path, "--json"))
        self.assertIsNone(self.thread_in(threads, "Main")["failure"])
        self.assertEqual(self.thread_in(threads, "Spin")["state"], "suspended")


class Roots(CoreTest):
    def test_each_threads_roots_are_those_of_the_runtimes_own_walk(self):
        case = aborted(USUAL, "abort", PROGRAMS / "print_roots.c", *stock_process.WRAPS)
        last_scans = {thread: Counter(int(value, 16) for value in values if value != "0")
                      for thread, *values in map(str.split, case.core.errors.splitlines())}
        # The runtime passes on no pointer into the stack, and the main thread has since moved on.
        ours = [Counter(int(slot["value"], 16)
                        for slots in [thread["roots"], *(each["live"] for each in thread["frames"])]
                        for slot in slots if "object" in slot)
                for thread in self.threads(self.succeed(*case.stripped, "--json"))[1:]
                if thread["state"] != "native"]
        self.assertEqual(len(ours), len(last_scans) - 1)
        for roots in ours:
            self.assertIn(roots, last_scans.values())

    def test_a_hole_is_marked(self):
        files = aborted(USUAL, "hole").files
        result = dump(*files, "--json")
        self.assertEqual((result.status, [(frame["name"], slot["type"], slot["reason"])
                                          for frame in result.records("frame")
                                          for slot in frame["live"] if not slot["valid"]]),
                         (1, [("Shop.Program.MakeHole", None, "points inside an object")]))
        self.assertIn("BAD: points inside", dump(*files).output)
        verified = dump(*files, "verify", tool=SANITIZED_HEAP)
        self.assertEqual(verified.status, 1)
        self.assertRegex(verified.output, r"bad root: .* in Shop.Program.MakeHole\(\) holds")

    def test_handles(self):
        handles = [(handle["handle"], handle["type"], handle.get("dependent_type"))
                   for handle in self.heap(aborted().stripped, "handles").records()]
        for handle in (("strong", "Shop.InHandle", None), ("weak", "Shop.Item[,]", None),
                       ("pinned", "System.Byte[]", None),
                       ("dependent", "Shop.Line[]", "Shop.InDependentHandle")):
            self.assertEqual(handles.count(handle), 1, handle)

    def test_an_object_has_a_path_from_each_root(self):
        files = aborted().files
        paths = self.heap(files, "paths", self.address_of(files, "Shop.Line[]")).records()
        self.assertEqual([path["root"]["description"] for path in paths][:1],
                         ["static Shop.Cache.Lines"])
        self.assertEqual([(path["count"], path["root"]["field"])
                          for path in self.heap(files, "paths", "item").records()],
                         [(30, "Lines"), (4, "Grid")])
        box = self.heap(files, "async").records()[0]["stack"][1]["address"]
        paths = self.heap(files, "paths", box).records()
        self.assertEqual([path["root"]["field"] for path in paths], ["Pending", "Never"])


class Names(CoreTest):
    def line_of(self, text):
        return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
                    if text in line)

    def test_variables_and_lines(self):
        threads = self.threads(self.succeed(*aborted().files, "--json"))
        (frame, *_) = self.thread_in(threads, "Spin")["frames"]
        self.assertEqual((frame["full_name"], Path(frame["file"]).name, frame["line"]),
                         ("Shop.Program.Spin(InSpinner)", "Shop.cs", self.line_of("flag.Stop")))
        self.assertEqual([(slot["variable"], slot["type"]) for slot in frame["live"]],
                         [("flag", "Shop.InSpinner")])

    def test_fields(self):
        case = aborted()
        address = self.address_of(case.files, "Shop.Session")
        (session,) = self.heap(case.files, "object", address).records()
        self.assertEqual([(field["name"], field.get("type"), field.get("text"))
                          for field in session["fields"]],
                         [("User", "System.String", 'user "é" 0'), ("Cart", "System.Byte[]", None),
                          ("Visits", None, None)])
        self.assertEqual((session["fields"][2]["value"], session["referrers"][0]["field"]),
                         ("7", "[0].value"))
        (bare,) = self.heap(case.stripped, "object", address).records()
        self.assertEqual([field["value"] for field in bare["fields"]][:2],
                         [field["value"] for field in session["fields"]][:2])
        (lines,) = self.heap(case.files, "object", self.address_of(case.files, "Line[]")).records()
        self.assertEqual([field["value"] for field in lines["fields"] if "Count" in field["name"]],
                         [str(count) for count in range(30)])

    def test_a_stripped_programs_static_is_a_guess(self):
        root = self.heap(aborted().stripped, "paths", "Session").records()[0]["root"]
        self.assertEqual((root["class"], root["guess"]), ("Shop.Cache", True))

    def test_a_line_is_an_address(self):
        line = self.line_of("lock (to)")
        queries = self.succeed(linked(), "--json", f"shop.cs:{line}").records("query")
        self.assertEqual({(query["name"], query["line"]) for query in queries},
                         {("Shop.Program.Transfer", line)})
        self.assertEqual(set(run("llvm-addr2line", "-s", "-e", linked(), *(
            hex(int(query["address"], 16) - 1) for query in queries)).split()), {f"Shop.cs:{line}"})
        self.assertIn("no code is at Shop.cs:1", dump(linked(), "Shop.cs:1").errors)
        self.assertIn("need the DWARF", dump(aborted().stripped[0], "Shop.cs:1").errors)

    def test_type_arguments_and_parameters(self):
        def full_names(program):
            return [method["full_name"] for method in self.methods(
                program, "-m", "System.Collections.Generic.Dictionary`2.TryInsert", tool=FAST)]

        form = ("System.Collections.Generic.Dictionary<{}>"
                ".TryInsert(TKey, TValue, InsertionBehavior)")
        self.assertIn(form.format("System.Int32, System.__Canon"), full_names(linked()))
        self.assertEqual(set(full_names(aborted().stripped[0])), {form.format("TKey, TValue")})
        self.assertIn("<get static references of Shop.Cache>",
                      self.succeed(linked(), "-d", "-m", "Shop.Program.Plant").output)

    def test_parameters_choose_between_overloads(self):
        program = aborted().stripped[0]
        methods = [method for method in self.methods(program, "-m", "System.String.Concat")
                   if method["returns"]]
        self.assertGreater(len(methods), 2)
        for method in methods:
            site = method["returns"][0]
            for text in (f"at {method['full_name']} + {site['offset']:#x}",
                         f"{method['full_name']}+{site['offset']}"):
                (query,) = self.succeed(program, "--json", text, tool=FAST).records("query")
                self.assertEqual(query["address"], site["address"], text)


class Export(CoreTest):
    def setUp(self):
        super().setUp()
        self.file = self.scratch / "shop.heapsnapshot"
        self.succeed(*aborted().files, "export", self.file, tool=SANITIZED_HEAP)

    def test_a_public_parser_reads_it(self):
        node = toolchain.node()
        with toolchain.cache_folder(SNAPSHOT_PARSER) as folder:
            if not (folder / "node_modules" / ".package-lock.json").exists():
                run("env", f"PATH={node.parent}:{os.environ['PATH']}", "npm", "install",
                    "--ignore-scripts", "--prefix", folder, SNAPSHOT_PARSER)
        script = """const { parseSnapshot } = require(process.argv[1]);
            parseSnapshot(require("fs").readFileSync(process.argv[2], "utf8")).then(({ nodes }) => {
                const sessions = nodes.filter((node) => node.name === "Shop.Session");
                const edges = sessions[0].out_edges.map((edge) => [edge.name, edge.to.name]);
                console.log(JSON.stringify([sessions.length, edges]));
            });"""
        output = run(node, "-e", script, folder / "node_modules" / "v8-heapsnapshot", self.file)
        self.assertEqual(json.loads(output.splitlines()[-1]),
                         [500, [["User", 'user "é" 0'], ["Cart", "System.Byte[]"]]])

    def test_retained_bytes_are_those_that_go_with_an_object(self):
        """By the definition: what is no longer reachable without it."""
        snapshot = json.loads(self.file.read_text())
        width = len(snapshot["snapshot"]["meta"]["node_fields"])
        names = [snapshot["strings"][number] for number in snapshot["nodes"][1::width]]
        sizes, targets = snapshot["nodes"][3::width], iter(snapshot["edges"][2::3])
        edges = [[next(targets) // width for _ in range(count)]
                 for count in snapshot["nodes"][4::width]]

        def reachable(without):
            seen, pending = {0, without}, [0]
            while pending:
                fresh = set(edges[pending.pop()]) - seen
                seen |= fresh
                pending += fresh
            return seen - {without}

        everything = reachable(None)
        types = {row["name"]: row for row in self.heap(aborted().files, "types").records()}
        for name in ("Shop.Red", "Shop.Green", "Shop.Blue", "Shop.Line[]", "System.Object[]"):
            lost = set().union(*(everything - reachable(node)
                                 for node in everything if names[node] == name))
            self.assertEqual(types[name]["retained_bytes"], sum(sizes[node] for node in lost), name)

    def test_it_does_not_overwrite_the_core(self):
        result = dump(*aborted().files, "export", aborted().core.path, tool=SANITIZED_HEAP)
        self.assertEqual(result.status, 2)


class BadCores(CoreTest):
    def both(self, *files):
        return dump(*files), dump(*files, tool=SANITIZED_HEAP)

    def damaged(self, address, replacement):
        copy = shutil.copy(aborted().core.path, self.scratch / "core")
        with open(copy, "r+b") as file:
            file.seek(file_offset(copy, address))
            file.write(replacement)
        return linked(), copy

    def test_another_build_or_no_core_is_refused(self):
        core = aborted().core.path
        for files, cause in (((linked(USUAL, "-Wl,--build-id=0x12"), core), "another build of"),
                             ((linked(Target(8)), core), "another build"),
                             ((linked(Target(11, "arm64")), core), "is for x64"),
                             ((linked(), SOURCE), "not a Linux core"),
                             ((linked(), self.scratch / "absent"), "No such file"),
                             ((core, linked()), "a core file: name the program")):
            for result in self.both(*files):
                self.assertEqual((result.status, result.output), (1, ""))
                self.assertIn(cause, result.errors)

    def test_a_truncated_core_gives_what_it_has(self):
        core = aborted().core.path
        cut = file_offset(core, int(self.address_of(aborted().files, "InHandle"), 16))
        data = core.read_bytes()
        for size in (len(data) - 5000, 100, 20_000, cut):
            files = linked(), self.write(data[:size], "core")
            for result in self.both(*files):
                self.assertEqual(result.status, 1)
                self.assertIn("truncated", result.errors)
        self.assertIn("Shop.Session", dump(linked(), self.write(data[:-5000], "core"), "types",
                                           tool=SANITIZED_HEAP).output)

    def test_a_bad_reference_and_a_bad_method_table(self):
        address = int(self.address_of(aborted().files, "Shop.Session"), 16)
        for offset, check in ((8, "reference"), (0, "walk")):
            files = self.damaged(address + offset, struct.pack("<Q", address + 16))
            result = dump(*files, "verify", "--json", tool=SANITIZED_HEAP)
            (first,) = result.records("finding")
            self.assertEqual((result.status, first["check"], first["address"]),
                             (1, check, hex(address)))

    def test_text_from_the_heap_cannot_control_the_terminal(self):
        files = aborted().files
        (session,) = self.heap(files, "object", self.address_of(files, "Session")).records()
        user = session["fields"][0]["value"]
        files = self.damaged(int(user, 16) + 12, "\033[2J\0".encode("utf-16-le") + b"\0\xd8")
        self.assertIn(r'"\x1b[2J\xff\xff',
                      self.succeed(*files, "object", user, tool=SANITIZED_HEAP).output)

    def test_random_damage_is_survived(self):
        generator = random.Random(SEED)
        data = bytearray(aborted().core.path.read_bytes())
        used = [offset for offset in range(0, len(data), 512) if any(data[offset:offset + 512])]
        for _ in range(40 if FULL_RUN else 4):
            for _ in range(30):
                place, source = (generator.choice(used) + 8 * generator.randrange(64)
                                 for _ in range(2))
                data[place:place + 8] = data[source:source + 8]
            core = self.write(data, "core")
            for result in (*self.both(linked(), core),
                           dump(linked(), core, *generator.choice(COMMANDS), tool=SANITIZED_HEAP)):
                self.assertIn(result.status, (0, 1), result.errors)


if __name__ == "__main__":
    unittest.main()
