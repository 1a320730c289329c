"""Runs each benchmark in a process of its own and prints the performance page."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from measure import BOUNDS_LOG

from evalcore.schemas import Hardware

SECTIONS = ("passage-eval", "pavebench", "sospa-eval", "robometrics", "start-up")
LIBRARIES = ("numpy", "scipy", "numba", "shapely", "rasterio", "msgspec", "pyarrow")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--check", action="store_true", help="exit 1 if a figure misses its bound")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"unknown section {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "bounds")
        log.touch()
        print_page(options.sections or SECTIONS, log)
        if options.check:
            bounds = log.read_text(encoding="utf-8")
            print(bounds, end="", file=sys.stderr)
            sys.exit("MISSED:" in bounds)


def print_page(sections: Sequence[str], log: Path) -> None:
    hardware = Hardware.current()
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    print(
        "# Performance\n\n"
        "This page is the output of `scripts/bench`, which measures each figure beside its peer "
        "in one run. Each section says whether it used the "
        "[reference data](contributing.md#reference-data) or generated inputs.\n\n"
        f"Machine: {hardware.processor}, {hardware.cores} cores, {hardware.system} "
        f"{hardware.architecture}. Python {platform.python_version()}, {libraries}.\n"
    )
    for section in sections:
        print(f"## {section}\n", flush=True)
        script = Path(__file__).with_name(f"bench_{section.replace('-', '_')}.py")
        # "One thread" must hold for numpy's matrix products too.
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", BOUNDS_LOG: str(log)}
        subprocess.run([sys.executable, script], check=True, env=environment)


if __name__ == "__main__":
    main()
