import numpy as np
import pytest

from passage_eval.errors import InputError
from passage_eval.io import load_per_sample_npz, primary_metrics_from_arrays
from tests.passage_eval.workflow import read_json
from tests.support.mutation import damaged_copies

TWO_REPEATS = {"sample_id": list("aabb"), "repeat_index": [0, 1, 0, 1], "regret": [1.0, 2, 3, 4]}


def test_the_arrays_give_the_stored_metrics_again(wandering_run):
    arrays = load_per_sample_npz(wandering_run / "seed-2026/per_sample.npz")
    stored = read_json(wandering_run / "seed-2026/metrics.json")["metrics"]
    pooled = primary_metrics_from_arrays(arrays)
    assert pooled["cost_regret_p90"] == stored["cost_regret_p90"] > 0
    assert pooled["path_assd"] == stored["path_assd"]
    assert arrays["metric_contract"] == "passage-qualified-complete-v1"


def test_one_repeat_can_be_picked(tmp_path):
    np.savez(tmp_path / "a.npz", **TWO_REPEATS)
    arrays = load_per_sample_npz(tmp_path / "a.npz", repeat_index=1)
    assert (arrays["task_id"].tolist(), arrays["regret"].tolist()) == (["a", "b"], [2, 4])
    with pytest.raises(InputError, match="no repeat 2"):
        load_per_sample_npz(tmp_path / "a.npz", repeat_index=2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "version 2 is newer"),
        ({"regret": [1.0]}, "regret does not have one value per request"),
        ({"note": np.array([{}] * 4)}, "allow_pickle"),
        ({"filler": np.zeros(2000)}, "unpacks to more than the limit"),
    ],
)
def test_a_file_of_another_kind_is_refused(tmp_path, monkeypatch, change, cause):
    monkeypatch.setattr("passage_eval.io.predictions.MAX_RESULT_BYTES", 10_000)
    np.savez_compressed(tmp_path / "a.npz", **TWO_REPEATS | change)
    with pytest.raises(InputError, match=cause):
        load_per_sample_npz(tmp_path / "a.npz")


def test_damage_is_refused_or_harmless(tmp_path, wandering_run):
    original = wandering_run / "seed-2026/per_sample.npz"
    expected, refused = load_per_sample_npz(original)["regret"], 0
    for damaged in damaged_copies(original.read_bytes(), 150):
        (tmp_path / "a.npz").write_bytes(damaged)
        try:
            assert np.array_equal(load_per_sample_npz(tmp_path / "a.npz")["regret"], expected)
        except InputError:
            refused += 1
    assert refused > 100
