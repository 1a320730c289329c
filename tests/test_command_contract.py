"""What all four commands promise alike."""

import importlib
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import typer

pytestmark = pytest.mark.parametrize(
    "package", ["passage_eval", "pavebench", "robometrics", "sospa_eval"]
)

# Run in each demo's folder: a gate or check that fails, and a command that writes `--output`.
FAILING = {
    "passage_eval": "compare --run runs/astar --run runs/greedy --tolerance cost_regret_median=0",
    "pavebench": "badge --scores results/baseline.json --automation full_auto",
    "robometrics": "compare baseline.json candidate.json --paired --tolerance ade=0.05 --by scene",
    "sospa_eval": "compare improved-result.json baseline-result.json --fail-if-worse",
}
WRITING = {
    "passage_eval": "compare --run runs/astar --run runs/greedy",
    "pavebench": "oracle --manifest dataset/v0/manifest.jsonl",
    "robometrics": "report baseline.json",
    "sospa_eval": "convert gts.json",
}
DEMO_FILES = {
    "passage_eval": ["terrain.tif", "report.html"],
    "pavebench": ["imagery.json", "report.html"],
    "robometrics": ["truth.csv", "report.html"],
    "sospa_eval": ["gts.json", "report.html"],
}


def run(package, *arguments, python_options=(), env=None, **options):
    command = [sys.executable, *python_options, "-m", package, *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(command, encoding="utf-8", env=os.environ | (env or {}), **options)


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PASSAGE_EVAL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield tmp_path_factory.mktemp("demos")


@pytest.fixture
def demo(package, demos):
    if not (demos / package).exists():
        done = run(package, "demo", "--output", demos / package)
        assert done.returncode == 0, done.stderr
    return demos / package


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def commands(command):
    yield command
    for each in getattr(command, "commands", {}).values():
        yield from commands(each)


def test_help_loads_no_heavy_library(package):
    done = run(package, "--help", python_options=["-X", "importtime"])
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in loaded
    assert not loaded & {"matplotlib", "numba", "rasterio", "scipy"}


def test_version_is_the_distributions(package):
    assert run(package, "--version").stdout.split()[-1] == version(package)


def test_no_arguments_shows_help(package):
    done = run(package)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.strip() == run(package, "--help").stdout.strip()


def test_bad_usage_is_one_line_and_exit_2(package):
    done = run(package, "demo", "--no-such-flag")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: ")
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize("bug", [ValueError, KeyError, RuntimeError])
def test_a_bug_shows_its_traceback_and_exits_3(package, bug, capsys):
    def command():
        raise bug("ours")

    assert importlib.import_module(f"{package}.cli.console").run(command) == 3
    assert "Traceback" in capsys.readouterr().err


def test_bad_input_is_one_line_and_exit_2(package, capsys):
    def command():
        raise importlib.import_module(f"{package}.errors").InputError("a.csv: row\n2")

    assert importlib.import_module(f"{package}.cli.console").run(command) == 2
    assert capsys.readouterr() == ("", "error: a.csv: row\\n2\n")


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another error")
def test_a_closed_pipe_changes_no_exit_code(package, demo, closed_pipe):
    writing = [*WRITING[package].split(), "--output", "piped.json"]
    for arguments, code in ((["--help"], 0), (writing, 0), (FAILING[package].split(), 1)):
        assert run(package, *arguments, cwd=demo).returncode == code
        piped = run(package, *arguments, cwd=demo, stdout=closed_pipe, stderr=closed_pipe)
        assert piped.returncode == code


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_may_lose_notices_but_not_a_result(package):
    program = (
        f"from {package}.cli import console as c; import sys;"
        "sys.exit(c.run(lambda: (c.print_notice('notice'), c.print_result('result'))))"
    )
    with Path("/dev/full").open("w") as full:
        assert subprocess.run([sys.executable, "-c", program], stderr=full).returncode == 0
        assert subprocess.run([sys.executable, "-c", program], stdout=full).returncode == 2


def test_output_is_the_spelling_taught_wherever_there_is_an_out(package):
    app = importlib.import_module(f"{package}.cli").app
    for command in commands(typer.main.get_command(app)):
        for option in command.params:
            if {"--out", "-o"} & set(option.opts):
                assert option.opts[0] == "--output", command.name


def test_a_written_file_is_announced_on_standard_error(package, demo):
    done = run(package, *WRITING[package].split(), "--output", "written.json", cwd=demo)
    assert (demo / "written.json").exists()
    assert "Wrote written.json" in done.stderr.splitlines()
    assert not re.search("^wrote", done.stdout, re.IGNORECASE | re.MULTILINE)


def test_redirected_output_is_utf_8_on_any_locale(package):
    program = (
        f"from {package}.cli import console as c; name = '\\u00e9\\u8def';"
        "c.run(lambda: (c.print_result(name), c.print_notice(name)))"
    )
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, env=env)
    assert done.stdout.strip() == done.stderr.strip() == "é路".encode()


def test_demo_replaces_no_file_of_the_users(package, tmp_path):
    for name in DEMO_FILES[package]:
        folder = tmp_path / name
        folder.mkdir()
        (folder / name).write_text("mine")
        done = run(package, "demo", "--output", ".", cwd=folder)
        assert (done.returncode, name in done.stderr) == (2, True)
        assert [(path.name, path.read_text()) for path in folder.iterdir()] == [(name, "mine")]


def test_demo_runs_again_until_one_of_its_files_is_edited(package, demo):
    assert run(package, "demo", "--output", demo).returncode == 0
    edited = demo / "report.html"
    edited.write_text("mine")
    assert run(package, "demo", "--output", demo).returncode == 2
    assert edited.read_text() == "mine"
