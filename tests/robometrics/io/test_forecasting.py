import json

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from robometrics import Evaluator, offroad_rate
from robometrics.errors import InputError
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
