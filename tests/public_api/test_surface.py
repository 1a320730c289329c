import subprocess
import sys
from importlib.metadata import version

import pytest

from tests.public_api.surface import PACKAGES, recorded, surface

BENCHMARKS = [package for package in PACKAGES if package != "evalcore"]


@pytest.mark.parametrize("package", PACKAGES)
def test_nothing_public_was_removed_or_changed(package):
    lost = sorted(recorded(package) - surface(package))
    assert not lost, "Programs may rely on these. Drop a line only if its calls all still work."


@pytest.mark.parametrize("package", PACKAGES)
def test_everything_public_is_recorded(package):
    new = sorted(surface(package) - recorded(package))
    assert not new, "To keep these for good, run: python -m tests.public_api.surface"


def run_module(package, *arguments, python_options=()):
    command = [sys.executable, *python_options, "-m", package, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")


@pytest.mark.parametrize("package", BENCHMARKS)
def test_help_loads_no_heavy_library(package):
    done = run_module(package, "--help", python_options=["-X", "importtime"])
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in loaded
    assert not loaded & {"matplotlib", "numba", "rasterio", "scipy"}


@pytest.mark.parametrize("package", BENCHMARKS)
def test_version_is_the_distributions(package):
    assert run_module(package, "--version").stdout.split()[-1] == version(package)


@pytest.mark.parametrize("package", BENCHMARKS)
def test_bad_usage_is_one_line_and_exit_2(package):
    done = run_module(package, "demo", "--no-such-flag")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: ")
    assert len(done.stderr.splitlines()) == 1
