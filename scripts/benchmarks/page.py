"""Runs each benchmark in a process of its own and prints the performance page."""

import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from evalcore.schemas import Hardware

SECTIONS = ("passage-eval", "pavebench", "sospa-eval", "robometrics", "start-up")
LIBRARIES = ("numpy", "scipy", "numba", "shapely", "rasterio", "msgspec", "pyarrow")


def main(sections: list[str]) -> None:
    if unknown := set(sections) - set(SECTIONS):
        sys.exit(f"unknown section {', '.join(sorted(unknown))}; choose from {', '.join(SECTIONS)}")
    hardware = Hardware.current()
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    print(
        "# Performance\n\n"
        "This page is the output of `scripts/bench`, which measures each figure beside its peer "
        "in one run. Real inputs come from the "
        "[reference data](contributing.md#reference-data).\n\n"
        f"Machine: {hardware.processor}, {hardware.cores} cores, {hardware.system} "
        f"{hardware.architecture}. Python {platform.python_version()}, {libraries}.\n"
    )
    for section in sections or SECTIONS:
        print(f"## {section}\n", flush=True)
        script = Path(__file__).with_name(f"bench_{section.replace('-', '_')}.py")
        # "One thread" must hold for numpy's matrix products too.
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        subprocess.run([sys.executable, script], check=True, env=environment)


if __name__ == "__main__":
    main(sys.argv[1:])
