import warnings
from collections import defaultdict

import numpy as np
import pyarrow.parquet as pq
import pytest

import robometrics
from robometrics import Evaluator
from tests.robometrics.examples import golden_file
from tests.robometrics.results.examples import assert_close
from tests.support.shared import golden, shared_path

# Our metric, by the name of the peers' figure.
MODE_METRICS = {
    "min_ade": "min_ade",
    "min_fde": "min_fde",
    "miss_rate": "av2_miss_rate",
    "ade": "nuscenes_min_ade_1",
    "fde": "nuscenes_min_fde_1",
    "ade_of_best_fde_mode": "av1_min_ade",
    "brier_min_fde": "av2_brier_min_fde",
    "min_ade_top3": "trajnet_topk_ade",
    "max_distance_miss_rate": "nuscenes_miss_rate_10",
}


def test_every_recorded_call():
    for case in golden_file("metrics.json")["cases"]:
        expected = case["right"] if case.get("wrong") else case["original"]
        function, arguments = getattr(robometrics, case["metric"]), case["args"]
        if isinstance(expected, dict) and "raises" in expected:
            assert expected["raises"] == "ValueError"
            with pytest.raises(ValueError, match=r"\w"):
                function(*arguments, **case["kwargs"])
            continue
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "smoothness_score needs")
            value = function(*arguments, **case["kwargs"])
        if isinstance(expected, dict):
            assert_close(value.to_dict(), expected)
        else:
            rtol, atol = (1e-6, 0) if case.get("right") else (1e-9, 1e-12)
            np.testing.assert_allclose(
                value, np.array(expected, float), rtol, atol, err_msg=str(case)
            )


def constant_velocity_modes(observed, steps, about):
    last, before = (observed[:, at] @ [1, 1j] for at in (-1, -2))
    turns = np.array(about["speed_factor"]) * np.exp(1j * np.radians(about["angle_deg"]))
    futures = last[:, None, None] + np.einsum(
        "n,k,t->nkt", last - before, turns, range(1, steps + 1)
    )
    return np.stack([futures.real, futures.imag], axis=-1)


def assert_scores(tracks, observed, expected, about):
    truths = tracks[:, observed:]
    modes = constant_velocity_modes(tracks[:, :observed], truths.shape[1], about)
    six = Evaluator().evaluate_dataset(
        predictions=modes,
        ground_truths=truths,
        metrics=[*MODE_METRICS.values(), "miss_rate"],
        probabilities=about["probabilities"],
    )
    for theirs, ours in [*MODE_METRICS.items(), ("miss_rate", "miss_rate")]:
        assert six.get(ours).value == pytest.approx(expected[theirs], rel=1e-6, abs=1e-9), ours
    one = Evaluator().evaluate_dataset(predictions=modes[:, 0], ground_truths=truths)
    for name in ("ade", "fde"):
        assert one.get(name).value == pytest.approx(expected[name], rel=1e-6)
    first = Evaluator().evaluate_dataset(predictions=modes[:, :1], ground_truths=truths)
    assert first.get("miss_rate").value == pytest.approx(expected["miss_rate_1"])
    return modes[:, 0], truths


@pytest.mark.parametrize("scene", range(5))
def test_pedestrian_forecasts(scene):
    peers = golden("robometrics/peers.json")
    expected = peers["eth_ucy"][scene]
    rows = np.loadtxt(shared_path(f"data/robometrics/{expected['file']}"))
    rows = rows[np.lexsort((rows[:, 0], rows[:, 1]))]
    windows = np.lib.stride_tricks.sliding_window_view(rows, 20, axis=0).transpose(0, 2, 1)
    windows = windows[(np.diff(windows[..., :2], axis=1) == [10, 0]).all(axis=(1, 2))]
    assert len(windows) == expected["windows"]
    paths, truths = assert_scores(windows[..., 2:], 8, expected, peers["about"])

    together = defaultdict(list)
    for position, frame in enumerate(windows[:, 0, 0]):
        together[frame].append(position)
    others = [[j for j in together[frame] if j != i] for i, frame in enumerate(windows[:, 0, 0])]
    for name, actors in [("collisions_pred_vs_pred", paths), ("collisions_pred_vs_truth", truths)]:
        result = Evaluator().evaluate_dataset(
            predictions=paths,
            ground_truths=truths,
            metrics="trajnet_collision",
            per_sample={"actor_trajs": [actors[indexes] for indexes in others]},
        )
        assert sum(result.sample_values("trajnet_collision")) == expected[name]


def test_argoverse_forecasts():
    peers = golden("robometrics/peers.json")
    table = pq.read_table(shared_path(f"data/robometrics/{peers['av2']['file']}"))
    by_track = defaultdict(list)
    for row in (
        table.sort_by("timestep").select(["track_id", "position_x", "position_y"]).to_pylist()
    ):
        by_track[row["track_id"]].append([row["position_x"], row["position_y"]])
    tracks = np.array([by_track[track["track_id"]] for track in peers["av2"]["tracks"]])
    assert_scores(tracks, 50, peers["av2"]["mean"], peers["about"])
    for track, expected in zip(tracks, peers["av2"]["tracks"], strict=True):
        assert_scores(track[None], 50, expected, peers["about"])
