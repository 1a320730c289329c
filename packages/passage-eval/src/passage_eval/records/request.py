"""The ordinary input: all that a planner is told about a task, and no label."""

import math
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from passage_eval.records.graph import GraphSpec, canonical_cost_model, scene_rules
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
    encode_tensor,
    is_amount,
)
from passage_eval.records.moves import move_costs
from passage_eval.records.result import COUNTERS
from passage_eval.records.scene import Scene

ORDINARY_METADATA = frozenset(
    {
        "split",
        "resolution",
        "index",
        "task_variant",
        "source_id",
        "source_revision",
        "cluster_id",
        "tile_id",
        "source_tile_id",
        "source_footprint_id",
        "calibration",
        "geographic",
    }
)


@dataclass(frozen=True)
class BudgetSpec:
    """Limits on one request, shared by all its stages. None means no limit."""

    wall_time_ms: float | None = None
    max_expansions: int | None = None
    max_queue_operations: int | None = None
    max_live_states: int | None = None

    def __post_init__(self) -> None:
        for name, limit in self.to_dict().items():
            if limit is None:
                continue
            if not (is_amount(limit) and limit > 0):
                raise ValueError(f"{name} must be a positive number or None; got {limit!r}")
            if name != "wall_time_ms" and limit % 1:
                raise ValueError(f"{name} must be a whole number; got {limit!r}")

    def counter_limits(self) -> dict[str, int]:
        """The limits that are set, by the name of the counter that each bounds."""
        limits = {counter: getattr(self, f"max_{counter}") for counter in COUNTERS}
        return {counter: int(limit) for counter, limit in limits.items() if limit is not None}

    def to_dict(self) -> dict[str, Any]:
        """The fields, as JSON values."""
        return dict(vars(self))


