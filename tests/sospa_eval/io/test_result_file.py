import json
import math
from pathlib import Path

import numpy as np
import pytest

import sospa_eval as se
from sospa_eval.io.result_file import read_result
from tests.sospa_eval.helpers import assert_close, quietly, random_set, write_json

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("metric", ["sospa", "chamfer"])
def test_a_saved_result_opens_whole(metric, tmp_path):
    categories = {"boundary": 2, "divider": 0}
    options = {"thresholds": [1, 0.5], "bands": [(2, math.inf)], "ignore_other_labels": True}
    result = quietly(*random_set(0), metric=metric, categories=categories, **options)
    se.save_result(result, tmp_path / "result.json")
    loaded = se.load_result(tmp_path / "result.json")
    for name in vars(result).keys() - {"rows"}:
        assert getattr(loaded, name) == getattr(result, name)
    np.testing.assert_equal([*map(vars, loaded.rows)], [*map(vars, result.rows)])
    assert "@1'" in str(loaded.scores())


@pytest.mark.parametrize("name", ["result-v1-sospa.json", "result-v1-chamfer.json"])
def test_a_stored_result_pools_to_the_numbers_in_it(name):
    stored, loaded = json.loads((STORED / name).read_bytes()), se.load_result(STORED / name)
    mean = loaded.settings.mean_name
    assert_close(loaded.scores(), stored["results"] | {mean: stored[mean]})
    assert_close(loaded.band_scores(), stored["details"]["band_results"])
    assert list(loaded.warnings) == stored["details"]["warnings"]
    assert (loaded.tokens, loaded.counts.missing_tokens) == (("a", "b"), 1)


def test_stored_truth_opens_with_the_fingerprint_that_results_recorded():
    truth = se.read_truth(STORED / "truth-v1.json")
    assert truth["a"][0][0].tolist() == [[0, 0], [10, 0]]
    assert [list(classes) for classes in truth.values()] == [[0, 1], [0]]
    recorded = se.load_result(STORED / "result-v1-sospa.json").truth_fingerprint
    assert quietly(truth, {}).truth_fingerprint == recorded


def test_newer_versions_are_refused_by_name(tmp_path):
    result = json.loads((STORED / "result-v1-sospa.json").read_bytes())
    newer = {"provenance": result["provenance"] | {"format_version": 3}, "details": None}
    with pytest.raises(se.InputError, match="sospa-eval/result format version 3 is newer"):
        se.load_result(write_json(tmp_path / "result.json", newer))
    newer = {"format": "sospa-eval/truth", "format_version": 2}
    with pytest.raises(se.InputError, match="sospa-eval/truth format version 2 is newer"):
        se.read_truth(write_json(tmp_path / "truth.json", newer))


@pytest.mark.parametrize("kind", ["consistency", "lanes", "sospa"])
def test_a_stored_result_of_version_two_is_written_again_as_it_was(kind, tmp_path):
    path = STORED / f"result-v2-{kind}.json"
    evaluation, analysis = read_result(path)
    se.save_result(evaluation, tmp_path / "again.json", analysis)
    stored, again = (json.loads(each.read_bytes()) for each in (path, tmp_path / "again.json"))
    mean = evaluation.settings.mean_name
    assert_close([again["results"], again[mean]], [stored["results"], stored[mean]])
    assert stored["details"].items() <= again["details"].items()
    assert stored["provenance"]["settings"].items() <= again["provenance"]["settings"].items()
