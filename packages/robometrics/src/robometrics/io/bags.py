"""Poses from ROS 1 bags, ROS 2 bags and MCAP files, without a ROS installation."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from robometrics.errors import InputError
from robometrics.io.chunks import check_chunks, check_message
from robometrics.io.files import check_size, list_files, reading
from robometrics.io.poses import Poses, timed_poses
from robometrics.limits import MAX_POSES

BAG_SUFFIXES = (".bag", ".mcap", ".db3")
_TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_POINT = "geometry_msgs/msg/PointStamped"
_POSE_TYPES = (
    "nav_msgs/msg/Odometry",
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/PoseWithCovarianceStamped",
    "geometry_msgs/msg/TransformStamped",
    _POINT,
    *_TRANSFORMS,
)


def load_bag_topic(path: Path, topic: str | None) -> Poses:
    """Read a topic's poses, timed by their header stamps. `/tf:parent.child` picks a transform."""
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise InputError(f"{path}: reading bags needs the [ros] extra: install rosbags") from None

    name = f"{path}:{topic}"
    channel, _, frames = (topic or "").partition(":")
    with reading(path, "a ROS bag"):
        for file in _storage_files(path):
            check_chunks(file)
        # Bags from before ROS 2 Iron do not carry their message definitions.
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            connections = _connections(path, reader, channel)
            check_size(name, sum(c.msgcount for c in connections), MAX_POSES, "messages")
            if getattr(reader.readers[0], "compression_mode", None) == "message":
                _check_messages(path, connections[0].topic)
            messages: Iterator[Any] = (
                reader.deserialize(raw, connection.msgtype)
                for connection, _, raw in reader.messages(connections)
            )
            if connections[0].msgtype in _TRANSFORMS:
                messages = _transforms(name, messages, frames)
            rows = np.array([_row(message) for message in messages], dtype=np.float64)
    if not len(rows):
        raise InputError(f"{name}: the topic has no messages")
    xyzw = None if connections[0].msgtype == _POINT else rows[:, 4:]
    return timed_poses(name, rows[:, 0], rows[:, 1:4], xyzw)


def _storage_files(path: Path) -> list[Path]:
    return list_files(path, BAG_SUFFIXES) if path.is_dir() else [path]


def _check_messages(path: Path, topic: str) -> None:
    """Opened apart from its folder, a storage file gives its messages still compressed."""
    from rosbags.rosbag2 import Reader

    for file in _storage_files(path):
        with Reader(file) as reader:
            if connections := [c for c in reader.connections if c.topic == topic]:
                for _, _, compressed in reader.messages(connections):
                    check_message(f"{file}:{topic}", compressed)


def _connections(path: Path, reader: Any, topic: str) -> list[Any]:
    with_poses = [c for c in reader.connections if c.msgtype in _POSE_TYPES]
    chosen = [c for c in with_poses if c.topic.lstrip("/") == topic.lstrip("/")]
    if not chosen:
        cause = f"no poses on topic {topic}" if topic else "name a topic, as in BAG:/odom"
        known = ", ".join(sorted({c.topic for c in with_poses})) or "none"
        raise InputError(f"{path}: {cause}; topics with poses: {known}")
    return chosen


def _transforms(name: str, messages: Iterator[Any], frames: str) -> Iterator[Any]:
    seen = set()
    for message in messages:
        for transform in message.transforms:
            link = f"{transform.header.frame_id.lstrip('/')}.{transform.child_frame_id.lstrip('/')}"
            seen.add(link)
            if link == frames:
                yield transform
    if frames not in seen:
        raise InputError(
            f"{name}: name one transform, as in /tf:parent.child; found {', '.join(sorted(seen))}"
        )


def _row(message: Any) -> list[float]:
    stamp = message.header.stamp
    time = stamp.sec + stamp.nanosec * 1e-9
    if hasattr(message, "point"):
        return [time, message.point.x, message.point.y, message.point.z]
    if hasattr(message, "transform"):
        at, turn = message.transform.translation, message.transform.rotation
    else:
        pose = getattr(message.pose, "pose", message.pose)
        at, turn = pose.position, pose.orientation
    return [time, at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w]
