import subprocess
import sys

import pytest

from tests.passage_eval.workflow import refusal, succeed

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
