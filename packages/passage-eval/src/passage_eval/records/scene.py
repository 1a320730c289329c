"""A task together with its reference, and the planners that take one."""

import inspect
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np

from passage_eval.records.graph import GraphSpec
from passage_eval.records.grids import (
    Cell,
    Cells,
    Floats,
    Mask,
    Tensor,
    as_endpoints,
    as_friction,
    as_heights,
    as_obstacles,
)
from passage_eval.records.moves import move_costs

DEFAULT_SEEDS = (1234, 2026, 3407)
"""The three training seeds over which a comparison is averaged."""


@dataclass(frozen=True, eq=False)
class Scene:
    """One task and its reference route. Cells are `(row, col)`.

    Attributes:
        elevation: Heights in metres, of any numeric type; held as float64.
        obstacles: True, 1 or 255 where a cell is blocked.
        oracle_path: The reference route, `(n, 2)`; empty in the scene that a planner is given.
        oracle_cost: The reference's cost; NaN in the scene that a planner is given.
        input_tensor: The stored `(H, W, 3)` form, if the scene was read from a dataset.
        pixel_size_m: The side of a cell on the ground.
        friction: One number above 0 per cell, which multiplies the cost of crossing it.
        moves: `8`, `8-strict` or `16`; see `GraphSpec`.
        max_slope_degrees: The steepest grade of a move.
    """

    sample_id: str
    elevation: Floats = field(repr=False)
    obstacles: Mask = field(repr=False)
    start: Cell
    goal: Cell
    cost_model: str
    cost_weight: float
    oracle_path: Cells = field(default_factory=lambda: np.empty((0, 2), np.int64), repr=False)
    oracle_cost: float = math.nan
    metadata: dict[str, Any] = field(default_factory=dict, repr=False)
    input_tensor: Tensor | None = field(default=None, repr=False)
    pixel_size_m: float = 30.0
    friction: Floats | None = field(default=None, repr=False)
    moves: str = "8"
    max_slope_degrees: float | None = None

    def __post_init__(self) -> None:
        graph = self.graph
        elevation = as_heights(self.elevation)
        obstacles = as_obstacles(self.obstacles, elevation.shape)
        start, goal = as_endpoints(self.start, self.goal, obstacles)
        vars(self).update(
            elevation=elevation,
            obstacles=obstacles,
            friction=as_friction(self.friction, elevation.shape),
            start=start,
            goal=goal,
            cost_model=graph.cost_model,
            cost_weight=graph.cost_weight,
            oracle_path=_whole_cells(self.oracle_path),
            oracle_cost=float(self.oracle_cost),
        )

    @cached_property
    def graph(self) -> GraphSpec:
        """The rules under which the scene is planned and scored."""
        return GraphSpec.for_objective(
            self.cost_model,
            self.cost_weight,
            self.pixel_size_m,
            moves=self.moves,
            max_slope_degrees=self.max_slope_degrees,
        )

    def move_costs(self) -> tuple[Cells, Floats]:
        """The moves and their costs, as `PlanRequest.move_costs` gives them."""
        return move_costs(self)


@dataclass(frozen=True, eq=False)
class PlannerOutput:
    """A route as `(row, col)` cells. The cost is the planner's own claim, and is never scored."""

    predicted_path: Any
    predicted_cost: float = math.nan


@runtime_checkable
class Planner(Protocol):
    """Anything that finds a route through a scene.

    A subclass also inherits a `name`, and a `predict_paths` that takes one scene at a time.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        # They are not declared here, or `isinstance` would demand them of every planner.
        super().__init_subclass__(**options)
        declared = inspect.get_annotations(cls)
        for name, default in (("name", "planner"), ("predict_paths", one_at_a_time)):
            if not (hasattr(cls, name) or name in declared or Protocol in cls.__bases__):
                setattr(cls, name, default)

    def predict_path(self, scene: Scene) -> PlannerOutput:
        """Plan from `scene.start` to `scene.goal`."""


def one_at_a_time(planner: Planner, scenes: Iterable[Scene]) -> list[PlannerOutput]:
    """One `PlannerOutput` per scene."""
    return [planner.predict_path(scene) for scene in scenes]


def _whole_cells(path: Any) -> Cells:
    cells = np.asarray(path)
    if not cells.size:
        return np.empty((0, 2), np.int64)
    if cells.shape[1:] != (2,) or cells.dtype.kind not in "iuf":
        raise ValueError(f"oracle_path must be (row, col) pairs; got {cells.dtype} {cells.shape}")
    if cells.dtype.kind == "f" and not ((cells == np.trunc(cells)) & (abs(cells) < 2**31)).all():
        raise ValueError("oracle_path must hold whole cells")
    return cells.astype(np.int64, copy=False)
