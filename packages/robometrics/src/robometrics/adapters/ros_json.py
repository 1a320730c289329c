"""Adapters for ROS messages written as JSON. `load_poses` reads the binary bags."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from robometrics.adapters.base import Adapter
from robometrics.errors import InputError
from robometrics.io.chunks import check_chunks
from robometrics.io.files import PathLike, read_json, reading
from robometrics.io.trajectories import (
    JSON_CONTAINERS,
    finite_number,
    first_list,
    path_from_records,
)
from robometrics.limits import MAX_MESSAGE_DEPTH
from robometrics.schemas import Trajectory

_POINT_LISTS = ("poses", *JSON_CONTAINERS)

Message = tuple[str | None, object, float | None]
"""A topic, its decoded content, and the time at which it was logged."""


class ROSStyleAdapter(Adapter):
    """A `nav_msgs/Path` or `PoseArray` as JSON, or a plain list of points."""

    format_name = "ros-style-json"
    _requires: ClassVar[Mapping[str, object]] = {"requires_ros": False}

    def load(self, path: PathLike) -> Trajectory:
        """Read the position of each pose."""
        poses = first_list(read_json(path), _POINT_LISTS)
        if poses is None:
            raise InputError(f"{path}: expected a list under the key {' or '.join(_POINT_LISTS)}")
        return self._trajectory(path, path_from_records(path, [_position(p) for p in poses]))


class _TopicAdapter(Adapter):
    def __init__(self, *, topic: str | None = None) -> None:
        self.topic = topic

    def metadata(self, path: PathLike) -> dict[str, Any]:
        """As for every adapter, with the `topic` that was asked for."""
        return super().metadata(path) | {"topic": self.topic}

    def _gather(self, path: PathLike, messages: Iterable[Message]) -> Trajectory:
        """Join the positions on the chosen topic, or else on the first topic that has any."""
        topic, chosen = self.topic, self.topic is not None
        points: list[object] = []
        times: list[float | None] = []
        for own_topic, content, time in messages:
            if (chosen and own_topic != topic) or not (found := _positions(content)):
                continue
            topic, chosen = own_topic, True
            points += found
            times += [time] if len(found) == 1 else [None]
        if not points:
            raise InputError(f"{path}: no message{f' on {topic}' if topic else ''} has a position")
        stamps = [time for time in times if time is not None]
        return Trajectory(
            path_from_records(path, points).tolist(),
            stamps if len(stamps) == len(points) else None,
            self.metadata(path) | {"topic": topic, "message_count": len(points)},
        )


class ROS2BagJSONAdapter(_TopicAdapter):
    """A bag exported as JSON records, each with a topic and a message."""

    format_name = "ros2-bag-json"
    _requires: ClassVar[Mapping[str, object]] = {"requires_ros": False, "requires_rclpy": False}

    def load(self, path: PathLike) -> Trajectory:
        """Read the positions on `topic`, by default the first topic that has any."""
        document = read_json(path)
        records = first_list(document, ("messages", "records", "data"))
        if records is None and isinstance(document, Mapping) and _positions(_message(document)[1]):
            records = [document]
        if records is None:
            raise InputError(f"{path}: expected a list under messages, records or data")
        return self._gather(path, (_message(r) for r in records if isinstance(r, Mapping)))


class MCAPAdapter(_TopicAdapter):
    """An MCAP file whose messages are JSON. Needs the `[mcap]` extra."""

    format_name = "mcap"
    _requires: ClassVar[Mapping[str, object]] = {
        "requires_optional_dependency": "robometrics[mcap]"
    }

    def load(self, path: PathLike) -> Trajectory:
        """Read the positions on `topic`, by default the first topic that has any."""
        try:
            from mcap.reader import make_reader
        except ImportError as error:
            raise ImportError("MCAPAdapter needs the [mcap] extra: install mcap") from error

        with reading(path, "MCAP"), Path(path).open("rb") as file:
            check_chunks(Path(path))
            topics = None if self.topic is None else [self.topic]
            return self._gather(path, _json_messages(path, make_reader(file).iter_messages(topics)))


def _json_messages(path: PathLike, records: Iterable[Any]) -> Iterator[Message]:
    encodings = set()
    for _, channel, message in records:
        encodings.add(channel.message_encoding)
        if channel.message_encoding == "json":
            content = json.loads(message.data)
            time = _time(content)
            yield channel.topic, content, message.log_time * 1e-9 if time is None else time
    if encodings and "json" not in encodings:
        raise InputError(
            f"{path}: its messages are {', '.join(sorted(encodings))}, not json; "
            "read ROS bags with load_poses"
        )


def _message(record: Mapping[str, Any]) -> Message:
    content = next((record[key] for key in ("message", "msg", "data") if key in record), record)
    time = _time(record)
    topic = record.get("topic", record.get("topic_name"))
    return topic, content, _time(content) if time is None else time


def _time(record: object) -> float | None:
    if not isinstance(record, Mapping):
        return None
    for key in "timestamp", "time", "t":
        if (time := finite_number(record.get(key))) is not None:
            return time
    header = record.get("header")
    stamp = header.get("stamp") if isinstance(header, Mapping) else None
    if not isinstance(stamp, Mapping) or (seconds := finite_number(stamp.get("sec"))) is None:
        return None
    return seconds + (finite_number(stamp.get("nanosec")) or 0) * 1e-9


def _positions(content: object) -> list[object]:
    if not isinstance(content, Mapping):
        return []
    poses = first_list(content, _POINT_LISTS)
    if poses is not None:
        return [_position(pose) for pose in poses]
    position = _position(content)
    return [position] if isinstance(position, list) or _has_xy(position) else []


def _position(pose: Any) -> object:
    for _ in range(MAX_MESSAGE_DEPTH):
        if not isinstance(pose, Mapping) or _has_xy(pose):
            break
        inner = [key for key in ("pose", "position", "transform", "translation") if key in pose]
        if not inner:
            break
        pose = pose[inner[0]]
    return pose


def _has_xy(value: object) -> bool:
    return isinstance(value, Mapping) and "x" in value and "y" in value
