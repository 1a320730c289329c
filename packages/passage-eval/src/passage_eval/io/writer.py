"""Writing scenes in the released layout, and putting finished splits in place."""

import math
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from evalcore.schemas import Provenance
from evalcore.storage import to_json
from passage_eval.contracts import Cells
from passage_eval.contracts.tensor import Tensor
from passage_eval.errors import InputError
from passage_eval.io import layout
from passage_eval.io.cursor import rows_per_batch
from passage_eval.io.shards import Shard, stored_provenance

Row = dict[str, Any]

_GROUPS_PER_SHARD = 64


def encode_row(tensor: Tensor, metadata: layout.Metadata, routes: dict[str, Cells]) -> Row:
    """A row's values by column; `routes` is keyed by column too."""
    return {
        "id": layout.sample_id(metadata.index),
        "tensor": pa.compress(tensor.astype("<f4").tobytes(), codec="zstd", asbytes=True),
        "metadata": msgspec.to_builtins(metadata),
        "metadata_json": msgspec.json.encode(metadata).decode(),
        **{column: cells.tolist() for column, cells in routes.items()},
    }


def write_split(
    folder: Path, rows: Iterable[Row], count: int, resolution: int, provenance: Provenance
) -> None:
    """Stream `count` rows into shards whose row groups are small enough to read at random."""
    folder.mkdir(parents=True)
    schema = layout.schema().with_metadata(
        {layout.PROVENANCE_KEY: to_json(provenance, indent=None)}
    )
    group_rows, remaining = rows_per_batch(resolution), iter(rows)
    groups = iter(lambda: list(islice(remaining, group_rows)), [])
    for shard in range(math.ceil(count / (group_rows * _GROUPS_PER_SHARD))):
        with pq.ParquetWriter(
            folder / f"part-{shard:06d}.parquet",
            schema,
            use_dictionary=False,
            write_statistics=False,
            write_page_checksum=True,
        ) as writer:
            for group in islice(groups, _GROUPS_PER_SHARD):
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
    for folder in (parent / split for split in splits):
        if folder.is_file() or (_contents(folder) and built_provenance(folder) is None):
            raise InputError(
                f"{folder}: it holds files that `build` did not write, so it is left alone; "
                "choose another output folder"
            )
    parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".building-", dir=parent))
    try:
        yield scratch
        for split in splits:
            if (parent / split).exists():
                (parent / split).rename(scratch / f"old-{split}")
            (scratch / split).rename(parent / split)
    finally:
        shutil.rmtree(scratch)
