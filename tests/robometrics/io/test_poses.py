import sqlite3
from contextlib import closing

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from robometrics.errors import InputError, InputWarning
from robometrics.io import Poses, load_poses
from robometrics.io.pose_files import load_euroc_estimate
from tests.robometrics.examples import saved, write_bag

TIMES = 1_400_000_000 + np.arange(4) / 4
POSITIONS = np.arange(12.0).reshape(4, 3) ** 2 / 8
XYZW = Rotation.from_rotvec([[0, 0, 0.1], [0.3, 0, 1], [0, -2, 1], [3, 0, 0.2]]).as_quat()
ROTATIONS = Rotation.from_quat(XYZW).as_matrix()
TUM = np.column_stack([TIMES, POSITIONS, XYZW])
EUROC = np.column_stack([TIMES * 1e9, POSITIONS, np.roll(XYZW, 1, axis=1), np.zeros((4, 9))])
KITTI = np.concatenate([ROTATIONS, POSITIONS[:, :, None]], axis=2).reshape(4, 12)
EUROC_HEADER = (
    "#timestamp [ns],p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m],"
    "q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z []\n"
)


def text_of(rows, separator=" ", end="\n"):
    return "".join(separator.join(map(repr, row)) + end for row in np.asarray(rows).tolist())


def assert_same(poses, timed=True):
    np.testing.assert_allclose(poses.positions, POSITIONS)
    np.testing.assert_allclose(poses.rotations, ROTATIONS, atol=1e-12)
    if timed:
        np.testing.assert_allclose(poses.times, TIMES, rtol=0, atol=1e-6)


@pytest.mark.parametrize(("format", "rows"), [("tum", TUM), ("euroc", EUROC), ("kitti", KITTI)])
@pytest.mark.parametrize("separator", [" ", "  ", "\t", ",", ", ", ";"])
@pytest.mark.parametrize(
    ("start", "end"), [("", "\n"), ("\ufeff# run 3\r\n", " \r\n"), ("Poses of run 3\n\n", "\n\n")]
)
def test_every_format_gives_the_same_poses(format, rows, separator, start, end, tmp_path):
    path = saved(tmp_path, "poses.dat", start + text_of(rows, separator, end))
    assert_same(load_poses(path, format), timed=format != "kitti")


def test_comments_around_a_header(tmp_path):
    text = "#\n# format of each trajectory: timestamp tx ty tz qx qy qz qw\n" + text_of(
        TUM, end=" # ok\n"
    )
    assert_same(load_poses(saved(tmp_path, "a.txt", text)))


def test_quaternion_sign_and_declared_time_unit_change_nothing(tmp_path):
    rows = TUM * [1e3, 1, 1, 1, -1, -1, -1, -1]
    assert_same(load_poses(saved(tmp_path, "a.txt", text_of(rows)), time_unit="ms"))


@pytest.mark.parametrize(
    ("text", "format", "message"),
    [
        (text_of(KITTI), "tum", "line 1: 12 columns, but tum has 8; it looks like kitti"),
        (text_of(KITTI), "euroc", "12 columns, .* it looks like kitti"),
        (text_of(TUM), "kitti", "8 columns, but kitti has 12; it looks like tum"),
        (text_of(TUM), "euroc", "not nanoseconds; it looks like tum"),
        (text_of(EUROC), "tum", "17 columns, but tum has 8; it looks like euroc"),
        (text_of(EUROC[:, :8]), "tum", "not seconds; declare the time unit ns, or the euroc"),
        (text_of(TUM * [1e3, *[1] * 7]), "tum", "declare the time unit ms"),
        ("t x y z qw qx qy qz\n" + text_of(TUM), "tum", "header: .* it looks like euroc"),
        ("t y x z qx qy qz qw\n" + text_of(TUM), "tum", "header: the columns are t y x z"),
        (text_of(TUM) + "1400000001 2 3", "tum", "line 5: 3 columns, but line 1 has 8"),
        ("1 x 0 0 0 0 0 1\n" + text_of(TUM), "tum", "line 1: 'x' is not a finite number"),
        ("# a\n1 inf 0 0 0 0 0 1\n", "tum", "line 2: 'inf' is not a finite number"),
        ("1 0 0 0 0 0 0 1\nnan 0 0 0 0 0 0 1\n", "tum", "line 2: the time is not a number"),
        ("1 nan 0 0 0 0 0 1\n", "tum", "every pose is NaN"),
        (text_of(np.column_stack([TIMES, KITTI])), "kitti", "line 1: of 13 columns, the first"),
        ("1,5 0,5 0 0 0 0 0 1\n", "tum", "write decimals with a point"),
        ("1 0 0 0 0 0 0 1\n2 0 #N/A 0 0 0 0 1\n", "tum", "line 2: '#N/A' is not a finite"),
        ("1 0 0 0 0 0 0 0\n2 0 0 0 0 0 0 1\n", "tum", "the quaternion is zero"),
        ("1 0 0 0 0 0 0 1\n1 5 0 0 0 0 0 1\n", "tum", "repeated with poses 5 m and 0 degrees"),
        (text_of(KITTI[:, ::-1]), "kitti", "line 1: not a rotation"),
        ("# nothing\n", "tum", "holds no rows of numbers"),
    ],
)
def test_a_misread_is_refused_with_its_likely_cause(text, format, message, tmp_path):
    with pytest.raises(InputError, match=f"a.txt: .*{message}"):
        load_poses(saved(tmp_path, "a.txt", text), format)


