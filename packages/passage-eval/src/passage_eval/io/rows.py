"""One Parquet row as a scene, checked against its own metadata."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from passage_eval.errors import InputError
from passage_eval.io import layout
from passage_eval.limits import MAX_HEIGHT_M, MAX_ROUTE_CELLS
from passage_eval.records import Cell, Cells, Floats, GraphSpec, Mask, Scene, canonical_cost_model
from passage_eval.records.graph import MOVE_RULES, scene_rules
from passage_eval.records.grids import BACKGROUND, GOAL, START, Tensor, decode_heights
from passage_eval.scoring import check_route

_WEIGHT_RTOL = 1e-6
_ALWAYS_READ = (
    "index",
    "resolution",
    "split",
    "calibration",
    "markers",
    "crop.center",
    "source_id",
    "georeference",
    "shape",
    "has_friction",
)
_LIST_ARRAYS = (pa.ListArray, pa.LargeListArray, pa.FixedSizeListArray)


@dataclass(frozen=True)
class RowReader:
    """Which task of each row is wanted, and what every row must agree with."""

    resolution: int
    split: str
    variant: str
    graph: GraphSpec
    stored_references: bool
    check_references: bool
    has_friction: bool = False

    @property
    def columns(self) -> list[str]:
        """Only what is used: decoding all the metadata would take longer than the tensor."""
        columns = ["id", "tensor", *(f"metadata.{field}" for field in _ALWAYS_READ)]
        columns += ["friction"] * self.has_friction
        if not self.stored_references:
            return [*columns, "metadata.solvers"]
        solver = layout.SOLVERS[self.graph.cost_model]
        cost = f"metadata.paths.{solver}.{self.variant}.cost"
        return [
            *columns,
            f"metadata.solvers.{solver}",
            cost,
            layout.path_column(solver, self.variant),
        ]

    def scene(self, batch: pa.RecordBatch, row: int, sample_id: str, block: str | None) -> Scene:
        """Decode a row, raising `ValueError` at the first thing that is wrong with it."""
        if str(batch["id"][row].as_py()) != sample_id:
            raise ValueError("the file changed after it was opened")
        metadata = read_metadata(batch["metadata"][row].as_py(), layout.Metadata)
        self._check_identity(metadata, sample_id)
        start, goal = metadata.markers.start_point, metadata.markers.end_point
        shape = metadata.shape or (self.resolution, self.resolution)
        if not 1 <= min(shape) <= max(shape) <= self.resolution:
            raise ValueError(f"its shape, {shape}, does not fit the resolution {self.resolution}")
        tensor, friction = _unpacked(batch, "tensor", row, (*shape, 3), "<f4"), None
        if self.has_friction:
            friction = _unpacked(batch, "friction", row, shape, "<f8")
        # Each channel is copied out first, as checks on interleaved values are far slower.
        _check_markers(tensor[..., 1].copy(), (start.i, start.j), (goal.i, goal.j))
        obstacles = _obstacles(tensor[..., 2].copy())
        if self.variant == "free":
            obstacles[:] = tensor[..., 2] = False
        path, cost = self._reference(batch, row, metadata)
        scene = Scene(
            sample_id=sample_id,
            elevation=_heights(tensor[..., 0].copy(), metadata.calibration),
            obstacles=obstacles,
            start=(start.i, start.j),
            goal=(goal.i, goal.j),
            cost_model=self.graph.cost_model,
            cost_weight=self.graph.cost_weight,
            oracle_path=path,
            oracle_cost=cost,
            metadata=self._ordinary_metadata(metadata, block),
            input_tensor=tensor,
            friction=friction,
            **scene_rules(self.graph),
        )
        checked = self.stored_references and self.check_references
        if checked and (problem := check_route(path, scene).problem):
            raise ValueError(f"the stored route is illegal: {problem}")
        return scene

    def _check_identity(self, metadata: layout.Metadata, sample_id: str) -> None:
        split = "validation" if metadata.split == "val" else metadata.split
        rules = stored_rules(metadata)
        for name, stored, expected in (
            ("index", metadata.index, int(sample_id) if sample_id.isdecimal() else metadata.index),
            ("resolution", metadata.resolution, self.resolution),
            ("split", split, self.split),
            ("cell size", rules["pixel_size_m"], self.graph.pixel_size_m),
            ("moves", rules["moves"], self.graph.moves),
            ("slope limit", rules["max_slope_degrees"], self.graph.max_slope_degrees),
            ("use of friction", bool(metadata.has_friction), self.has_friction),
        ):
            if stored != expected:
                raise ValueError(f"its metadata gives the {name} as {stored}, not {expected}")

    def _reference(
        self, batch: pa.RecordBatch, row: int, metadata: layout.Metadata
    ) -> tuple[Cells, float]:
        if not self.stored_references:
            return np.empty((0, 2), np.int64), math.nan
        check_weight(stored_weight(metadata, self.graph.cost_model), self.graph.cost_weight)
        solver = layout.SOLVERS[self.graph.cost_model]
        route = (metadata.paths.get(solver) or {}).get(self.variant)
        if route is None or route.cost is None or not 0 < route.cost < math.inf:
            raise ValueError(f"metadata.paths.{solver}.{self.variant} has no positive cost")
        return _route_cells(batch[layout.path_column(solver, self.variant)][row]), route.cost

    def _ordinary_metadata(self, metadata: layout.Metadata, block: str | None) -> dict[str, Any]:
        known = {
            "split": self.split,
            "resolution": self.resolution,
            "index": metadata.index,
            "task_variant": self.variant,
            "source_id": metadata.source_id,
            "cluster_id": block,
            "calibration": msgspec.to_builtins(metadata.calibration),
            "geographic": msgspec.to_builtins(metadata.crop and metadata.crop.center),
            **msgspec.to_builtins(metadata.georeference or {}),
        }
        return {key: value for key, value in known.items() if value is not None}


Record = TypeVar("Record", bound=layout.Placement)


def read_metadata(stored: object, record: type[Record]) -> Record:
    try:
        return msgspec.convert(stored, record)
    except msgspec.ValidationError as error:
        raise ValueError(f"metadata: {error}") from error


def stored_weight(metadata: layout.Metadata, cost_model: str) -> float:
    """The weight with which the row's references were solved, under the rules that it states."""
    name = layout.SOLVERS[cost_model]
    solver = metadata.solvers.get(name)
    if solver is None:
        stored = [model for model, each in layout.SOLVERS.items() if metadata.solvers.get(each)]
        raise ValueError(
            f"it stores references for {', '.join(stored) or 'nothing'}, not for {cost_model}; "
            "change cost_model in the spec, build again with `--cost-model`, "
            "or use reference_policy: independent_analytic_reference"
        )
    if canonical_cost_model(solver.cost_model) != cost_model:
        raise ValueError(f"{name} was solved for {solver.cost_model}, not {cost_model}")
    policy = MOVE_RULES[stored_rules(metadata)["moves"]][1]
    if solver.diagonal_movement.replace("always", "destination_only") != policy:
        raise ValueError(
            f"{name} was solved with diagonal_movement {solver.diagonal_movement!r}, "
            f"but its graph's diagonal_policy is {policy!r}"
        )
    return solver.weight


