#!/usr/bin/env python3
"""Usage: compare_tables.py PRINT_RULES

Compares our reading of every CFI row in the C and C++ libraries, and of the unusual operations in
unusual_cfi.s, with readelf's.
"""

import re
import sys
import tempfile
from pathlib import Path

from rules import Rule, our_rules, output_of

X64 = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", *(f"r{n}" for n in range(8, 16))}
ARM64 = {"sp", *(f"x{n}" for n in range(31))}
UNSUPPORTED = "! unsupported unwind operation"


def readelf_rows(path, is_arm64):
    """Yields (address, CFA, {register: place}, whether a rule cannot express a row so far)."""
    listing = output_of("readelf", "--debug-dump=frames-interp,no-follow-links", path)
    odd_cies = re.findall(r"^(\w+) .* CIE .* ra=(?!16$|30$)", listing, re.MULTILINE)
    for record in listing.split("\n\n"):
        head, *lines = record.strip().splitlines() or [""]
        if " FDE " not in head or not lines:
            continue
        end = int(head.rpartition("..")[2], 16)
        names = ["x30" if is_arm64 and name == "ra" else name for name in lines[0].split()[2:]]
        rows = {}
        is_odd = any(f"cie={cie}" in head for cie in odd_cies)
        for line in lines[1:]:
            address, cfa, *places = re.sub(r" \(\w+\)", "", line).split()
            columns = {name: place for name, place in zip(names, places)
                       if name in X64 | ARM64 | {"ra"} and place not in "us"}
            is_odd |= cfa == "exp" or any(not place.startswith("c") for place in columns.values())
            is_odd |= not columns.keys().isdisjoint({"rsp", "sp"})
            rows[int(address, 16)] = (cfa, columns, is_odd)
        yield from ((address, *row) for address, row in rows.items() if address < end)


def agrees(rule, cfa, columns, is_odd):
    if not isinstance(rule, Rule):
        return is_odd and rule == UNSUPPORTED
    saves = {name: "exp" if offset.startswith("*") else f"c{int(offset):+d}"
             for name, offset in rule.saves.items()}
    return cfa in ("exp", f"{rule.base}{rule.offset:+d}") and saves == columns


def compare(printer, path, is_arm64, left_out=()):
    rows = [row for row in readelf_rows(path, is_arm64) if row[0] not in left_out]
    rules = list(our_rules(printer, path, "call", [row[0] for row in rows]))
    wrong = [(row, rule) for row, rule in zip(rows, rules) if not agrees(rule, *row[1:])]
    print(f"{Path(path).name}: {len(rows)} rows, {rules.count(UNSUPPORTED)} unsupported, "
          f"{len(wrong)} wrong", *wrong[:5], sep="\n  ")
    assert rows and not wrong
    return rules


def check_unusual(printer):
    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch, "unusual.so")
        output_of("gcc", "-shared", "-nostdlib", Path(__file__).with_name("unusual_cfi.s"), "-o",
                  library)
        refused = [int(at, 16) for at in re.findall(r"(\w+) \w refused_", output_of("nm", library))]
        assert list(our_rules(printer, library, "call", refused)) == [UNSUPPORTED] * 8
        rules = compare(printer, library, False, refused)
        assert Rule("*rbp", -8, {"rbx": "*-16", "ra": "-8"}) in rules


def main(printer):
    check_unusual(printer)
    for compiler, libraries in [("gcc", ["libc.so.6", "libstdc++.so.6"]),
                                ("aarch64-linux-gnu-gcc", ["libc.so.6", "libgcc_s.so.1"])]:
        for library in libraries:
            path = output_of(compiler, f"-print-file-name={library}").strip()
            rules = compare(printer, path, compiler != "gcc")
            assert rules.count(UNSUPPORTED) < len(rules) / 100


if __name__ == "__main__":
    main(sys.argv[1])