def test_unsorted_and_repeated_stamps_are_noted(tmp_path):
    with pytest.warns(InputWarning, match="out of order"):
        assert_same(load_poses(saved(tmp_path, "a.txt", text_of(TUM[::-1]))))
    with pytest.warns(InputWarning, match=r"1 exact \(dropped\)"):
        assert_same(load_poses(saved(tmp_path, "a.txt", text_of(TUM[[0, 1, 1, 2, 3]]))))


def test_a_stamp_repeated_by_rounding_keeps_both_poses(tmp_path):
    path = saved(tmp_path, "a.txt", "1 0 0 0 0 0 0 1\n1 0.001 0 0 0 0 0 1\n")
    with pytest.warns(InputWarning, match="1 with nearly the same pose"):
        assert len(load_poses(path)) == 2


def test_a_euroc_estimate_may_be_in_either_format(tmp_path):
    assert_same(load_euroc_estimate(saved(tmp_path, "a.txt", text_of(TUM))))
    euroc = EUROC_HEADER + text_of(EUROC[:, :8], ",")
    assert_same(load_euroc_estimate(saved(tmp_path, "a.csv", euroc)))
    with pytest.warns(InputWarning, match="if its quaternions end with w"):
        load_euroc_estimate(saved(tmp_path, "a.txt", text_of(TUM * [1e9, *[1] * 7])))


def test_poses_check_their_arrays():
    with pytest.raises(InputError, match=r"positions must have shape \(4, 3\)"):
        Poses(POSITIONS[:, :2])
    with pytest.raises(InputError, match="times must not decrease"):
        Poses(POSITIONS, times=TIMES[::-1])


TOPICS = {
    "/odom": "nav_msgs/msg/Odometry",
    "/pose": "geometry_msgs/msg/PoseStamped",
    "/amcl": "geometry_msgs/msg/PoseWithCovarianceStamped",
    "/vicon": "geometry_msgs/msg/TransformStamped",
    "/prism": "geometry_msgs/msg/PointStamped",
}


@pytest.mark.parametrize(("version", "name"), [("ros1", "a.bag"), ("db3", "a"), ("mcap", "a")])
def test_bags_are_timed_by_header_stamp(version, name, tmp_path):
    rows = TUM.tolist()
    bag = write_bag(tmp_path / name, version, {t: (kind, rows) for t, kind in TOPICS.items()})
    for topic in "/odom", "/pose", "/amcl", "vicon":
        assert_same(load_poses(f"{bag}:{topic}"))
    prism = load_poses(f"{bag}:/prism")
    assert (prism.positions.tolist(), prism.rotations) == (POSITIONS.tolist(), None)
    with pytest.raises(InputError, match="no poses on topic /imu; topics with poses: /amcl, /odom"):
        load_poses(f"{bag}:/imu")
    with pytest.raises(InputError, match="name a topic"):
        load_poses(bag, "bag")


def test_one_transform_of_a_tf_topic(tmp_path):
    topics = {"/tf": ("tf2_msgs/msg/TFMessage", TUM.tolist())}
    file = next(write_bag(tmp_path / "a", "mcap", topics).glob("*.mcap"))
    assert_same(load_poses(f"{file}:/tf:map.base"))
    with pytest.raises(InputError, match=r"name one transform.*found map\.base"):
        load_poses(f"{file}:/tf")


COMPRESSED = [("ros1", "BZ2"), ("ros1", "LZ4"), ("mcap", "STORAGE"), ("db3", "MESSAGE")]
COMPRESSED += [("mcap", "MESSAGE")]
ODOMETRY = {"/odom": ("nav_msgs/msg/Odometry", TUM.tolist())}


@pytest.mark.parametrize(("version", "compression"), COMPRESSED)
def test_compressed_bags_are_read_up_to_the_limit(version, compression, tmp_path, monkeypatch):
    name = "a.bag" if version == "ros1" else "a"
    bag = write_bag(tmp_path / name, version, ODOMETRY, compression)
    assert_same(load_poses(f"{bag}:/odom"))
    monkeypatch.setattr("robometrics.io.chunks.MAX_CHUNK_BYTES", 500)
    with pytest.raises(InputError, match="decompresses to more than the limit of 500 bytes"):
        load_poses(f"{bag}:/odom")


