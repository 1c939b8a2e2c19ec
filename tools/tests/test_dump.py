"""Dumps and queries of the captured binaries equal the stock decoder's answers."""

import itertools
import re
import unittest

import toolchain
from harness import (CAPTURED, FAST, FULL_RUN, SAMPLE, TARGETS, ToolTest, image_of, objdump_returns,
                     read_transcript, summarized, text_slot, transcript_answer, without_names)

KERNELS = [CAPTURED / f"net10-kernel-{cpu}.elf" for cpu in toolchain.CPUS]
IMAGES = [*map(image_of, TARGETS), *KERNELS]


def body_ends(bodies):
    lengths = {body.start: body.length for body in bodies if body.kind == "method"}
    for body, after in zip(bodies, [*bodies[1:], None]):
        has_more = after and after.method == body.method
        yield body, after.start if has_more else body.method + lengths[body.method]


def list_changes(queries, method, image, frame):
    lines, previous = [], None
    for query in queries:
        if query["method"] != method["address"]:
            # The end of this method is the start of the next, and no call returns there.
            live = [] if method["ranges"] else queries[-2]["live"]
            query = {"offset": method["size"], "state": "unrecorded", "live": live}
        answer = transcript_answer(query, method, image["cpu"], frame)
        if answer != previous:
            lines.append(f"  {query['offset']:x} {answer}\n")
        previous = answer
    return "".join(lines)


class Dump(ToolTest):
    def each_image(self, check, images=IMAGES):
        for file in images:
            with self.subTest(file.name):
                image, *methods = self.succeed(file, "--json").records()
                check(file, image, methods)

    def test_the_image_record_names_the_target(self):
        def check(file, image, _):
            release, _, cpu = file.stem.split("-")
            self.assertEqual((image["kind"], f"net{image['dotnet']}", image["cpu"]),
                             ("image", release, cpu))
        self.each_image(check)

    def test_methods_funclets_safepoints_and_ranges_equal_stock(self):
        def places(method):
            return [f"{site['offset']:x}" for site in method["returns"]
                    if site["state"] == "safepoint"] + [
                f"{span['start']:x}-{span['end']:x}" for span in method["ranges"]]

        def check(file, _, methods):
            bodies = read_transcript(file)
            self.assertEqual(
                [(method["address"], method["size"], places(method)) for method in methods],
                [(hex(body.start), body.length, body.places) for body in bodies
                 if body.kind == "method"])
            self.assertEqual([(funclet["kind"], funclet["address"]) for method in methods
                              for funclet in method["funclets"]],
                             [(body.kind, hex(body.start)) for body in bodies
                              if body.kind != "method"])
        self.each_image(check)

    def answers(self, file, frame, addresses):
        queries = self.succeed(file, "--json", *[f"--{frame}"] * (frame != "caller"), "-",
                               stdin="".join(f"{address:x}\n" for address in addresses), tool=FAST)
        return dict(zip(addresses, queries.records("query"), strict=True))

    def test_every_address_in_every_kind_of_frame_equals_stock(self):
        def check(file, image, methods):
            step = 4 if image["cpu"] == "arm64" else 1
            owners = {int(method["address"], 16): method for method in methods}
            ends = list(body_ends(read_transcript(file)))
            listings = {body.start: "" for body, _ in ends}
            for frame, lag in (("caller", step), ("interrupted", 0), ("faulted", 0)):
                spans = [range(body.start + lag, end + lag, step) for body, end in ends]
                answers = self.answers(file, frame, list(itertools.chain(*spans)))
                for (body, _), span in zip(ends, spans):
                    listings[body.start] += f" {frame}\n" + list_changes(
                        [answers[address] for address in span], owners[body.method], image, frame)
            for body, _ in ends:
                ours = listings[body.start]
                self.assertEqual(summarized(ours) if "hash" in body.answers else ours, body.answers)
        self.each_image(check, IMAGES if FULL_RUN else IMAGES[::3])

    def test_the_dump_says_what_queries_say(self):
        def check(file, _, methods):
            sites = {int(site["address"], 16): site for method in methods
                     for site in method["returns"]}
            for address, query in self.answers(file, "caller", list(sites)).items():
                self.assertEqual(sites[address], {key: query[key] for key in sites[address]})
        self.each_image(check)

    def test_return_addresses_are_those_of_llvm_objdump(self):
        def check(file, image, methods):
            calls = objdump_returns(file, image, methods)
            sites = {int(site["address"], 16): site["state"] for method in methods
                     for site in method["returns"]}
            self.assertLessEqual(calls, sites.keys())
            extra = {state for address, state in sites.items() if address not in calls}
            self.assertLessEqual(extra, {"safepoint"} if image["dotnet"] == 8 else set())
        self.each_image(check)

    def test_names_are_those_in_the_compilers_map(self):
        def check(file, _, methods):
            sizes = (CAPTURED / file.name.replace("kernel", "linux")).with_suffix(".sizes")
            self.assertCountEqual([method["symbol"].removeprefix("_" * ("osx" in file.name))
                                   for method in methods],
                                  sizes.read_text().split()[1::2])
        self.each_image(check)

    def test_text_says_what_json_says(self):
        def text_line(site):
            tracked = [text_slot(slot) for slot in site["live"] if not slot["untracked"]]
            untracked = [text_slot(slot) for slot in site["live"] if slot["untracked"]]
            slots = tracked + ["untracked:"] * bool(untracked) + untracked
            return [site["address"], f"{site['offset']:+#x}", site["state"], *(slots or "-")]

        def check(file, _, methods):
            text = self.succeed(file).output
            lines = re.findall(r"^  0x.* (?:safepoint|range|unrecorded) .*", text, re.MULTILINE)
            self.assertEqual([line.split() for line in lines],
                             [text_line(site) for method in methods for site in method["returns"]])
            self.assertEqual(text.count("interruptible:"),
                             sum(bool(method["ranges"]) for method in methods))
        self.each_image(check)

    def test_stripping_loses_only_names(self):
        def check(file, _, methods):
            for how in ("--strip-all", "--strip-sections"):
                toolchain.run("llvm-objcopy", how, file, self.scratch / "stripped")
                self.assertEqual(without_names(self.methods(self.scratch / "stripped")),
                                 without_names(methods), how)
        self.each_image(check, [file for file in IMAGES if file.suffix in (".so", ".elf")])

    def test_a_stripped_library_keeps_the_names_that_it_exports(self):
        for file in (SAMPLE, CAPTURED / "net10-windows-x64.dll"):
            toolchain.run("llvm-strip", file, "-o", self.scratch / "stripped")
            symbols = [method["symbol"] for method in self.methods(self.scratch / "stripped")]
            self.assertIn(None, symbols)
            self.assertIn("reverse_pinvoke", symbols)


if __name__ == "__main__":
    unittest.main()
