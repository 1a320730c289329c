"""Poses from ROS 1 bags, ROS 2 bags and MCAP files, without a ROS installation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from robometrics.errors import InputError
from robometrics.io.bag_storage import Channel, bag_channels
from robometrics.io.files import check_size, reading
from robometrics.io.poses import Poses, timed_poses
from robometrics.io.transforms import Link, chained
from robometrics.limits import MAX_POSES

BAG_SUFFIXES = (".bag", ".mcap", ".db3")
_TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_POSE_TYPES = (
    "nav_msgs/msg/Odometry",
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/PoseWithCovarianceStamped",
    "geometry_msgs/msg/TransformStamped",
    "geometry_msgs/msg/PointStamped",
    *_TRANSFORMS,
)


def load_bag_topic(path: Path, topic: str | None) -> Poses:
    """Read a topic's poses, timed by their header stamps. `/tf:parent.child` picks a transform."""
    if not all(map(find_spec, ("rosbags", "mcap"))):
        raise InputError(f"{path}: reading bags needs the [ros] extra: install rosbags and mcap")
    name = f"{path}:{topic}"
    wanted, _, frames = (topic or "").partition(":")
    with reading(path, "a ROS bag"), bag_channels(path) as channels:
        channels = [c for c in channels if c.kind in _POSE_TYPES and c.encoding in ("ros1", "cdr")]
        if not (chosen := _on_topic(channels, wanted)):
            cause = f"no poses on topic {wanted}" if wanted else "name a topic, as in BAG:/odom"
            known = ", ".join(sorted({channel.topic for channel in channels})) or "none"
            raise InputError(f"{path}: {cause}; topics with poses: {known}")
        if chosen[0].kind in _TRANSFORMS:
            static = _on_topic(channels, f"{wanted}_static")
            return chained(name, frames, _links(name, chosen), _links(name, static))
        rows = np.array([_row(message) for message in _messages(name, chosen)], dtype=np.float64)
    if not len(rows):
        raise InputError(f"{name}: the topic has no messages")
    return timed_poses(name, rows[:, 0], rows[:, 1:4], rows[:, 4:] if rows.shape[1] > 4 else None)


def _on_topic(channels: Sequence[Channel], topic: str) -> list[Channel]:
    return [channel for channel in channels if channel.topic.lstrip("/") == topic.lstrip("/")]


def _messages(name: str, channels: Sequence[Channel]) -> Iterator[Any]:
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    check_size(name, sum(channel.count for channel in channels), MAX_POSES, "messages")
    for channel in channels:
        is_ros1 = channel.encoding == "ros1"
        store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
        if channel.kind not in store.types:  # ROS 1 keeps its transforms outside the core types
            definition = "geometry_msgs/TransformStamped[] transforms"
            store.register(get_types_from_msg(definition, channel.kind))
        decode = store.deserialize_ros1 if is_ros1 else store.deserialize_cdr
        yield from (decode(raw, channel.kind) for raw in channel.messages())


def _links(name: str, channels: Sequence[Channel]) -> dict[Link, list[list[float]]]:
    links = defaultdict(list)
    for message in _messages(name, channels):
        for transform in message.transforms:
            parent, child = transform.header.frame_id, transform.child_frame_id
            links[parent.lstrip("/"), child.lstrip("/")].append(_row(transform))
    return dict(links)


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
