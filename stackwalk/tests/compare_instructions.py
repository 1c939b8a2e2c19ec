#!/usr/bin/env python3
"""Usage: compare_instructions.py PRINT_RULES CPU

Checks our rule at every instruction against a plain forward reading of llvm-objdump's listing:
where the CFA is, and that each saved register is where it was stored. It does so for the `ilc`
executables, the fixtures of every release and system, and C compiled for Windows and macOS.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from rules import Rule, our_rules, output_of

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "fixtures"))

import foreign  # noqa: E402
import toolchain  # noqa: E402

FULL = os.environ.get("RIGEL_FULL") == "1"
SAMPLE_BYTES = 200_000
UNSUPPORTED = "! unsupported unwind operation"
PRESERVED = {"rbx", "rbp", "r12", "r13", "r14", "r15", "ra", *(f"x{n}" for n in range(19, 31))}
NUMBER = r"#?(-?\w+)"


class Frame:
    """Depths count down from the CFA. SP's is None after a stackalloc."""

    def __init__(self, target):
        cpu = target.cpu
        self.preserved = PRESERVED | ({"rsi", "rdi"} if target.os == "windows" else set())
        self.depths = {"sp": 8 if cpu == "x64" else 0}
        self.stores = {"ra": -8} if cpu == "x64" else {}
        self.constants = {}
        self.reloaded = set()
        self.body = None  # the state before the epilog, once one has started

    def grow(self, size):
        if self.depths["sp"] is not None:
            self.depths["sp"] += size

    def store(self, register, offset):
        if register in self.preserved and self.depths["sp"] is not None:
            self.stores.setdefault(register, offset - self.depths["sp"])

    def start_epilog(self):
        self.body = self.body or dict(self.depths)

    def reload(self, register):
        self.start_epilog()
        self.reloaded.add(register)
        if register in ("rbp", "x29"):
            self.depths.pop("fp", None)

    def leave_block(self):
        if self.body and self.reloaded | {"ra"} >= self.stores.keys():
            self.depths = self.body
        self.body, self.reloaded = None, set()


def follow_x64(frame, name, operands):
    if name == "push" and operands != "0":
        frame.grow(8)
        frame.store(operands, 0)
    elif name == "pop":
        frame.reload(operands)
        frame.grow(-8)
    elif found := re.fullmatch(r"(rsp|rbp|r11), \[(rsp|rbp)(?: ([-+]) (\d+))?\]", operands):
        base = frame.depths.get("sp" if found[2] == "rsp" else "fp")
        if name == "lea" and base is not None and (found[1], found[2]) != ("r11", "rbp"):
            if found[1] == "rsp":
                frame.start_epilog()
            depth = base - int((found[3] or "") + (found[4] or "0"))
            frame.depths[{"rsp": "sp", "rbp": "fp", "r11": "r11"}[found[1]]] = depth
    elif (name, operands) == ("mov", "rbp, rsp"):
        frame.depths["fp"] = frame.depths["sp"]
    elif (name, operands) == ("mov", "rsp, r11"):
        frame.depths["sp"] = frame.depths["r11"]
    elif name in ("add", "sub") and (found := re.fullmatch(r"rsp, (-?\d+)", operands)):
        if name == "add":
            frame.start_epilog()
        frame.grow(int(found[1]) * (1 if name == "sub" else -1))
    elif name == "push" or (operands.startswith("rsp, ") and name != "cmp"):
        frame.depths["sp"] = None
    elif name in ("ret", "jmp"):
        frame.leave_block()


def follow_arm64_access(frame, name, found):
    offset, after = int(found["offset"] or "0", 0), int(found["after"] or "0", 0)
    if found["before"]:
        frame.grow(-offset)
        offset = 0
    for index, register in enumerate(found["registers"].split(", ")):
        if name.startswith("st"):
            frame.store(register, offset + 8 * index)
        elif frame.depths["sp"] is not None and (
                frame.stores.get(register) == offset + 8 * index - frame.depths["sp"]):
            frame.reload(register)
    if after > 0:
        frame.start_epilog()
    frame.grow(-after)


def follow_arm64(frame, name, operands):
    access = (r"(?P<registers>[\w, ]+), \[sp(?:, #(?P<offset>-?\w+))?\](?P<before>!)?"
              r"(?:, #(?P<after>-?\w+))?")
    if name in ("stp", "str", "ldp", "ldr") and (found := re.fullmatch(access, operands)):
        follow_arm64_access(frame, name, found)
    elif name in ("mov", "add", "sub") and (found := re.fullmatch(
            rf"(sp|x29), (\w+)(?:, {NUMBER}(, lsl #12)?)?", operands)):
        base = frame.depths.get({"sp": "sp", "x29": "fp"}.get(found[2]))
        amount = found[3] or "0"
        size = frame.constants.get(amount) if amount.startswith("x") else int(amount, 0)
        if found[1] == "sp" and (name == "add" or found[2] == "x29"):
            frame.start_epilog()
        frame.depths["sp" if found[1] == "sp" else "fp"] = None if None in (base, size) else (
            base + (size << (12 if found[4] else 0)) * (1 if name == "sub" else -1))
    elif name == "mov" and (found := re.fullmatch(r"(x\d+), #(-?\w+)", operands)):
        frame.constants[found[1]] = int(found[2], 0)
    elif name == "movk" and (found := re.fullmatch(r"(x\d+), #(\w+), lsl #16", operands)):
        frame.constants[found[1]] = frame.constants.get(found[1], 0) | int(found[2], 0) << 16
    elif name in ("ret", "b", "br"):
        frame.leave_block()


