import json
import math
from contextlib import suppress

import numpy as np
import pytest

from robometrics import EvaluationResult, Evaluator, InputError, MetricResult
from robometrics.results import Samples, gate_failures
from tests.robometrics.examples import golden_file
from tests.robometrics.results.examples import STORED, assert_close
from tests.support.mutation import damaged_copies

RESULT = STORED / "result-v1.json"


def test_the_stored_result_opens_whole():
    result = EvaluationResult.load(RESULT)
    assert result.to_json() + "\n" == RESULT.read_text()
    assert result.samples == Samples(
        4, ("a", "b", "c", "d"), ("1", "1", "2", "2"), "seed", {"scene": ("in", "out", "in", "out")}
    )
    clearances = result.sample_values("min_distance_to_actors")
    assert clearances == pytest.approx([4, math.inf, math.nan, 2], nan_ok=True)
    assert result.sample_errors("ade") == {2: "sample c: missing input: prediction"}
    assert result.provenance.settings["collision_rate.ego_radius"] == 1.5


def test_todays_fingerprint_is_the_stored_one():
    today = Evaluator().evaluate_dataset(
        predictions=np.zeros((4, 2, 2)), ground_truths=[[[0, 0], [1, 0]]] * 4, metrics="ade"
    )
    assert EvaluationResult.load(RESULT).mismatches(today) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"schema_version": "1"', '"schema_version": "2"', "schema version '2'"),
        ('"format_version": 1', '"format_version": 3', "version 3 is newer"),
        ('"results":', '"rows":', "not a robometrics result"),
        ('"name": "ade"', '"name": 3', "needs a name"),
        ('"passed": false', '"passed": "no"', "passed must be"),
        ('"threshold": 2.5', '"threshold": []', "threshold must be a number"),
        ("}", "", "line 1, column [0-9]+: not valid JSON"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_by_name(old, new, message, tmp_path):
    path = tmp_path / "edited.json"
    path.write_text(RESULT.read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"edited\.json: .*{message}"):
        EvaluationResult.load(path)


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"{}", b"[" * 100_000, "{}".encode("utf-16"), b"9" * 9999]
)
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "other.json").write_bytes(content)
    with pytest.raises(InputError, match=r"other\.json"):
        EvaluationResult.load(tmp_path / "other.json")


def test_a_file_past_the_limit_is_refused_unread(monkeypatch):
    monkeypatch.setattr("robometrics.results.evaluation.MAX_RESULT_BYTES", 100)
    with pytest.raises(InputError, match="at most"):
        EvaluationResult.load(RESULT)


def test_an_editor_may_reformat_the_file(tmp_path):
    text = json.dumps(json.loads(RESULT.read_text()), indent=2).replace("\n", "\r\n")
    (tmp_path / "résumé 1.json").write_bytes(text.encode("utf-8-sig"))
    assert EvaluationResult.load(tmp_path / "résumé 1.json").to_json() + "\n" == RESULT.read_text()


def use_fully(path):
    with suppress(InputError):
        result, whole = EvaluationResult.load(path), EvaluationResult.load(RESULT)
        result.to_json(), result.to_csv(), result.to_markdown()
        gate_failures(whole, result), whole.mismatches(result)
        for metric in result.results:
            assert len(result.sample_values(metric.name)) == result.samples.count
            result.sample_errors(metric.name)


def test_damaged_files_load_or_are_refused(tmp_path):
    for content in damaged_copies(RESULT.read_bytes()):
        (tmp_path / "damaged.json").write_bytes(content)
        use_fully(tmp_path / "damaged.json")


def places(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key, value
        if isinstance(value, dict | list):
            yield from places(value)


@pytest.mark.parametrize("stranger", [None, "x", -1, 10**400, [[]], {"a": 1}], ids=type)
def test_a_value_of_another_type_loads_or_is_refused(stranger, tmp_path):
    document = json.loads(RESULT.read_text())
    for node, key, value in places(document):
        node[key] = stranger
        (tmp_path / "edited.json").write_text(json.dumps(document))
        use_fully(tmp_path / "edited.json")
        node[key] = value


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, 0.1])
def test_any_value_survives_strict_json(value):
    text = MetricResult("m", value, metadata={"deep": [{"x": np.array([math.inf])}]}).to_json()
    assert json.loads(text, parse_constant=pytest.fail)["metadata"]["deep"] == [{"x": [None]}]
    assert MetricResult.from_json(text).value == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize("version", [{}, {"schema_version": 1}])
def test_only_names_are_needed(version):
    (metric,) = EvaluationResult.from_dict({"results": [{"name": "m"}], **version}).results
    assert math.isnan(metric.value)


def test_saving_names_no_folder(tmp_path):
    EvaluationResult(metadata={"file": tmp_path / "gt.csv"}).save(tmp_path / "new" / "result.json")
    assert EvaluationResult.load(tmp_path / "new" / "result.json").metadata == {"file": "gt.csv"}


def test_values_that_cannot_be_aligned_are_refused():
    result = EvaluationResult([MetricResult("m", 1, metadata={"values": [1]})], {"sample_count": 2})
    with pytest.raises(InputError, match="1 values for 2 samples"):
        result.sample_values("m")


@pytest.mark.parametrize("side", ["baseline", "candidate"])
def test_results_have_the_recorded_layout(side):
    recorded = golden_file("compare.json")
    result = Evaluator().evaluate_dataset(
        predictions=recorded["inputs"][side],
        ground_truths=recorded["inputs"]["ground_truths"],
        **recorded["settings"],
    )
    expected = golden_file(f"result_{side}.json")
    assert_close(EvaluationResult.from_dict(expected).to_dict(), expected)
    del result.metadata["provenance"]
    result.metadata["robometrics_version"] = "0.3.1"
    assert_close(json.loads(result.to_json()), expected)
    if side == "baseline":
        assert result.to_markdown() == recorded["baseline_to_markdown"]
        assert EvaluationResult.from_dict(expected).to_csv() == recorded["baseline_to_csv"]
