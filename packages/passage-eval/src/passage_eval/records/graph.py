"""The rules of the graph on which a task is planned, and what its moves cost."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from evalcore.storage import canonical_hash
from passage_eval.limits import MAX_CELL_M, MAX_COST_WEIGHT, MIN_CELL_M
from passage_eval.records.grids import Floats, is_amount

_FIXED_RULES = {
    "connectivity": 8,
    "diagonal_policy": "destination_only",
    "obstacle_policy": "blocked",
    "coordinate_order": "row_col",
}

DEFAULT_WEIGHTS = {
    "elevation": 62.4,
    "slope_uphill": 8886.2,
    "energy": 1125.3,
    "distance": 0.0,
    "absolute_elevation": None,
}
"""Each cost model's released weight. `absolute_elevation` has none, so it must be given one."""


@dataclass(frozen=True)
class GraphSpec:
    """Which moves exist and what they cost.

    Every cell has eight neighbours, and a move needs only its destination free, so a route may
    cut corners. Those rules are fixed; the cell size, the objective and the tolerances are not.

    Attributes:
        diagonal_policy: `destination_only`, also written `always`.
        pixel_size_m: The side of a cell on the ground.
        cost_model: `elevation`, `slope_uphill` (or `slope`), `energy`, `distance` or
            `absolute_elevation`.
        rtol: Relative tolerance within which two route costs are the same.
        atol: Absolute tolerance within which two route costs are the same.
    """

    connectivity: int = 8
    diagonal_policy: str = "destination_only"
    pixel_size_m: float = 30.0
    obstacle_policy: str = "blocked"
    coordinate_order: str = "row_col"
    cost_model: str = "elevation"
    cost_weight: float = 62.4
    rtol: float = 1e-7
    atol: float = 1e-6

    def __post_init__(self) -> None:
        if self.diagonal_policy == "always":
            object.__setattr__(self, "diagonal_policy", "destination_only")
        for name, fixed in _FIXED_RULES.items():
            if getattr(self, name) != fixed:
                raise ValueError(f"{name} must be {fixed!r}; got {getattr(self, name)!r}")
            object.__setattr__(self, name, fixed)  # 8.0 must hash as 8 does
        object.__setattr__(self, "cost_model", canonical_cost_model(self.cost_model))
        for name, low, high in (
            ("pixel_size_m", MIN_CELL_M, MAX_CELL_M),
            ("cost_weight", 0, MAX_COST_WEIGHT),
            ("rtol", 0, 1),
            ("atol", 0, math.inf),
        ):
            value = getattr(self, name)
            if not (is_amount(value) and low <= value <= high):
                raise ValueError(f"{name} must be a number from {low:g} to {high:g}; got {value!r}")
            object.__setattr__(self, name, float(value))

    @classmethod
    def for_objective(
        cls, cost_model: str, cost_weight: float | None = None, pixel_size_m: float = 30.0
    ) -> Self:
        """The graph of a cost model, with that model's released weight unless one is given.

        >>> GraphSpec.for_objective("slope").cost_weight
        8886.2
        """
        model = canonical_cost_model(cost_model)
        weight = DEFAULT_WEIGHTS[model] if cost_weight is None else cost_weight
        if weight is None:
            raise ValueError(f"cost_model {model!r} has no default weight; give cost_weight")
        return cls(pixel_size_m=pixel_size_m, cost_model=model, cost_weight=weight)

    def same_cost(self, first: float, second: float) -> bool:
        """Whether two route costs agree within the tolerances."""
        return math.isclose(first, second, rel_tol=self.rtol, abs_tol=self.atol)

    def to_dict(self) -> dict[str, Any]:
        """The fields, as JSON values."""
        return dict(vars(self))

    def identity(self) -> str:
        """A SHA-256 digest that is equal for equal graphs."""
        return canonical_hash(self.to_dict())


def canonical_cost_model(name: str) -> str:
    """The model's own name: `slope` is an alias of `slope_uphill`."""
    model = "slope_uphill" if name == "slope" else name
    if not isinstance(model, str) or model not in DEFAULT_WEIGHTS:
        raise ValueError(f"unknown cost_model {name!r}; use one of {', '.join(DEFAULT_WEIGHTS)}")
    return model


class EdgeCosts(NamedTuple):
    """The coefficients that a cost model takes on one grid.

    A move of `d` metres that gains `up` metres and ends at height `z` costs
    `d (1 + per_height |z − datum| + per_slope up) + per_climb up`.
    """

    cell_size: float
    datum: float = 0.0
    per_height: float = 0.0
    per_slope: float = 0.0
    per_climb: float = 0.0

    @classmethod
    def on(cls, elevation: Floats, graph: GraphSpec) -> Self:
        """Scale the model by the whole grid's heights, blocked cells included."""
        size, weight = graph.pixel_size_m, graph.cost_weight
        low, high = float(elevation.min()), float(elevation.max())
        if not math.isfinite(high - low):  # a planner may have edited its request
            raise ValueError("elevation must be finite metres")
        if graph.cost_model in ("energy", "distance"):
            return cls(size, per_climb=weight if graph.cost_model == "energy" else 0.0)
        if graph.cost_model == "absolute_elevation":
            return cls(size, per_height=_ratio(weight, max(abs(low), abs(high))))
        if graph.cost_model == "elevation":
            return cls(size, datum=low, per_height=_ratio(weight, high - low))
        return cls(size, per_slope=_ratio(weight, high - low))

    def of_moves(self, origin: Floats, destination: Floats, steps: Floats | float) -> Floats:
        """The cost of moves between heights, each `steps` cells long: 1 or √2."""
        up = np.maximum(destination - origin, 0.0)
        rate = 1.0 + self.per_height * np.abs(destination - self.datum) + self.per_slope * up
        return np.asarray(steps * self.cell_size * rate + self.per_climb * up)


def _ratio(weight: float, extent: float) -> float:
    # An extent this small is flat ground, and dividing by it could overflow.
    return weight / extent if extent > 1e-200 else 0.0
