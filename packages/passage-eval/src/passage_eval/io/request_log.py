"""Saving each request as it ends, and reading a finished series back one task at a time."""

import hashlib
import os
import zipfile
from collections.abc import Generator
from pathlib import Path
from typing import IO, Self

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.lib import format as npy

from evalcore.storage import atomic_path
from passage_eval.errors import InputError
from passage_eval.io.folders import MANIFEST, PATHS, REQUESTS, RUN_FILES, digests
from passage_eval.records import Floats
from passage_eval.records.runs import Manifest, RequestRecord

_CELL_BYTES = 16
_PATHS_VERSION = 1
_decode = msgspec.json.Decoder(RequestRecord).decode


class RequestLog:
    """The unfinished `requests.jsonl` of one series.

    A line holds a whole request, route included, so a request is either saved or not. `finish`
    sorts the lines by task and moves their routes to `paths.npz`.
    """

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder, self._manifest, self._path = folder, manifest, folder / REQUESTS
        self._tasks = {sample_id: task for task, sample_id in enumerate(manifest.roster)}
        self._starts = np.full((len(self._tasks), manifest.repeats), -1, np.int64)
        self._cells = np.zeros_like(self._starts)
        self._end = 0
        self._holds_routes = True
        self._recover()
        self._file = self._path.open("ab", buffering=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    @property
    def n_saved(self) -> int:
        return int((self._starts >= 0).sum())

    def pending(self, repeat: int) -> list[int]:
        """The tasks of one pass that have no saved request."""
        return [int(task) for task in np.flatnonzero(self._starts[:, repeat] < 0)]

    def append(self, record: RequestRecord) -> None:
        line = msgspec.json.encode(record) + b"\n"
        try:
            written = 0
            while written < len(line):
                written += self._file.write(line[written:])
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error
        self._index(record, len(line))

    def finish(self) -> None:
        """Put the series in its final form. After an interruption it can be done again."""
        self._file.close()
        if self._holds_routes:
            with (
                atomic_path(self._path) as requests,
                atomic_path(self._folder / PATHS) as paths,  # inner, so it is in place first
                requests.open("wb") as sorted_lines,
            ):
                self._split(sorted_lines, paths)
        files = digests(self._folder, RUN_FILES)
        replace(self._manifest, files=files).write(self._folder / MANIFEST)

    def _recover(self) -> None:
        if not self._path.exists():
            return
        with self._path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if not line.endswith(b"\n"):
                    break  # the write that was interrupted
                try:
                    self._index(_decode(line), len(line))
                except (ValueError, RecursionError, msgspec.DecodeError) as error:
                    raise InputError(
                        f"{self._path}: line {number}: {error}; "
                        "delete the line to have its request run again"
                    ) from error
        if not self._holds_routes and (self._starts < 0).any():
            raise InputError(f"{self._path}: it has changed since it was written")
        os.truncate(self._path, self._end)

    def _index(self, record: RequestRecord, length: int) -> None:
        task = self._tasks.get(record.sample_id)
        if task is None or not 0 <= record.repeat_index < self._manifest.repeats:
            raise ValueError("the request is not one of this run's")
        if self._starts[task, record.repeat_index] >= 0:
            raise ValueError(f"sample {record.sample_id} is saved twice")
        if not isinstance(record.route, bytes):
            self._holds_routes = False
        elif route_hash(record.route) == record.route_hash:
            self._cells[task, record.repeat_index] = len(record.route) // _CELL_BYTES
        else:
            raise ValueError("the route does not match its hash")
        self._starts[task, record.repeat_index] = self._end
        self._end += length

    def _split(self, sorted_lines: IO[bytes], paths: Path) -> None:
        offsets = np.concatenate([[0], self._cells.cumsum()])
        header = {"descr": "<f8", "fortran_order": False, "shape": (int(offsets[-1]), 2)}
        with (
            self._path.open("rb") as lines,
            zipfile.ZipFile(paths, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for name, array in (("format_version", _PATHS_VERSION), ("offsets", offsets)):
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array)
            with archive.open("paths.npy", "w", force_zip64=True) as member:
                npy.write_array_header_1_0(member, header)
                for start in self._starts.flat:
                    lines.seek(int(start))
                    record = _decode(lines.readline())
                    member.write(record.route or b"")
                    sorted_lines.write(msgspec.json.encode(replace(record, route=msgspec.UNSET)))
                    sorted_lines.write(b"\n")


def route_hash(cells: bytes) -> str:
    return hashlib.sha256(cells).hexdigest()


def saved_requests(folder: Path) -> Generator[tuple[RequestRecord, Floats], None, None]:
    """Each request of a finished series with its route, by task and then by repeat."""
    with (folder / REQUESTS).open("rb") as lines, zipfile.ZipFile(folder / PATHS) as archive:
        with archive.open("offsets.npy") as member:
            lengths = np.diff(npy.read_array(member, allow_pickle=False))
        with archive.open("paths.npy") as member:
            npy.read_magic(member)
            npy.read_array_header_1_0(member)
            for line, length in zip(lines, lengths, strict=True):
                cells = np.frombuffer(member.read(length * _CELL_BYTES), "<f8")
                yield _decode(line), cells.reshape(-1, 2)