def problem_with(rule, frame):
    if not isinstance(rule, Rule):
        return rule
    depth = frame.depths.get("sp" if rule.base in ("sp", "rsp") else "fp")
    if depth != rule.offset:
        return f"the CFA is at depth {depth}, not {rule}"
    for register, offset in frame.stores.items():
        is_in_register = register in frame.reloaded or register not in rule.saves
        if not is_in_register and int(rule.saves[register]) != offset:
            return f"{register} is at {offset}, not {rule}"
        if register not in rule.saves and register not in frame.reloaded:
            return f"{register} is saved, but not in {rule}"
    stale = rule.saves.keys() - frame.stores.keys()
    return f"{stale} are not saved yet in {rule}" if stale else None


def listing_of(path, cpu, start, end):
    syntax = "--x86-asm-syntax=intel" if cpu == "x64" else "--mattr=+lse,+rcpc"
    text = output_of("llvm-objdump", "-D", "--no-show-raw-insn", syntax, f"--start-address={start}",
                     f"--stop-address={end}", path)
    return [(int(address, 16), name, operands.rstrip()) for address, name, operands
            in re.findall(r"^ *(\w+): +\t(\w+)\t?((?:[^#<;/\n]|#\S)*)", text, re.MULTILINE)]


def check(printer, path, target, is_managed=True):
    functions = map(str.split, output_of(printer, path, "functions", text_in="").splitlines())
    bodies = {int(start, 16): int(end, 16) for start, end, kind in functions
              if bool(int(kind)) == is_managed}
    start, end = min(bodies), max(bodies.values())
    listing = listing_of(path, target.cpu, start, end if FULL else min(end, start + SAMPLE_BYTES))
    # In a native Mach-O function only calls, and the way to an exit, can be unwound, and
    # one entry may cover several functions.
    is_compact = target.os == "osx" and not is_managed
    if is_compact:
        symbols = output_of("llvm-nm", "--defined-only", path).splitlines()
        starts = (int(line.split()[0], 16) for line in symbols)
        bodies.update({at: last for at in starts
                       for first, last in bodies.items() if first <= at < last})
    addresses = [line[0] for line in listing]
    rules = zip(*(our_rules(printer, path, mode, addresses) for mode in ("interrupted", "call")))
    follow = follow_x64 if target.cpu == "x64" else follow_arm64
    frame, end, checked, problems = None, 0, 0, []
    for (address, name, operands), (rule, rule_at_call) in zip(listing, rules):
        if address in bodies:
            frame, end = Frame(target), bodies[address]
        if address < end:
            checked += 1
            claims = [] if is_compact and rule == UNSUPPORTED else [rule]
            claims += [rule_at_call] if name in ("call", "bl", "blr") else []
            if problem := next(filter(None, (problem_with(one, frame) for one in claims)), None):
                problems.append(f"{address:#x} {name} {operands}: {problem}")
                end = 0
            follow(frame, name, operands)
    print(f"{target} {Path(path).name}: {checked} instructions, {len(problems)} functions wrong",
          *problems[:8], sep="\n  ")
    return checked > 100 and not problems


def check_c(printer, target):
    """Links native_shapes.c with a fixture, as an image must have some managed code."""
    machine = {"windows": {"x64": "x86_64", "arm64": "aarch64"}, "osx": foreign.APPLE_CPUS}
    system = "pc-windows-msvc" if target.os == "windows" else "apple-macos12"
    managed = toolchain.FIXTURES / "captured" / f"{target}.o"
    for frames in ("-fomit-frame-pointer", "-fno-omit-frame-pointer"):
        with tempfile.TemporaryDirectory() as scratch:
            native, image = Path(scratch, "native.o"), Path(scratch, frames)
            toolchain.run("clang", f"--target={machine[target.os][target.cpu]}-{system}", "-O2",
                          "-c", frames, "-fno-stack-protector", "-mno-stack-arg-probe",
                          Path(__file__).with_name("native_shapes.c"), "-o", native)
            if target.os == "windows":
                foreign.link_pe(managed, target, image, native, "/debug:symtab",
                                "/alternatename:_fltused=native_stub")
            else:
                foreign.link_macho(managed, target, image, native, "-dylib")
            yield check(printer, image, target, is_managed=False)


def results(printer, cpu):
    for release in toolchain.RELEASES:
        for system, suffix in foreign.IMAGE_SUFFIXES.items():
            target = toolchain.Target(release, cpu, system)
            yield check(printer, toolchain.FIXTURES / "captured" / f"{target}{suffix}", target)
        if cpu == "arm64":
            with tempfile.TemporaryDirectory() as scratch:
                yield check(printer, foreign.full_frame_library(release, Path(scratch)),
                            toolchain.Target(release, cpu, "windows"))
    for system in ("windows", "osx"):
        yield from check_c(printer, toolchain.Target(10, cpu, system))
    for release in toolchain.RELEASES if FULL else [10]:
        if (release, cpu) != (11, "arm64"):
            ilc = toolchain.compiler_folder(release, cpu) / "ilc"
            yield check(printer, ilc, toolchain.Target(release, cpu))
        if release < 11 and cpu == "x64":
            pack = toolchain.restore("runtime.win-x64.Microsoft.DotNet.ILCompiler", release)
            windows = toolchain.Target(release, cpu, "windows")
            yield check(printer, pack / "tools" / "ilc.exe", windows)


if __name__ == "__main__":
    sys.exit(not all(list(results(*sys.argv[1:]))))
