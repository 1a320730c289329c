"""Paths from ROS messages held in memory. Any object with the same fields works too."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from robometrics.schemas.arrays import Floats, as_path

__all__ = [
    "actor_trajs_from_marker_array",
    "from_odometry_sequence",
    "from_path_msg",
    "from_pose_array",
]


def from_path_msg(msg: Any) -> Floats:
    """The N×3 positions of a `nav_msgs/Path`."""
    return _positions((stamped.pose for stamped in msg.poses), "the Path")


def from_odometry_sequence(msgs: Iterable[Any]) -> Floats:
    """The N×3 positions of `nav_msgs/Odometry` messages, in the order given."""
    return _positions((msg.pose.pose for msg in msgs), "the odometry")


def from_pose_array(msg: Any) -> Floats:
    """The N×3 positions of a `geometry_msgs/PoseArray`."""
    return _positions(msg.poses, "the PoseArray")


def actor_trajs_from_marker_array(msg: Any) -> list[Floats]:
    """One N×3 path for each namespace of a `MarkerArray`, sorted by `ns` and ordered by `id`."""
    poses = defaultdict(list)
    for marker in sorted(msg.markers, key=lambda marker: (marker.ns, marker.id)):
        poses[marker.ns].append(marker.pose)
    return [_positions(own, f"namespace {name!r}") for name, own in poses.items()]


def _positions(poses: Iterable[Any], name: str) -> Floats:
    return as_path([[pose.position.x, pose.position.y, pose.position.z] for pose in poses], name)
