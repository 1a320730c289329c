"""Writing scenes in the released layout."""

import math
from collections.abc import Iterable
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
from passage_eval.io import layout
from passage_eval.io.cursor import rows_per_batch

Row = dict[str, Any]

_GROUPS_PER_SHARD = 64
_ZSTD_LEVEL = -1  # a twentieth larger than the default, and a quarter faster to unpack


def encode_row(tensor: Tensor, metadata: layout.Metadata, routes: dict[str, Cells]) -> Row:
    """A row's values by column; `routes` is keyed by column too."""
    return {
        "id": layout.sample_id(metadata.index),
        "tensor": pa.Codec("zstd", _ZSTD_LEVEL).compress(
            tensor.astype("<f4").tobytes(), asbytes=True
        ),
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
