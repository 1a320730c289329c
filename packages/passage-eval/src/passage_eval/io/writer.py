"""Writing scenes as Parquet. A split is replaced whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from evalcore.schemas import Provenance
from evalcore.storage import to_json
from passage_eval.errors import InputError
from passage_eval.io import layout
from passage_eval.io.layout import SPLITS
from passage_eval.io.locking import locked
from passage_eval.io.shards import Shard, rows_per_batch, stored_provenance
from passage_eval.records import Cells, Floats
from passage_eval.records.grids import Tensor

Row = dict[str, Any]

_GROUPS_PER_SHARD = 64
_ZSTD_LEVEL = -1  # a twentieth larger than the default, and a quarter faster to unpack
_SCRATCH = ".building-"


def encode_row(
    tensor: Tensor, friction: Floats | None, metadata: layout.Metadata, routes: dict[str, Cells]
) -> Row:
    """A row's values by column; `routes` is keyed by column too."""
    compress = partial(pa.Codec("zstd", _ZSTD_LEVEL).compress, asbytes=True)
    return {
        "id": layout.sample_id(metadata.index),
        "tensor": compress(tensor.astype("<f4").tobytes()),
        "friction": None if friction is None else compress(friction.astype("<f8").tobytes()),
        "metadata": msgspec.to_builtins(metadata),
        "metadata_json": msgspec.json.encode(metadata).decode(),
        **{column: cells.tolist() for column, cells in routes.items()},
    }


def write_split(
    folder: Path, rows: Iterable[Row], models: Sequence[str], side: int, provenance: Provenance
) -> None:
    """Stream rows into shards whose row groups are small enough to read at random."""
    folder.mkdir(parents=True)
    schema = layout.schema(models, provenance.format_version).with_metadata(
        {layout.PROVENANCE_KEY: to_json(provenance, indent=None)}
    )
    group_rows, remaining = rows_per_batch(side), iter(rows)
    groups = iter(lambda: list(islice(remaining, group_rows)), [])
    for shard, first in enumerate(groups):
        with pq.ParquetWriter(
            folder / f"part-{shard:06d}.parquet",
            schema,
            use_dictionary=False,
            write_statistics=False,
            write_page_checksum=True,
        ) as writer:
            for group in chain([first], islice(groups, _GROUPS_PER_SHARD - 1)):
                writer.write_table(pa.Table.from_pylist(group, schema))


def built_provenance(folder: Path) -> Provenance | None:
    """How `build` made the split in `folder`; None if it is empty or holds anything else."""
    found = None
    for path in _contents(folder):
        try:
            with Shard(str(path)).open() as file:
                found = stored_provenance(file)
        except InputError:
            return None
        if found is None:
            return None
    return found


def _contents(folder: Path) -> list[Path]:
    """A folder's entries, but for those that file browsers leave behind."""
    litter = ("._", ".DS_Store", "Thumbs.db", "desktop.ini")
    return sorted(path for path in folder.glob("*") if not path.name.startswith(litter))


@contextmanager
def replacing_splits(parent: Path, splits: Sequence[str]) -> Iterator[Path]:
    """Yield a scratch folder whose splits replace those of `parent` if the block succeeds."""
    _clear_killed_builds(parent)
    for folder in (parent / split for split in splits):
        if folder.is_file() or (_contents(folder) and built_provenance(folder) is None):
            raise InputError(
                f"{folder}: it holds files that `build` did not write, so it is left alone; "
                "choose another output folder"
            )
    parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=parent))
    with locked(scratch):
        try:
            yield scratch
            for split in splits:
                if (parent / split).exists():
                    (parent / split).rename(scratch / f"old-{split}")
                (scratch / split).rename(parent / split)
        finally:
            _discard(scratch)


def _clear_killed_builds(parent: Path) -> None:
    for scratch in parent.glob(f"{_SCRATCH}*"):
        with suppress(OSError):  # it may be another user's, or have just been removed
            # A live build takes its lock before it writes anything.
            if any(scratch.iterdir()):
                with locked(scratch) as lock:
                    if lock == "held":
                        _discard(scratch)


def _discard(scratch: Path) -> None:
    """Remove a build's scratch folder, first putting back any split that it left unreplaced."""
    for split in SPLITS:
        old, target = scratch / f"old-{split}", scratch.parent / split
        if old.exists() and not target.exists():
            old.rename(target)
    shutil.rmtree(scratch)
