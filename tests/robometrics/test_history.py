import math
from contextlib import suppress

import pytest

from robometrics import EvaluationHistory, InputError
from tests.robometrics.results.examples import STORED, result_of
from tests.support.mutation import damaged_copies

HISTORY = STORED / "history-v1.json"


def history_of(values):
    history = EvaluationHistory()
    for step, value in values.items():
        history.record(step, result_of() if value is None else result_of(ade=value))
    return history


def test_trend_and_best_step_pass_over_gaps():
    history = history_of({30: 1, 0: 4, 10: None, 20: 2, 40: math.inf})
    assert history.steps() == [0, 10, 20, 30, 40]
    assert history.trend("ade") == pytest.approx(-0.1)
    assert (history.best_step("ade"), history.best_step("ade", higher_is_better=True)) == (30, 0)
    assert history_of({2: 1, 1: 1}).best_step("ade", higher_is_better=True) == 1
    assert math.isnan(history.trend("fde"))
    with pytest.raises(ValueError, match="no checkpoint"):
        history.best_step("fde")


def test_a_checkpoint_that_lost_samples_is_not_the_best():
    history = history_of({0: 2, 1: 1})
    history.get(1).results[0].metadata["errors"] = ["crashed"]
    assert history.best_step("ade") == 0


def test_steps_are_unique():
    with pytest.raises(ValueError, match="already"):
        history_of({0: 1}).record(0, result_of())
    with pytest.raises(KeyError):
        history_of({0: 1}).get(1)


def test_the_stored_history_opens_whole():
    history = EvaluationHistory.from_json(HISTORY.read_text())
    assert history.to_json() + "\n" == HISTORY.read_text()
    assert history.to_markdown().splitlines()[2:] == [
        "| 100 | warm-up | 2 | - |",
        "| 200 | - | 1 | 3 |",
    ]
    with pytest.raises(InputError, match="version 2 is newer"):
        EvaluationHistory.from_json(
            HISTORY.read_text().replace('"format_version": 1', '"format_version": 2')
        )


def test_a_damaged_history_loads_or_is_refused():
    for content in damaged_copies(HISTORY.read_bytes()):
        with suppress(InputError):
            assert EvaluationHistory.from_json(content.decode(errors="replace")).to_markdown()


def test_a_folder_of_results(tmp_path):
    for name, value in [
        ("v2_step_100_eval", 1),
        ("v2_step_20.eval", 2),
        ("final_eval", 3),
        ("other", 4),
    ]:
        result_of(ade=value).save(tmp_path / f"{name}.json")
    assert EvaluationHistory.from_directory(tmp_path).metric_values("ade") == {0: 3, 20: 2, 100: 1}
    result_of().save(tmp_path / "v3_step_20_eval.json")
    with pytest.raises(InputError, match="step 20 is also that of v2_step_20"):
        EvaluationHistory.from_directory(tmp_path)
    with pytest.raises(InputError, match="no such folder"):
        EvaluationHistory.from_directory(tmp_path / "absent")
