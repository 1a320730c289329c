import pickle
import shlex
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from sospa_eval.cli import main
from tests.sospa_eval.helpers import changed, random_set, write_json


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds gts.pkl, good.json and bad.json."""
    monkeypatch.chdir(tmp_path)
    gts, preds = random_set(0, scenes=30)
    gts["scene0"][2].append(np.array([[25.0, 15.0], [30.0, 15.0]]))  # so that it fills the region
    Path("gts.pkl").write_bytes(pickle.dumps(gts))
    write_json(Path("good.json"), {"results": preds})
    write_json(Path("bad.json"), {"results": changed(gts, preds, lambda line: line + 0.6)[1]})
    return lambda command, *more: Outcome(
        main([*shlex.split(command), *more]), *capsys.readouterr()
    )
