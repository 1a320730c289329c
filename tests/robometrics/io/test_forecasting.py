import json

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from robometrics import Evaluator, compare_paired, evaluate_files, offroad_rate, variants
from robometrics.errors import InputError, InputWarning
from robometrics.io import load_argoverse2, load_argoverse2_map, load_dataset, load_eth_ucy
from tests.robometrics.examples import saved
from tests.support.shared import golden, shared_path


def constant_velocity(dataset):
    last, step = dataset.observed[:, -1:], np.diff(dataset.observed[:, -2:], axis=1)
    return last + step * np.arange(1, dataset.trajectories.shape[1] + 1)[:, None]


def scores(dataset):
    return Evaluator().evaluate_dataset(
        predictions=constant_velocity(dataset),
        ground_truths=dataset.trajectories,
        metrics=["ade", "fde"],
    )


def walk(pedestrian, frames):
    return [f"{frame}\t{pedestrian}.0\t{frame / 10}\t{pedestrian}" for frame in frames]


def test_windows_stop_at_gaps_and_keep_their_ids_in_any_row_order(tmp_path):
    lines = walk(1, range(0, 210, 10)) + walk(2, [*range(0, 190, 10), *range(200, 400, 10)])
    for rows in lines, lines[::-1]:
        scene = load_eth_ucy(saved(tmp_path, "zara.txt", "\n".join(rows)))
        assert scene.ids == ["zara/1/0", "zara/1/10", "zara/2/200"]
        assert scene.labels[scene.group_by] == ["zara/1", "zara/1", "zara/2"]
        assert scene.observed[1, :, 0].tolist() == list(range(1, 9))
        assert scene.trajectories[1, :, 0].tolist() == list(range(9, 21))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (walk(1, [0, 10, 10]), "line 3: this pedestrian is in this frame twice"),
        (walk(1, range(30)), "no pedestrian has 20 successive rows"),
        (["0 1 2.5"], "3 columns"),
        (["0.5 1.5 1 2"], "must be whole numbers"),
    ],
)
def test_bad_scenes(lines, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_eth_ucy(saved(tmp_path, "a.txt", "\n".join(lines)))


def test_constant_velocity_on_the_real_eth_ucy_scenes():
    for expected in golden("robometrics/peers.json")["eth_ucy"]:
        scene = load_dataset(shared_path(f"data/robometrics/{expected['file']}"), "eth-ucy")
        assert len(scene) == expected["windows"]
        values = [metric.value for metric in scores(scene).results]
        assert values == pytest.approx([expected["ade"], expected["fde"]], rel=1e-9)


def write_scenario(path, tracks):
    rows = [
        {"track_id": track, "object_category": category, "timestep": step}
        | {"position_x": float(step), "position_y": float(category)}
        | {"scenario_id": path.stem, "object_type": "vehicle", "city": "austin"}
        for track, (category, steps) in tracks.items()
        for step in reversed(range(steps))
    ]
    path.parent.mkdir(exist_ok=True)
    parquet.write_table(pa.Table.from_pylist(rows), path)
    return path


def test_argoverse_tracks_by_category(tmp_path):
    tracks = {"7": (3, 110), "8": (2, 110), "AV": (1, 110), "9": (0, 12)}
    path = write_scenario(tmp_path / "s1" / "s1.parquet", tracks)
    write_scenario(tmp_path / "s2" / "s2.parquet", tracks)
    assert load_dataset(tmp_path, "av2").ids == ["s1/7", "s2/7"]
    assert load_dataset(path, "av2-scored").ids == ["s1/7", "s1/8"]
    everyone = load_dataset(path, "av2-complete")
    assert everyone.ids == ["s1/7", "s1/8", "s1/AV"]
    assert everyone.trajectories[0, :, 0].tolist() == list(range(50, 110))
    with pytest.raises(InputError, match="declare the format av2"):
        load_dataset(path)
    with pytest.raises(InputError, match="track 7: has 50 rows"):
        load_argoverse2(write_scenario(path, {"7": (3, 50)}))


def test_argoverse_map(tmp_path):
    ring = [{"x": x, "y": y, "z": 9} for x, y in [(0, 0), (4, 0), (0, 4)]]
    path = saved(tmp_path, "a.json", json.dumps({"drivable_areas": {"1": {"area_boundary": ring}}}))
    assert offroad_rate([[1, 1], [5, 5]], load_argoverse2_map(path)) == 0.5
    with pytest.raises(InputError, match="expected drivable_areas"):
        load_argoverse2_map(saved(tmp_path, "a.json", "[]"))


def test_the_real_argoverse_scenario():
    expected = golden("robometrics/peers.json")["av2"]
    path = shared_path(f"data/robometrics/{expected['file']}")
    focal = load_argoverse2(path)
    assert [name.split("/")[1] for name in focal.ids] == [expected["focal_track_id"]]
    everyone = load_argoverse2(path, tracks="complete")
    assert [n.split("/")[1] for n in everyone.ids] == [t["track_id"] for t in expected["tracks"]]
    assert scores(everyone).sample_values("fde") == pytest.approx(
        [track["fde"] for track in expected["tracks"]]
    )
    areas = load_argoverse2_map(next(path.parent.glob("log_map_archive_*.json")))
    assert offroad_rate(focal.trajectories[0], areas) == 0


def submission(rows=(("s", "1", 0.25, 0.0), ("s", "1", 0.75, 3.0))):
    """Each row is a scenario, a track, a probability, and where the mode stands on the x axis."""
    scenarios, tracks, probabilities, places = zip(*rows, strict=True)
    columns = {"scenario_id": scenarios, "track_id": tracks, "probability": probabilities}
    columns["predicted_trajectory_x"] = [np.broadcast_to(x, 60).tolist() for x in places]
    return pa.table(columns | {"predicted_trajectory_y": [[0.0] * 60] * len(rows)})


def benchmarked(folder, name, rows, truth, **options):
    parquet.write_table(submission(rows), folder / "p.parquet")
    points = np.array([[[x, 0.0]] * 60 for x in truth.values()])
    np.savez(folder / "g.npz", ids=list(truth), trajectories=points, scenario=[k[0] for k in truth])
    with pytest.MonkeyPatch.context() as patch:  # the truth's own reader is tested above
        patch.setattr(
            "robometrics.datasets.load_dataset", lambda path, *_, **__: load_dataset(path)
        )
        return evaluate_files(folder / "p.parquet", folder / "g.npz", benchmark=name, **options)


def values(result):
    return [metric.value for metric in result.results]


def test_argoverse_takes_the_likeliest_of_the_modes_that_end_best(tmp_path):
    late = np.append(np.full(59, 7.0), 1)
    rows = [("s", "1", 0.1, 1.0), ("s", "1", 0.3, late), ("s", "1", 0.6, 3.0)]
    result = benchmarked(tmp_path, "av2", rows, {"s/1": 0})
    assert values(result) == pytest.approx([6.9, 1, 0, 1.49, 3, 3, 1])


def test_worlds_are_averaged_over_scenarios_and_actors_over_tracks(tmp_path):
    rows = [("s", "1", 0.75, 0), ("s", "2", 0.75, 19), ("s", "1", 0.25, 5), ("s", "2", 0.25, 5.5)]
    rows += [("t", "1", 1.0, 2)]
    truth = {"s/1": 4, "s/2": 8.5, "t/1": 0}
    result = benchmarked(tmp_path, "av2-multi", rows, truth, thresholds={"av2_world_fde": 2})
    assert values(result) == pytest.approx([2, 2, 2 + 0.75**2 / 2, 1 / 3, 2 / 3])
    assert result.strict_passed
    with pytest.warns(InputWarning, match="no prediction"):
        partial = benchmarked(tmp_path, "av2-multi", rows[::2], truth)
    assert sorted(partial.sample_errors("av2_world_ade")) == [0, 1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("s", "1", 0.5, 0)], r"track s/1: its probabilities sum to 0\.5"),
        ([("s", "1", 1 / 7, 0)] * 7, "has 7 modes, but av2-multi allows 6"),
        ([("s", "1", 1.0, 0), *[("s", "2", 0.5, 0)] * 2], "same steps and probabilities"),
    ],
)
@pytest.mark.filterwarnings("ignore::robometrics.errors.InputWarning")
def test_submissions_that_break_the_rules(rows, message, tmp_path):
    with pytest.raises(InputError, match=message):
        benchmarked(tmp_path, "av2-multi", rows, {"s/1": 0, "s/2": 0})