@dataclass(frozen=True, eq=False)
class PlanRequest:
    """One task as a planner sees it. It owns copies of its arrays, which the planner may edit.

    Attributes:
        elevation: Finite heights in metres, held as float64.
        obstacles: True where a cell is blocked.
        start: A free `(row, col)`.
        goal: Another free `(row, col)`.
        graph: The graph's rules; by default those of `cost_model` on 30 m cells.
        metadata: Where the task comes from. Keys that could carry a label are dropped.
        input_tensor: The stored `(H, W, 3)` form, if there is one; see `tensor`.
        deadline_monotonic: When the request times out, on the clock of `time.perf_counter`.
        friction: One number above 0 per cell, which multiplies the cost of crossing it.
    """

    sample_id: str
    elevation: Floats = field(repr=False)
    obstacles: Mask = field(repr=False)
    start: Cell
    goal: Cell
    cost_model: str
    cost_weight: float
    graph: GraphSpec = None  # type: ignore[assignment]  # filled in on construction
    budget: BudgetSpec = field(default_factory=BudgetSpec)
    metadata: dict[str, Any] = field(default_factory=dict, repr=False)
    input_tensor: Tensor | None = field(default=None, repr=False)
    deadline_monotonic: float | None = None
    friction: Floats | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        graph = self._checked_graph()
        elevation = as_heights(self.elevation).copy()
        obstacles = as_obstacles(self.obstacles, elevation.shape).copy()
        friction = as_friction(self.friction, elevation.shape)
        start, goal = as_endpoints(self.start, self.goal, obstacles)
        if not isinstance(self.budget, BudgetSpec):
            raise ValueError(f"budget must be a BudgetSpec; got {self.budget!r}")
        if self.deadline_monotonic is not None and not math.isfinite(self.deadline_monotonic):
            raise ValueError("deadline_monotonic must be finite or None")
        ordinary = {key: value for key, value in self.metadata.items() if key in ORDINARY_METADATA}
        vars(self).update(
            elevation=elevation,
            obstacles=obstacles,
            start=start,
            goal=goal,
            cost_model=graph.cost_model,
            cost_weight=graph.cost_weight,
            graph=graph,
            friction=None if friction is None else friction.copy(),
            metadata=deepcopy(ordinary),
            input_tensor=self._copied_tensor(elevation.shape),
        )

    @classmethod
    def from_scene(
        cls,
        scene: Scene,
        budget: BudgetSpec | None = None,
        deadline_monotonic: float | None = None,
        graph: GraphSpec | None = None,
    ) -> Self:
        """The scene's task, without its reference. By default it has the scene's own graph."""
        return cls(
            sample_id=scene.sample_id,
            elevation=scene.elevation,
            obstacles=scene.obstacles,
            start=scene.start,
            goal=scene.goal,
            cost_model=scene.cost_model,
            cost_weight=scene.cost_weight,
            graph=graph or scene.graph,
            friction=scene.friction,
            budget=budget or BudgetSpec(),
            metadata=scene.metadata,
            input_tensor=scene.input_tensor,
            deadline_monotonic=deadline_monotonic,
        )

    def to_scene(self) -> Scene:
        """The task as a scene with no reference, for planners that have `predict_path`."""
        return Scene(
            sample_id=self.sample_id,
            elevation=self.elevation,
            obstacles=self.obstacles,
            start=self.start,
            goal=self.goal,
            cost_model=self.cost_model,
            cost_weight=self.cost_weight,
            metadata=self.metadata,
            input_tensor=self.input_tensor,
            friction=self.friction,
            **scene_rules(self.graph),
        )

    def candidate_copy(self, *, deadline_monotonic: float | None = None) -> Self:
        """A copy with its own arrays, and with the given deadline."""
        return replace(self, deadline_monotonic=deadline_monotonic)

    def move_costs(self) -> tuple[Cells, Floats]:
        """The graph as `(offsets, costs)`, with every rule and the friction applied.

        `offsets` are the K moves as (rows down, columns across), in row-major order. `costs` has
        the shape `(K, H, W)`, and holds the cost of each move from each cell. It is infinite
        where the move is illegal or leaves the grid.

        >>> request = PlanRequest("", [[0, 2]], None, (0, 0), (0, 1), "energy", 10)
        >>> offsets, costs = request.move_costs()
        >>> offsets[4].tolist(), costs[4].tolist()
        ([0, 1], [[50.0, inf]])
        """
        return move_costs(self)

    def tensor(self) -> Tensor:
        """The `(H, W, 3)` network input: the stored one, or else one made from the arrays."""
        if self.input_tensor is not None:
            return self.input_tensor
        return encode_tensor(self.elevation, self.obstacles, self.start, self.goal)

    def remaining_wall_ms(self, *, clock: Callable[[], float] = time.perf_counter) -> float | None:
        """Milliseconds until the deadline, never negative; None if there is no deadline."""
        if self.deadline_monotonic is None:
            return None
        return max(0.0, (self.deadline_monotonic - clock()) * 1000)

    def _checked_graph(self) -> GraphSpec:
        graph = self.graph or GraphSpec.for_objective(self.cost_model, self.cost_weight)
        if not isinstance(graph, GraphSpec):
            raise ValueError(f"graph must be a GraphSpec or None; got {graph!r}")
        if (graph.cost_model, graph.cost_weight) != (
            canonical_cost_model(self.cost_model),
            self.cost_weight,
        ):
            raise ValueError(
                f"the graph has {graph.cost_model} with weight {graph.cost_weight}, "
                f"but the request has {self.cost_model} with weight {self.cost_weight}"
            )
        return graph

    def _copied_tensor(self, shape: tuple[int, ...]) -> Tensor | None:
        if self.input_tensor is None:
            return None
        tensor = np.array(self.input_tensor, dtype=np.float32, order="C")
        if tensor.shape != (*shape, 3):
            raise ValueError(f"input_tensor must have shape {(*shape, 3)}; got {tensor.shape}")
        return tensor


Task = Scene | PlanRequest
"""Whatever has heights, obstacles, endpoints and a graph."""
