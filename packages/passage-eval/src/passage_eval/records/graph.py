"""The rules of the graph on which a task is planned."""

import math
from dataclasses import dataclass
from typing import Any, Self

from evalcore.storage import canonical_hash
from passage_eval.limits import MAX_CELL_M, MAX_COST_WEIGHT, MIN_CELL_M
from passage_eval.records.grids import is_amount

MOVE_RULES = {
    "8": (8, "destination_only"),
    "8-strict": (8, "no_corner_cutting"),
    "16": (16, "destination_only"),
}
"""Each set of moves, as a `connectivity` and a `diagonal_policy`."""

_FIXED_RULES = {"obstacle_policy": "blocked", "coordinate_order": "row_col"}

DEFAULT_WEIGHTS = {
    "elevation": 62.4,
    "slope_uphill": 8886.2,
    "energy": 1125.3,
    "distance": 0.0,
    "absolute_elevation": None,
    "tobler": 0.0,
}
"""Each cost model's released weight. `absolute_elevation` has none, so it must be given one."""


@dataclass(frozen=True)
class GraphSpec:
    """Which moves exist and what they cost.

    By default every cell has eight neighbours, and a route may cut the corner of an obstacle.

    Attributes:
        connectivity: 8, or 16 to add the eight knight's moves.
        diagonal_policy: `destination_only` (also written `always`), or `no_corner_cutting`,
            under which a diagonal move needs both cells beside it free. That needs 8 moves.
        max_slope_degrees: The steepest grade of a move, uphill or downhill; None for no limit.
        pixel_size_m: The side of a cell on the ground.
        cost_model: `elevation`, `slope_uphill` (or `slope`), `energy`, `distance`,
            `absolute_elevation` or `tobler`.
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
    max_slope_degrees: float | None = None

    def __post_init__(self) -> None:
        if self.diagonal_policy == "always":
            object.__setattr__(self, "diagonal_policy", "destination_only")
        for name, fixed in _FIXED_RULES.items():
            if getattr(self, name) != fixed:
                raise ValueError(f"{name} must be {fixed!r}; got {getattr(self, name)!r}")
        if (self.connectivity, self.diagonal_policy) not in MOVE_RULES.values():
            raise ValueError(
                "connectivity must be 8 or 16, and diagonal_policy must be 'destination_only' or, "
                f"with 8, 'no_corner_cutting'; got {self.connectivity!r}, {self.diagonal_policy!r}"
            )
        object.__setattr__(self, "connectivity", int(self.connectivity))  # 8.0 must hash as 8 does
        if (slope := self.max_slope_degrees) is not None:
            if not (is_amount(slope) and 0 < slope < 90):
                raise ValueError(f"max_slope_degrees must be above 0 and below 90; got {slope!r}")
            object.__setattr__(self, "max_slope_degrees", float(slope))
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
        cls,
        cost_model: str,
        cost_weight: float | None = None,
        pixel_size_m: float = 30.0,
        *,
        moves: str = "8",
        max_slope_degrees: float | None = None,
    ) -> Self:
        """The graph of a cost model, with that model's released weight unless one is given.

        >>> GraphSpec.for_objective("slope").cost_weight
        8886.2
        """
        model = canonical_cost_model(cost_model)
        weight = DEFAULT_WEIGHTS[model] if cost_weight is None else cost_weight
        if weight is None:
            raise ValueError(f"cost_model {model!r} has no default weight; give cost_weight")
        if str(moves) not in MOVE_RULES:
            raise ValueError(f"moves must be one of {', '.join(MOVE_RULES)}; got {moves!r}")
        return cls(
            *MOVE_RULES[str(moves)],
            pixel_size_m,
            cost_model=model,
            cost_weight=weight,
            max_slope_degrees=max_slope_degrees,
        )

    @property
    def moves(self) -> str:
        """The set of moves, as `build --moves` names it: `8`, `8-strict` or `16`."""
        return "8-strict" if self.diagonal_policy == "no_corner_cutting" else str(self.connectivity)

    def same_cost(self, first: float, second: float) -> bool:
        """Whether two route costs agree within the tolerances."""
        return math.isclose(first, second, rel_tol=self.rtol, abs_tol=self.atol)

    def to_dict(self) -> dict[str, Any]:
        """The fields, as JSON values. The slope limit is left out if there is none."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def identity(self) -> str:
        """A SHA-256 digest that is equal for equal graphs."""
        return canonical_hash(self.to_dict())


def restricts_moves(graph: GraphSpec) -> bool:
    """Whether it takes more than a free neighbour to make a move legal."""
    return graph.moves != "8" or graph.max_slope_degrees is not None


def scene_rules(graph: GraphSpec) -> dict[str, Any]:
    """All of a graph but its objective, as the keywords of `Scene` and `for_objective`."""
    return {name: getattr(graph, name) for name in ("pixel_size_m", "moves", "max_slope_degrees")}


def canonical_cost_model(name: str) -> str:
    """The model's own name: `slope` is an alias of `slope_uphill`."""
    model = "slope_uphill" if name == "slope" else name
    if not isinstance(model, str) or model not in DEFAULT_WEIGHTS:
        raise ValueError(f"unknown cost_model {name!r}; use one of {', '.join(DEFAULT_WEIGHTS)}")
    return model