def test_a_chunk_is_not_expanded_past_its_declared_size(tmp_path):
    bag = write_bag(tmp_path / "a.bag", "ros1", ODOMETRY, "LZ4")
    before, _, after = bag.read_bytes().partition(b"size=")
    bag.write_bytes(before + b"size=" + (100).to_bytes(4, "little") + after[4:])
    with pytest.raises(InputError, match="a chunk is larger than it declares"):
        load_poses(f"{bag}:/odom")


@pytest.mark.parametrize("version", ["db3", "mcap"])
def test_a_bag_compressed_as_whole_files_is_read_up_to_its_limit(version, tmp_path, monkeypatch):
    bag = write_bag(tmp_path / "a", version, ODOMETRY, "FILE")
    assert_same(load_poses(f"{bag}:/odom"))
    monkeypatch.setattr("robometrics.io.chunks.MAX_UNPACKED_BYTES", 500)
    with pytest.raises(InputError, match="unpacks to more than the limit of 500 bytes"):
        load_poses(f"{bag}:/odom")


def test_a_topic_without_a_definition_does_not_stop_another(tmp_path):
    topics = ODOMETRY | {"/odd": ("geometry_msgs/msg/PointStamped", TUM.tolist())}
    file = next(write_bag(tmp_path / "a", "db3", topics).glob("*.db3"))
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE message_definitions SET encoding = 'unknown'")
    assert_same(load_poses(f"{file}:/odom"))


def test_odd_names_of_topics_and_folders_and_what_a_folder_lacks(tmp_path):
    bag = write_bag(tmp_path / "run.bag", "ros1", {"ORB-SLAM": ODOMETRY["/odom"]})
    assert_same(load_poses(f"{bag}:ORB-SLAM"))
    folder = write_bag(tmp_path / "a", "db3", ODOMETRY)
    next(folder.glob("*.db3")).unlink()
    with pytest.raises(InputError, match=r"lists a.*db3, which is missing"):
        load_poses(f"{folder}:/odom")
    (folder / "metadata.yaml").unlink()
    with pytest.raises(InputError, match=r"has no metadata\.yaml"):
        load_poses(f"{folder}:/odom")


def test_a_chain_composes_inverts_and_interpolates(tmp_path):
    def link(time, x, degrees, *frames):
        return [time, x, 0, 0, *Rotation.from_euler("z", degrees, True).as_quat(), *frames]

    moving = [link(1, 0, 0, "map", "odom"), link(3, 2, 180 - 1e-9, "map", "odom")]
    moving += [link(time, time, 0, "odom", "base") for time in (0, 1, 2, 3, 4)]
    kind = "tf2_msgs/msg/TFMessage"
    topics = {"/tf": (kind, moving), "/tf_static": (kind, [link(0, 1, 0, "cam.left", "base")])}
    bag = write_bag(tmp_path / "a", "db3", topics)
    with pytest.warns(InputWarning, match="dropped 2 stamps"):
        poses = load_poses(f"{bag}:/tf:map.cam.left")
    assert poses.times.tolist() == [1, 2, 3]
    np.testing.assert_allclose(poses.positions, [[0, 0, 0], [1, 1, 0], [0, 0, 0]], atol=1e-9)
    assert load_poses(f"{bag}:/tf:base.odom").positions[:, 0].tolist() == [0, -1, -2, -3, -4]
    with pytest.raises(InputError, match="never move"):
        load_poses(f"{bag}:/tf:base.cam.left")


def test_zero_quaternions_are_positions_only(tmp_path):
    poses = load_poses(saved(tmp_path, "a.txt", text_of(TUM * [1, 1, 1, 1, 0, 0, 0, 0])))
    assert (poses.rotations, len(poses)) == (None, 4)


def test_one_row_in_a_hundred_may_repeat_a_stamp_with_another_pose(tmp_path):
    def rows(repeats):
        return text_of([[max(n, repeats), n, 0, 0, 0, 0, 0, 1] for n in range(100)])

    with pytest.warns(InputWarning, match=r"1 with another pose \(kept\)"):
        assert len(load_poses(saved(tmp_path, "a.txt", rows(1)))) == 100
    with pytest.raises(InputError, match="repeated with poses 1 m"):
        load_poses(saved(tmp_path, "a.txt", rows(2)))


def test_a_euroc_estimate_in_whole_seconds_is_tum(tmp_path):
    rows = np.column_stack([1_400_000_000 + np.arange(4), TUM[:, 1:]])
    poses = load_euroc_estimate(saved(tmp_path, "a.txt", text_of(rows)))
    assert_same(poses, timed=False)
    assert poses.times.tolist() == rows[:, 0].tolist()
