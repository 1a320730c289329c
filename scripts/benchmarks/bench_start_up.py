"""How long each command takes to start, and what compiling its kernels adds to the first run."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from measure import best_seconds, print_table, seconds

PACKAGES = ("passage-eval", "pavebench", "sospa-eval", "robometrics")


def measure_package(package: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments: str) -> None:
            subprocess.run(
                [sys.executable, "-m", package.replace("-", "_"), *arguments],
                cwd=folder,
                env=os.environ | {"NUMBA_CACHE_DIR": f"{folder}/kernels"},
                check=True,
                capture_output=True,
            )

        first = seconds(partial(run, "demo"))
        usage, warm = best_seconds(partial(run, "--help"), partial(run, "demo"), repeats=2)
    return [package, f"{usage:.2f} s", f"{first:.1f} s", f"{warm:.1f} s", f"{first - warm:.1f} s"]


def main() -> None:
    print(
        "Whole processes. The first `demo` starts with an empty kernel cache, so what it takes "
        "beyond a warm one is compile time, paid once per install. robometrics compiles nothing.\n"
    )
    header = ["Package", "`--help`", "First `demo`", "Warm `demo`", "Difference"]
    print_table(header, [measure_package(package) for package in PACKAGES])


if __name__ == "__main__":
    main()
