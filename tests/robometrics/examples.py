"""Small results and files that several test modules build."""

import json
from pathlib import Path

import numpy as np

from robometrics.pooling.means import SampleScores, pool_dataset
from robometrics.results import Samples

GOLDEN = Path(__file__).parent / "golden"


def golden_file(name):
    """What robometrics 0.3.1 gave for small generated inputs."""
    return json.loads((GOLDEN / name).read_text(encoding="utf-8"))


def result_of(values, *, higher=False, thresholds=None, errors=None, settings=None, **labels):
    """A dataset result from per-sample values: a list for `ade`, or lists by metric name."""
    columns = values if isinstance(values, dict) else {"ade": values}
    scores = [
        SampleScores(
            name, np.array(column, float), "meters", {"higher_is_better": higher}, errors or {}
        )
        for name, column in columns.items()
    ]
    samples = Samples.labelled(len(scores[0].values), **labels)
    return pool_dataset(scores, samples, thresholds=thresholds, settings=settings)


def saved(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_bag(path, version, topics, compression=None):
    """Write a bag whose topics map to (message type, [(time, x, y, z, qx, qy, qz, qw)]).

    A row of transforms may end with its parent and child frames.
    """
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores.ROS1_NOETIC if version == "ros1" else Stores.ROS2_HUMBLE)
    encode = store.serialize_ros1 if version == "ros1" else store.serialize_cdr
    if version == "ros1":
        writer = rosbag1.Writer(path)
    else:
        plugin = rosbag2.StoragePlugin.MCAP if version == "mcap" else rosbag2.StoragePlugin.SQLITE3
        writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
    if compression and version == "ros1":
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    elif compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        for topic, (kind, rows) in topics.items():
            connection = writer.add_connection(topic, kind, typestore=store)
            for number, row in enumerate(rows):
                message = _message(store.types, kind, row, {"seq": 0} if version == "ros1" else {})
                writer.write(connection, 10**12 + number, encode(message, kind))
    return path


def _message(types, kind, row, header_fields):
    def geometry(name, *fields):
        return types[f"geometry_msgs/msg/{name}"](*fields)

    parent, child = row[8:] or ("map", "base")
    stamp = types["builtin_interfaces/msg/Time"](int(row[0]), round(row[0] % 1 * 1e9))
    header = types["std_msgs/msg/Header"](stamp=stamp, frame_id=parent, **header_fields)
    point, turn = geometry("Point", *row[1:4]), geometry("Quaternion", *row[4:8])
    pose = geometry("Pose", point, turn)
    uncertain = geometry("PoseWithCovariance", pose, np.zeros(36))
    still = geometry("Vector3", 0, 0, 0)
    twist = geometry("TwistWithCovariance", geometry("Twist", still, still), np.zeros(36))
    transform = geometry("Transform", geometry("Vector3", *row[1:4]), turn)
    fields = {
        "PointStamped": (header, point),
        "PoseStamped": (header, pose),
        "PoseWithCovarianceStamped": (header, uncertain),
        "Odometry": (header, "base", uncertain, twist),
        "TransformStamped": (header, "base", transform),
        "TFMessage": ([geometry("TransformStamped", header, child, transform)],),
    }
    return types[kind](*fields[kind.rpartition("/")[2]])
