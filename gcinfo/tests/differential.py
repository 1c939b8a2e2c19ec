#!/usr/bin/env python3
"""Usage: differential.py CPU

Runs differential.c against the stock runtime of each release, on the compiler's own executable.
"""

import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "fixtures"))

import stock_link  # noqa: E402
import toolchain  # noqa: E402

TESTS = ROOT / "gcinfo" / "tests"
SOURCES = [*(ROOT / "gcinfo" / "src").glob("*.c"), *(TESTS / "support").glob("*.c"),
           *stock_link.SUPPORT, ROOT / "fixtures" / "loader" / "fixture.c",
           ROOT / "testing" / "seeded.c"]


def subjects(target):
    captured = ROOT / "fixtures" / "captured" / f"{target}.so"
    if (target.release, target.cpu) == (11, "arm64"):
        return [captured]
    return [captured, toolchain.compiler_folder(target.release, target.cpu) / "ilc"]


def main(cpu):
    with tempfile.TemporaryDirectory() as scratch:
        objects = stock_link.compile_objects(SOURCES, cpu, Path(scratch))
        for release in toolchain.RELEASES:
            target = toolchain.Target(release, cpu)
            command = stock_link.link(target, Path(scratch, "differential"), [
                TESTS / "differential.c", f"-I{TESTS / 'support'}", *objects])
            print(target, flush=True)
            print(toolchain.run(*command, *subjects(target)), flush=True)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except toolchain.ToolchainError as error:
        sys.exit(str(error))
