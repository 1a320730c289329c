from typing import NamedTuple

import pytest

from robometrics import demo
from robometrics.cli import main


class Run(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder; a first argument is split at its spaces."""
    monkeypatch.chdir(tmp_path)

    def run(command="", *arguments):
        code = main([*command.split(), *map(str, arguments)])
        return Run(code, *capsys.readouterr())

    return run


@pytest.fixture
def inputs(tmp_path):
    demo.write_inputs(tmp_path)
    (tmp_path / "p.csv").write_text("x,y,z\n0,0,0\n1,0,4\n")
    (tmp_path / "g.csv").write_text("x,y,z\n0,0,0\n1,0,0\n")
