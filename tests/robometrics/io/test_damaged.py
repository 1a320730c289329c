"""Every reader either reads a damaged file or raises `InputError`; and refuses huge ones early."""

import io
import json
import warnings
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from numpy.lib import format as npy
from pyarrow import parquet

from robometrics import (
    ape,
    drift,
    evaluate_episodes,
    evaluate_files,
    evaluate_slam,
    limits,
    validate_dataset,
)
from robometrics.adapters import get_adapter
from robometrics.errors import InputError, InputWarning
from robometrics.io import load_argoverse2_map, load_dataset, load_poses, load_trajectory
from robometrics.loaders import load_nuscenes_trajectories
from tests.robometrics.examples import saved, write_bag
from tests.robometrics.io.test_forecasting import submission, walk, write_scenario
from tests.robometrics.io.test_policy_logs import CARLA, EVALUATIONS, LEROBOT, MONITOR
from tests.robometrics.io.test_poses import EUROC, KITTI, TUM, text_of
from tests.robometrics.test_adapters import write_mcap
from tests.support.mutation import damaged_copies

POINT = {"x": 1.5, "y": 2, "z": 3, "t": 4}
LONG = {"id": list("aabb"), "t": [0, 1, 0, 1], "x": [0.5, 1, 2, 3], "y": [1.5, 2, 3, 4]}
EPISODES = [{"id": n, "seed": n % 2, "success": n > 0, "steps": 9 + n} for n in range(4)]


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def score_against_itself(path):
    evaluate_files(path, path, metrics=["ade"])


def pose_error(format):
    return lambda path: ape(*[load_poses(path, format)] * 2, align="sim3", relation="rotation_part")


def check_damaged(path, read, count=80):
    data = path.read_bytes()
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        read(path)
    refused = 0
    for copy in damaged_copies(data, count):
        path.write_bytes(copy)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", InputWarning)
            try:
                read(path)
            except InputError as error:
                refused += path.name in str(error)
    assert refused > 0


def slam_run(path):
    saved(path.parent, "truth/a.txt", text_of(TUM))
    saved(path.parent, "runs/a/good.txt", text_of(TUM))
    saved(path.parent, "runs/a/other.txt", path.read_bytes())
    if evaluate_slam(path.parent / "truth", path.parent / "runs").get("failed_share").value:
        raise InputError(path.name)  # as a counted failure, and never from the scoring itself


def drift_of_numbered(path):
    drift(*[load_poses(path, "kitti")] * 2)


READERS = [
    ("a.csv", "t,x,y,z\n0,1.5,2,3\n1,2.5,3,4\n", load_trajectory),
    ("a.json", json.dumps({"points": [POINT, [1, 2, 3]]}), load_trajectory),
    ("a.npy", written(lambda file: np.save(file, np.ones((3, 2)))), load_trajectory),
    (
        "a.npz",
        written(lambda f: np.savez_compressed(f, trajectories=np.ones((2, 3, 2)), ids=["a", "b"])),
        score_against_itself,
    ),
    (
        "a.csv",
        "id,t,x,y,valid,group\na,0,1,2,1,g\na,1,2,3,0,g\nb,0,1,2,1,h\n",
        score_against_itself,
    ),
    ("a.csv", "id,mode,probability,t,x,y\na,0,0.5,0,1,2\na,1,0.5,0,2,3\n", load_dataset),
    ("a.parquet", written(lambda f: parquet.write_table(pa.table(LONG), f)), score_against_itself),
    ("a.tum", text_of(TUM), pose_error("tum")),
    ("a.kitti", text_of(KITTI), pose_error("kitti")),
    ("a.euroc", text_of(EUROC, ","), pose_error("euroc")),
    ("a.txt", "\n".join(walk(1, range(0, 220, 10))), lambda path: load_dataset(path, "eth-ucy")),
    ("a.csv", "id,task,seed,success,steps\n1,a,0,1,5\n2,b,1,0,9.5\n", evaluate_episodes),
    ("a.json", json.dumps(EPISODES), evaluate_episodes),
    ("a.json", json.dumps(LEROBOT), evaluate_episodes),
    ("a.json", json.dumps({"per_episode": EPISODES}), evaluate_episodes),
    ("a.json", json.dumps(CARLA), evaluate_episodes),
    ("a.csv", MONITOR, evaluate_episodes),
    ("a.csv", "task,seed,successes,trials\npick,0,3,5\nplace,1,2,4\n", evaluate_episodes),
    ("a.npy", written(lambda file: np.save(file, np.ones((1, 3)))), evaluate_episodes),
    ("a.npz", written(lambda file: np.savez(file, **EVALUATIONS)), evaluate_episodes),
    ("a.parquet", written(lambda f: parquet.write_table(submission(), f)), load_dataset),
    (
        "a.txt",
        text_of(np.column_stack([[0, 1, 5, 9], KITTI * ([1, 1, 1, 20] * 3)])),
        drift_of_numbered,
    ),
    ("a.txt", text_of(TUM), slam_run),
    ("a.txt", "0\n1\n2\n3\nabsent\n", lambda path: evaluate_episodes(EPISODES, expect=path)),
    ("a.jsonl", "\n".join(map(json.dumps, EPISODES)), evaluate_episodes),
    (
        "a.json",
        json.dumps({"drivable_areas": {"1": {"area_boundary": [POINT]}}}),
        load_argoverse2_map,
    ),
    (
        "a.json",
        json.dumps([{"instance_token": "a", "timestamp": 1, "translation": [1, 2, 3]}] * 2),
        load_nuscenes_trajectories,
    ),
    ("a.json", json.dumps({"poses": [{"pose": {"position": POINT}}]}), get_adapter("ros").load),
    (
        "a.json",
        json.dumps([{"topic": "/a", "msg": {"header": {"stamp": {"sec": 1}}, "pose": POINT}}] * 2),
        get_adapter("ros2").load,
    ),
    ("a.json", json.dumps({"steps": [{"state": [1, 2, 3, 4]}]}), get_adapter("lerobot").load),
    (
        "a.json",
        json.dumps({"episodes": [{"steps": [{"observation": POINT}]}]}),
        get_adapter("rlds").load,
    ),
]


