"""A frozen list of tasks, whose scenes are read only when they are needed."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from typing import Any, NamedTuple

from evalcore.storage import canonical_hash, fingerprint_arrays
from passage_eval.errors import InputError
from passage_eval.io import layout
from passage_eval.io.blocks import Footprint, assign_blocks, footprint
from passage_eval.io.rows import RowReader, read_metadata, row_reader, scene_from_row
from passage_eval.io.shards import (
    Cursor,
    Shard,
    check_size,
    find_shards,
    require_columns,
    rows_per_batch,
)
from passage_eval.limits import MAX_SCENES, MAX_SIDE
from passage_eval.records import Scene, Task, canonical_cost_model

_PLACEMENT_COLUMNS = [
    "metadata.index",
    "metadata.cluster_id",
    "metadata.tile",
    "metadata.provenance",
]
__all__ = ["load_val_scenes", "scene_from_row"]


class _Entry(NamedTuple):
    sample_id: str
    shard: Shard
    row: int


class Cohort:
    """Tasks in a fixed order. Iterate to stream their scenes, or index to read one.

    It holds ids and not scenes, and can be pickled and shared between threads.

    Attributes:
        sample_ids: The tasks' ids.
        blocks: Each task's geographic block, or None if that is not known of them all.
        graph: The rules that all the tasks share.
        has_friction: Whether the tasks have friction.
    """

    def __init__(
        self, entries: Sequence[_Entry], blocks: tuple[str, ...] | None, reader: RowReader
    ) -> None:
        self.sample_ids = tuple(entry.sample_id for entry in entries)
        self.blocks = blocks
        self.graph = reader.graph
        self.has_friction = reader.has_friction
        self.split = reader.split
        self._entries = entries
        self._reader = reader
        self._thread = threading.local()

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Scene]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Scene:
        sample_id, shard, row = self._entries[index]
        block = None if self.blocks is None else self.blocks[index]
        # Taken while in use, so that a cursor which met a damaged page is not used again.
        # A forked process, such as a data loader's, must not share its parent's.
        cursor = vars(self._thread).pop(key := str(os.getpid()), None)
        with shard.reading(sample_id), ExitStack() as unless_kept:
            if cursor is None or cursor.shard != shard:
                if cursor is not None:
                    cursor.close()
                rows = rows_per_batch(self._reader.resolution)
                cursor = Cursor(shard, self._reader.columns, rows)
            unless_kept.callback(cursor.close)
            batch, place = cursor.seek(row)
            scene = self._reader.scene(batch, place, sample_id, block)
            if index not in (-1, len(self) - 1):  # Windows cannot replace a file that is open
                vars(self._thread)[key] = cursor
                unless_kept.pop_all()
        return scene

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._entries, self.blocks, self._reader)

    def select(self, indices: Iterable[int]) -> "Cohort":
        """Some of the tasks, which keep the blocks that they have here."""
        chosen = list(indices)
        blocks = self.blocks and tuple(self.blocks[index] for index in chosen)
        return Cohort([self._entries[index] for index in chosen], blocks, self._reader)


def open_cohort(
    *,
    resolution: int = 256,
    cost_model: str = "elevation",
    cost_weight: float | None = None,
    split: str = "val",
    task_variant: str = "obstacles",
    n_samples: int | None = None,
    dataset_path: str | os.PathLike[str] | None = None,
    dataset_repo: str | None = None,
    dataset_revision: str | None = None,
    block_rule: str = "source_window_union",
    stored_references: bool = True,
    check_references: bool = True,
) -> Cohort:
    """Freeze the first `n_samples` tasks of a split, or all of them, reading only ids and places.

    Args:
        cost_weight: By default the stored one. Any other is refused.
        task_variant: `obstacles`, or `free` for the same terrain without them.
        dataset_path: The folder that holds `<N>x<N>/<split>/*.parquet`.
        dataset_repo: Without `dataset_path`, the Hub dataset; by default the released one.
        dataset_revision: The Hub commit, as 40 hex digits.
        block_rule: Where rows store no `cluster_id`: `source_window_union` merges the 5° cells
            that a task touches, and `main_tile_cell` takes the cell of its main tile.
        stored_references: False gives scenes with no reference, under any model and weight.
        check_references: False lets an illegal stored route through, for the caller to report.
    """
    split, cost_model = layout.canonical_split(split), canonical_cost_model(cost_model)
    _check_request(resolution, n_samples)
    shards = find_shards(resolution, split, dataset_path, dataset_repo, dataset_revision)
    entries, footprints = _roster(shards, resolution, n_samples)
    first = entries[0]
    with (
        first.shard.reading(first.sample_id),
        closing(Cursor(first.shard, ["metadata"], 1)) as rows,
    ):
        batch, row = rows.seek(first.row)
        metadata = read_metadata(batch["metadata"][row].as_py(), layout.Metadata)
        task = resolution, split, task_variant, cost_model, cost_weight
        reader = row_reader(metadata, *task, stored_references, check_references)
    return Cohort(entries, assign_blocks(footprints, block_rule), reader)


def scene_fingerprint(scene: Task) -> str:
    """A SHA-256 digest of the ordinary input: its id, grids, endpoints and graph."""
    friction = [] if scene.friction is None else [scene.friction]
    grids = fingerprint_arrays([scene.elevation, scene.obstacles, *friction])
    return canonical_hash([scene.sample_id, grids, scene.start, scene.goal, scene.graph.to_dict()])


def _check_request(resolution: int, n_samples: int | None) -> None:
    if not 2 <= resolution <= MAX_SIDE:
        raise InputError(f"resolution must be from 2 to {MAX_SIDE}; got {resolution}")
    if n_samples is not None and not 1 <= n_samples <= MAX_SCENES:
        raise InputError(f"n_samples must be from 1 to {MAX_SCENES:,}; got {n_samples}")


def _roster(
    shards: Sequence[Shard], resolution: int, n_samples: int | None
) -> tuple[list[_Entry], list[Footprint]]:
    entries: dict[str, _Entry] = {}
    footprints: list[Footprint] = []
    distinct: dict[Footprint, Footprint] = {}
    placed = (each for shard in shards for each in _placed_rows(shard, resolution))
    for entry, place in islice(placed, n_samples):
        if (first := entries.setdefault(entry.sample_id, entry)) is not entry:
            raise InputError(
                f"{entry.shard.name}: sample {entry.sample_id}: the id occurs twice; "
                f"it is also row {first.row} of {first.shard.name}"
            )
        footprints.append(distinct.setdefault(place, place))
    folder = shards[0].name.rpartition("/")[0]
    if not entries:
        raise InputError(f"{folder}: its files hold no scene")
    if n_samples is not None and len(entries) < n_samples:
        raise InputError(
            f"{folder}: n_samples is {n_samples}, but there are only {len(entries)} scenes; "
            "lower n_samples, or build more"
        )
    return list(entries.values()), footprints


def _placed_rows(shard: Shard, resolution: int) -> Iterator[tuple[_Entry, Footprint]]:
    with shard.open() as file, shard.reading():
        require_columns(file, ["id", "metadata"])
        check_size(file, resolution)
        batches = file.iter_batches(256, columns=["id", *_PLACEMENT_COLUMNS], use_threads=False)
        for row, stored in enumerate(each for batch in batches for each in batch.to_pylist()):
            if not (isinstance(sample_id := stored["id"], str) and sample_id.strip()):
                raise ValueError(
                    f"row {row}: the id must be text that is not empty; got {sample_id!r}"
                )
            with shard.reading(sample_id):
                place = footprint(read_metadata(stored.get("metadata"), layout.Placement))
            yield _Entry(sample_id, shard, row), place


def load_val_scenes(
    *,
    resolution: int = 256,
    cost_model: str = "elevation",
    cost_weight: float | None = None,
    split: str = "val",
    n_samples: int | None = None,
    task_variant: str = "obstacles",
    dataset_path: str | os.PathLike[str] | None = None,
    dataset_repo: str | None = None,
    dataset_revision: str | None = None,
) -> list[Scene]:
    """The first `n_samples` scenes of a split, or all of them, as a list.

    A scene takes 21 bytes per cell, 1.4 MB at 256²; `open_cohort` streams the same scenes.
    """
    cohort = open_cohort(
        resolution=resolution,
        cost_model=cost_model,
        cost_weight=cost_weight,
        split=split,
        n_samples=n_samples,
        task_variant=task_variant,
        dataset_path=dataset_path,
        dataset_repo=dataset_repo,
        dataset_revision=dataset_revision,
    )
    return list(cohort)
