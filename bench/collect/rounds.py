"""Runs programs that do the same workload in turns, and checks that their results agree."""

import json
import mmap
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median

# In the order of workloads.h.
WORKLOADS = ["trees", "gcbench", "churn", "cache", "retain", "frag"]
WARM_BYTES = 400 << 20
ROUNDS = int(os.environ.get("RIGEL_ROUNDS", "5"))

Figures = dict[str, float]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def warm_memory() -> None:
    """A virtual machine's host takes back free pages, and touching one again is slow. Using and
    freeing some just before each run keeps that cost, which is no collector's, out of it."""
    with mmap.mmap(-1, WARM_BYTES, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        memory[::mmap.PAGESIZE] = bytes(WARM_BYTES // mmap.PAGESIZE)


def measure(workload: str, commands: Mapping[str, Sequence[str | Path]]) -> dict[str, Figures]:
    """The medians of what each command prints as JSON."""
    names = list(commands)
    runs: dict[str, list[Figures]] = {name: [] for name in names}
    for turn in range(ROUNDS):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            warm_memory()
            runs[name].append(json.loads(output(*commands[name])))
    if len({run["checksum"] for results in runs.values() for run in results}) != 1:
        sys.exit(f"the collectors disagree on the result of {workload}")
    return {name: {key: median(run[key] for run in results) for key in results[0]}
            for name, results in runs.items()}