@pytest.mark.parametrize(
    ("name", "content", "read"), READERS, ids=[f"{n}-{r[0]}" for n, r in enumerate(READERS)]
)
def test_damaged_files(name, content, read, tmp_path):
    check_damaged(saved(tmp_path, name, content), read)


def test_damaged_scenario(tmp_path):
    path = write_scenario(tmp_path / "a.parquet", {"7": (3, 110)})
    check_damaged(path, lambda path: load_dataset(path, "av2"))


def test_damaged_json_mcap(tmp_path):
    check_damaged(write_mcap(tmp_path / "a.mcap", [("/a", POINT)] * 3), get_adapter("mcap").load)


def test_mcap_with_the_ros1_profile_is_refused_by_name(tmp_path):
    path = write_mcap(tmp_path / "a.mcap", [("/a", POINT)], "ros1", profile="ros1")
    with pytest.raises(InputError, match=r"ros1 profile is not read; use the original \.bag"):
        load_poses(f"{path}:/a")


@pytest.mark.parametrize("version", ["ros1", "mcap", "db3"])
def test_damaged_bags(version, tmp_path):
    topics = {"/pose": ("geometry_msgs/msg/PoseStamped", TUM.tolist())}
    bag = write_bag(tmp_path / ("a.bag" if version == "ros1" else "a"), version, topics)
    file = bag if bag.is_file() else next(bag.glob(f"*.{version}"))
    check_damaged(file, lambda path: load_poses(f"{path}:/pose"), count=30)


@pytest.mark.parametrize(("name", "content", "_"), READERS[:2], ids=["csv", "json"])
def test_validation_never_raises_and_passes_only_what_loads(name, content, _, tmp_path):
    for copy in damaged_copies(content.encode()):
        path = saved(tmp_path, name, copy)
        if validate_dataset(path).passed:
            assert len(load_trajectory(path))


def test_huge_text_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(limits.MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="bytes of text is past the limit"):
        load_trajectory(tmp_path / "a.csv")


def test_huge_arrays_are_refused_by_their_header(tmp_path):
    header = {"descr": "|i1", "fortran_order": False, "shape": (10**8, 2)}
    content = written(lambda file: npy.write_array_header_1_0(file, header))
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("trajectory.npy", content)
    for path in saved(tmp_path, "a.npy", content), tmp_path / "a.npz":
        with pytest.raises(InputError, match="decoded bytes is past the limit"):
            load_trajectory(path)


def test_huge_parquet_is_refused_by_its_footer(tmp_path, monkeypatch):
    monkeypatch.setattr("robometrics.io.tables.MAX_DECODED_BYTES", 10_000)
    parquet.write_table(
        pa.table({"x": np.zeros(1000), "y": np.zeros(1000)}), tmp_path / "a.parquet"
    )
    with pytest.raises(InputError, match="decoded bytes is past the limit"):
        load_dataset(tmp_path / "a.parquet")


@pytest.mark.parametrize(
    ("name", "content", "read", "message"),
    [
        ("a.json", "[" * 200_000, load_trajectory, "not readable as JSON"),
        ("a.csv", "x,y" + ",c" * limits.MAX_COLUMNS, load_trajectory, "columns is past the limit"),
        ("a.txt", "\n" * (limits.MAX_POSES + 1), load_poses, "lines is past the limit"),
    ],
    ids=["nesting", "columns", "poses"],
)
def test_other_limits(name, content, read, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, name, content))