def check_weight(stored: float, wanted: float) -> None:
    if not math.isclose(stored, wanted, rel_tol=_WEIGHT_RTOL):
        raise ValueError(f"its references were solved with cost_weight {stored}, not {wanted}")


class _StatedRules(msgspec.Struct, frozen=True):
    connectivity: int = GraphSpec.connectivity
    diagonal_policy: str = GraphSpec.diagonal_policy
    pixel_size_m: float = GraphSpec.pixel_size_m
    max_slope_degrees: float | None = None


def stored_rules(metadata: layout.Metadata) -> dict[str, Any]:
    """The row's cell size, moves and slope limit: the released ones unless its graphs differ."""
    stated = set()
    for solver in filter(None, metadata.solvers.values()):
        graph = solver.graph_spec
        graph = json.loads(graph) if isinstance(graph, str) else graph
        if isinstance(graph, dict) and (given := {k: v for k, v in graph.items() if v is not None}):
            stated.add(msgspec.convert(given, _StatedRules, strict=False))
    if len(stated) > 1:
        raise ValueError("its solvers disagree on the cell size, the moves or the slope limit")
    return _checked_rules(next(iter(stated), _StatedRules()))


@lru_cache
def _checked_rules(stated: _StatedRules) -> dict[str, Any]:
    return scene_rules(GraphSpec(**msgspec.structs.asdict(stated)))


