"""Disassembly, details, statistics and raw blobs."""

import re
import unittest

from harness import (REGISTERS, SAMPLE, ToolTest, dump, elf_sections, image_of, patched,
                     read_transcript, text_slot)
from toolchain import Target, run

SOME_TARGETS = [Target(8, "x64", "windows"), Target(9, "arm64"), Target(10),
                Target(11, "arm64", "osx")]

# One of each way that an x64 instruction gets its length.
X64_FORMS = """
vpternlogd $0x96, 0x40(%rax,%rbx,4), %zmm1, %zmm2{%k1}; kmovq %k1, %rax; kortestw %k1, %k2
vpcmpub $1, 0x1234(%rip), %zmm1, %k1; vaddph %zmm1, %zmm2, %zmm3; vpshufd $1, %zmm0, %zmm1
vzeroupper; vpsrlq $3, %ymm1, %ymm2; vpermq $1, (%rsp), %ymm0; rorx $3, %r9, %r10
{vex} vpdpbusd %ymm1, %ymm2, %ymm3; serialize; pshufb 8(%r12), %xmm9; pextrd $1, %xmm0, %eax
addq %r17, %r18; addq $0x12345, %r17, %r18; addw $0x1234, %r17w, %r18w; imulq %r20, %r21
shldq $3, %r16, %r17, %r18; push2 %r16, %r17; movabsq $0x1122334455667788, %r25; callq *%r16
movabsq 0x1122334455667788, %rax; movw $0x1234, 2(%rax); testb $1, (%rax); testw $0x123, (%rax)
testl $1, 0x10(,%rax,8); notl (%rax); lock cmpxchg16b (%rdi); rep stosb; enter $8, $0; retq $8
nopw %cs:0(%rax,%rax); movq %fs:0, %rax; btl $3, %eax; bswapq %r8; endbr64; callq *8(%rip)
""".strip().replace("\n", "; ").split("; ")


class Disassembly(ToolTest):
    def test_instructions_are_those_of_llvm_objdump(self):
        for target in SOME_TARGETS:
            listing = dict(re.findall(r"^ *(\w+): ([0-9a-f ]+?) *\t\w", run(
                "llvm-objdump-19", "-D", image_of(target)), re.MULTILINE))
            for method in self.methods(image_of(target), "-d", "-m", "Funclets", "-m", "Roots"):
                for line in method["instructions"]:
                    theirs = bytes.fromhex(listing[line["address"][2:]])
                    self.assertEqual(bytes.fromhex(line["bytes"]),
                                     theirs[::-1] if target.cpu == "arm64" else theirs)
                    self.assertFalse(line["text"].startswith("."), line)

    def test_every_form_of_x64_instruction_has_its_length(self):
        source = self.write("\n".join(X64_FORMS).encode(), "forms.s")
        encodings = re.findall(r"encoding: \[(.*)\]", run("llvm-mc-19", "--show-encoding", source))
        forms = [bytes.fromhex(text.replace("0x", "").replace(",", "")) for text in encodings]
        self.assertEqual(len(forms), len(X64_FORMS))
        method = self.method_named(SAMPLE, "Crowds__Ranges")
        address, offset, _ = elf_sections(SAMPLE)["__managedcode"]
        offset += int(method["address"], 16) - address
        file = self.write(patched(SAMPLE.read_bytes(), offset, b"".join(forms) + b"\x06"))
        lines = self.method_named(file, "Crowds__Ranges", "-d")["instructions"]
        self.assertEqual([line["bytes"] for line in lines[:len(forms)]],
                         [form.hex() for form in forms])
        self.assertEqual(lines[len(forms)]["text"], ".byte 0x06")
        self.assertEqual(lines[X64_FORMS.index("addq %r17, %r18")]["text"],
                         ".byte 0xd5, 0x58, 0x01, 0xca")

    def test_lifetimes_are_the_answers_to_queries(self):
        for target in SOME_TARGETS:
            methods = self.methods(image_of(target), "-d", "-m", "Funclets", "-m", "Roots")
            lines = [(method, line) for method in methods for line in method["instructions"]]
            queries = self.succeed(image_of(target), "--json", "--interrupted",
                                   *(line["address"] for _, line in lines)).records("query")
            for (method, line), query in zip(lines, queries, strict=True):
                if query["live"] is not None:
                    self.assertEqual([method["slots"][number] for number in line["live_slots"]],
                                     [slot for slot in query["live"] if not slot["untracked"]])
                elif line["offset"] not in [site["offset"] for site in method["returns"]]:
                    self.assertEqual(line["state"], "unrecorded")

    def test_columns_draw_the_lifetimes(self):
        for name in ("Roots__StackArguments", "Funclets__Filter"):
            method = self.method_named(SAMPLE, name, "-d")
            text = self.succeed(SAMPLE, "-d", "-m", f"*{name}").output
            tracked = [text_slot(slot) for slot in method["slots"] if not slot["untracked"]]
            legend = re.findall(r"^( {10,}(?:\| )*)(\S+)$", text, re.MULTILINE)
            self.assertEqual([label for _, label in legend], tracked)
            self.assertEqual(text.count(" funclet, "), len(method["funclets"]))
            rows = {row.split()[0]: row for row in text.splitlines() if row.startswith("  0x")}
            for line in method["instructions"]:
                self.assertIn(line["text"], rows[line["address"]])
                self.assertEqual([number for number, (indent, _) in enumerate(legend)
                                  if rows[line["address"]][len(indent)] == "|"],
                                 line.get("live_slots", []))

    def test_an_address_is_pointed_at_and_calls_are_named(self):
        site = self.method_named(SAMPLE, "Roots__Tree")["returns"][1]
        text = self.succeed(SAMPLE, "-d", site["address"]).output
        self.assertRegex(text, rf"call \w+ <app_Roots__Tree> +; across the call: r15\n"
                               rf"=>{site['address']} \S+ +S ")


