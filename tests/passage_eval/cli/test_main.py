import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from passage_eval import InputError
from tests.passage_eval.workflow import cli, posix_only, refusal, succeed

HELP = """
import sys
from passage_eval.cli import main
main(["run", "--help"])
print(sorted({"numba", "scipy", "rasterio", "matplotlib", "pyarrow"} & set(sys.modules)))
"""


def test_help_loads_nothing_heavy():
    printed = subprocess.check_output([sys.executable, "-X", "utf8", "-c", HELP], encoding="utf-8")
    assert printed.splitlines()[-1] == "[]"


def test_version_and_no_arguments():
    assert succeed("--version").startswith("passage-eval 1.")
    assert "export-tasks" in succeed()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run --spec absent.yaml --output out", "absent.yaml: No such file"),
        ("run --output out", "--spec"),
        ("run --spec a --output out --workers 0", "--workers"),
        ("score --run absent", "absent: there is no such folder"),
        ("score --run .", "holds no run"),
        ("score --routes a.jsonl", "--routes with --spec and --output"),
        ("compare --run a", "two or more"),
        ("compare --run a --run b --confidence 95", "between 0 and 1"),
        ("compare --run a --run b --resamples 1000000000", "resamples must be from 1 to"),
        ("report --output r.md", "either --compare or --run"),
        ("bench --spec a --resume", "--resume needs --output"),
    ],
)
def test_bad_usage_is_one_line(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [line] = refusal(*arguments.split()).splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("error", "code", "printed"),
    [
        (MemoryError(), 2, "error: not enough memory for this input\n"),
        (InputError("a\nb"), 2, "error: a\\nb\n"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_a_command_that_is_cut_short_leaves_no_traceback(error, code, printed, monkeypatch):
    monkeypatch.setattr("passage_eval.io.specs.write_starter_spec", Mock(side_effect=error))
    assert cli("init-spec") == (code, "", printed)


@posix_only
def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "passage_eval", "--version"]
    with os.fdopen(writer, "wb") as pipe:
        assert subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE).stderr == b""


@pytest.mark.parametrize(
    "arguments",
    [
        "report --compare comparison.json --format html --output comparison.json",
        "report --run run --output run/seed-7/metrics.json",
        "compare --run run --run run --output run/seed-7/run_manifest.json",
        "compare --run run --run run --odd-spec spec.yaml --output run/../spec.yaml",
    ],
)
def test_an_output_that_is_an_input_is_refused(arguments, tmp_path, monkeypatch):
    stored = Path(__file__).parents[1] / "stored/workflow"
    monkeypatch.chdir(shutil.copytree(stored, tmp_path / "copy"))
    assert "it is one of the inputs" in refusal(*arguments.split())
