"""Builds the programs of this folder on both collectors, and runs them."""

import os
import re
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "fixtures"))

import toolchain  # noqa: E402

ROUNDS = int(os.environ.get("RIGEL_ROUNDS", 5))
LONGEST_RUN_SECONDS = 1800
MILLISECONDS_IN = {"us": 0.001, "ms": 1.0, "s": 1000.0}

Environment = Mapping[str, str]
Contender = tuple[Path, Environment]


def make_package(build_folder: Path) -> Path:
    subprocess.run(["ninja", "-C", build_folder, "nupkg"], check=True, stdout=sys.stderr)
    return max(build_folder.glob("Rigel.GC.*.nupkg"), key=os.path.getmtime)


def unpack_package(nupkg: Path, folder: Path) -> Path:
    """Writes only the files that have changed, so that MSBuild redoes no more than it must."""
    with zipfile.ZipFile(nupkg) as package:
        for name in package.namelist():
            path = folder / "package" / name
            if not path.exists() or path.read_bytes() != package.read(name):
                package.extract(name, folder / "package")
    return folder / "package"


def build(name: str, nupkg: Path, quick: bool = False) -> dict[str, Path]:
    """Compiles a project once, and links it with "rigel" and with "stock"."""
    with toolchain.cache_folder(f"hosted/{name}{'-quick' if quick else ''}") as folder:
        package = unpack_package(nupkg, folder)
        for collector in ("rigel", "stock"):
            toolchain.run(
                toolchain.dotnet(), "publish", HERE / name, "-r", "linux-x64",
                "--disable-build-servers", "--artifacts-path", folder / "artifacts",
                "-o", folder / "published", f"-p:RigelPackage={package}", f"-p:Quick={quick}",
                f"-p:RigelGC={collector == 'rigel'}")
            shutil.copy(folder / "published" / name, folder / collector)
        return {collector: folder / collector for collector in ("rigel", "stock")}


@dataclass(frozen=True)
class Run:
    checksum: str
    milliseconds: float
    paused_milliseconds: float
    processor_milliseconds: float
    peak_mib: float


def workloads_of(program: Path) -> list[str]:
    return toolchain.run(program).split()


def run_workload(program: Path, workload: str, environment: Environment, percent: int = 100,
                 seconds: float = LONGEST_RUN_SECONDS) -> Run:
    """Raises CalledProcessError if it fails, as when memory runs out, or outlasts `seconds`."""
    # Not through wait4, where a child's peak starts from this process's.
    result = subprocess.run(
        ["/usr/bin/time", "-f", "%U %S %M", "timeout", f"{seconds:.1f}", program, workload,
         str(percent)], capture_output=True, text=True, env={**os.environ, **environment},
        check=True)
    checksum, elapsed, paused = result.stdout.split()
    user, system, peak = map(float, result.stderr.split()[-3:])
    return Run(checksum, float(elapsed), float(paused), (user + system) * 1000, peak / 1024)


def median_run(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda run: run.milliseconds)[len(runs) // 2]


def race(workload: str, contenders: dict[str, Contender]) -> dict[str, Run]:
    runs: dict[str, list[Run]] = {name: [] for name in contenders}
    order = deque(contenders.items())
    for _ in range(ROUNDS):
        # A run is quicker on memory that the one before has just freed.
        order.rotate()
        for name, (program, environment) in order:
            runs[name].append(run_workload(program, workload, environment))
    if len({run.checksum for series in runs.values() for run in series}) != 1:
        sys.exit(f"{workload}: the collectors' results differ")
    return {name: median_run(series) for name, series in runs.items()}


def hard_limit(mebibytes: float) -> Environment:
    return {"DOTNET_GCHeapHardLimit": f"{round(mebibytes * 2**20):x}"}


@dataclass(frozen=True)
class Load:
    requests: int
    per_second: float
    p99_milliseconds: float
    failures: list[str]


@dataclass(frozen=True)
class Server:
    pid: int
    url: str

    def get(self, path: str) -> bytes:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.url + path, timeout=120) as reply:
            return bytes(reply.read())

    def memory_mib(self, field: str = "VmRSS") -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024

    def load(self, seconds: int, connections: int) -> Load:
        report = toolchain.run("wrk", "--threads", "1", "--connections", str(connections),
                               "--duration", f"{seconds}s", "--timeout", "60s", "--latency",
                               self.url + "/browse")
        latency, unit = re.findall(r"99%\s+([\d.]+)(\w+)", report)[0]
        return Load(int(re.findall(r"(\d+) requests in", report)[0]),
                    float(re.findall(r"Requests/sec:\s+([\d.]+)", report)[0]),
                    float(latency) * MILLISECONDS_IN[unit],
                    re.findall(r"Socket errors.*|Non-2xx.*", report))


@contextmanager
def serving(program: Path, environment: Environment, *arguments: str) -> Iterator[Server]:
    with subprocess.Popen([program, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True, env={**os.environ, **environment},
                          cwd=program.parent) as process:
        assert process.stdout is not None
        try:
            url = process.stdout.readline().strip()
            if not url.startswith("http://127.0.0.1:"):
                raise RuntimeError(f"{program} is not listening on the loopback address")
            yield Server(process.pid, url)
            process.communicate(timeout=120)
        finally:
            process.kill()
    if process.returncode != 0:
        raise RuntimeError(f"{program} ended with status {process.returncode}")
