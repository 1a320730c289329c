"""The size limit on a bag's compressed parts, which the bag libraries expand without one."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from robometrics.errors import InputError
from robometrics.limits import MAX_CHUNK_BYTES

_MCAP_MAGIC = b"\x89MCAP0\r\n"
_MCAP_CHUNK = 6
_ROS1_MAGIC = b"#ROSBAG V2.0\n"
_ROS1_CHUNK = b"\x05"
_CODECS = ("bz2", "lz4", "zstd")
_BLOCK_BYTES = 2**16


class _Chunk(NamedTuple):
    codec: str
    declared_bytes: int
    start: int
    stored_bytes: int


def check_chunks(path: Path) -> None:
    """Refuse a ROS 1 or MCAP file with a chunk past the limit. Other faults are its reader's."""
    with path.open("rb") as file:
        chunks = [chunk for chunk in _chunks(file) if chunk.codec in _CODECS]
        for chunk in chunks:
            if max(chunk.declared_bytes, chunk.stored_bytes) > MAX_CHUNK_BYTES:
                raise _too_large(f"{path}: byte {chunk.start}")
        for chunk in chunks:  # a damaged file may hold more than it declares
            file.seek(chunk.start)
            if _expands_past(file.read(chunk.stored_bytes), chunk.codec, chunk.declared_bytes):
                raise InputError(f"{path}: byte {chunk.start}: a chunk is larger than it declares")


def check_message(name: str, compressed: bytes) -> None:
    """Refuse a zstd message past the limit."""
    if _expands_past(compressed, "zstd", MAX_CHUNK_BYTES):
        raise _too_large(name)


def _too_large(place: str) -> InputError:
    return InputError(
        f"{place}: a chunk or message decompresses to more than the limit of "
        f"{MAX_CHUNK_BYTES:,} bytes; convert the bag with smaller chunks, or without compression"
    )


def _expands_past(compressed: bytes, codec: str, limit: int) -> bool:
    import pyarrow as pa

    with pa.CompressedInputStream(pa.BufferReader(compressed), codec) as stream:
        while limit >= 0 and (block := stream.read(_BLOCK_BYTES)):
            limit -= len(block)
    return limit < 0


def _chunks(file: BinaryIO) -> Iterator[_Chunk]:
    end = os.fstat(file.fileno()).st_size
    start = file.read(len(_ROS1_MAGIC))
    if start == _ROS1_MAGIC:
        yield from _ros1_chunks(file, end)
    elif start.startswith(_MCAP_MAGIC):
        yield from _mcap_chunks(file, end)


def _mcap_chunks(file: BinaryIO, end: int) -> Iterator[_Chunk]:
    position = len(_MCAP_MAGIC)
    while position < end - len(_MCAP_MAGIC):
        file.seek(position)
        opcode, length = _unpack(file, "<BQ")
        if opcode == _MCAP_CHUNK:
            declared, name_length = _unpack(file, "<16xQ4xI")
            codec = file.read(min(name_length, _BLOCK_BYTES)).decode()
            (stored,) = _unpack(file, "<Q")
            yield _Chunk(codec, declared, file.tell(), stored)
        elif not opcode:
            raise ValueError(f"the record at byte {position} is damaged")
        position += 9 + length


def _ros1_chunks(file: BinaryIO, end: int) -> Iterator[_Chunk]:
    while file.tell() < end:
        header = _ros1_header(file)
        (stored,) = _unpack(file, "<I")
        if header.get(b"op") == _ROS1_CHUNK:
            declared = int.from_bytes(header[b"size"], "little")
            yield _Chunk(header[b"compression"].decode(), declared, file.tell(), stored)
        file.seek(stored, os.SEEK_CUR)


def _ros1_header(file: BinaryIO) -> dict[bytes, bytes]:
    (length,) = _unpack(file, "<I")
    end, fields = file.tell() + length, {}
    while file.tell() < end:
        (size,) = _unpack(file, "<I")
        name, equals, value = file.read(min(size, _BLOCK_BYTES)).partition(b"=")
        if not equals:
            raise ValueError(f"the record before byte {file.tell()} is damaged")
        fields[name] = value
    return fields


def _unpack(file: BinaryIO, layout: str) -> tuple[int, ...]:
    try:
        return struct.unpack(layout, file.read(struct.calcsize(layout)))
    except struct.error:
        raise ValueError("the file is cut off") from None