def _unpacked(
    batch: pa.RecordBatch, column: str, row: int, shape: tuple[int, ...], dtype: str
) -> NDArray[Any]:
    stored, kind = batch[column][row], np.dtype(dtype)
    problem = f"the {column} is not the zstd of {'×'.join(map(str, shape))} {kind} values"
    if not (isinstance(stored, pa.BinaryScalar) and stored.is_valid):
        raise ValueError(problem)
    try:
        raw = pa.decompress(stored.as_buffer(), math.prod(shape) * kind.itemsize, codec="zstd")
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{problem}; the file may be damaged") from error
    return np.frombuffer(raw, kind).reshape(shape)


def _check_markers(channel: Tensor, start: Cell, goal: Cell) -> None:
    inside = all(
        0 <= i < side for cell in (start, goal) for i, side in zip(cell, channel.shape, strict=True)
    )
    if not (inside and channel[start] == START and channel[goal] == GOAL):
        raise ValueError(f"the tensor does not mark the metadata's start {start} and goal {goal}")
    if np.count_nonzero(channel != BACKGROUND) != 2:
        raise ValueError("the tensor marks more than one start and one goal")


def _obstacles(channel: Tensor) -> Mask:
    blocked: Mask = channel == 1
    if not (blocked | (channel == 0)).all():
        raise ValueError("the tensor's obstacle channel holds values other than 0 and 1")
    return blocked


def _heights(channel: Tensor, calibration: layout.Calibration) -> Floats:
    if not -MAX_HEIGHT_M <= calibration.min < calibration.max <= MAX_HEIGHT_M:
        raise ValueError(f"the calibration {calibration.min} to {calibration.max} is no range")
    if not (channel.min() >= 0 and channel.max() <= 1):
        raise ValueError("the tensor's heights are not all from 0 to 1")
    return decode_heights(channel, (calibration.min, calibration.max))


def _route_cells(stored: pa.Scalar) -> Cells:
    pairs = stored.values if isinstance(stored, pa.ListScalar) else None
    if not stored.is_valid or (pairs is not None and not len(pairs)):
        return np.empty((0, 2), np.int64)
    if isinstance(pairs, _LIST_ARRAYS) and len(pairs) <= MAX_ROUTE_CELLS:
        lengths = pairs.value_lengths().to_numpy(zero_copy_only=False)
        if (lengths == 2).all():
            cells: Cells = pairs.flatten().to_numpy(zero_copy_only=False).reshape(-1, 2)
            return cells
    raise ValueError("the stored route is not a list of [row, col] pairs")


def scene_from_row(
    row: Mapping[str, Any],
    *,
    resolution: int,
    cost_model: str,
    split: str,
    cost_weight: float | None = None,
    task_variant: str = "obstacles",
) -> Scene:
    """A scene from one row of a dataset, given as a dict, with the checks of `open_cohort`."""
    try:
        metadata = read_metadata(row.get("metadata"), layout.Metadata)
        reader = row_reader(metadata, resolution, split, task_variant, cost_model, cost_weight)
        columns = {path.partition(".")[0] for path in reader.columns}
        values = {name: row.get(name) for name in columns} | {
            "metadata": msgspec.to_builtins(metadata)
        }
        block = None if metadata.cluster_id is None else str(metadata.cluster_id)
        return reader.scene(pa.RecordBatch.from_pylist([values]), 0, str(row.get("id")), block)
    except (ValueError, pa.ArrowException) as error:
        raise InputError(f"sample {row.get('id')}: {error}") from error


def row_reader(
    first: layout.Metadata,
    resolution: int,
    split: str,
    variant: str,
    cost_model: str,
    weight: float | None,
    stored_references: bool = True,
    check_references: bool = True,
) -> RowReader:
    """A reader that holds every row to the graph of the first."""
    if variant not in layout.VARIANTS:
        raise InputError(f"task_variant must be free or obstacles; got {variant!r}")
    if stored_references:
        solved_with = stored_weight(first, canonical_cost_model(cost_model))
        check_weight(solved_with, solved_with if weight is None else weight)
        weight = solved_with
    graph = GraphSpec.for_objective(cost_model, weight, **stored_rules(first))
    flags = stored_references, check_references, bool(first.has_friction)
    return RowReader(resolution, layout.canonical_split(split), variant, graph, *flags)
