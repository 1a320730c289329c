import csv
import io
import json
import math
import os
import subprocess
import sys
from types import SimpleNamespace

import markdown
import pytest

from robometrics import EvaluationResult, MetricResult
from tests.robometrics.results.examples import result_of

RESULT = EvaluationResult(
    metrics=[
        MetricResult("min_ade", 1 / 3, "meters", True, 0.5, {"category": "prediction"}),
        MetricResult("path_length", 3, "meters"),
        MetricResult("jerk_cost", math.nan, "", False, 1, {"error": "no dt"}),
    ]
)
LOGGED = {
    "run/min_ade": 1 / 3,
    "run/min_ade/passed": 1,
    "run/path_length": 3,
    "run/jerk_cost/passed": 0,
    "run/summary/metric_count": 3,
    "run/summary/passed_count": 1,
    "run/summary/failed_count": 1,
    "run/summary/error_count": 1,
    "run/summary/strict_passed": 0,
}


@pytest.mark.parametrize(
    ("verdicts", "passed", "strict"),
    [
        ([], None, None),
        ([None], None, None),
        ([True, None], None, True),
        ([True, False], False, False),
    ],
)
def test_verdicts(verdicts, passed, strict):
    result = EvaluationResult([MetricResult("m", 1, passed=verdict) for verdict in verdicts])
    assert (result.passed, result.strict_passed) == (passed, strict)


def test_results_and_metrics_are_one_argument():
    assert RESULT.metrics is RESULT.results
    with pytest.raises(ValueError, match="not both"):
        EvaluationResult([], metrics=[])


def test_statistics_never_mix_units():
    assert RESULT.summary()["aggregate"]["mean"] == pytest.approx(5 / 3)
    mixed = EvaluationResult([*RESULT.results, MetricResult("count", 7)]).summary()
    assert mixed["aggregate"]["mean"] is None
    assert {unit: row["max"] for unit, row in mixed["per_unit"].items()} == {
        "meters": 3,
        "unitless": 7,
    }


def test_tables(tmp_path):
    assert RESULT.to_markdown().splitlines()[2:] == [
        "| minADE | 0.333333 | meters | True | 0.5 |",
        "| Path Length | 3 | meters |  |  |",
        "| Jerk Cost | nan |  | False | 1 |",
    ]
    text = RESULT.to_csv(tmp_path / "table.csv")
    assert text == (tmp_path / "table.csv").read_text()
    assert text.splitlines()[-1] == "jerk_cost,,,False,1.0,,no dt"
    assert list(RESULT.to_dataframe().columns) == text.splitlines()[0].split(",")


@pytest.mark.parametrize(
    "name", ["<script>x</script>", "a|b", "[bold](x)", "*a* _b_ `c`", "a&lt;b"]
)
def test_a_name_stays_text_in_markdown(name):
    result = result_of(**{name: 1})
    page = markdown.markdown(result.compare(result).to_markdown(), extensions=["tables"])
    assert (
        f"<td>{name.replace('&', '&amp;').replace('<', '&lt;').replace('>', '&gt;')}</td>" in page
    )


def test_a_name_stays_text_in_a_terminal():
    result = result_of(**{"a\n\x1b[2J": 1})
    assert result.compare(result).to_text().startswith(r"a\n\x1b[2J: A=1")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@a"])
def test_a_name_stays_text_in_a_spreadsheet(name):
    _, row = csv.reader(io.StringIO(result_of(**{name: -1}).to_csv()))
    assert row[:2] == [f"'{name}", "-1.0"]


def test_loggers_take_a_run():
    batch, wandb, single = {}, {}, {}
    assert RESULT.log_to_wandb(SimpleNamespace(log=wandb.update), prefix="run/") == LOGGED
    RESULT.log_to_mlflow(SimpleNamespace(log_metrics=batch.update), prefix="run")
    RESULT.log_to_mlflow(SimpleNamespace(log_metric=single.__setitem__), prefix="run")
    assert wandb == batch == single == LOGGED


@pytest.mark.parametrize(("prefix", "key"), [(" my run/", "my_run"), (" / ", "robometrics")])
def test_a_prefix_is_tidied(prefix, key):
    logged = RESULT.log_to_wandb(SimpleNamespace(log=len), prefix=prefix)
    assert {name.partition("/")[0] for name in logged} == {key}


MLFLOW = """
import json, sys, mlflow
from robometrics import EvaluationResult, MetricResult
result = EvaluationResult([MetricResult("ade", 0.25, "meters", True, 0.5)])
with mlflow.start_run() as first:
    result.log_to_mlflow()
with mlflow.start_run() as second:
    pass
result.log_to_mlflow(second)
runs = [mlflow.get_run(run.info.run_id).data.metrics for run in (first, second)]
print(json.dumps(runs))
"""


def test_real_mlflow_with_its_file_store(tmp_path):
    settings = {"MLFLOW_TRACKING_URI": tmp_path.joinpath("runs").as_uri(), "DO_NOT_TRACK": "true"}
    settings |= {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_ALLOW_FILE_STORE": "true"}
    command = [sys.executable, "-c", MLFLOW]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | settings)
    active, given = json.loads(printed)
    assert active == given
    assert (given["robometrics/ade"], given["robometrics/ade_passed"]) == (0.25, 1)


@pytest.mark.parametrize("address", ["sqlite:///runs.db", "databricks"])
def test_other_mlflow_stores_keep_the_released_keys(address):
    target = SimpleNamespace(log_metrics=len, get_tracking_uri=lambda: address)
    assert RESULT.log_to_mlflow(target, prefix="run") == LOGGED


def test_loggers_default_to_their_library(monkeypatch):
    logged = {}
    monkeypatch.setitem(sys.modules, "wandb", SimpleNamespace(log=logged.update))
    monkeypatch.setitem(sys.modules, "mlflow", None)
    RESULT.log_to_wandb(prefix="run")
    assert logged == LOGGED
    with pytest.raises(ImportError, match="loggers extra"):
        RESULT.log_to_mlflow()