class Details(ToolTest):
    def test_headers_equal_stock(self):
        names = {"outgoing": "outgoing_area_size", "prolog": "prolog_size", "epilog": "epilog_size",
                 "cookie": "gs_cookie_slot", "generics": "generics_context_slot",
                 "reverse-pinvoke": "reverse_pinvoke_slot", "frame": "frame_register"}
        for target in SOME_TARGETS:
            bodies = [body for body in read_transcript(image_of(target)) if body.kind == "method"]
            methods = self.methods(image_of(target), "--details")
            for body, method in zip(bodies, methods, strict=True):
                stock = dict(zip(body.header[::2], body.header[1::2]))
                if "frame" in stock:
                    stock["frame"] = REGISTERS[target.cpu][int(stock["frame"][1:])]
                self.assertEqual({key: str(method["header"].get(ours, 0))
                                  for key, ours in names.items()},
                                 {key: stock.get(key, "0") for key in names})
                self.assertEqual(method["blob"]["address"], hex(body.fields["blob"]))

    def test_clauses_are_those_of_the_source(self):
        for target in SOME_TARGETS:
            method = self.method_named(image_of(target), "Funclets__Nested", "--details")
            self.assertEqual([clause["kind"] for clause in method["clauses"]],
                             ["filter", "catch", "finally"])
            self.assertRegex(method["clauses"][1]["type_name"], "Failure")
            self.assertCountEqual(
                [clause[key] for clause in method["clauses"] for key in ("filter", "handler")
                 if key in clause], [funclet["offset"] for funclet in method["funclets"]])

    def test_unwind_rules_are_those_of_llvm_dwarfdump(self):
        fdes = re.findall(r"pc=0*(\w+)\.\.\.(?s:.*?)(CFA=\S+: .*)\n\n",
                          run("llvm-dwarfdump-19", "--eh-frame", SAMPLE))
        theirs = {int(start, 16): sorted(re.findall(r"\w+=[^:, ]+", rule)) for start, rule in fdes}
        for method in self.methods(SAMPLE, "--details"):
            for rule in method["unwind"]:
                ours = [f"CFA={rule['cfa']['base']}{rule['cfa']['offset']:+}",
                        *(f"{saved['register']}=[CFA{saved['offset']:+}]"
                          for saved in rule["saved"])]
                self.assertEqual(sorted(text.upper() for text in ours),
                                 theirs[int(method["address"], 16) + rule["offset"]])

    def test_windows_and_compact_rules_are_those_of_the_prolog(self):
        method = self.method_named(image_of(SOME_TARGETS[0]), "Roots__Tree", "--details", "-d")
        prolog = " ".join(line["text"] for line in method["instructions"][:4])
        pushed, (size,) = re.findall(r"push (\w+)", prolog), re.findall(r"sub rsp, (\w+)", prolog)
        (rule,) = method["unwind"]
        self.assertEqual(rule["cfa"]["offset"], 8 + 8 * len(pushed) + int(size, 0))
        self.assertEqual({saved["register"]: saved["offset"] for saved in rule["saved"]},
                         {name: -8 - 8 * depth for depth, name in enumerate(["rip", *pushed])})

        method = self.method_named(image_of(SOME_TARGETS[3]), "Roots__Tree", "--details", "-d")
        stored = re.findall(r"stp (\w+), (\w+)", str(method["instructions"]))
        (rule,) = method["unwind"]
        self.assertEqual((rule["format"], rule["cfa"]["base"]), ("compact", "x29"))
        self.assertCountEqual([saved["register"] for saved in rule["saved"]], sum(stored, ()))

    def test_text_has_every_part(self):
        text = self.succeed(SAMPLE, "--details", "--interrupted", "app_Funclets__Catch+1").output
        for pattern in (r"header +form fat, code length \d+", r"slots +0 rax", r"changes +\+0x",
                        r"clauses +try \+\w+\.\.\+\w+ catch \S*Failure", r"unwind +\+0x0 cfa=rsp",
                        r"at \+0x1 cfa=rsp\+0x10 rbp=\[cfa-0x10\] rip=\[cfa-0x8\]"):
            self.assertRegex(text, pattern)


