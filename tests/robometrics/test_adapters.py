import json
from types import SimpleNamespace as Message

import pytest
from mcap.writer import Writer

from robometrics import loaders, ros
from robometrics.adapters import MCAPAdapter, ROS2BagJSONAdapter, TrajectoryAdapter, get_adapter
from robometrics.errors import InputError, TrajectoryIOError
from robometrics.loaders import load_nuscenes_trajectories, load_trajectory_batch
from tests.robometrics.examples import saved

A, B = {"x": 1, "y": 2, "z": 3}, {"x": 4, "y": 5, "z": 6}
POINTS = [[1, 2, 3], [4, 5, 6]]


def write_mcap(path, messages, encoding="json", profile=""):
    with path.open("wb") as file:
        writer = Writer(file)
        writer.start(profile)
        topics = dict.fromkeys(topic for topic, _ in messages)
        channels = {topic: writer.register_channel(topic, encoding, 0) for topic in topics}
        for second, (topic, content) in enumerate(messages):
            data = json.dumps(content).encode()
            writer.add_message(channels[topic], second * 10**9, data, second * 10**9)
        writer.finish()
    return path


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("generic_json", [A, B]),
        ("ROS", {"poses": [{"pose": {"position": A}}, {"position": B}]}),
        ("ros-style", {"points": [A, B]}),
        ("ros2", {"messages": [{"topic_name": "/a", "data": {"poses": [A, {"pose": B}]}}]}),
        ("ros2-json", [{"msg": {"pose": {"pose": {"position": A}}}}, {"msg": {"translation": B}}]),
        ("lerobot", {"states": [[1, 2, 3, 0.5], {"ee_position": [4, 5, 6]}]}),
        ("lerobot-style", {"steps": [{"state": A}, {"observation": {"state": {"position": B}}}]}),
        ("rlds", {"episodes": [{"steps": [{"observation": {"state": p}} for p in POINTS]}, {}]}),
        ("rlds-style", {"trajectory": [A, B]}),
    ],
)
def test_layouts(name, document, tmp_path):
    adapter, path = get_adapter(name), saved(tmp_path, "a.json", json.dumps(document))
    trajectory, findings = adapter.load(path), adapter.validate(path)
    assert isinstance(adapter, TrajectoryAdapter)
    assert trajectory.points == POINTS
    assert trajectory.metadata["adapter"] == type(adapter).__name__
    assert (findings.passed, findings.row_count, findings.dimensions) == (True, 2, 3)


def test_csv_adapter_uses_height_and_lerobot_reads_a_folder(tmp_path):
    assert get_adapter("csv").load(saved(tmp_path, "a.csv", "x,y,z\n1,2,3\n4,5,6")).points == POINTS
    saved(tmp_path, "episode.json", json.dumps([A, B]))
    assert get_adapter("lerobot").load(tmp_path).points == POINTS


def test_exported_bag_takes_the_first_usable_topic_unless_told(tmp_path):
    stamp = {"header": {"stamp": {"sec": 7, "nanosec": 500_000_000}}}
    records = [
        {"topic": "/log", "message": {"text": "hello"}},
        {"topic": "/a", "message": stamp | {"pose": {"position": A}}},
        {"topic": "/b", "t": 1, "message": {"position": A}},
        {"topic": "/a", "timestamp": 8, "message": {"pose": {"position": B}}},
    ]
    path = saved(tmp_path, "a.json", json.dumps(records))
    first = ROS2BagJSONAdapter().load(path)
    assert (first.points, first.timestamps, first.metadata["topic"]) == (POINTS, [7.5, 8], "/a")
    assert ROS2BagJSONAdapter(topic="/b").load(path).timestamps == [1]
    assert [i.code for i in ROS2BagJSONAdapter(topic="/c").validate(path).issues] == [
        "adapter_error"
    ]


