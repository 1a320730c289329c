"""Finding a split's Parquet files, on disk or on the Hub, and reaching any of their rows."""

import json
import os
import re
import time
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import ClassVar, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from evalcore.schemas import Provenance
from evalcore.storage import canonical_hash
from passage_eval.errors import InputError
from passage_eval.io import layout
from passage_eval.io.folders import cache_file
from passage_eval.limits import MAX_ROW_EXTRA_BYTES, MAX_SCENES
from passage_eval.records.stored import Stored

RELEASED_REPO = "thalesgroup/passage"

_READ_BUFFER_BYTES = 1 << 20
_BATCH_CELLS = 1 << 19
_MAX_BATCH_ROWS = 32
_BUSY = (429, 500, 502, 503, 504)
_RETRY_SECONDS = (0.5, 2, 8, 30)
_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Shard:
    """One Parquet file: a local path, or a path in one revision of a Hub dataset."""

    path: str
    repo: str | None = None
    revision: str | None = None

    @cached_property
    def name(self) -> str:
        return "/".join(Path(self.path).parts[-3:])

    def open(self) -> pq.ParquetFile:
        """Open for streaming. A Hub file is first fetched into the Hub's own cache."""
        local = self.path
        if self.repo is not None:
            where = {"repo_type": "dataset", "revision": self.revision}
            local = _from_hub(self.repo, lambda hub: hub.hf_hub_download(self.repo, local, **where))
        with self.reading():
            file = pq.ParquetFile(
                local,
                buffer_size=_READ_BUFFER_BYTES,
                pre_buffer=False,
                page_checksum_verification=True,
            )
            stored_provenance(file)
        return file

    @contextmanager
    def reading(self, sample_id: str | None = None) -> Iterator[None]:
        """Turn whatever a damaged file raises into an error that names it."""
        where = self.name if sample_id is None else f"{self.name}: sample {sample_id}"
        try:
            yield
        except InputError:
            raise
        except (pa.ArrowException, OSError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{where}: cannot be read as Parquet: {cause}") from error
        except (ValueError, OverflowError) as error:
            raise InputError(f"{where}: {error}") from error


def stored_provenance(file: pq.ParquetFile) -> Provenance | None:
    """How `build` made the file; None for one made elsewhere, as the released files are."""
    stored = (file.metadata.metadata or {}).get(layout.PROVENANCE_KEY)
    if stored is None:
        return None
    return Provenance.read(json.loads(stored), format=layout.FORMAT, newest=layout.FORMAT_VERSION)


def require_columns(file: pq.ParquetFile, columns: Iterable[str]) -> None:
    present = file.schema_arrow.names
    for column in (path.partition(".")[0] for path in columns):
        if present.count(column) != 1:
            raise ValueError(f"the file needs one column named {column}")


def check_size(file: pq.ParquetFile, resolution: int) -> None:
    """Refuse, from the footer alone, a file that would unpack to far more than its scenes need."""
    if file.metadata.num_rows > MAX_SCENES:
        raise ValueError(f"it has more than {MAX_SCENES:,} rows")
    allowed = 24 * resolution**2 + MAX_ROW_EXTRA_BYTES
    for group in map(file.metadata.row_group, range(file.metadata.num_row_groups)):
        if group.total_byte_size > allowed * max(1, group.num_rows):
            raise ValueError(f"its rows unpack to more than {allowed:,} bytes each")


def find_shards(
    resolution: int,
    split: str,
    path: str | os.PathLike[str] | None,
    repo: str | None,
    revision: str | None,
) -> list[Shard]:
    """A split's files in name order. A local path is never backed up by the Hub."""
    if path is not None:
        return _local_shards(Path(path).expanduser(), resolution, split)
    if repo is None and revision is None:
        raise InputError(
            "no dataset is named; give dataset_path, a folder that `passage-eval build` wrote, "
            "or dataset_revision, a commit of the Hub dataset"
        )
    repo = repo or RELEASED_REPO
    if revision is None or not re.fullmatch("[0-9a-f]{40}", revision):
        raise InputError(
            f"{repo}: dataset_revision must be a commit of 40 hex digits, as a branch or tag "
            f"can move; got {revision!r}"
        )
    folder = layout.split_folder(resolution, split)
    return [Shard(name, repo, revision) for name in _hub_listing(repo, revision, folder)]


class _HubListing(Stored, frozen=True, kw_only=True):
    FORMAT: ClassVar[str] = "passage-eval/hub-listing"

    names: list[str]


def _hub_listing(repo: str, revision: str, folder: str) -> list[str]:
    """A commit never changes, so its list is kept, and cached files can be read offline."""
    cache = cache_file(canonical_hash([repo, revision, folder]))
    with suppress(OSError, InputError):
        return _HubListing.read(cache).names
    where = {"repo_type": "dataset", "revision": revision}
    entries = _from_hub(repo, lambda hub: list(hub.list_repo_tree(repo, folder, **where)))
    if not (names := sorted(entry.path for entry in entries if _is_shard(entry.path))):
        raise InputError(f"{repo}: {folder} holds no Parquet file at revision {revision}")
    with suppress(OSError):
        _HubListing(provenance=_HubListing.stamp(), names=names).write(cache)
    return names


def _local_shards(root: Path, resolution: int, split: str) -> list[Shard]:
    if not root.is_dir():
        raise InputError(f"{root}: no such dataset folder")
    for name in (split, "val") if split == "validation" else (split,):
        files = (root.resolve() / layout.split_folder(resolution, name)).glob("*.parquet")
        if names := sorted(str(file) for file in files if _is_shard(file.name)):
            return [Shard(name) for name in names]
    held = sorted(
        {file.parent.relative_to(root).as_posix() for file in root.glob("*x*/*/*.parquet")}
    )
    hint = f"it holds {', '.join(held)}" if held else "name the folder that holds <N>x<N>/<split>"
    raise InputError(f"{root}: no Parquet file in {layout.split_folder(resolution, split)}; {hint}")


def _is_shard(path: str) -> bool:
    # macOS leaves a hidden `._name` beside each file that it copies to another file system.
    return path.endswith(".parquet") and not PurePosixPath(path).name.startswith(".")


def _from_hub(repo: str, call: Callable[[ModuleType], _Answer]) -> _Answer:
    try:
        import huggingface_hub
    except ImportError as error:
        raise InputError(
            f"{repo}: reading from the Hub needs the `hub` extra of passage-eval; "
            "install it, or download the files and give dataset_path"
        ) from error
    waits = iter(_RETRY_SECONDS)
    while True:
        try:
            return call(huggingface_hub)
        except Exception as error:  # the client's errors share no base across its HTTP libraries
            responses = (getattr(each, "response", None) for each in (error, error.__cause__))
            busy = any(getattr(each, "status_code", 0) in _BUSY for each in responses)
            if not (busy and (wait := next(waits, 0))):
                cause = " ".join(str(error).split())
                raise InputError(f"{repo}: cannot be read from the Hub: {cause}") from error
            time.sleep(wait)


def rows_per_batch(resolution: int) -> int:
    return max(1, min(_MAX_BATCH_ROWS, _BATCH_CELLS // resolution**2))


class Cursor:
    """Reads on from the last row asked for, or restarts at the row group of an earlier one."""

    def __init__(self, shard: Shard, columns: Sequence[str], batch_rows: int) -> None:
        self.shard = shard
        self._file: pq.ParquetFile = shard.open()
        require_columns(self._file, columns)
        self._columns = list(columns)
        self._batch_rows = batch_rows
        groups = self._file.metadata
        sizes = (groups.row_group(group).num_rows for group in range(groups.num_row_groups))
        self._group_starts = [0, *accumulate(sizes)]
        self._group = -1
        self._batches: Iterator[pa.RecordBatch] = iter(())
        self._batch: pa.RecordBatch = None
        self._batch_start = self._batch_end = 0

    def close(self) -> None:
        self._batches = iter(())
        self._file.close()

    def seek(self, row: int) -> tuple[pa.RecordBatch, int]:
        """The batch that holds a row of the file, and the row's place in it."""
        group = bisect_right(self._group_starts, row) - 1
        if group != self._group or row < self._batch_start:
            self._batches = self._file.iter_batches(
                self._batch_rows, row_groups=[group], columns=self._columns, use_threads=False
            )
            self._group = group
            self._batch_start = self._batch_end = self._group_starts[group]
        while row >= self._batch_end:
            self._batch = next(self._batches, None)
            if self._batch is None:
                raise ValueError("the file holds fewer rows than its footer says")
            self._batch.validate(full=True)
            self._batch_start = self._batch_end
            self._batch_end += self._batch.num_rows
        return self._batch, row - self._batch_start
