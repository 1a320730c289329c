"""How long each command takes to start, and what compiling its kernels adds to the first run."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import (
    REPOSITORY,
    best_seconds,
    bounded,
    first_release,
    print_table,
    python_path,
    seconds,
)

from sospa_eval.demo import write_example

PACKAGES = ("passage-eval", "pavebench", "sospa-eval", "robometrics")
SOSPA_RUN = "evaluate --gts gts.json --preds baseline.json --roi-size 60x30 --metric sospa"


def run(package: str, folder: str | Path, *arguments: str, **variables: str) -> float:
    """Run a command whose kernel cache is in `folder`, and return its CPU time."""
    before = os.times()
    subprocess.run(
        [sys.executable, "-m", package.replace("-", "_"), *arguments],
        cwd=folder,
        env=os.environ | {"NUMBA_CACHE_DIR": f"{folder}/kernels"} | variables,
        check=True,
        capture_output=True,
    )
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def measure_package(package: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        demo = partial(run, package, folder, "demo")
        first = seconds(demo)
        usage, later = best_seconds(partial(run, package, folder, "--help"), demo, repeats=2)
    return [package, f"{usage:.2f} s", f"{first:.1f} s", f"{later:.1f} s"]


def compile_seconds(tree: Path) -> float:
    """How much more CPU time a first SOSPA run takes than the second, with the code in `tree`."""
    with tempfile.TemporaryDirectory() as folder:
        write_example(Path(folder))
        job = partial(run, "sospa-eval", folder, *SOSPA_RUN.split(), PYTHONPATH=python_path(tree))
        return job() - job()


def print_against_first_release() -> None:
    with tempfile.TemporaryDirectory() as folder:
        if not (release := first_release(Path(folder))):
            print("Release 1.0 is not in this clone's history, so it was not measured.\n")
            return
        rounds = [(compile_seconds(REPOSITORY), compile_seconds(release)) for _ in range(3)]
    ours, released = map(min, zip(*rounds, strict=True))
    share = bounded("sospa-eval, compiling against release 1.0", ours / released, at_most=0.7)
    print(
        f"A first `sospa-eval evaluate --metric sospa` spends {ours:.1f} s of CPU time on "
        f"compiling. That is {share:.2f} of the {released:.1f} s that release 1.0 spends. The two "
        "took turns on the demo's files, and each figure is the best of 3.\n"
    )


def main() -> None:
    print(
        "Each figure is the time from the start of a command to its end, on generated inputs. The "
        "first `demo` after an install also compiles the scoring code, which is then stored for "
        "later runs. robometrics compiles nothing.\n"
    )
    header = ["Package", "`--help`", "First `demo`", "Later `demo`"]
    print_table(header, [measure_package(package) for package in PACKAGES])
    print_against_first_release()


if __name__ == "__main__":
    main()
