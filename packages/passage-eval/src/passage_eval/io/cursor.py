"""Reaching any row of a set of Parquet files while holding only a few rows in memory."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

import pyarrow as pa
import pyarrow.parquet as pq

from passage_eval.io.shards import Shard, require_columns

_BATCH_CELLS = 1 << 19
_MAX_BATCH_ROWS = 32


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
