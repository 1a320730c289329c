"""The size limit on a bag's compressed parts, which the bag libraries expand without one."""

import os
import struct
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NamedTuple

from robometrics.errors import InputError
from robometrics.limits import MAX_CHUNK_BYTES, MAX_UNPACKED_BYTES

_MCAP_MAGIC = b"\x89MCAP0\r\n"
_MCAP_CHUNK = 6
_ROS1_MAGIC = b"#ROSBAG V2.0\n"
_ROS1_CHUNK = b"\x05"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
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


def unpacked_message(path: Path, message: bytes) -> bytes:
    """A ROS 2 message, which its bag may have compressed on its own."""
    if not message.startswith(_ZSTD_MAGIC):
        return message
    if _expands_past(message, "zstd", MAX_CHUNK_BYTES):
        raise _too_large(str(path))
    return b"".join(_blocks(message, "zstd"))


def unpack_file(path: Path, folder: Path) -> Path:
    """Unpack a storage file that was compressed as a whole. Its size is checked before writing."""
    if _expands_past(path, "zstd", MAX_UNPACKED_BYTES):
        raise InputError(
            f"{path}: unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes; "
            "unpack it yourself, and name the .db3 or .mcap file"
        )
    with (folder / path.stem).open("wb") as file:
        file.writelines(_blocks(path, "zstd"))
    return folder / path.stem


def _too_large(place: str) -> InputError:
    return InputError(
        f"{place}: a chunk or message decompresses to more than the limit of "
        f"{MAX_CHUNK_BYTES:,} bytes; convert the bag with smaller chunks, or without compression"
    )


def _expands_past(compressed: bytes | Path, codec: str, limit: int) -> bool:
    return any(size > limit for size in accumulate(map(len, _blocks(compressed, codec))))


def _blocks(compressed: bytes | Path, codec: str) -> Iterator[bytes]:
    import pyarrow as pa

    source = compressed if isinstance(compressed, Path) else pa.py_buffer(compressed)
    with pa.input_stream(source, codec) as stream:
        while block := stream.read(_BLOCK_BYTES):
            yield block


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
