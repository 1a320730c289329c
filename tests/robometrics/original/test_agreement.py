"""Against version 0.3.1, run as a black box in the environment that `scripts/bench` installs."""

import json
import subprocess

import pytest

from robometrics import EvaluationHistory, EvaluationResult
from tests.robometrics.original import calls, exchange
from tests.robometrics.results.examples import STORED, assert_close
from tests.support.shared import REPOSITORY

PYTHON = REPOSITORY / ".tools" / "peers" / "robometrics" / "bin" / "python"
SEEDS = 60

pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason="scripts/bench installs the original")


def run_original(*arguments):
    return subprocess.check_output([PYTHON, "-I", *map(str, arguments)], text=True)


def test_seeded_calls_give_the_same_outcomes():
    expected = json.loads(run_original(calls.__file__, SEEDS))
    assert_close(calls.outcomes(SEEDS), expected)


@pytest.mark.parametrize(
    ("kind", "name"), [(EvaluationResult, "result-v1.json"), (EvaluationHistory, "history-v1.json")]
)
def test_files_survive_a_trip_through_the_original(kind, name):
    program = (
        "import pathlib, sys, robometrics;"
        f"print(robometrics.{kind.__name__}.from_json(pathlib.Path(sys.argv[1]).read_text()).to_json())"
    )
    rewritten = run_original("-c", program, STORED / name)
    assert (
        kind.from_json(rewritten).to_dict() == kind.from_json((STORED / name).read_text()).to_dict()
    )


def test_the_recorded_history_is_what_the_original_writes():
    recorded = json.loads((STORED / "history-0.3.1.json").read_text())
    written = json.loads(run_original(exchange.__file__))
    assert_close(written, recorded)
