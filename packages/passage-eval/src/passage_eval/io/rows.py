"""One Parquet row as a scene, checked against its own metadata."""

import json
import math
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
import numpy as np
import pyarrow as pa

from passage_eval.io import layout
from passage_eval.limits import MAX_HEIGHT_M, MAX_ROUTE_CELLS
from passage_eval.records import Cell, Cells, Floats, GraphSpec, Mask, Scene, canonical_cost_model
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

    @property
    def columns(self) -> list[str]:
        """Only what is used: decoding all the metadata would take longer than the tensor."""
        columns = ["id", "tensor", *(f"metadata.{field}" for field in _ALWAYS_READ)]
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
        tensor = _decompress(batch["tensor"][row], self.resolution)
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
            pixel_size_m=self.graph.pixel_size_m,
        )
        checked = self.stored_references and self.check_references
        if checked and (problem := check_route(path, scene).problem):
            raise ValueError(f"the stored route is illegal: {problem}")
        return scene

    def _check_identity(self, metadata: layout.Metadata, sample_id: str) -> None:
        split = "validation" if metadata.split == "val" else metadata.split
        for name, stored, expected in (
            ("index", layout.sample_id(metadata.index), sample_id),
            ("resolution", metadata.resolution, self.resolution),
            ("split", split, self.split),
            ("cell size", cell_size(metadata), self.graph.pixel_size_m),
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
        }
        return {key: value for key, value in known.items() if value is not None}


Record = TypeVar("Record", bound=layout.Placement)


def read_metadata(stored: object, record: type[Record]) -> Record:
    try:
        return msgspec.convert(stored, record)
    except msgspec.ValidationError as error:
        raise ValueError(f"metadata: {error}") from error


def stored_weight(metadata: layout.Metadata, cost_model: str) -> float:
    """The weight with which the row's references were solved, under our own move rules."""
    name = layout.SOLVERS[cost_model]
    solver = metadata.solvers.get(name)
    if solver is None:
        raise ValueError(f"metadata.solvers has no {name}")
    if canonical_cost_model(solver.cost_model) != cost_model:
        raise ValueError(f"{name} was solved for {solver.cost_model}, not {cost_model}")
    if solver.diagonal_movement not in ("always", "destination_only"):
        raise ValueError(
            f"{name} was solved with diagonal_movement {solver.diagonal_movement!r}, "
            "but routes here may always cut corners"
        )
    return solver.weight


def check_weight(stored: float, wanted: float) -> None:
    if not math.isclose(stored, wanted, rel_tol=_WEIGHT_RTOL):
        raise ValueError(f"its references were solved with cost_weight {stored}, not {wanted}")


def cell_size(metadata: layout.Metadata) -> float:
    """The side of the row's cells in metres: 30 unless its graphs say otherwise."""
    sizes = []
    for solver in filter(None, metadata.solvers.values()):
        graph = solver.graph_spec
        graph = json.loads(graph) if isinstance(graph, str) else graph
        if isinstance(graph, dict) and graph.get("pixel_size_m") is not None:
            sizes.append(msgspec.convert(graph["pixel_size_m"], float))
    if len(set(sizes)) > 1:
        raise ValueError(f"its solvers disagree on the cell size: {sizes}")
    return sizes[0] if sizes else GraphSpec.pixel_size_m


def _decompress(stored: pa.Scalar, side: int) -> Tensor:
    problem = f"the tensor is not the zstd of {side}×{side}×3 float32 values"
    if not (isinstance(stored, pa.BinaryScalar) and stored.is_valid):
        raise ValueError(problem)
    try:
        raw = pa.decompress(stored.as_buffer(), side * side * 12, codec="zstd")
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{problem}; the file may be damaged") from error
    return np.frombuffer(raw, dtype="<f4").reshape(side, side, 3)


def _check_markers(channel: Tensor, start: Cell, goal: Cell) -> None:
    inside = all(0 <= index < len(channel) for index in (*start, *goal))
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
