"""Timers, a peak-memory gauge, a table printer and the bounds of the benchmarks."""

import math
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
DATA = REPOSITORY.parent / "shared" / "data"
BOUNDS_LOG = "BENCH_BOUNDS_LOG"
FIRST_RELEASE = "9d5c1db"

# A child inherits its parent's peak, so the command starts from a fresh, small interpreter.
_PEAK_OF_COMMAND = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def best_seconds(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    """Each job's fastest warm run. Jobs take turns, so that drift affects all alike."""
    for job in jobs:
        job()
    rounds = [[seconds(job) for job in jobs] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def peak_megabytes(command: Sequence[str | Path]) -> float:
    """Peak resident memory of the largest process that the command starts."""
    peak = subprocess.check_output([sys.executable, "-c", _PEAK_OF_COMMAND, *command])
    return int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6


def peer_environment(name: str, *requirements: str) -> Path:
    """Install a peer in an environment of its own; return the folder of its programs."""
    folder = REPOSITORY / ".tools" / "peers" / name
    uv = [os.environ.get("UV", REPOSITORY / "scripts" / "uv"), "--quiet", "--no-config"]
    subprocess.run(
        [*uv, "venv", "--no-project", "--allow-existing", "--python", sys.executable, folder],
        check=True,
    )
    subprocess.run(
        [
            *uv,
            "pip",
            "install",
            "--no-sources",
            "--compile-bytecode",
            "--python",
            folder,
            *requirements,
        ],
        check=True,
    )
    return folder / "bin"


def first_release(folder: Path) -> Path | None:
    """Unpack release 1.0's packages under `folder`, if this clone's history holds them."""
    archive, tree = folder / "release.zip", folder / "release"
    command = ["git", "archive", "--output", archive, FIRST_RELEASE, "packages"]
    if subprocess.run(command, cwd=REPOSITORY, capture_output=True).returncode:
        return None
    shutil.unpack_archive(archive, tree)
    return tree


def python_path(tree: Path) -> str:
    """The search path under which Python imports the packages of `tree`."""
    return os.pathsep.join(map(str, tree.glob("packages/*/src")))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def bounded(
    what: str, figure: float, *, at_least: float = -math.inf, at_most: float = math.inf
) -> float:
    """Return the figure, and record it against its bound for `scripts/bench --check`."""
    if log := os.environ.get(BOUNDS_LOG):
        bound = f"at most {at_most:g}" if at_most < math.inf else f"at least {at_least:g}"
        outcome = "held" if at_least <= figure <= at_most else "MISSED"
        with Path(log).open("a", encoding="utf-8") as lines:
            print(f"{outcome}: {what}: {figure:.3g}, {bound}", file=lines)
    return figure
