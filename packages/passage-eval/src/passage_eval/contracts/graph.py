"""The rules of the graph on which a task is planned."""

import math
from dataclasses import dataclass
from typing import Any, Self

from evalcore.storage import canonical_hash
from passage_eval.contracts.costs import DEFAULT_WEIGHTS, canonical_cost_model
from passage_eval.contracts.grids import is_amount
from passage_eval.limits import MAX_CELL_M, MAX_COST_WEIGHT, MIN_CELL_M

_FIXED_RULES = {
    "connectivity": 8,
    "diagonal_policy": "destination_only",
    "obstacle_policy": "blocked",
    "coordinate_order": "row_col",
}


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