def test_mcap_with_json_payloads(tmp_path):
    messages = [("/a", {"position": A}), ("/b", {"position": A}), ("/a", {"position": B})]
    trajectory = MCAPAdapter().load(write_mcap(tmp_path / "a.mcap", messages))
    assert (trajectory.points, trajectory.timestamps) == (POINTS, [0, 2])
    assert MCAPAdapter(topic="/b").load(tmp_path / "a.mcap").points == POINTS[:1]
    with pytest.raises(InputError, match="cdr, not json; read ROS bags with load_poses"):
        MCAPAdapter().load(write_mcap(tmp_path / "a.mcap", messages, "cdr"))


def test_unknown_adapter():
    with pytest.raises(ValueError, match="unknown adapter 'hdf5'"):
        get_adapter("hdf5")


def test_messages_in_memory():
    poses = [Message(position=Message(**point)) for point in (A, B)]
    assert ros.from_pose_array(Message(poses=poses)).tolist() == POINTS
    assert ros.from_path_msg(Message(poses=[Message(pose=p) for p in poses])).tolist() == POINTS
    odometry = [Message(pose=Message(pose=pose)) for pose in poses]
    assert ros.from_odometry_sequence(odometry).tolist() == POINTS
    markers = [Message(ns=ns, id=n, pose=poses[n]) for ns, n in [("b", 1), ("b", 0), ("a", 1)]]
    actors = ros.actor_trajs_from_marker_array(Message(markers=markers))
    assert [actor.tolist() for actor in actors] == [POINTS[1:], POINTS]
    with pytest.raises(ValueError, match="empty"):
        ros.from_pose_array(Message(poses=[]))


def test_batches(tmp_path):
    path = saved(tmp_path, "a.log", json.dumps(POINTS))
    egos, truths = loaders.trajectories_to_dataset([path], [path], format="json")
    assert egos[0].tolist() == truths[0].tolist() == POINTS
    with pytest.raises(ValueError, match="1 ego paths for 0"):
        loaders.trajectories_to_dataset([path], [])
    with pytest.raises(ValueError, match="unknown format"):
        loaders.load_trajectory_batch([path], format="xml")


def test_nuscenes_order_by_time_file_or_links(tmp_path):
    rows = [
        {"instance_token": "car", "token": "2", "prev": "1", "next": "", "translation": POINTS[1]},
        {"instance_token": "car", "token": "1", "prev": "", "next": "2", "translation": POINTS[0]},
        {"instance_token": "bus", "timestamp": 9, "translation": POINTS[1]},
        {"instance_token": "bus", "timestamp": 8, "translation": POINTS[0]},
    ]
    path = saved(tmp_path, "a.json", json.dumps(rows))
    found = loaders.load_nuscenes_trajectories(path)
    assert {token: own.tolist() for token, own in found.items()} == {
        "car": POINTS[::-1],
        "bus": POINTS,
    }
    linked = loaders.load_nuscenes_trajectories(path, "car", follow_links=True)
    assert {token: own.tolist() for token, own in linked.items()} == {"car": POINTS}
    with pytest.raises(InputError, match="instance bus: its links join 1 of 2"):
        loaders.load_nuscenes_trajectories(path, follow_links=True)


def test_the_loaders_refuse_what_version_0_3_refuses(tmp_path):
    rows = [{"instance_token": "a", "timestamp": t, "translation": [0, 0, 0]} for t in (30, "oops")]
    with pytest.raises(InputError, match=r"annotation 1: timestamp .* 'oops'"):
        load_nuscenes_trajectories(saved(tmp_path, "a.json", json.dumps(rows)))
    for file in saved(tmp_path, "a.txt", "1"), saved(tmp_path, "a.csv", "x\n1\n"):
        with pytest.raises(TrajectoryIOError):
            load_trajectory_batch([file])
    with pytest.raises(InputError) as caught:
        load_trajectory_batch([file], format="xml")
    assert caught.type is InputError


def test_ros_2_json_may_be_a_single_record(tmp_path):
    record = {"topic": "/plan", "message": {"poses": [{"position": {"x": 1, "y": 2}}] * 2}}
    path = saved(tmp_path, "a.json", json.dumps(record))
    assert get_adapter("ros2").load(path).points == [[1, 2], [1, 2]]