class Statistics(ToolTest):
    def test_sizes_are_those_in_the_compilers_map(self):
        for target in SOME_TARGETS:
            file = image_of(target)
            sizes = sorted(map(int, file.with_suffix(".sizes").read_text().split()[::2]))[::-1]
            (stats,) = self.succeed(file, "--stats", "--json").records("stats")
            self.assertEqual((stats["methods"], stats["unshared_gcinfo_bytes"]),
                             (len(sizes), sum(sizes)))
            self.assertEqual([method["gcinfo_bytes"] for method in stats["largest"]], sizes[:20])
            self.assertEqual(sum(stats["gcinfo_bits"].values()), 8 * stats["gcinfo_bytes"])
            self.assertRegex(self.succeed(file, "--stats").output,
                             rf"GCInfo +{stats['gcinfo_bytes']} ")

    def test_blobs_and_records_fill_their_section(self):
        (stats,) = self.succeed(SAMPLE, "--stats", "--json").records("stats")
        self.assertEqual(stats["gcinfo_bytes"] + stats["record_bytes"],
                         elf_sections(SAMPLE)[".dotnet_eh_table"][2])


class Blobs(ToolTest):
    def test_a_blob_gives_what_its_method_gives(self):
        def safepoints(method):
            return [(site["offset"], site["live"]) for site in method["returns"]
                    if site["state"] == "safepoint"]

        for target in SOME_TARGETS:
            for method in self.methods(image_of(target), "--details", "-m", "Roots__S"):
                (alone,) = self.methods(f"--blob={method['blob']['bytes']}", f"--target={target}")
                for part in ("size", "header", "slots", "ranges", "changes"):
                    self.assertEqual(alone[part], method[part])
                self.assertEqual(safepoints(alone), safepoints(method))

    def test_spellings_and_queries(self):
        method = self.method_named(SAMPLE, "Roots__Tree", "--details")
        blob, site = bytes.fromhex(method["blob"]["bytes"]), method["returns"][1]
        for text in (blob.hex(), blob.hex(" ").upper(), blob.hex("-"), blob.hex("\n", -4) + "\r\n",
                     "{" + ", ".join(map(hex, blob)) + "}", "".join(f"\\x{b:02x}" for b in blob)):
            result = self.succeed("--target=x64-linux-net10", "--json", "--blob=-",
                                  hex(site["offset"]), stdin=text)
            self.assertEqual(result.records("query")[0]["live"], site["live"], text)

    def test_bad_blobs(self):
        for arguments, status, cause in ((["--blob=00"], 2, "--target"),
                                         (["--target=net10-x64", "--blob=00"], 2, "whole target"),
                                         (["--blob=3ad"], 2, "whole bytes"),
                                         (["--blob="], 1, "no bytes"),
                                         (["--blob=3ad9c5a4"], 1, "past the end"),
                                         (["--blob=3ad9c5a42b80a707", "100"], 1, "outside the")):
            has_target = status == 1 or "whole bytes" in cause
            result = dump(*["--target=net10-linux-x64"] * has_target, *arguments)
            self.assertEqual(result.status, status, arguments)
            self.assertIn(cause, result.errors)


if __name__ == "__main__":
    unittest.main()
