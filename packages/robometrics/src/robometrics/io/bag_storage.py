"""The raw messages of ROS 1 bags, ROS 2 bags and MCAP files.

No message definition in a bag is parsed, so one that is unusable cannot stop the reading.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from robometrics.errors import InputError
from robometrics.io.chunks import check_chunks, unpack_file, unpacked_message
from robometrics.io.files import read_text


@dataclass(frozen=True)
class Channel:
    """The messages of one topic in one file. `encoding` is `ros1` or `cdr` where it is ROS."""

    topic: str
    kind: str
    encoding: str
    count: int
    messages: Callable[[], Iterable[bytes]]


@contextmanager
def bag_channels(path: Path) -> Iterator[list[Channel]]:
    with ExitStack() as stack:
        channels = []
        for file in _storage_files(path):
            if file.suffix == ".zstd":
                file = unpack_file(file, Path(stack.enter_context(TemporaryDirectory())))
            check_chunks(file)
            readers = {".bag": _ros1_channels, ".mcap": _mcap_channels, ".db3": _sqlite_channels}
            if file.suffix.lower() not in readers:
                raise InputError(f"{file}: a bag is a .bag, .mcap or .db3 file, or a ROS 2 folder")
            channels += readers[file.suffix.lower()](file, stack)
        yield channels


def _storage_files(path: Path) -> list[Path]:
    from ruamel.yaml import YAML

    if not path.is_dir():
        return [path]
    if not (path / "metadata.yaml").exists():
        raise InputError(
            f"{path}: has no metadata.yaml, which a ROS 2 bag needs; "
            "name the .db3 or .mcap file inside it, or run ros2 bag reindex"
        )
    bag = YAML(typ="safe").load(read_text(path / "metadata.yaml"))["rosbag2_bagfile_information"]
    files = [path / Path(name).name for name in bag["relative_file_paths"]]
    if absent := [file.name for file in files if not file.exists()]:
        raise InputError(f"{path}: its metadata.yaml lists {absent[0]}, which is missing")
    return files


def _ros1_channels(file: Path, stack: ExitStack) -> list[Channel]:
    from rosbags.rosbag1 import Reader

    reader = stack.enter_context(Reader(file))

    def messages(connections: Any) -> Iterator[bytes]:
        return (raw for _, _, raw in reader.messages(connections))

    return [
        Channel(
            name,
            topic.connections[0].msgtype,
            "ros1",
            topic.msgcount,
            partial(messages, topic.connections),
        )
        for name, topic in reader.topics.items()
    ]


def _mcap_channels(file: Path, stack: ExitStack) -> list[Channel]:
    from mcap.reader import make_reader

    reader = make_reader(stack.enter_context(file.open("rb")))
    if reader.get_header().profile == "ros1":
        raise InputError(f"{file}: MCAP with the ros1 profile is not read; use the original .bag")
    summary = reader.get_summary()
    if summary is not None and summary.channels:
        listed = [(summary.schemas.get(c.schema_id), c) for c in summary.channels.values()]
    else:
        listed = list(
            {c.id: (s, c) for s, c, _ in reader.iter_messages(log_time_order=False)}.values()
        )
    counts = summary.statistics.channel_message_counts if summary and summary.statistics else {}

    def messages(topic: str, number: int) -> Iterator[bytes]:
        found = reader.iter_messages([topic])
        return (unpacked_message(file, m.data) for _, _, m in found if m.channel_id == number)

    return [
        Channel(
            channel.topic,
            schema.name if schema else "",
            channel.message_encoding,
            counts.get(channel.id, 0),
            partial(messages, channel.topic, channel.id),
        )
        for schema, channel in listed
    ]


def _sqlite_channels(file: Path, stack: ExitStack) -> list[Channel]:
    address = f"{file.resolve().as_uri()}?immutable=1"
    database = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
    counts = dict(database.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))

    def messages(number: int) -> Iterator[bytes]:
        query = "SELECT data FROM messages WHERE topic_id = ? ORDER BY timestamp"
        return (unpacked_message(file, raw) for (raw,) in database.execute(query, [number]))

    topics = database.execute("SELECT id, name, type, serialization_format FROM topics")
    return [
        Channel(name, kind, encoding, counts.get(number, 0), partial(messages, number))
        for number, name, kind, encoding in topics
    ]