def test_of_tied_nuscenes_modes_the_later_ranks_first(tmp_path):
    assert variants.nuscenes_min_ade([[[0, 1]], [[0, 3]]], [[0, 0]], [0.5, 0.5], k=1) == 3
    with pytest.warns(InputWarning, match="1 samples have tied"):
        result = benchmarked(tmp_path, "nuscenes", [("s", "1", 0.5, x) for x in (1, 3)], {"s/1": 0})
    assert values(result) == [3, 1, 1, 3, 1, 1, 1, 0, 0]


def test_eth_ucy_is_a_mean_over_scenes_and_is_tested_as_one(tmp_path, run):
    for scene, count in {"hotel": 2, "students001": 3, "students003": 3}.items():
        lines = [line for who in range(count) for line in walk(who, range(0, 200, 10))]
        saved(tmp_path, f"scenes/{scene}.txt", "\n".join(lines))
    truth, results = load_eth_ucy(tmp_path / "scenes"), []
    for offsets in np.zeros((8, 1)), np.array([4.0, 6, 1, 1, 1, 0, 1, 2])[:, None] + [0, 9]:
        modes = truth.trajectories[:, None] + offsets[:, :, None, None] * [1, 0]
        np.savez("p.npz", ids=truth.ids, trajectories=modes)
        with pytest.warns(InputWarning, match="it has 2: hotel, univ"):
            results.append(evaluate_files("p.npz", "scenes", benchmark="eth-ucy"))
    assert (values(results[1]), results[1].provenance.format_version) == ([3, 3], 2)
    check = compare_paired(*results, tolerances={"min_ade": 0}).checks[0]
    assert (check.worsening.value, check.worsening.n_units, check.outcome) == (3, 8, "worse")
    printed = run("evaluate --pred p.npz --gt scenes --benchmark eth-ucy --output r.json").out
    assert ["hotel", "2", "0", "5", "5"] in [line.split() for line in printed.splitlines()]
    assert run("report r.json --gt scenes --pred p.npz --worst 1 --output r.html").code == 0
